from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lib.data.load import load_registry
from lib.data.study import load_study
from lib.report.characteristics import MEDIAN, MISSING, account_for_gaps, characteristics, describe


def flags(no, yes, missing):
    return pd.Series([0.0] * no + [1.0] * yes + [np.nan] * missing)


@pytest.mark.parametrize(
    ("counts", "yes", "missing"),
    [
        ((60, 40, 0), "40 (40.0%)", "0 (0.0%)"),
        ((97, 3, 0), "<11", "0 (0.0%)"),
        ((3, 97, 0), "hidden", "0 (0.0%)"),
        ((0, 97, 3), "hidden", "<11"),
        ((0, 3, 97), "<11", "hidden"),
    ],
)
def test_no_flag_can_be_had_by_subtraction(counts, yes, missing):
    table = describe(flags(*counts), binary=True)
    assert table["text"].tolist() == [yes, missing]
    assert table["share"].isna().tolist() == ["%" not in yes, "%" not in missing]


@pytest.mark.parametrize(
    ("size", "patient_level", "text"),
    [(101, False, "50 (25 to 75)"), (5, False, "hidden"), (5, True, "2 (1 to 3)"), (0, True, "–")],
)
def test_quartiles_need_enough_values(size, patient_level, text):
    values = pd.Series(np.arange(size, dtype=float))
    assert describe(values, patient_level=patient_level).loc[MEDIAN, "text"] == text


def test_a_level_may_be_called_not_recorded():
    values = pd.Series([MISSING] * 30 + [None] * 20, dtype="category")
    assert describe(values)["share"].tolist() == [0.6, 0.4]


def test_a_group_may_lack_a_variable():
    both = pd.DataFrame({"a": flags(20, 20, 0), "b": flags(30, 10, 0)})
    table = characteristics({"one": both, "two": both[["a"]]}, ["a", "b"], patient_level=True)
    assert table.loc[("b", "yes"), ("text", "one")] == "10 (25.0%)"
    assert pd.isna(table.loc[("b", "yes"), ("text", "two")])


@pytest.fixture
def cohort(tmp_path):
    columns = {
        "died": ["0", "1"] * 50,
        "age": ["60"] * 65 + [""] * 20 + ["-1"] * 12 + ["999"] * 3,
        "weight": ["80"] * 96 + ["-1"] * 4,
    }
    pd.DataFrame(columns).to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "study.yml").write_text(
        "title: Gaps\nregistry: {path: rows.csv, outcomes: [died], missing: [-1], "
        "variables: {age: {range: [18, 105]}}}"
    )
    return load_registry(load_study(tmp_path / "study.yml")).development


def test_every_gap_has_its_reason(cohort):
    assert account_for_gaps(cohort, patient_level=True).T.to_dict("list") == {
        "age": ["35 (35.0%)", "20", "12", "3", "0"],
        "weight": ["4 (4.0%)", "0", "4", "0", "0"],
    }


def test_reasons_give_away_no_small_count(cohort):
    assert account_for_gaps(cohort).T.to_dict("list") == {
        "age": ["35 (35.0%)", "hidden", "12", "<11", "0"],
        "weight": ["<11", *["hidden"] * 4],
    }


def test_no_gaps_give_an_empty_account(cohort):
    whole = replace(cohort, data=cohort.data.fillna(1), set_missing=cohort.set_missing[:0])
    assert account_for_gaps(whole).empty
