import itertools
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lib.data.study import load_study
from lib.report.characteristics import (
    MEDIAN,
    MISSING,
    account_for_gaps,
    characteristics,
    describe,
    describe_parts,
    outcome_groups,
    table_one,
    table_one_by_outcome,
)
from tests.loading import load_unchecked


def flags(no, yes, missing):
    return pd.Series([0.0] * no + [1.0] * yes + [np.nan] * missing)


def levels(*counts):
    """A category with these counts of a, b and so on. The last count is of missing values."""
    names = list("abcd"[: len(counts) - 1])
    codes = np.repeat([*range(len(names)), -1], counts)
    return pd.Series(pd.Categorical.from_codes(codes, names))


def split(no_event, event):
    """`describe` of all rows, and `describe_parts`, for a category with these counts."""
    values = pd.concat([levels(*no_event), levels(*event)], ignore_index=True)
    groups = outcome_groups(flags(sum(no_event), sum(event), 0))
    tables = [describe(values), *describe_parts(values, groups).values()]
    return [table["value"].tolist() for table in tables]


@pytest.mark.parametrize(
    ("counts", "yes", "missing"),
    [
        ((60, 40, 0), 40, 0),
        ((52, 40, 8), 40, "<11"),
        ((97, 3, 0), "<11", 0),
        ((3, 97, 0), "hidden", 0),
        ((3, 93, 4), "hidden", "<11"),
        ((0, 97, 3), "hidden", "<11"),
        ((0, 3, 97), "<11", "hidden"),
    ],
)
def test_no_flag_can_be_had_by_subtraction(counts, yes, missing):
    table = describe(flags(*counts), binary=True)
    assert table["value"].tolist() == [yes, missing]
    assert table["percent"].isna().tolist() == [isinstance(n, str) for n in (yes, missing)]


def test_a_few_gaps_do_not_cost_a_category_its_row():
    assert describe(levels(60, 32, 8))["value"].tolist() == [68, 32, "<11, counted with a"]
    assert describe(levels(60, 32, 8), patient_level=True)["value"].tolist() == [60, 32, 8]


@pytest.mark.parametrize(
    ("no_event", "event", "shown"),
    [
        ((60, 40, 0), (20, 15, 0), [[80, 55, 0], [60, 40, 0], [20, 15, 0]]),
        (
            (60, 40, 6),
            (20, 15, 2),
            [
                [88, 55, "<11, counted with a"],
                [66, 40, "counted with a"],
                [22, 15, "counted with a"],
            ],
        ),
        (
            (60, 40, 30, 0),
            (20, 15, 3, 0),
            [[80, 55, 33, 0], ["hidden", 40, "hidden", 0], ["hidden", 15, "<11", 0]],
        ),
    ],
)
def test_a_split_conceals_a_small_level_in_every_group(no_event, event, shown):
    assert split(no_event, event) == shown


def test_no_small_count_follows_from_a_split_and_its_totals():
    tables = defaultdict(list)
    for first, second in itertools.product(range(25), range(13)):
        counts = (first, 24 - first, 0), (second, 12 - second, 0)
        tables[repr(split(*counts))].append(counts[0] + counts[1])
    for candidates in tables.values():
        for values in map(set, zip(*candidates, strict=True)):
            assert len(values) > 1 or not 0 < min(values) < 11


@pytest.mark.parametrize(
    ("counts", "sizes"),
    [
        ((90, 20, 0), {"No event": 90, "Event": 20}),
        ((90, 20, 3), {"No event, or not recorded": 93, "Event": 20}),
        ((90, 20, 50), {"No event": 90, "Event": 20, "Outcome not recorded": 50}),
        ((90, 5, 0), {}),
    ],
)
def test_no_outcome_group_is_small(counts, sizes):
    assert {name: rows.sum() for name, rows in outcome_groups(flags(*counts)).items()} == sizes


@pytest.mark.parametrize(
    ("size", "patient_level", "figures"),
    [(101, False, [50, 25, 75]), (25, False, [12]), (21, False, ["hidden"]), (5, True, [2, 1, 3])],
)
def test_quartiles_need_enough_values(size, patient_level, figures):
    values = pd.Series(np.arange(size, dtype=float))
    assert describe(values, patient_level=patient_level).loc[MEDIAN].dropna().tolist() == figures


def test_a_level_may_be_called_not_recorded():
    values = pd.Series([MISSING] * 30 + [None] * 20, dtype="category")
    assert describe(values)["percent"].tolist() == [60, 40]


def test_a_group_may_lack_a_variable():
    both = pd.DataFrame({"a": flags(20, 20, 0), "b": flags(30, 10, 0)})
    table = characteristics({"one": both, "two": both[["a"]]}, {}, ["a", "b"], patient_level=True)
    assert table.loc[("b", "yes")].dropna().to_dict() == {"one": 10, "one %": 25}


@pytest.fixture
def cohort(tmp_path):
    columns = {
        "died": ["0", "1"] * 50,
        "age": ["60.5"] * 65 + [""] * 20 + ["-1"] * 12 + ["999"] * 3,
        "weight": ["80"] * 96 + ["-1"] * 4,
        "surgeon": ["Ash"] * 50 + ["Birch"] * 50,
        "points": ["2.5", "7.5"] * 50,
        "sex": ["1", "1", "1", "2", "2"] * 20,
    }
    pd.DataFrame(columns).to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "study.yml").write_text(
        "title: Gaps\nregistry: {path: rows.csv, outcomes: [died], missing: [-1], score: points, "
        "variables: {age: {range: [18, 105], label: Age, unit: years}}}"
    )
    return load_unchecked(load_study(tmp_path / "study.yml")).development


def test_table_one_has_labels_and_the_score(cohort):
    table = table_one({"Ours": cohort}, score="EuroSCORE")["Ours"]
    assert table["Rows", "number"] == 100
    assert table["Age (years)"].to_dict() == {MEDIAN: 60.5, MISSING: 35}
    assert table["EuroSCORE"].to_dict() == {MEDIAN: 5}
    assert table["sex"].to_dict() == {"1": 60, "2": 40}


def test_the_split_by_outcome_leaves_out_the_surgeons(cohort):
    table = table_one_by_outcome(cohort, "died", patient_level=True)
    assert table.loc[("Existing score", MEDIAN), ["No event", "Event"]].tolist() == [2.5, 7.5]
    assert "Birch" not in table.to_csv()


def test_every_gap_has_its_reason(cohort):
    assert account_for_gaps(cohort, patient_level=True).T.to_dict("list") == {
        "age": [35, 20, 12, 3, 0],
        "weight": [4, 0, 4, 0, 0],
    }


def test_reasons_give_away_no_small_count(cohort):
    assert account_for_gaps(cohort).T.to_dict("list") == {
        "age": [35, "hidden", "about 20", "<11", 0],
        "weight": ["<11", *["hidden"] * 4],
    }


def test_no_gaps_give_an_empty_account(cohort):
    whole = replace(cohort, data=cohort.data.fillna({"age": 1, "weight": 1}))
    assert account_for_gaps(replace(whole, set_missing=cohort.set_missing[:0])).empty
