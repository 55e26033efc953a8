from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lib.data.formats import limits
from lib.data.read import read_table
from lib.errors import InputError


def read(folder, column):
    pq.write_table(pa.table({"x": column}), folder / "t.parquet")
    return read_table(folder / "t.parquet").text("x").tolist()


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (
            pa.array(map(Decimal, ["0", "100", "1.5", "-0.25"]), pa.decimal128(38, 10)),
            ["0", "100", "1.5", "-0.25"],
        ),
        (pa.array([Decimal(100)], pa.decimal128(5, 0)), ["100"]),
        (pa.array([1234567890123456.0, 0.5, 1e300]), ["1234567890123456", "0.5", "1e+300"]),
        (pa.array([2**62 + 1]), [str(2**62 + 1)]),
        (pa.array([0.1], pa.float32()), ["0.1"]),
        (pa.array([0], pa.timestamp("ms", "Australia/Sydney")), ["1970-01-01 10:00:00.000+1000"]),
    ],
)
def test_values_are_written_as_in_a_csv_file(tmp_path, column, expected):
    assert read(tmp_path, column) == expected


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(7, 9, name="id"),
        pd.Index(["7", "8"], name="id"),
        pd.MultiIndex.from_arrays([[7, 8], ["a", "b"]], names=["id", "site"]),
    ],
)
def test_a_named_pandas_index_is_a_column(tmp_path, index):
    frame = pd.DataFrame({"age": [60, 70]}, index)
    frame.to_parquet(tmp_path / "t.parquet")
    for rows in (frame, tmp_path / "t.parquet"):
        assert read_table(rows).ids("id").tolist() == ["7", "8"]


def test_a_small_file_that_repeats_a_long_note_is_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="100,000 bytes once unpacked"):
        read(tmp_path, ["a" * 1000] * 1000)


@pytest.mark.parametrize(("column", "problem"), [([[1]], "lists"), ([b"\xff"], "not text")])
def test_columns_that_are_not_values(tmp_path, column, problem):
    with pytest.raises(InputError, match=f"column 'x'.*{problem}"):
        read(tmp_path, column)
