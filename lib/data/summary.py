"""The text of `riskbook check`. It is for the analyst, so its counts are exact."""

import textwrap
from collections.abc import Iterable

import pandas as pd

from lib.data.checks import rarer_class, require_sound
from lib.data.cohort import Cohort, Dataset
from lib.data.people import TO_KEEP, people_in
from lib.data.study import Notes, Section, Study, Variable
from lib.data.suspects.notes import beyond_the_papers_networks
from lib.privacy import MIN_PATIENTS
from lib.stats.clinical import minimum_sample_size

# From a modest model of surgical risk to a good one.
_AUCS = (0.7, 0.8)


def summarise(study: Study) -> str:
    """Rows, events and missingness. Raises, as `require_sound` does, if anything is unsettled."""
    parts = [study.title]
    for name, dataset in require_sound(study).items():
        section = getattr(study, name)
        for role, cohort in {"development": dataset.development, **dataset.validation}.items():
            path = section.external if role == "external" else section.path
            parts.append(f"{name.capitalize()}, {role} cohort: {len(cohort):,} rows of {path}")
            parts += [textwrap.indent(part, "  ") for part in _cohort(cohort, dataset)]
        if name == "registry":
            parts.append(_sample_size(study, dataset.development))
        if remarks := _remarks(study, section, dataset):
            parts.append("\n".join([f"{name.capitalize()}, to note:", *remarks]))
    return "\n\n".join([*parts, "Nothing is unsettled."])


def _cohort(cohort: Cohort, dataset: Dataset) -> list[str]:
    flow = cohort.flow.assign(dropped=-cohort.flow["rows"].diff().fillna(0).astype(int))
    outcomes = [
        (name, int(labels.sum()), f"{labels.mean():.1%}", int(labels.isna().sum()))
        for name, labels in cohort.outcomes.items()
    ]
    variables = [
        (
            name,
            v.type,
            v.timing or "",
            f"{cohort.data[name].isna().mean():.1%}",
            _values(cohort, name),
        )
        for name, v in cohort.variables.items()
    ]
    tables = [
        flow,
        pd.DataFrame(outcomes, columns=["outcome", "events", "rate", "unknown"]),
        pd.DataFrame(variables, columns=["variable", "type", "timing", "missing", "values"]),
        cohort.set_missing.rename(columns={"variable": "set to missing or pooled"}),
    ]
    parts = [_aligned(table) for table in tables if len(table)]
    development = dataset.development
    expected = [*development.outcomes, *development.variables]
    if absent := [name for name in expected if name not in {*cohort.outcomes, *cohort.variables}]:
        parts.append(_listed("Not collected", absent))
    return parts


def _values(cohort: Cohort, name: str) -> str:
    variable, values = cohort.variables[name], cohort.data[name]
    if variable.levels:
        return textwrap.shorten(", ".join(variable.levels), 60, placeholder=" ...")
    if variable.type == "binary":
        return f"{values.mean():.1%} yes"
    extent = f"from {values.min():g} to {values.max():g} {variable.unit or ''}"
    return f"median {values.median():g}, {extent}"


def affordable_terms(labels: pd.Series, auc: float) -> int:
    """The most terms for which these rows meet Riley's criteria, given the model's true AUC."""
    many = 10_000  # The rows needed grow in proportion to the terms, and are rounded up.
    needs = minimum_sample_size(labels.mean(), many, auc)
    if labels.count() < needs["for_overall_risk"]:
        return 0
    return int(many * labels.count() / needs["rows"])


def count_terms(variables: Iterable[Variable]) -> int:
    """Those of a plain regression: one for each number, and for each level after the first."""
    return sum(len(variable.levels) - 1 if variable.levels else 1 for variable in variables)


def _sample_size(study: Study, cohort: Cohort) -> str:
    variables = [cohort.variables[name] for name in cohort.known_at(study.predict_at)]
    terms = count_terms(variables)
    table = pd.DataFrame({"outcome": list(cohort.outcomes)})
    for auc in _AUCS:
        table[f"if the AUC is {auc}"] = [
            affordable_terms(labels, auc) for _, labels in cohort.outcomes.items()
        ]
    text = (
        f"Terms that the events can afford, by Riley's criteria. The {len(variables)} predictors "
        f"take at least {terms}."
    )
    if table.iloc[:, -1].min() < terms:
        text += (
            " Where that is more, exclude the weakest on clinical grounds, or expect overfitting."
        )
    return f"{textwrap.fill(text, 100)}\n\n{textwrap.indent(_aligned(table), '  ')}"


def _remarks(study: Study, section: Section, dataset: Dataset) -> list[str]:
    cohort, remarks = dataset.development, list(dataset.remarks)
    if isinstance(section, Notes):
        remarks += beyond_the_papers_networks(cohort.data["text"])
    known = cohort.known_at(study.predict_at)
    lists = {
        "No timing, so taken as known before surgery": [
            name for name, variable in cohort.variables.items() if variable.timing is None
        ],
        f"Not yet known at `predict_at: {study.predict_at}`": [
            name for name in cohort.variables if name not in known
        ],
        "Too rare for the book and for `fit`, which would reveal the count": [
            name
            for name in cohort.outcomes
            if not study.patient_level and rarer_class(cohort, name) < MIN_PATIENTS
        ],
        "Excluded": getattr(section, "exclude", []),
        **{f"Accepted despite the {check} check": names for check, names in section.accept.items()},
    }
    remarks += [_listed(title, names) for title, names in lists.items() if names]
    if not study.patient_level and (people := people_in(cohort)):
        title = "Taken for people, so left out of `fit` and of tables by outcome"
        remarks += [_listed(title, people), textwrap.indent(textwrap.fill(TO_KEEP, 96), "  ")]
    return [textwrap.indent(remark, "  ") for remark in remarks]


def _listed(title: str, names: Iterable[str]) -> str:
    shown = (repr(name) if "," in name else name for name in names)
    text = f"{title}: {', '.join(shown)}."
    return textwrap.fill(text, 98, subsequent_indent="  ", break_on_hyphens=False)


def _aligned(table: pd.DataFrame) -> str:
    columns = []
    for name, values in table.items():
        counts = values.dtype.kind == "i"
        cells = [str(name), *(f"{value:,}" if counts else value for value in values)]
        if name in ("variable", "set to missing or pooled"):
            cells = [cell if len(cell) <= 40 else f"{cell[:37]}..." for cell in cells]
        pad = str.rjust if counts or name in ("rate", "missing") else str.ljust
        columns.append([pad(cell, max(map(len, cells))) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
