"""Example patients who are nobody: the study file's own, or ones made up from a cohort."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lib.data.cohort import Cohort
from lib.data.table import column_key
from lib.data.values import Unreadable, parse
from lib.data.variables import as_column
from lib.errors import InputError
from lib.privacy import MIN_PATIENTS

MADE_UP = ["Favourable", "Typical", "Unfavourable"]


def given_patients(cohort: Cohort, given: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """The study file's `example_patients`, typed as the cohort's data."""
    names = {column_key(name): name for name in cohort.variables}
    values: dict[str, np.ndarray] = {}
    for row, (patient, entries) in enumerate(given.items()):
        for key, value in entries.items():
            place = f"The study file's `example_patients` gives {patient!r} `{key}: {value}`"
            if (name := names.get(column_key(key))) is None:
                raise InputError(f"{place}, but that is not a variable. Correct or remove it.")
            variable = cohort.variables[name]
            try:
                parsed = parse([str(value)], variable.type, variable.levels)[0]
            except Unreadable as error:
                raise InputError(f"{place}, which {error.problem}.") from None
            if np.isnan(parsed):
                raise InputError(f"{place}. Use one of: {', '.join(variable.levels or [])}.")
            values.setdefault(name, np.full(len(given), np.nan))[row] = parsed
    typed = {name: as_column(column, cohort.variables[name]) for name, column in values.items()}
    return pd.DataFrame(typed, index=list(given))


def made_up_patients(cohort: Cohort) -> pd.DataFrame:
    """Three patients, with the variables most related to the headline outcome first.

    A number takes its rounded 15th, 50th or 85th percentile, and anything else one of its levels.
    The typical patient has the commonest of these, and the other two those with the lowest and
    highest event rates. A value must stand for at least 11 rows.
    """
    label = cohort.outcomes.iloc[:, 0]
    values, strength = {}, {}
    for name, column in cohort.data.items():
        if cohort.variables[name].type == "number":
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
