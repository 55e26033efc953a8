import itertools
from collections import defaultdict

import pandas as pd
import pytest

from lib.privacy import show_count, show_counts, show_flow, spreadsheet_safe


@pytest.mark.parametrize(
    ("counts", "shown"),
    [
        ([0, 11, 1000], ["0", "11", "1,000"]),
        ([3, 997], ["<11", "hidden"]),
        ([0, 3, 50, 60], ["0", "<11", "hidden", "60"]),
        ([3, 4, 50], ["<11", "<11", "50"]),
        ([1, 1, 50], ["<11", "<11", "hidden"]),
        ([10, 10, 50], ["<11", "<11", "hidden"]),
        ([1, 11], ["hidden", "hidden"]),
    ],
)
def test_counts(counts, shown):
    assert show_counts(pd.Series(counts), percent=False).tolist() == shown


def test_no_small_count_follows_from_the_table_and_its_total():
    tables = defaultdict(list)
    for counts in itertools.product(range(41), repeat=2):
        if (rest := 40 - sum(counts)) >= 0:
            counts = (*counts, rest)
            tables[tuple(show_counts(pd.Series(counts)))].append(counts)
    for candidates in tables.values():
        for values in map(set, zip(*candidates, strict=True)):
            assert len(values) > 1 or not 0 < min(values) < 11


def test_patient_level_hides_nothing():
    assert show_count(3, patient_level=True) == "3"
    assert show_counts({"a": 3, "b": 97}, patient_level=True).tolist() == ["3 (3.0%)", "97 (97.0%)"]


@pytest.mark.parametrize(
    ("rows", "patients", "shown", "removed"),
    [
        ([500, 400, 400], None, ["500", "400", "400"], ["0", "100", "0"]),
        ([500, 497], None, ["hidden", "497"], ["0", "<11"]),
        ([500, 497, 497], None, ["hidden", "497", "497"], ["0", "<11", "0"]),
        ([500, 400, 397], None, ["500", "hidden", "397"], ["0", "hidden", "<11"]),
        ([500, 497, 400], None, ["hidden", "497", "400"], ["0", "<11", "97"]),
        ([500, 499, 498], None, ["hidden", "hidden", "498"], ["0", "<11", "<11"]),
        ([500, 480], [300, 298], ["hidden", "480"], ["0", "hidden"]),
        ([500, 4], None, ["500", "<11"], ["0", "hidden"]),
    ],
)
def test_flow(rows, patients, shown, removed):
    flow = pd.DataFrame({"step": "a", "rows": rows, "patients": patients or rows})
    table = show_flow(flow)
    assert (table["rows"].tolist(), table["removed"].tolist()) == (shown, removed)
    assert (table["patients"] == "hidden").tolist() == (table["rows"] == "hidden").tolist()
    assert show_flow(flow, patient_level=True)["rows"].tolist() == list(map(str, rows))


@pytest.mark.parametrize("dtype", [object, "str", "category"])
@pytest.mark.parametrize(
    ("text", "escaped"),
    [(t, True) for t in ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\tx"]]
    + [(t, False) for t in ["-0.5", "-1e-3", "-5%", "<11", "a=b", ""]],
)
def test_formulas_stay_text_everywhere(dtype, text, escaped):
    def table(value):
        index = pd.MultiIndex.from_tuples([(value, 1), ("a", 2)], names=[value, "n"])
        cells = pd.Series([value, None], index, dtype=dtype)
        return pd.DataFrame({value: cells, "number": -1.5})

    original = table(text)
    assert spreadsheet_safe(original).to_csv() == table("'" * escaped + text).to_csv()
    assert original.to_csv() == table(text).to_csv()
