"""Estimates in words: an interval as text, the verdict that it allows, and when to give neither."""

from math import isnan

import pandas as pd

from lib.privacy import MIN_PATIENTS

UNKNOWN = "–"


def with_interval(value: float, lower: float, upper: float, spec: str = ".3f") -> str:
    """A figure and its interval, or as much of that as is known.

    >>> with_interval(0.01, -0.02, 0.04, "+.2f")
    '+0.01 (-0.02 to +0.04)'
    """
    if isnan(value):
        return UNKNOWN
    bounds = "" if isnan(lower + upper) else f" ({lower:{spec}} to {upper:{spec}})"
    return f"{value:{spec}}{bounds}"


def standing(lower: float, upper: float) -> str:
    """Words for "A is ... B", from the interval of A minus B."""
    if isnan(lower + upper):
        return "too uncertain to rank against"
    return (
        "higher than" if lower > 0 else "lower than" if upper < 0 else "not clearly different from"
    )


def enough_patients(rows: pd.DataFrame, least: int = MIN_PATIENTS) -> bool:
    """Whether these predictions have enough distinct patients, with and without the outcome.

    With fewer than the default, a rate would give away a small count, and an AUC mean little.
    """
    patients = rows.groupby("label")["patient"].nunique()
    return len(patients) == 2 and bool(patients.min() >= least)
