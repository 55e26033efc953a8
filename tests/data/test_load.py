import numpy as np
import pandas as pd
import pytest

from lib.data.read import read_table
from lib.data.variables import POOLED, read_column
from lib.errors import InputError
from tests.loading import load_unchecked

NAN = np.nan


def edited(frame, column, value, rows=3):
    frame = frame.astype({column: object})
    frame.loc[rows, column] = value
    return frame


def test_types_are_inferred(frame, study_of):
    frame = frame.assign(ward=["01", "02", "10"] * 100, unused="", sex="F")
    dataset = load_unchecked(study_of(frame))
    cohort = dataset.development
    assert {name: variable.type for name, variable in cohort.variables.items()} == {
        "age": "number",
        "creatinine": "number",
        "male": "binary",
        "operation": "category",
        "sex": "category",
        "ward": "category",
    }
    assert cohort.ids.tolist() == cohort.patients.tolist() == frame["id"].tolist()
    assert cohort.data["creatinine"].tolist() == frame["creatinine"].tolist()
    assert cohort.data["male"].tolist() == (frame["male"] == "yes").tolist()
    assert cohort.data["operation"].tolist() == frame["operation"].tolist()
    assert "'unused' is empty" in dataset.remarks[0]


UNTIDY = {
    "decimal commas": lambda f: f.to_csv(index=False, sep=";", decimal=","),
    "column order": lambda f: f.iloc[:, ::-1],
    "header case": lambda f: f.rename(columns={"id": " ID", "death": "Death ", "age": "AGE"}),
    "category case": lambda f: edited(f, "operation", f" {f['operation'][3].swapcase()} "),
    "yes/no": lambda f: f.assign(death=f["death"].map({0: "No", 1: "YES"})),
    "Y/N": lambda f: f.assign(death=f["death"].map({0: "N", 1: "y"})),
    "true/false": lambda f: f.astype({"death": bool}),
    "1.0": lambda f: f.astype({"death": float, "age": float}),
}


@pytest.mark.parametrize("change", UNTIDY.values(), ids=UNTIDY)
def test_untidy_tables_give_the_same_cohort(frame, study_of, change):
    clean, untidy = (
        load_unchecked(study_of(table, variables={"age": {}})).development
        for table in (frame, change(frame))
    )
    pd.testing.assert_frame_equal(clean.data, untidy.data)
    pd.testing.assert_frame_equal(clean.outcomes, untidy.outcomes)


