import json

import pandas as pd
import pytest

from lib.data.load import load_registry
from lib.data.new_rows import describe_variables, parse_fields, read_new_rows, read_texts
from lib.data.read import read_table
from lib.errors import InputError


@pytest.fixture
def cohort(frame, study_of):
    variables = {"age": {"range": [18, 105], "unit": "years"}}
    return load_registry(study_of(frame, variables=variables)).development


@pytest.fixture
def variables(cohort):
    return json.loads(json.dumps(describe_variables(cohort)))


def test_new_rows_are_typed_as_training_rows_were(frame, cohort, variables, save):
    table = frame.iloc[::-1, ::-1].rename(columns=str.upper)
    ids, data, messages = read_new_rows(read_table(save(table)), variables, id="id")
    assert (ids.tolist(), messages) == (frame["id"].tolist()[::-1], [])
    pd.testing.assert_frame_equal(data, cohort.data[::-1].reset_index(drop=True))


def test_one_extreme_patient_leaves_no_trace(frame, study_of):
    def described(value):
        frame.loc[0, "creatinine"] = value
        return describe_variables(load_registry(study_of(frame)).development)

    assert described(900) == described(98765)


def test_what_was_changed_is_reported(variables, save):
    path = save(
        "age,operation,creatinine,male,note\n300,Ross,9000,,hello\n?,CABG,80,,\n50,,80,,a\n"
    )
    ids, data, messages = read_new_rows(read_table(path, missing=["?"]), variables, id="id")
    assert ids.tolist() == ["2", "3", "4"]
    assert data.isna().sum().to_dict() == {"age": 2, "creatinine": 0, "operation": 2}
    for expected in [
        "row numbers",
        "(outside 18 to 105): 1",
        "(missing code): 1",
        "'Ross'",
        "far from",
        "not collected: male",
    ]:
        assert expected in "\n".join(messages)


def test_a_file_with_none_of_the_variables_is_refused(variables, save):
    with pytest.raises(InputError, match=r"none of the model's variables.*age, creatinine"):
        read_new_rows(read_table(save("id,height\n1,170\n")), variables, id="id")


@pytest.mark.parametrize(
    ("values", "shifted"),
    [
        ([900], False),
        ([250, 300, 280, 310], False),
        ([0.9, 1.2, 1.1], True),
        ([80, 95, 110] * 10, False),
        ([200, 230, 260] * 10, True),
    ],
)
def test_unit_shift_but_not_sick_patients(variables, save, values, shifted):
    table = read_table(pd.DataFrame({"creatinine": values}))
    if shifted:
        with pytest.raises(InputError, match=r"another unit.*--accept creatinine"):
            read_new_rows(table, variables)
    rows = read_new_rows(table, variables, accept=["creatinine"] * shifted)
    assert rows.data["creatinine"].tolist() == values


def test_a_form_is_typed_as_a_file_is(frame, cohort, variables):
    row, errors = parse_fields(
        frame.drop(columns=["id", "death"]).iloc[0].astype(str).to_dict(), variables
    )
    assert not errors
    pd.testing.assert_frame_equal(row, cohort.data[:1])
    assert parse_fields({"age": " ", "male": None}, variables)[0].shape == (1, 0)
    assert parse_fields({"age": "61,5", "male": True}, variables)[0].iloc[0].tolist() == [61.5, 1]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("age", "old", "not a number"),
        ("age", "inf", "not a number"),
        ("age", "17", "from 18 to 105 years"),
        ("creatinine", "1.1", "from 10 to"),
        ("creatinine", "1,234", "could be"),
        ("male", "2", "not yes or no"),
        ("operation", "Ross", "CABG, None, Valve"),
        ("height", "170", "no such variable"),
    ],
)
def test_wrong_fields(variables, name, value, message):
    row, errors = parse_fields({name: value}, variables)
    assert list(errors) == [name]
    assert message in errors[name]
    assert name not in row


def test_texts_of_any_table(save):
    path = save("Text,x,ID\n BUN 20,1,007\nagain,2,007\n")
    assert list(read_texts(path).items()) == [("007", " BUN 20"), ("007", "again")]
    with pytest.raises(InputError, match="`--text`"):
        read_texts(path, text="note")
