import pandas as pd
import pytest

from lib.data.entries import example_patients, parse_entries
from lib.data.study import Variable
from lib.errors import InputError
from tests.loading import load_unchecked


@pytest.fixture
def cohort(frame, study_of):
    variables = {"age": {"range": [18, 105], "unit": "years"}, "creatinine": {"unit": "µmol/L"}}
    return load_unchecked(study_of(frame, variables=variables)).development


def test_a_form_is_typed_as_a_file_is(frame, cohort):
    entries = frame.drop(columns=["id", "death"]).iloc[0].astype(str).to_dict()
    row, errors = parse_entries(entries, cohort.variables)
    assert not errors
    pd.testing.assert_frame_equal(row, cohort.data[:1])
    assert parse_entries({"age": " ", "male": None}, cohort.variables)[0].shape == (1, 0)
    entries = {"age": "61,5", "creatinine": "140 umol/l", "male": True}
    assert parse_entries(entries, cohort.variables)[0].iloc[0].tolist() == [61.5, 140, 1]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("age", "old", "not a number"),
        ("age", "inf", "not a number"),
        ("age", "17", "from 18 to 105 years"),
        ("creatinine", "1.1 mg/dL", "not in µmol/L"),
        ("creatinine", "1,234", "could be"),
        ("male", "2", "not yes or no"),
        ("operation", "Ross", "CABG, None, Valve"),
        ("height", "170", "no such variable"),
    ],
)
def test_wrong_entries(cohort, name, value, message):
    row, errors = parse_entries({name: value}, cohort.variables)
    assert list(errors) == [name]
    assert message in errors[name]
    assert name not in row


def test_example_patients_are_typed_as_the_cohort_is(cohort):
    given = {"A": {"AGE": "84", "operation": "valve"}, "B": {"male": "yes"}, "C": {}}
    patients = example_patients(given, cohort.variables)
    assert patients.loc["A"].dropna().to_dict() == {"age": 84, "operation": "Valve"}
    assert patients.count(axis=1).to_dict() == {"A": 2, "B": 1, "C": 0}
    assert patients.dtypes.to_dict() == cohort.data.dtypes[patients.columns].to_dict()
    with pytest.raises(InputError, match=r"example_patients\.A\.height"):
        example_patients({"A": {"height": 170}}, cohort.variables)


@pytest.mark.parametrize(("entry", "expected"), [(2, 0), (True, 1), ("no", 0), (0, None)])
def test_a_form_takes_only_the_codes_that_a_file_may_have(entry, expected):
    row, _ = parse_entries({"smoker": entry}, {"smoker": Variable(levels={1: "yes", 2: "no"})})
    assert row.iloc[0].get("smoker") == expected