@pytest.mark.parametrize(
    ("column", "value", "keys", "message"),
    [
        ("age", "old", {}, "'age', row 5: 'old' is not a number.*`missing`"),
        ("age", "1,234", {}, "'age', row 5: '1,234' could be"),
        ("death", 2, {}, "'death', row 5: '2' is not yes or no.*positive"),
        ("id", "0001", {}, "'id', row 5: id '0001' is also in row 3"),
        ("id", " ", {}, "'id', row 5: the id is blank"),
        ("male", "?", {"variables": {"male": {"type": "binary"}}}, "'male', row 5"),
        ("male", "?", {"variables": {"male": {"levels": ["yes", "no"]}}}, "row 5.*`levels`"),
        ("age", 1, {"exclude": ["aeg"]}, "no column 'aeg', which `exclude`.*'age'"),
        ("age", 1, {"subgroups": ["sex"]}, "no column 'sex', which `subgroups`"),
        ("age", 1, {"include": {"age": {"min": 200}}}, "no rows are left.*age"),
        ("age", 1, {"variables": {"age": {"range": [100, 200]}}}, "outside its `range`"),
        ("age", 1, {"exclude": ["age", "creatinine", "male", "operation"]}, "no predictors"),
    ],
)
def test_mistakes_name_file_column_row_and_fix(frame, study_of, column, value, keys, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        load_unchecked(study_of(edited(frame, column, value), **keys))


def test_every_value_set_to_missing_is_counted(frame, study_of):
    frame = edited(frame, "age", ["?", "-1.0", "NA", "", 17, 999, 18], list(range(7)))
    study = study_of(frame, missing=["?", -1], variables={"age": {"range": [18, 105]}})
    cohort = load_unchecked(study).development
    np.testing.assert_array_equal(cohort.data["age"][:7], [NAN] * 6 + [18])
    assert cohort.set_missing.to_numpy().tolist() == [
        ["age", "missing code", 3],
        ["age", "outside 18 to 105", 2],
    ]


def test_declared_levels_keep_their_order_and_outrank_missing_codes(frame, study_of):
    variables = {"grade": {"type": "ordered", "levels": ["NA", "low", "high"], "timing": "after"}}
    study = study_of(frame.assign(grade=["HIGH", "NA", "low"] * 100), variables=variables)
    cohort = load_unchecked(study).development
    assert cohort.data["grade"].cat.ordered
    assert cohort.data["grade"].cat.codes[:3].tolist() == [2, 0, 1]
    assert set(cohort.known_at("after")) - set(cohort.known_at("during")) == {"grade"}


@pytest.mark.parametrize("levels", [None, ["CABG", "None", "Ross", "Valve", "Unused"]])
@pytest.mark.parametrize(("patients", "level"), [(10, POOLED), (11, "Ross")])
def test_a_category_needs_eleven_patients_not_rows(frame, study_of, levels, patients, level):
    frame["mrn"] = [f"a{row % patients}" if row < 30 else f"b{row}" for row in range(300)]
    frame.loc[:29, "operation"] = "Ross"
    keys = {
        "patient": "mrn",
        "subgroups": ["operation"],
        "variables": {"operation": {"levels": levels}},
    }
    dataset = load_unchecked(study_of(frame, external=frame, **keys))
    for cohort in (dataset.development, dataset.validation["external"]):
        expected = ["CABG", "None", level, "Valve"]
        assert cohort.variables["operation"].levels == expected
        for values in (cohort.data["operation"], cohort.subgroups["operation"]):
            assert values.cat.categories.tolist() == expected
            assert (values == level).sum() == 30
        assert cohort.set_missing["values"].sum() == 30 * (level == POOLED)
    shown = load_unchecked(study_of(frame, patient_level=True, **keys)).development
    assert "Ross" in shown.variables["operation"].levels


def test_external_cohort_may_lack_things(frame, study_of):
    frame["aki"] = frame["death"]
    external = edited(frame, "operation", "Ross").drop(columns=["aki", "male"]).assign(age="")
    dataset = load_unchecked(
        study_of(frame, external, outcomes=["death", "aki"], subgroups=["male"])
    )
    cohort = dataset.validation["external"]
    assert list(cohort.data) == list(cohort.variables) == ["creatinine", "operation"]
    assert list(cohort.outcomes) == list(cohort.outcome_labels) == ["death"]
    assert cohort.data["operation"].dtype == dataset.development.data["operation"].dtype
    assert cohort.set_missing.to_numpy().tolist() == [["operation", "unseen category", 1]]
    assert cohort.subgroups.shape == (300, 0)


def test_score_subgroups_truth_and_take(frame, study_of, save):
    truth = save(pd.DataFrame({"id": frame["id"], "death": frame["age"] / 100})[::-1], "truth.csv")
    study = study_of(frame, score="creatinine", subgroups=["age", "male"], truth=truth)
    whole = load_unchecked(study).development
    assert "creatinine" not in whole.data
    assert whole.subgroups["age"].value_counts().between(85, 115).all()
    assert whole.subgroups["male"].tolist() == frame["male"].tolist()
    for rows in ([2, 5], frame.index.isin([2, 5])):
        cohort = whole.take(rows)
        assert cohort.ids.to_dict() == {0: "0002", 1: "0005"}
        assert cohort.score.tolist() == frame["creatinine"][[2, 5]].tolist()
        assert cohort.truth["death"].tolist() == (frame["age"][[2, 5]] / 100).tolist()


def test_without_an_id_rows_are_numbered(study_of):
    cohort = load_unchecked(study_of("Title\nx,death\n5,0\n\n6,1\n", id=None)).development
    assert cohort.ids.tolist() == ["3", "5"]


def test_notes_are_kept_as_written(study_of):
    dataset = load_unchecked(study_of("id,note,death\n1, NA ,0\n2, ,1\n", text="note"))
    assert dataset.development.data.to_dict("list") == {"text": [" NA ", ""]}
    assert dataset.remarks == ["Blank notes kept in the development cohort: 1."]


def test_chosen_cut_points_start_their_bands(frame, study_of):
    cohort = load_unchecked(study_of(frame, subgroups=["male", {"age": [75, 60]}])).development
    expected = np.array(["under 60", "60 to under 75", "75 or over"])
    assert cohort.subgroups["age"].tolist() == list(expected[np.digitize(frame["age"], [60, 75])])


@pytest.mark.parametrize(
    ("scale", "factor", "message"),
    [("probability", 1, "from 0 to 1"), ("percent", 10, "from 0 to 100"), ("percent", 1, None)],
)
def test_a_score_must_fit_its_scale(frame, study_of, scale, factor, message):
    frame["risk"] = (frame["age"] * factor).astype(str) + "%"
    study = study_of(frame, score={"column": "risk", "scale": scale})
    if message:
        with pytest.raises(InputError, match=message):
            load_unchecked(study)
    else:
        assert load_unchecked(study).development.score.tolist() == frame["age"].tolist()


def test_codes_become_labels_and_a_rare_label_is_not_kept(frame, study_of):
    frame["kind"] = [3, *[1, 2] * 149, "Valve"]
    declared = {"kind": {"levels": {1: "CABG", 2: "Valve", 3: "Ross"}}}
    cohort = load_unchecked(study_of(frame, variables=declared)).development
    assert cohort.data["kind"][[0, 1, 2, 299]].tolist() == [POOLED, "CABG", "Valve", "Valve"]
    variable = cohort.variables["kind"]
    assert "Ross" not in variable.model_dump_json()
    assert type(variable).model_validate(variable.model_dump(mode="json")) == variable
    with pytest.raises(InputError, match=r"external.csv, column 'kind', row 2: '0' is not among"):
        load_unchecked(study_of(frame, frame.assign(kind=0), variables=declared))


def test_only_an_undeclared_code_is_taken_for_another_coding(frame, study_of, save):
    declared = {"kind": {"levels": {1: "CABG", 2: "Valve", 3: "Ross"}}}
    cohort = load_unchecked(
        study_of(frame.assign(kind=[1, 2] * 150), variables=declared)
    ).development
    table = read_table(save("kind,x\n1,0\nvalve,0\n3,0\nRoss,0\n0,0\n,0\n"))
    typed = read_column(table, "kind", cohort.variables["kind"])
    assert typed.values.codes.tolist() == [0, 1, -1, -1, -1, -1]
    assert np.flatnonzero(typed.unknown_code).tolist() == [4]


def test_two_units_in_one_column_are_refused(frame, study_of):
    frame["creatinine"] = frame["creatinine"].astype(str) + " µmol/L"
    assert load_unchecked(study_of(frame)).development.variables["creatinine"].unit == "µmol/L"
    with pytest.raises(InputError, match=r"row 5: '1\.1 mg/dL' is not in µmol/L"):
        load_unchecked(study_of(edited(frame, "creatinine", "1.1 mg/dL")))


def test_names_are_masked_unless_the_data_are_public(study_of):
    for public in (False, True):
        study = study_of("id,note,death\n1,Seen by Okafor,0\n", patient_level=public, text="note")
        notes = load_unchecked(study.model_copy(update={"names": ["Okafor"]})).development.data
        assert ("Okafor" in notes["text"][0]) == public


def test_typed_punctuation_does_not_make_a_category(frame, study_of):
    frame["operation"] = np.resize(["Valve", "Valve", "valve.", "Bentall's", "Bentall’s"], 300)
    frame["male"] = np.resize(["Yes.", "no"], 300)
    data = load_unchecked(study_of(frame)).development.data
    assert data["operation"].value_counts().tolist() == [180, 120]
    assert data["male"].sum() == 150
    study = study_of(frame.assign(operation="A."), variables={"operation": {"levels": ["A.", "A"]}})
    assert set(load_unchecked(study).development.data["operation"]) == {"A."}
