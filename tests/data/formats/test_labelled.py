import datetime
from types import SimpleNamespace

import pandas as pd
import pyreadstat
import pytest

from lib.data.formats import limits
from lib.data.read import read_table
from lib.errors import InputError

WRITERS = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}


def saved(folder, suffix, columns, **about):
    WRITERS[suffix](pd.DataFrame(columns), folder / f"t.{suffix}", **about)
    return folder / f"t.{suffix}"


@pytest.mark.parametrize("suffix", ["dta", "sav"])
@pytest.mark.parametrize(
    ("values", "labels", "expected"),
    [
        ([1, 2, None], {1: "CABG", 2: "Valve"}, ["CABG", "Valve", ""]),
        ([1, 2, 3], {1: "CABG", 2: "Valve"}, ["CABG", "Valve", "3"]),
        ([0, 1], {0: "Male", 1: "Female"}, ["Male", "Female"]),
        ([1, 2], {1: "Yes", 2: "No"}, ["Yes", "No"]),
        ([0, 1], {0: "Alive", 1: "Dead"}, ["0", "1"]),
        ([0, 1], {0: "No AKI", 1: "AKI"}, ["0", "1"]),
        ([0, 1], {0: "Dead", 1: "Alive"}, ["Dead", "Alive"]),
        ([0, 1], {0: "Yes", 1: "No"}, ["Yes", "No"]),
        ([0, 1, 9], {0: "No", 1: "Yes", 9: "Unknown"}, ["0", "1", ""]),
        ([0, 1], {0: "None", 1: "Mild", 2: "Severe"}, ["None", "Mild"]),
        ([1, 9], {1: "CABG", 9: "Other"}, ["CABG", "Other"]),
        ([999], {999: "Unbekannt"}, [""]),
        ([55.5, 60, 999], {999: "Not measured"}, ["55.5", "60", ""]),
        ([55, 998, 999], {998: "Verweigert", 999: "Unbekannt"}, ["55", "", ""]),
        ([55, 60, 99], {99: "99 or older"}, ["55", "60", "99"]),
        ([0, 3, 4, 5, 10], {0: "No pain", 10: "Worst"}, ["0", "3", "4", "5", "10"]),
    ],
)
def test_codes_become_labels_and_measurements_stay(tmp_path, suffix, values, labels, expected):
    columns = {"id": range(len(values)), "x": pd.array(values, dtype=float)}
    path = saved(tmp_path, suffix, columns, variable_value_labels={"x": labels})
    assert read_table(path).text("x").tolist() == expected


@pytest.mark.parametrize("suffix", WRITERS)
def test_ids_dates_and_text(tmp_path, suffix):
    columns = {
        "id": [12345678901.0, 2.0],
        "day": [datetime.date(2024, 1, 31), None],
        "time": pd.to_datetime(["2024-01-31 08:30", None]),
        "note": ["25 µmol/L", ""],
    }
    first, second = read_table(saved(tmp_path, suffix, columns)).cells.to_numpy().tolist()
    assert [cell[:16] for cell in first] == [
        "12345678901",
        "2024-01-31",
        "2024-01-31 08:30",
        "25 µmol/L",
    ]
    assert second == ["2", "", "", ""]


@pytest.mark.parametrize(
    ("suffix", "code", "about"),
    [
        ("sav", 8, {"missing_ranges": {"x": [{"lo": 7, "hi": 9}]}}),
        ("dta", "a", {"missing_user_values": {"x": ["a"]}}),
    ],
)
def test_values_that_the_file_calls_missing(tmp_path, suffix, code, about):
    path = saved(tmp_path, suffix, {"id": [1, 2], "x": [1.5, code]}, **about)
    assert read_table(path).text("x").tolist() == ["1.5", ""]


def test_stata_floats_keep_their_few_digits(tmp_path):
    pd.DataFrame({"x": [5.1]}, dtype="float32").to_stata(tmp_path / "t.dta", write_index=False)
    assert read_table(tmp_path / "t.dta").text("x").tolist() == ["5.1"]


def test_sas_labels_come_from_a_catalogue_and_are_missed_without_one(tmp_path, monkeypatch):
    formats = {"op": "OPTYPE", "age": "BEST12."}
    path = saved(tmp_path, "xpt", {"op": [1, 2], "age": [60, 70]}, variable_format=formats)
    assert "does not hold: 'op'." in read_table(path).remarks[0]
    # Only SAS can write a catalogue.
    catalogue = SimpleNamespace(value_labels={"OPTYPE": {1.0: "CABG", 2.0: "Valve"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda _: (None, catalogue))
    (tmp_path / "formats.sas7bcat").touch()
    assert read_table(path).text("op").tolist() == ["CABG", "Valve"]


@pytest.mark.parametrize("suffix", WRITERS)
def test_too_many_rows(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(limits, "MAX_ROWS", 5)
    with pytest.raises(InputError, match="5 rows"):
        read_table(saved(tmp_path, suffix, {"x": range(9)}))
