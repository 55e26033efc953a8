"""Making a model's card from its study and training rows, within the privacy rule."""

import math
from typing import Any

import numpy as np
import pandas as pd

from lib import __version__
from lib.base.arrays import Array
from lib.base.sources import sources_of
from lib.catalogue import listing
from lib.data.cohort import Cohort
from lib.data.outcomes import source_columns
from lib.data.study import Notes, Registry, Study, Variable
from lib.data.suspects.columns import quartiles
from lib.privacy import MIN_PATIENTS, show_share
from lib.saved.card import INTENDED_USE, Card, OutcomeCard, VariableCard, column_digest
from lib.saved.inclusion import FilterSaver
from lib.workspace import Workspace


def make_card(
    name: str,
    work: Workspace,
    cohort: Cohort,
    variables: dict[str, VariableCard],
    examples: pd.DataFrame,
) -> Card:
    study, source = work.study, listing(name).source
    used = {"registry": source != "notes", "notes": source != "registry"}
    savers = {key: FilterSaver(study, getattr(study, key)) for key in used if used[key]}
    tables = {key: _table(savers[key]) if used[key] else None for key in used}
    saver = savers.get("notes") or savers["registry"]
    defined = {outcome.name: outcome for outcome in saver.section.outcomes}
    outcomes = {
        outcome: OutcomeCard(
            label=cohort.outcome_labels[outcome],
            definition=defined[outcome].definition,
            events=show_share(int(labels.sum()), int(labels.count()), study.patient_level),
            include=saver.saved(defined[outcome].include),
        )
        for outcome, labels in cohort.outcomes.items()
    }
    known = [name for each in (study.registry, study.notes) if each for name in _named(each)]
    known += list(work.registry.development.variables) if study.registry else []
    return Card(
        model=name,
        label=listing(name).label,
        riskbook=__version__,
        intended_use=INTENDED_USE,
        data=study.title,
        credit=study.credit,
        mock=study.mock,
        patient_level=study.patient_level,
        rows=_rows(study, cohort, source == "linked"),
        predict_at=study.predict_at,
        outcomes=outcomes,
        registry=tables["registry"],
        notes=tables["notes"],
        variables=variables,
        study_columns=sorted(set(map(column_digest, known))),
        examples=_as_fields(examples, variables),
        analytes=study.analytes if used["notes"] else {},
    )


def _table(saver: FilterSaver) -> Any:
    """The section's keys. An outcome's own filters go on its card, once they are safe to share."""
    section = saver.section
    outcomes = [outcome.model_copy(update={"include": {}}) for outcome in section.outcomes]
    keys = dict(section) | {"include": saver.saved(section.include), "outcomes": outcomes}
    if section.score:
        keys["score_variable"] = section.variable(section.score.column)
    return keys


def _named(section: Registry | Notes) -> list[str]:
    names = [section.id, section.patient, section.date, section.score_column, *section.subgroups]
    names += [*section.include, *source_columns(section.outcomes)]
    names += [name for outcome in section.outcomes for name in (outcome.name, *outcome.include)]
    if isinstance(section, Registry):
        names += [*section.exclude, *section.variables]
    else:
        names += [section.text, section.note_date]
    return [name for name in names if name]


def _rows(study: Study, cohort: Cohort, linked: bool) -> str:
    """A model's rates show how many rows each rests on. The total must not show the few others."""
    counted = cohort.outcomes.count().tolist()
    if linked:
        *_, has_note, has_variables = sources_of(cohort.data)
        counted += [has_note.sum(), has_variables.sum()]
    if study.patient_level or not any(0 < len(cohort) - n < MIN_PATIENTS for n in counted):
        return f"{len(cohort):,}"
    return f"about {max(round(len(cohort) / 50), 1) * 50:,}"


def _as_fields(given: pd.DataFrame, variables: dict[str, VariableCard]) -> dict[str, Any]:
    """The study's invented patients, or ones made of quartiles, as a form would hold them."""
    if given.empty:
        summaries = {name: each.quartiles for name, each in variables.items() if each.quartiles}
        summaries = {name: each for name, each in summaries.items() if not variables[name].seen}
        given = pd.DataFrame(summaries, ["Lower quartiles", "Medians", "Upper quartiles"])
    examples = {}
    for title, row in given.iterrows():
        fields = {n: _as_field(row[n], v) for n, v in variables.items() if pd.notna(row.get(n))}
        if fields := {name: field for name, field in fields.items() if field}:
            examples[str(title)] = fields
    return examples


