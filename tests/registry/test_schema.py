import numpy as np
import pandas as pd
import pytest

from lib.registry.schema import Schema


@pytest.mark.parametrize(
    "trained", [[1, 2, 4], [1.0, 2.0, 4.0], ["1", "2", "4"], ["1.0", "2.0", "4.0"]]
)
@pytest.mark.parametrize("ordered", [False, True])
def test_levels_match_by_value(trained, ordered):
    schema = Schema.learn(pd.DataFrame({"nyha": pd.Categorical(trained, ordered=ordered)}))
    for column in (
        [4, 1],
        [4.0, 1.0],
        ["4", "1"],
        ["4.0", 1],
        pd.Categorical([4, 1], [4, 1], True),
    ):
        assert schema.values(pd.DataFrame({"nyha": column})).tolist() == [[2], [0]]


def test_codes_that_differ_only_as_text_stay_apart():
    codes = pd.DataFrame({"code": ["250.1", "250.10"]})
    assert Schema.learn(codes).values(codes).tolist() == [[0], [1]]


def test_a_gap_does_not_turn_a_flag_or_a_number_into_a_category():
    X = pd.DataFrame({"flag": [True, None, False], "age": [60, pd.NA, 70.5]})
    schema = Schema.learn(X)
    assert not schema.levels
    np.testing.assert_array_equal(schema.values(X), [[1, 60], [np.nan, np.nan], [0, 70.5]])


@pytest.fixture
def schema():
    """Four variables that were always there, one that seldom lacked, and two that often did."""
    X = pd.DataFrame(np.ones((1000, 6)), columns=[*"abcd", "seldom", "often"]).assign(kind="x")
    X.loc[:11, "seldom"] = X.loc[:399, "often"] = X.loc[:399, "kind"] = np.nan
    return Schema.learn(X)


@pytest.mark.parametrize(
    ("change", "unknown", "usual"),
    [
        (lambda row: row, [], True),
        (lambda row: row.assign(often=np.nan, kind=None), [], True),
        (lambda row: row.assign(seldom=np.nan), ["seldom"], True),
        (lambda row: row.assign(a=np.nan), ["a"], False),
        (lambda row: row.drop(columns="often"), ["often"], False),
        (lambda row: row.assign(kind="unseen"), ["kind"], False),
        (
            lambda row: row[["a", "kind"]].reindex(columns=row.columns),
            [*"bcd", "seldom", "often"],
            False,
        ),
    ],
)
def test_what_a_gap_means(schema, change, unknown, usual):
    rows = schema.read(change(pd.DataFrame([dict.fromkeys(schema.names, 1) | {"kind": "x"}])))
    assert np.array(schema.names)[rows.unknown[0]].tolist() == unknown
    assert schema.has_usual_gaps(rows).tolist() == [usual]


def test_one_patients_many_blanks_teach_nothing():
    X = pd.DataFrame({"lab": np.where(np.arange(100) < 20, np.nan, 1)})
    assert Schema.learn(X).telling_blanks == ["lab"]
    assert Schema.learn(X, groups=np.arange(100) // 10).telling_blanks == []
