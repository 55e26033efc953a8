"""Stretches of time, each with patients enough to be shown."""

import pandas as pd

from lib.report.estimates import enough_patients

MOST_PERIODS = 12


def periods(rows: pd.DataFrame, dates: pd.Series) -> dict[str, pd.DataFrame]:
    """The rows of runs of whole months, by name. Rows without a date are left out.

    Months are joined until a run has its share of the rows, and patients enough with the outcome
    and without it. A remainder that has not joins the last run.
    """
    months = dates[rows.index].dropna().dt.to_period("M")
    rows, runs = rows.loc[months.index], []
    run = rows.iloc[:0]
    for _, month in rows.groupby(months):
        run = pd.concat([run, month])
        if len(run) >= len(rows) / MOST_PERIODS and enough_patients(run):
            runs.append(run)
            run = rows.iloc[:0]
    if runs:
        runs[-1] = pd.concat([runs[-1], run])
    # The first and the last month go unnamed, as either might hold a single patient.
    starts = [months[each.index].min() for each in runs]
    names = [f"From {start.strftime('%b %Y')}" for start in starts[1:]]
    first = [f"Before {starts[1].strftime('%b %Y')}"] if names else ["All"] * len(runs)
    return dict(zip(first + names, runs, strict=True))
