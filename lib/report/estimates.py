"""Estimates as the page shows them: with their intervals, and only if that is private enough."""

from math import isnan

import pandas as pd

from lib.privacy import MIN_PATIENTS
from lib.stats.verdicts import HIGHER, LOWER, NO_CLEAR_DIFFERENCE, events_in

UNKNOWN = "–"


def show_p(p_value: float) -> str:
    """A p-value as text.

    >>> show_p(0.0004), show_p(0.0412)
    ('<0.001', '0.041')
    """
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


GAP_FORMATS = {"Gap": "{:+z.3f}", "p": show_p}


def estimate_columns(table: pd.DataFrame, name: str, value: str = "auc") -> pd.DataFrame:
    """The columns `value`, "lower" and "upper", named so that a page shows them as one."""
    names = {value: name, "lower": f"{name} lower", "upper": f"{name} upper"}
    return table[list(names)].rename(columns=names)


def claim_verdict(verdict: str, expected: str = HIGHER) -> str:
    """What a comparison's verdict means for a paper's claim.

    >>> claim_verdict(HIGHER), claim_verdict(LOWER), claim_verdict(NO_CLEAR_DIFFERENCE)
    ('Holds here', 'Reversed here', 'Not seen here: no clear difference')
    """
    if verdict in (HIGHER, LOWER):
        return "Holds here" if verdict == expected else "Reversed here"
    return f"Not seen here: {verdict}" if verdict == NO_CLEAR_DIFFERENCE else verdict.capitalize()


def with_interval(value: float, lower: float, upper: float, spec: str = ".3f") -> str:
    """A figure and its interval, or as much of that as is known.

    >>> with_interval(0.01, -0.02, 0.04, "+.2f")
    '+0.01 (-0.02 to +0.04)'
    """
    if isnan(value):
        return UNKNOWN
    bounds = "" if isnan(lower + upper) else f" ({lower:{spec}} to {upper:{spec}})"
    return f"{value:{spec}}{bounds}"


def enough_patients(rows: pd.DataFrame, least: int = MIN_PATIENTS) -> bool:
    """Whether these predictions have enough distinct patients, with and without the outcome.

    With fewer than the default, a rate would give away a small count, and an AUC mean little.
    """
    return events_in(rows) >= least
