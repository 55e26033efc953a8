from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from lib.report.groups import periods, subgroups


def rows_of(labels):
    row = np.arange(len(labels))
    return pd.DataFrame({"row": row, "patient": row, "label": labels})


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"F": (11, 90), "M": (20, 200)}, ["F", "M"]),
        ({"F": (9, 90), "M": (22, 200)}, ["F or M"]),
        ({"a": (0, 50), "b": (20, 99), "c": (20, 99), "d": (20, 3)}, ["a", "b or d", "c"]),
        ({"a": (20, 99), "b": (6, 50), "c": (7, 50)}, ["a", "b or c"]),
        ({"a": (20, 99), "b": (10, 50), None: (2, 6)}, ["a or b or (not recorded)"]),
        ({"a": (20, 99), "b": (20, 99), None: (1, 30)}, ["a or (not recorded)", "b"]),
        ({"a": (30, 5), "b": (0, 99)}, ["a or b"]),
    ],
)
def test_a_subgroup_with_a_small_count_joins_another(counts, expected):
    """The counts are of events and of others."""
    rows = rows_of(np.concatenate([np.repeat([1, 0], each) for each in counts.values()]))
    sizes = [sum(each) for each in counts.values()]
    column = pd.Series(np.repeat(list(counts), sizes), dtype="category")
    assert list(subgroups(column, rows).cat.categories) == expected
    assert subgroups(column, rows, patient_level=True).nunique() == len(counts)


@pytest.mark.parametrize("undated", [0, 5, 30])
@pytest.mark.parametrize("size", [80, 400, 5000])
def test_periods_cover_every_row_and_none_is_small(size, undated):
    random = np.random.default_rng(size)
    rows = rows_of(1 * (random.random(size) < 0.2))
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, size), "D")
    dates = pd.Series(days).mask(rows.index < undated)
    runs = [run for _, run in rows.groupby(periods(dates, rows), observed=True)]
    assert sum(map(len, runs)) == size and (3 if size > 80 else 1) <= len(runs) <= 12
    assert all(run["label"].value_counts().min() >= 11 for run in runs)
    assert all(dates[a.index].max() < dates[b.index].min() for a, b in pairwise(runs))
