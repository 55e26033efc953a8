"""The tables are read as a reader would read them, with sets of rows, and searched for leaks."""

import itertools

import numpy as np
import pandas as pd
import pytest

from lib.data.study import load_study
from lib.report.characteristics import (
    MEDIAN,
    MISSING,
    account_for_gaps,
    by_outcome,
    table_one,
    table_one_by_outcome,
)
from lib.report.overlaps import hide_overlaps
from tests.loading import load_unchecked

ROWS = np.arange(600)


def levels_of(values):
    if values.dtype == "category":
        levels = {level: values == level for level in values.cat.categories}
    elif values.name.startswith("flag"):
        levels = {"no": values == 0, "yes": values == 1}
    else:
        levels = {MEDIAN: values.notna()}
    return {k: frozenset(values.index[v]) for k, v in (levels | {MISSING: values.isna()}).items()}


def read(cells, values):
    """Every set of rows that one variable's cells let a reader count, and its hidden levels."""
    levels, shown = levels_of(values), {}
    for level, cell in cells.drop(MEDIAN, errors="ignore").items():
        if not isinstance(cell, str):
            guests = [k for k, text in cells.items() if str(text).endswith(f"with {level}")]
            shown[level] = levels[level].union(*(levels[guest] for guest in guests))
            assert len(shown[level]) == cell
    parts = [*shown.values(), frozenset(values.index).difference(*shown.values())]
    chosen = itertools.product([False, True], repeat=len(parts))
    countable = {frozenset().union(*itertools.compress(parts, each)) for each in chosen}
    return countable, set(levels.values()) - countable


def leaks(column, data):
    """Small or hidden sets that are one countable set less up to two others."""
    found = [read(column[name], values) for name, values in data.items()]
    countable, hidden = (set().union(*each) for each in zip(*found, strict=True))
    sums = [(a | b, a & b) for a, b in itertools.combinations_with_replacement(countable, 2)]
    apart = countable | {either for either, both in sums if not both}
    missed = [whole - parts for whole in countable for parts in apart if parts < whole]
    twice = [both for either, both in sums if either in countable]
    return [len(rows) for rows in missed + twice if 0 < len(rows) < 11] + [*apart & hidden]


def related_columns(rng):
    """Variables that all follow from one diagnosis, some of whose kinds are rare."""
    sizes = rng.choice([2, 5, 9, 12, 30, 80, 150], 12)
    kind = np.repeat(np.arange(12), sizes)
    columns = {}
    for place, form in enumerate(rng.choice(["flag", "flag", "number", "category"], 7)):
        codes = rng.integers(6 if form == "category" else 2, size=12)
        values = pd.Series(np.where(rng.random(12) < rng.choice([0, 0.2]), np.nan, codes)[kind])
        if form == "category":
            values = values.map(dict(enumerate("abcdef"))).astype("category")
        columns[f"{form} {place}"] = values + 0.5 if form == "number" else values
    return pd.DataFrame(columns), pd.Series(rng.random(len(kind)) < 0.4, dtype=float)


@pytest.mark.parametrize("seed", range(40))
def test_a_search_of_each_column_finds_no_leak(seed):
    data, label = related_columns(np.random.default_rng(seed))
    table = by_outcome(data, label, {}, data.filter(like="flag").columns)
    for group, rows in {"All": label >= 0, "No event": label == 0, "Event": label == 1}.items():
        assert not leaks(table[group], data[rows])


def all_rows(**columns):
    data = pd.DataFrame(columns)
    data = data.astype({name: float if "flag" in name else "category" for name in data})
    table = by_outcome(data, pd.Series(ROWS % 2), {}, data.filter(like="flag").columns)
    assert not leaks(table["All"], data)
    return table["All"].iloc[1:].tolist()


@pytest.mark.parametrize(("aortic", "shown"), [(290, "hidden"), (289, 289), (300, 300)])
def test_a_part_is_hidden_only_if_a_few_short_of_its_whole(aortic, shown):
    assert all_rows(flag_valve=ROWS // 300 < 1, flag_aortic=ROWS // aortic < 1) == [300, shown]


@pytest.mark.parametrize(
    ("first", "last", "shown"),
    [(200, 295, "hidden"), (195, 300, "hidden"), (200, 289, 89), (189, 300, 111), (200, 300, 100)],
)
def test_two_parts_may_not_miss_a_few_of_their_whole_or_share_a_few(first, last, shown):
    flags = {"flag_valve": ROWS // 300 < 1, "flag_aortic": ROWS // 200 < 1}
    mitral = np.isin(ROWS, range(first, last))
    assert all_rows(**flags, flag_mitral=mitral) == [300, 200, shown]


@pytest.mark.parametrize("kinds", [3, 12, 40])
@pytest.mark.parametrize("unrelated", [0, 100])
def test_a_column_for_each_kind_does_not_count_the_few_of_no_kind(kinds, unrelated):
    rng = np.random.default_rng(kinds)
    kind = rng.permutation(np.repeat(np.arange(kinds + 1), [*rng.integers(25, 90, kinds), 4]))
    flags = [rng.permutation(len(kind)) < 20 for _ in range(unrelated)]
    flags += [kind == each for each in range(kinds)]
    hidden = hide_overlaps(flags, [np.zeros(2, bool)] * len(flags), [np.arange(len(kind))])
    assert [marks.any() for marks in hidden] == [False] * (len(flags) - 1) + [True]


def test_a_flag_gives_way_to_the_category_that_it_sums():
    treatment = np.repeat(["diet", "insulin", "oral", "other"], [400, 60, 135, 5])
    shown = all_rows(flag_diabetes=treatment != "diet", treatment=treatment)
    assert shown == ["hidden", 405, 60, 135, "<11, counted with diet"]


def test_a_category_of_many_levels_is_compared_with_another():
    first, second = ROWS // 50, np.where(ROWS < 3, 1, ROWS // 50)
    data = pd.DataFrame({"first": first, "second": second}).astype("category")
    table = by_outcome(data, pd.Series(ROWS % 2), {})["All"]
    assert table["second"].tolist() == ["hidden", "hidden", *[50] * 10]


def test_no_table_of_a_cohort_shows_what_another_hides(tmp_path):
    def known_from(row, values):
        return np.where(row > ROWS, np.nan, values)

    columns = {
        "died": ROWS % 2,
        "stroke": known_from(100, ROWS % 3 == 0),
        "urea": known_from(40, ROWS + 0.5),
        "sodium": known_from(43, ROWS % 7 + 135.5),
        "weight": known_from(104, ROWS % 50 + 50.5),
        "surgeon": np.where(ROWS % 4 < 2, "Ash", "Birch"),
        "off_pump": ((ROWS % 4 < 2) & (ROWS > 8)).astype(int),
    }
    pd.DataFrame(columns).to_csv(tmp_path / "rows.csv", index=False)
    study = tmp_path / "study.yml"
    study.write_text("title: Gaps\nregistry: {path: rows.csv, outcomes: [died, stroke]}")
    cohort = load_unchecked(load_study(study)).development
    whole, split = table_one({"All": cohort})["All"], table_one_by_outcome(cohort, "died")
    gaps = {"sodium": 43, "urea": "hidden", "weight": "hidden"}
    assert whole[:, MISSING].to_dict() == gaps
    assert account_for_gaps(cohort)["Not recorded"].to_dict() == gaps | {"stroke": 100}
    assert split["All"].to_dict() == whole.drop("surgeon").to_dict()
    assert set(split.loc[("off_pump", "yes")].dropna()) == {"hidden"}
