"""Example patients who are nobody: the study file's own, or ones made up from a cohort."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lib.data.cohort import Cohort
from lib.data.entries import example_patients
from lib.data.people import looks_like_people
from lib.privacy import MIN_PATIENTS

MADE_UP = ["Favourable", "Typical", "Unfavourable"]
MOST_VARIABLES = 14  # as many as the paper's example patients have


def invented_patients(cohort: Cohort, given: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """The study file's example patients, or made-up ones, without columns that name people."""
    if not given:
        return made_up_patients(cohort).iloc[:, :MOST_VARIABLES]
    patients = example_patients(given, cohort.variables)
    return patients[[n for n in patients if not looks_like_people(n, cohort.variables[n])]]


def made_up_patients(cohort: Cohort) -> pd.DataFrame:
    """Three patients, with the variables most related to the headline outcome first.

    A number takes its rounded 15th, 50th or 85th percentile, and anything else one of its levels.
    The typical patient has the commonest of these, and the other two those with the lowest and
    highest event rates. A value must stand for at least 11 rows.

    They have no unordered category: its levels could be surgeons' names, under any heading.
    """
    label = cohort.outcomes.iloc[:, 0]
    values, strength = {}, {}
    for name, column in cohort.data.items():
        variable = cohort.variables[name]
        if variable.type == "category" or looks_like_people(name, variable):
            continue
        if variable.type == "number":
            column = _nearest_percentile(column)
        rates = label.groupby(column, observed=True).agg(["mean", "count"])
        rates = rates[rates["count"] >= MIN_PATIENTS]
        if len(rates):
            chosen = [rates["mean"].idxmin(), rates["count"].idxmax(), rates["mean"].idxmax()]
            values[name] = pd.Series(chosen, MADE_UP, column.dtype)
            mean = np.average(rates["mean"], weights=rates["count"])
            strength[name] = rates["count"] @ (rates["mean"] - mean) ** 2
    return pd.DataFrame(values, MADE_UP)[sorted(strength, key=lambda name: -strength[name])]


def _nearest_percentile(column: pd.Series) -> pd.Series:
    """Each value as the percentile that stands for its part: the low 30%, middle or high 30%."""
    low, median, high = (float(f"{q:.2g}") for q in column.quantile([0.15, 0.5, 0.85]))
    below, above = column.quantile([0.3, 0.7])
    return column.where(column.isna(), median).mask(column < below, low).mask(column > above, high)