def _as_field(value: Any, variable: Variable) -> str:
    """Blank for a value that the form would refuse, such as a category that the model lacks."""
    if variable.type == "binary":
        return "yes" if value else "no"
    if variable.levels:
        return value if value in variable.levels else ""
    return f"{np.clip(value, *variable.range) if variable.range else value:.12g}"


def describe_variables(cohort: Cohort) -> dict[str, VariableCard]:
    patients = pd.factorize(cohort.patients)[0]
    described = {}
    for name, variable in cohort.variables.items():
        summaries: dict[str, Any] = {}
        if variable.type == "number":
            values = cohort.data[name].groupby(patients).first().dropna().to_numpy()
            if len(values) >= 2 * MIN_PATIENTS:
                summaries = _summaries(np.sort(values), cohort.data[name].nunique())
        if variable.range:
            usual = np.clip(summaries.get("usual", variable.range), *variable.range)
            summaries |= {"usual": usual.tolist(), "plausible": variable.range}
        if variable.type != "number":
            summaries["shares"] = _shares(cohort.data[name], variable)
        described[name] = VariableCard(**variable.model_dump(), **summaries)
    return described


def _shares(column: pd.Series, variable: Variable) -> dict[str, float]:
    """Too coarse to give a count, however few the rows."""
    levels = column.map({0: "no", 1: "yes"}) if variable.type == "binary" else column
    step = next((s for s in (0.01, 0.02, 0.05, 0.1) if s * levels.count() >= MIN_PATIENTS), 0.25)
    shares = levels.value_counts(normalize=True, sort=False)
    return {
        str(level): round(round(share / step) * step, 2) for level, share in shares.items() if share
    }


def _summaries(ordered: Array, distinct: int) -> dict[str, Any]:
    """They rest on the eleventh value from each end: the most extreme are single patients."""
    low, high = ordered[[MIN_PATIENTS - 1, -MIN_PATIENTS]].tolist()
    found: dict[str, Any] = {"quartiles": quartiles(ordered)}
    if low == high:
        return found
    # The fewer the patients, the further short of the real extremes those two values fall.
    share = max(0.25, min(2.0, 12 / math.sqrt(len(ordered))))
    median = float(np.median(ordered))
    lowest = low - 2 * share * (median - low)
    highest = high + 2 * share * (high - median)
    if low > 0 and high > 3 * median:  # a long tail, as creatinine's is, reaches far further
        highest = max(highest, high * (high / median) ** (2 * share))
    return found | {
        "usual": _outwards(max(lowest, low / 4) if low >= 0 else lowest, highest),
        "plausible": _plausible(low, high),
        "seen": [low, high] if distinct == 2 else None,
    }


def _outwards(low: float, high: float) -> tuple[float, float]:
    """Each to two significant figures, away from the other.

    >>> _outwards(117.5, 163.2), _outwards(-2.51, 0.333)
    ((110.0, 170.0), (-2.6, 0.34))
    """
    steps = [10.0 ** (math.floor(math.log10(abs(end) or 1)) - 1) for end in (low, high)]
    low, high = math.floor(low / steps[0]) * steps[0], math.ceil(high / steps[1]) * steps[1]
    return float(f"{low:.3g}"), float(f"{high:.3g}")


def _plausible(low: float, high: float) -> tuple[float, float]:
    step = 10.0 ** math.floor(math.log10(max(abs(low), abs(high), high - low)))
    reach = 2 * (high - low)
    lowest = math.floor((low - reach) / step) * step
    if low >= 0 and lowest <= 0:
        # Staying above zero is what catches creatinine in mg/dL where µmol/L is meant.
        lowest = 10.0 ** math.floor(math.log10(low / 3)) if low > 10 else 0.0
    return float(f"{lowest:.3g}"), float(f"{math.ceil((high + reach) / step) * step:.3g}")
