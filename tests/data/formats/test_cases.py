"""Invented exports, each of a kind that is easy to misread."""

from pathlib import Path

import pytest

from lib.data.dates import to_dates
from lib.data.read import read_table
from lib.data.selection import Selection, latest_notes
from lib.errors import InputError

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize(
    ("name", "key", "ages"),
    [
        ("events.csv", "record_id", "age"),
        ("repeating.csv", "record_id", "age"),
        ("labels.csv", "Record ID", "Age"),
        ("r_write_table.tsv", None, "age"),
        ("registry.dta", None, "age"),
        ("sas_datetime.csv", None, "age"),
        ("filtered_rows.xlsx", None, "age"),
    ],
)
def test_sixty_patients_and_fifteen_deaths(name, key, ages):
    table = read_table(CASES / name, ["death"])
    assert (len(table), table.key, table.ambiguous) == (60, key, {})
    assert table.text("death").isin(["1", "Checked"]).sum() == 15
    assert table.text(ages).astype(int).between(40, 90).all()
    assert len(table.hidden_rows) == (20 if name == "filtered_rows.xlsx" else 0)


def test_sas_datetimes():
    dates = read_table(CASES / "sas_datetime.csv").column("op_date").read(to_dates)
    assert dates[:2].astype("M8[m]").astype(str).tolist() == [
        "2021-01-01T08:30",
        "2021-01-10T08:30",
    ]


def test_parquet_decimals_and_large_ids():
    table = read_table(CASES / "decimals.parquet")
    assert table.text("aki").isin(["1", "2"]).sum() == 30
    assert table.ids("id").iloc[0] == "12345678901"


def test_an_offset_does_not_put_a_later_note_before_surgery():
    table = read_table(CASES / "time_zones.csv")
    ids = table.ids("id", unique=False)
    chosen = latest_notes(Selection(table, ids, ids), "surgery", "written")
    assert {note[:6] for note in chosen.table.text("text")} == {"Before"}


def test_one_bad_byte():
    with pytest.raises(InputError, match="mixes UTF-8"):
        read_table(CASES / "one_bad_byte.csv")


def test_an_unquoted_tsv():
    assert read_table(CASES / "unquoted.tsv").ids("id").tolist() == list("abcd")
