"""Subgroups and periods that may be shown beside the whole that they add up to.

Each function gives a group for every position that `rows["row"]` can hold.
"""

import pandas as pd

from lib.data.remainder import gives_away
from lib.privacy import MIN_PATIENTS
from lib.report.estimates import enough_patients

MOST_PERIODS = 12
NOT_RECORDED = "(not recorded)"


def subgroups(column: pd.Series, rows: pd.DataFrame, patient_level: bool = False) -> pd.Series:
    """The column's levels, with those joined that have a small count in these predictions.

    To leave such a level out would not do, since the others would give it away.
    """
    groups = column.cat.rename_categories(str).cat.add_categories(NOT_RECORDED)
    groups = groups.fillna(NOT_RECORDED).cat.remove_unused_categories()
    rows = rows.drop_duplicates("row")
    parts = dict(list(rows.groupby(groups.array[rows["row"].to_numpy()], observed=True)))
    joined = [level for level, part in parts.items() if gives_away(part)]
    if patient_level or not joined:
        return groups
    if any(len(parts[level]) < MIN_PATIENTS for level in joined):  # as Table 1 counts them
        joined += [level for level, part in parts.items() if len(part) >= MIN_PATIENTS][:1]
    for level in sorted(parts, key=lambda level: not enough_patients(parts[level])):
        if gives_away(pd.concat([parts[each] for each in set(joined)])):
            joined.append(level)
    first, *others = (level for level in parts if level in joined)
    groups = groups.mask(groups.isin(others), first).cat.remove_unused_categories()
    return groups.cat.rename_categories({first: " or ".join([first, *others])})


def periods(dates: pd.Series, rows: pd.DataFrame) -> pd.Series:
    """Runs of whole months, and then `subgroups`' treatment of the rows without a date.

    Months are joined until a run has its share of the rows, and patients enough with the outcome
    and without it. A remainder that has not joins the last run.
    """
    months = dates.dt.to_period("M")
    dated = rows.assign(month=months.array[rows["row"].to_numpy()]).dropna(subset="month")
    starts, run = [], dated.iloc[:0]
    for _, month in dated.groupby("month"):
        run = pd.concat([run, month])
        if len(run) >= len(dated) / MOST_PERIODS and enough_patients(run):
            starts.append(run["month"].iloc[0])
            run = dated.iloc[:0]
    # The first and the last month go unnamed, as either might hold a single patient.
    names = [start.strftime("%b %Y") for start in starts[1:]]
    names = [f"Before {names[0]}" if names else "All", *(f"From {name}" for name in names)]
    places = sum((months >= start for start in starts[1:]), 0 * dates.isna()) - dates.isna()
    return subgroups(pd.Series(pd.Categorical.from_codes(places, names)), rows)
