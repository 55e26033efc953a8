"""Describing a cohort, so that no table gives away a count that another hides.

Every count of a variable comes from one division of the rows, in `describe`.
"""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from lib.data.cohort import Cohort
from lib.privacy import FEW, HIDDEN, MIN_PATIENTS, show_count, show_counts

MEDIAN, MISSING = "median (quartiles)", "not recorded"
ROUNDING = 20
REASONS = {
    "missing code": "Missing code",
    "outside": "Out of range",
    "unseen category": "Unseen category",
}


def describe(values: pd.Series, binary: bool = False, patient_level: bool = False) -> pd.DataFrame:
    """Each level's `text` and its `share` of all rows, which is NaN if the text conceals it.

    A number has quartiles, not a mean: the mean of a mostly constant number counts its exceptions.

    >>> describe(pd.Series([0] * 60 + [1] * 37 + [None] * 3), binary=True)["text"].to_dict()
    {'yes': '37 (37.0%)', 'not recorded': '<11'}
    """
    is_number = not binary and not isinstance(values.dtype, pd.CategoricalDtype)
    if binary:
        counts = {"no": (values == 0).sum(), "yes": (values == 1).sum()}
    elif is_number:
        counts = {MEDIAN: values.count()}
    else:
        counts = {str(level): n for level, n in values.value_counts(sort=False).items()}
        if MISSING in counts:
            counts[f'"{MISSING}"'] = counts.pop(MISSING)
    counts[MISSING] = values.isna().sum()
    text = show_counts(counts, patient_level)
    share = (pd.Series(counts) / max(len(values), 1)).mask(text.isin([FEW, HIDDEN]))
    table = pd.DataFrame({"text": text, "share": share})
    if is_number:
        table.loc[MEDIAN] = [_quartiles(values, patient_level), np.nan]
    return table.drop(index=["no"] if binary else [])


def _quartiles(values: pd.Series, patient_level: bool) -> str:
    if not values.count():
        return "–"
    if values.count() < 4 * MIN_PATIENTS and not patient_level:
        return HIDDEN
    low, median, high = (float(f"{q:.3g}") for q in values.quantile([0.25, 0.5, 0.75]))
    return f"{median:,g} ({low:,g} to {high:,g})"


def characteristics(
    groups: Mapping[str, pd.DataFrame], binary: Collection[str] = (), patient_level: bool = False
) -> pd.DataFrame:
    """`describe` by (variable, level), with the columns ("text" or "share", group).

    Groups must not overlap: the difference between a cohort and most of it is a small count.
    """
    tables = {
        group: pd.concat({n: describe(v, n in binary, patient_level) for n, v in data.items()})
        for group, data in groups.items()
        if len(data.columns)
    }
    return pd.concat(tables, axis="columns").swaplevel(axis="columns")


def show_rounded(count: int, total: int, patient_level: bool = False) -> str:
    """A part of `total` that overlaps others, so that their differences would be small counts.

    >>> show_rounded(1234, 2000), show_rounded(3, 2000), show_rounded(1999, 2000)
    ('about 1,240', '<11', 'all but <11')
    """
    if patient_level or count < MIN_PATIENTS:
        return show_count(count, patient_level)
    if total - count < MIN_PATIENTS:
        return "all" if count == total else f"all but {FEW}"
    return f"about {round(count / ROUNDING) * ROUNDING:,}"


def account_for_gaps(cohort: Cohort, patient_level: bool = False) -> pd.DataFrame:
    """For each column with gaps, their number and its division by reason.

    Where `describe` conceals the number, every reason is hidden, since they add up to it.
    """
    flags = {**cohort.outcomes, **cohort.components}
    binary = {*flags, *(n for n, v in cohort.variables.items() if v.type == "binary")}
    score = {} if cohort.score is None else {cohort.score.name: cohort.score}
    empty = pd.Series(np.nan, cohort.ids.index)
    changed = cohort.set_missing
    columns = {**cohort.data, **flags, **score}
    columns |= {name: empty for name in changed["variable"] if name not in columns}
    rows = {}
    for name, values in columns.items():
        if not (gaps := values.isna().sum()):
            continue
        own = changed[changed["variable"] == name].drop_duplicates()
        counts = {
            title: own["values"][own["reason"].str.startswith(start)].sum() if len(own) else 0
            for start, title in REASONS.items()
        }
        parts = show_counts({"Blank": gaps - sum(counts.values()), **counts}, patient_level, False)
        total = describe(values, name in binary, patient_level)["text"][MISSING]
        rows[name] = [total, *([HIDDEN] * len(parts) if total in (FEW, HIDDEN) else parts)]
    titles = ["Not recorded", "Blank", *REASONS.values()]
    return pd.DataFrame(list(rows.values()), list(rows), titles)
