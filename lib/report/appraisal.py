"""The figures by which a risk model is appraised, so that every page that shows them agrees."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from lib.data.cohort import Cohort, Dataset
from lib.data.remainder import SET_ASIDE, THINNED, WITHHELD, comparable
from lib.data.study import Score
from lib.privacy import MIN_PATIENTS
from lib.report.characteristics import rounded_count
from lib.report.estimates import GAP_FORMATS, enough_patients, estimate_columns
from lib.stats import verdicts
from lib.stats.metrics import auc_interval, brier_interval

FORMATS = GAP_FORMATS | {
    "AUC": "{:.2f}",
    "Brier": "{:.4f}",
    "Observed/expected": "{:.2f}",
    "Slope": "{:z.2f}",
    "Odds ratio": "{:.2f}",
    "Expected": "{:,.1f}",
    **dict.fromkeys(["Rows", "Events", "Rows needed", "Events needed", "Terms"], "{:,.0f}"),
}
# The sternest test first.
COHORTS = {"external": "External", "later": "Later", "development": "Development"}
_STANDINGS = {
    verdicts.HIGHER: "clearly higher than",
    verdicts.LOWER: "clearly lower than",
    verdicts.NO_CLEAR_DIFFERENCE: "not clearly different from",
}


class Case(NamedTuple):
    """One model, with one outcome in one cohort. `rows` hold its `own` and any score's risks."""

    name: tuple[str, str, str]  # the labels of the model, the cohort and the outcome
    cohort: Cohort
    outcome: str
    rows: pd.DataFrame
    own: pd.DataFrame
    score: Score | None


def cases_of(
    predictions: pd.DataFrame, model: str, dataset: Dataset, score: Score | None
) -> list[Case]:
    """Those of `Chapter.held_out`'s table that have patients with and without the outcome."""
    cohorts, cases = {"development": dataset.development, **dataset.validation}, []
    for (cohort, outcome), rows in predictions.groupby(["cohort", "outcome"], sort=False):
        own = rows[rows["model"] == model]
        if enough_patients(own, least=2):
            name = model, COHORTS[cohort], dataset.development.outcome_labels[outcome]
            cases.append(Case(name, cohorts[cohort], outcome, rows, own, score))
    return sorted(cases, key=lambda case: case.name[1] != COHORTS["development"])


def with_the_score(cases: list[Case]) -> list[Case]:
    """The cases that have a score, each narrowed to the patients who do."""
    narrowed = [
        case._replace(rows=verdicts.on_shared_patients(case.rows))
        for case in cases
        if case.rows["model"].nunique() > 1
    ]
    return [case for case in narrowed if enough_patients(case.rows, least=2)]


def for_each(cases: list[Case], figures: Callable[[Case], Any]) -> pd.DataFrame:
    """One table of every case's `figures`, which are a row or a table."""
    found, names = {case.name: figures(case) for case in cases}, ["Model", "Cohort", "Outcome"]
    if all(isinstance(each, pd.Series) for each in found.values()):
        return pd.DataFrame(found).T.rename_axis(names)
    return pd.concat(found, names=names)


def as_published(score: str) -> str:
    return f"{score}, as published"


def recalibrated_name(score: str) -> str:
    return f"{score}, recalibrated"


def appraise(rows: pd.DataFrame) -> pd.Series:
    """One model's AUC, Brier score and calibration, with 95% intervals and verdicts."""
    auc = estimate_columns(auc_interval(rows).to_frame().T, "AUC")
    brier = estimate_columns(brier_interval(rows).to_frame().T, "Brier", "brier")
    return pd.concat([auc.iloc[0], brier.iloc[0], verdicts.judge_calibration(rows)])


def standing(verdict_by_rival: Mapping[str, str]) -> str:
    """How a figure compares with its rivals', to follow "Its AUC was".

    >>> standing({"A": "higher", "B": "lower", "C": "higher"})
    'clearly higher than that of A or C, and clearly lower than that of B'
    >>> standing({"A": "too few events to judge"})
    'too uncertain to compare with that of A'
    """
    groups: dict[str, list[str]] = {}
    for rival, verdict in verdict_by_rival.items():
        words = _STANDINGS.get(verdict, "too uncertain to compare with")
        groups.setdefault(words, []).append(rival)
    return ", and ".join(f"{words} that of {_either(names)}" for words, names in groups.items())


def _either(names: list[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last


def judged(subject: str, verdict: str) -> str:
    """A verdict on calibration, as a sentence.

    >>> judged("its average risk", "too high"), judged("its average risk", "cannot be judged")
    ('Its average risk was too high.', 'Its average risk cannot be judged.')
    """
    if verdict == verdicts.TOO_FEW_EVENTS:
        return f"There were too few events to judge {subject}."
    verb = "" if verdict == verdicts.CANNOT_BE_JUDGED else "was "
    return f"{subject[0].upper()}{subject[1:]} {verb}{verdict}."


def counts(case: Case, patient_level: bool) -> pd.Series:
    """The case's rows and events. The rows are vaguer if they fall just short of the cohort's."""
    labels, total = case.rows.drop_duplicates("row")["label"], len(case.cohort)
    reveals = not patient_level and 0 < total - len(labels) < MIN_PATIENTS
    rows = rounded_count(len(labels), total) if reveals else len(labels)
    return pd.Series({"Rows": rows, "Events": labels.sum()}, dtype=object)


def against_minimum(case: Case, needed: pd.Series, patient_level: bool) -> pd.Series:
    """The case's `counts` beside those of `minimum_sample_size`."""
    enough = "yes" if case.own["row"].nunique() >= needed["rows"] else "no"
    verdict = verdicts.CANNOT_BE_JUDGED if needed.hasnans else enough
    minimum = {"Rows needed": needed["rows"], "Events needed": needed["events"]}
    return pd.Series({**counts(case, patient_level), **minimum, "Large enough": verdict})


def who_is_compared(cases: list[Case]) -> list[str]:
    """Sentences on the patients with a score whom a private study leaves out of its comparison."""
    thinned, withheld, set_aside = [], [], []
    for case in cases:
        cohort, labels = case.cohort, case.cohort.outcomes[case.outcome]
        if case.score is None or cohort.score is None:
            continue
        scores = cohort.score[labels.notna()].dropna()
        kept = comparable(cohort.patients, labels, cohort.score).sum()
        name = f"“{case.name[2]}” in the {case.name[1].lower()} cohort"
        if case.outcome in cohort.set_aside:
            set_aside.append(name)
        if 0 < kept < len(scores):
            rows = verdicts.on_shared_patients(case.rows)["row"].nunique()
            thinned.append(f"{name} stands on {rows:,} rows")
        elif not kept:
            withheld.append(name)
    return [
        f"{what}: {'; '.join(dict.fromkeys(names))}." if names else ""
        for what, names in [(THINNED, thinned), (WITHHELD, withheld), (SET_ASIDE, set_aside)]
    ]
