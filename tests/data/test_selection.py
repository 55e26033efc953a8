import numpy as np
import pytest

from lib.errors import InputError
from tests.loading import load_unchecked

OPERATIONS = """id,mrn,day,age,kind,redo,death
1,a,2022-05-01,17,CABG,yes,0
2,b,2022-12-31 23:00,18,valve,no,1
3,B,2023-01-01,60,cabg,no,0
4,c,2023-01-01,80,Ross,yes,1
5,,,,,,0
6,,2021-01-01,81,CABG,no,
"""


@pytest.mark.parametrize(
    ("include", "ids"),
    [
        ({}, "12345"),
        ({"kind": "CABG"}, "13"),
        ({"kind": ["valve", "ross"]}, "24"),
        ({"redo": "true"}, "14"),
        ({"age": {"min": 18, "max": 60}}, "23"),
        ({"day": {"max": "2022-12-31"}}, "12"),
        ({"age": {"min": 0}, "redo": 0}, "23"),
    ],
)
def test_include(study_of, include, ids):
    cohort = load_unchecked(study_of(OPERATIONS, include=include)).development
    assert "".join(cohort.ids) == ids
    assert cohort.flow["rows"].iloc[[0, -1]].tolist() == [6, len(ids)]
    assert len(cohort.flow) == 2 + len(include)


def test_a_patient_never_spans_development_and_the_later_cohort(study_of):
    study = study_of(OPERATIONS, patient="mrn", date="day", validate_from="2023-01-01")
    dataset = load_unchecked(study)
    assert dataset.development.ids.tolist() == ["1", "2"]
    assert dataset.validation["later"].ids.tolist() == ["4"]
    assert dataset.development.flow["rows"].tolist() == [6, 5, 4, 3, 2]
    assert dataset.development.flow["patients"].tolist() == [5, 4, 3, 3, 2]
    assert dataset.validation["later"].flow["rows"].tolist() == [6, 5, 4, 3, 1]
    assert not {"day", "mrn"} & set(dataset.development.data)


def test_a_composite_is_unknown_unless_a_part_is_positive_or_all_are_known(study_of):
    table = "id,x,stroke,cause\n1,1,0,0\n2,2,1,0\n3,3,,3\n4,4,,0\n5,5,0,\n6,6,1,\n"
    outcomes = [
        {"name": "cause", "positive": [2, 3]},
        {"name": "any", "any_of": ["stroke", "cause"]},
    ]
    dataset = load_unchecked(study_of(table, "id,x,cause\n1,1,3\n2,2,0\n", outcomes=outcomes))
    cohort = dataset.development
    assert cohort.ids.tolist() == ["1", "2", "3", "4", "6"]
    np.testing.assert_array_equal(cohort.outcomes["any"], [0, 1, 1, np.nan, 1])
    assert (list(cohort.data), list(cohort.components)) == (["x"], ["stroke", "cause"])
    assert list(dataset.validation["external"].outcomes) == ["cause"]
    assert "No row has the `positive` value '2' of 'cause'." in dataset.remarks


@pytest.mark.parametrize(
    ("surgery", "written", "chosen"),
    [
        ("2024-03-31", ["2024-03-20", "2024-03-30", "2024-03-10"], ["1"]),
        ("2024-03-31", ["2024-03-01", "2024-04-01"], ["0"]),
        ("2024-03-31", ["2024-02-29", "2024-03-31", "2024-03-31 07:00", ""], []),
        ("2024-03-31 09:00", ["2024-03-31 07:00", "2024-03-31 15:00"], ["0"]),
        ("2024-03-31 09:00", ["2024-03-31"], []),
    ],
)
def test_the_latest_note_within_thirty_days_before_surgery(study_of, surgery, written, chosen):
    table = "id,surgery,written,note,death\nother,2020-01-02,2020-01-01,other,0\n"
    table += "".join(f"a,{surgery},{day},{number},1\n" for number, day in enumerate(written))
    cohort = load_unchecked(
        study_of(table, text="note", date="surgery", note_date="written")
    ).development
    assert cohort.data["text"].tolist() == ["other", *chosen]


def test_several_notes_need_dates(study_of):
    with pytest.raises(InputError, match="note_date"):
        load_unchecked(study_of("id,note,death\n1,a,0\n1,b,0\n", text="note"))


def test_long_identical_notes_share_a_patient_at_any_remove(study_of):
    x, y = "x y " * 30, "z " * 60
    table = f"id,mrn,note,death\n1,a,{x},0\n2,b,{x.upper()} ,1\n3,b,{y},0\n4,c,{y},0\n5,d,,0\n"
    table += "6,e,,1\n7,f,Routine CABG,0\n8,g,Routine CABG,0\n"
    cohort = load_unchecked(study_of(table, text="note", patient="mrn")).development
    assert "".join(cohort.patients) == "aaaadefg"


def test_long_development_notes_are_not_validated_on(study_of):
    long = "x " * 60
    table = f"id,day,note,death\n0,2020-01-01,AVR,1\n1,2020-01-01,{long},0\n"
    table += f"2,2024-01-01,{long.upper()},1\n3,2024-01-01,AVR,1\n"
    external = f"id,note,death\n7,{long},0\n8,AVR,1\n"
    study = study_of(table, external, text="note", date="day", validate_from="2023-01-01")
    validation = load_unchecked(study).validation
    assert {name: c.ids.tolist() for name, c in validation.items()} == {
        "external": ["8"],
        "later": ["3"],
    }
