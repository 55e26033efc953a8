"""`predict` does not score the wrong patients."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lib.errors import InputError
from lib.workspace import Workspace

STUDY = Path(__file__).parent / "study"
VARIABLES = ["age", "creatinine", "male", "operation"]


def with_risk(risks, outcome="death"):
    return risks.query("outcome == @outcome").dropna(subset="risk")["id"].tolist()


@pytest.fixture
def urgent(patients):
    """With an urgency and a surgeon, which the study does not use as variables."""
    urgency = np.resize(["Elective", "Elective", "Urgent", "Salvage"], len(patients))
    return patients.assign(urgency=urgency, team=np.resize(["Dr Okafor", "Dr Lind", "x"], 240))


@pytest.fixture
def fit_only(fit, urgent):
    def fit_only(include, **keys):
        registry = {"include": include, "exclude": ["note", "urgency", "team"]}
        return fit("spline-lr", registry=registry, table=urgent, notes=None, **keys)

    return fit_only


def test_new_rows_are_typed_as_training_rows_were(fit, patients, tmp_path):
    model = fit("spline-lr", patient_level=True)
    rows = model.read(patients.iloc[::-1, ::-1].rename(columns=str.upper))
    training = Workspace(tmp_path / "study.yml", data_dir=STUDY).registry.development
    assert rows.ids.tolist() == patients["id"].tolist()[::-1]
    pd.testing.assert_frame_equal(rows.data, training.data[VARIABLES][::-1].reset_index(drop=True))


def test_rows_outside_the_studys_filter_get_no_risk(fit_only, predict, new):
    model = fit_only({"urgency": ["Elective", "Urgent"], "age": {"min": 45}})
    table = new.assign(urgency=["Salvage", "elective", ""], creatinine=["unreadable", "70", "90"])
    risks, messages = predict(model, table)
    assert with_risk(risks) == ["007"]
    assert "whose urgency is Elective or Urgent" in messages and "2 (id '9', '3')" in messages
    table = table.assign(creatinine="80", age=["81", "44", "66"])
    assert with_risk(predict(model, table, accept=["urgency"])[0]) == ["9", "3"]
    risks, messages = predict(model, table.drop(columns="urgency"))
    assert with_risk(risks) == ["9", "3"]
    assert "not checked, as there is no column 'urgency'" in messages


def test_patients_after_the_studys_last_date_are_scored(fit, patients, predict, new):
    keys = {"date": "day", "include": {"day": {"min": "2020-01-01", "max": "2020-12-31"}}}
    model = fit("spline-lr", registry=keys, table=patients.assign(day="2020-06-15"))
    risks, _ = predict(model, new.assign(day=["2019-12-31", "2020-01-01", "2026-01-31"]))
    assert with_risk(risks) == ["007", "3"]


def test_a_rare_surname_is_known_by_the_rest_of_its_column(fit, patients, tmp_path):
    table = patients.assign(list=np.resize(["Moorjani", "Moorjani", "Smith", "Patel"], 240))
    registry = {"include": {"list": ["Moorjani"]}, "exclude": ["note", "list"]}
    fit("spline-lr", registry=registry, table=table, notes=None)
    assert "moorjani" not in (tmp_path / "model" / "model.json").read_text().lower()


def test_a_private_filter_saves_no_id_name_or_rare_value(fit_only, urgent, predict, new, tmp_path):
    include = {
        "id": urgent["id"].tolist(),
        "mrn": urgent["mrn"].tolist(),
        "team": ["Dr Okafor", "Dr Lind"],
        "operation": ["CABG", "Valve", "Zyxoplasty"],
    }
    model = fit_only(include)
    saved = (tmp_path / "model" / "model.json").read_text().lower()
    assert [word for word in ("op70", "mrn88", "okafor", "zyxoplasty") if word in saved] == []
    risks, messages = predict(model, new.assign(team="x", operation=["Valve", "Ross", "CABG"]))
    assert with_risk(risks) == ["9", "3"]
    assert "whose team has certain values. This is not checked" in messages
    public = fit_only(include, patient_level=True)
    assert with_risk(predict(public, new.assign(team=["x", "Dr Lind", "x"]))[0]) == ["007"]


def test_an_outcome_is_blank_outside_its_own_filter(fit, predict, new):
    outcomes = ["death", {"name": "aki", "include": {"male": "yes"}}]
    risks, messages = predict(fit("spline-lr", registry={"outcomes": outcomes}), new, explain=True)
    assert (with_risk(risks), with_risk(risks, "aki")) == (["9", "007", "3"], ["9", "3"])
    assert (risks["main_variables"] == "").tolist() == risks["risk"].isna().tolist()
    assert "'aki' is only for patients whose male is yes" in messages


def test_renamed_columns_are_refused_and_a_subset_is_not(fit, patients, predict):
    model = fit("uan-distilled", epochs=1)
    renamed = patients.rename(columns={"creatinine": "crea", "male": "sex", "operation": "op"})
    with pytest.raises(InputError, match=r"lacks 3 of .* 4 variables .*\('crea', 'sex', 'op'\)"):
        predict(model, renamed)
    subset = patients.drop(columns=VARIABLES[1:])  # with the outcomes and the excluded columns
    for table in (subset, subset[["id", "age"]], subset.assign(ward=1)):
        risks, messages = predict(model, table)
        assert risks["risk"].notna().all()
        assert "not collected: 'creatinine', 'male', 'operation'" in messages
    misspelt = patients.rename(columns={"creatinine": "creatinin"})
    assert "Is it 'creatinine'?" in predict(model, misspelt)[1]


def test_a_value_outside_its_range_or_levels_leaves_its_row_without_a_risk(fit, predict, new):
    model = fit("spline-lr", patient_level=True)
    table = new.assign(age=["105", "106", "50"], operation=["CABG", "CABG", "Ross"])
    risks, messages = predict(model, table.assign(creatinine="900"), accept=["creatinine"])
    assert with_risk(risks) == ["9"]
    for expected in ["'age' is outside its range, 18 to 105", "'Ross'", "far from those"]:
        assert expected in messages


@pytest.mark.parametrize("declared", [{"levels": {1: "yes", 2: "no"}}, {"type": "number"}])
def test_a_code_that_training_never_had_is_refused(fit, patients, predict, new, declared):
    table = patients.assign(male=np.where(patients["male"] == "yes", 1, 2))
    keys = {
        "variables": {"male": declared},
        "exclude": ["note", "icu_hours"],
        "example_patients": {},
    }
    model = fit("spline-lr", registry=keys, table=table)
    assert predict(model, new.assign(male=[1, 2, 1]))[0]["risk"].notna().all()
    with pytest.raises(InputError, match="'male', row 3: training never had the code '0'"):
        predict(model, new.assign(male=[1, 0, 1]))


def test_every_wrong_column_is_reported_at_once(predict, new):
    with pytest.raises(InputError, match=r"(?s)column 'age'.*column 'male'"):
        predict("xgboost", new.assign(age="old", male="maybe"))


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
def test_another_unit_is_refused_but_not_sick_patients(saved, values, shifted):
    model, table = saved("uan-distilled"), pd.DataFrame({"creatinine": values})
    if shifted:
        with pytest.raises(InputError, match=r"another unit.*--accept creatinine"):
            model.read(table)
    rows = model.read(table, accept=["Creatinine"] * shifted)
    assert rows.data["creatinine"].tolist() == values
    assert rows.ids[0] == "2"


def test_the_refusals_draft_maps_another_hospitals_columns(saved, patients, tmp_path):
    model, patients = saved("uan-distilled"), patients.query("creatinine > 0")[12:]
    theirs = pd.DataFrame(
        {
            "id": patients["id"],
            "Age_years": patients["age"],
            "Krea": patients["creatinine"] / 100,
            "Sex": patients["male"].map({"yes": "m", "no": "w"}),
            "operation": patients["operation"],
        }
    )
    with pytest.raises(InputError, match=r"--columns columns\.yml") as refusal:
        model.predict(theirs)
    draft = str(refusal.value).split("\n\n")[1]
    filled = {"age": "Age_years", "creatinine": "{column: Krea, factor: 100}"}
    filled["male"] = "{column: Sex, codes: {m: yes, w: no}}"
    for name, source in filled.items():
        draft = draft.replace(f"\n{name}:", f"\n{name}: {source}")
    (tmp_path / "columns.yml").write_text(draft, encoding="utf-8")
    mapped = model.predict(theirs, columns=tmp_path / "columns.yml", tell=str)
    pd.testing.assert_frame_equal(mapped, model.predict(patients, tell=str))


def test_hidden_rows_are_reported(saved, new, tmp_path):
    with pd.ExcelWriter(tmp_path / "new.xlsx", engine="openpyxl") as book:
        new.to_excel(book, index=False)
        book.sheets["Sheet1"].row_dimensions[3].hidden = True
    rows = saved("xgboost").read(tmp_path / "new.xlsx")
    assert len(rows.ids) == 3
    assert (
        "hides, and that are read all the same: 1, the first being row 3" in rows.found.messages[0]
    )


def test_a_redcap_export_is_scored_by_record(saved, new):
    table = new.rename(columns={"id": "record_id"}).assign(redcap_event_name="baseline")
    assert saved("xgboost").read(table).ids.tolist() == ["9", "007", "3"]


@pytest.mark.parametrize("code", ["9999", "-9", "-99", "9999.9"])
def test_a_code_for_not_recorded_is_not_scored_as_a_measurement(fit, predict, new, code):
    model, table = fit("spline-lr"), new.assign(creatinine=["70", code, "99"])
    risks, messages = predict(model, table)
    assert with_risk(risks) == ["9", "3"]
    assert f"'creatinine' is {code}, which may be a code" in messages
    assert len(with_risk(predict(model, table, accept=["creatinine"])[0])) == 3


def test_codes_in_place_of_words_are_not_pooled(predict, new):
    with pytest.raises(InputError, match="never had the code '1'"):
        predict("spline-lr", new.assign(operation=["1", "2", "1"]))


def test_a_unit_that_the_model_cannot_confirm_is_reported(fit, predict, new):
    _, messages = predict(
        fit("spline-lr", registry={"variables": {"icu_hours": {"timing": "after"}}}),
        new.assign(age="60 months"),
    )
    assert "'age' is in months" in messages


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        ("creatinine: {column: Krea, factor: 0.1}", "'1.234' can be read in two ways"),
        ("renal: Krea", "maps 'renal', which the model does not know.*lacks 'creatinine'"),
        ("Krea: creatinine", "starts with the study's name"),
        ("creatinine: {column: Krea, factor: 1/2}", "key `creatinine.factor`"),
    ],
)
def test_mistakes_with_a_map(predict, new, tmp_path, lines, problem):
    (tmp_path / "map.yml").write_text(lines)
    table = new.drop(columns="creatinine").assign(Krea=["1.234", "800,5", "700"])
    with pytest.raises(InputError, match=problem):
        predict("spline-lr", table, columns=tmp_path / "map.yml")


def test_a_redcap_records_latest_note_is_scored_with_its_variables(fit, patients, predict, new):
    dated = patients.assign(surgery="2024-03-10", written="2024-03-08")
    notes = {"id": "id", "text": "note", "outcome": "death", "date": "surgery"}
    registry = {"exclude": ["note", "surgery", "written"]}
    model = fit(
        "combined", None, registry, dated, notes=notes | {"note_date": "written", "patient": "mrn"}
    )
    new = new.assign(note=patients["note"][:3], surgery="2024-03-10", written="2024-03-08")
    form = new.drop(columns=["note", "written"])
    before = new[["id", "note", "written"]].assign(redcap_repeat_instance=1)
    after = before.assign(note="Died.", written="2024-03-15", redcap_repeat_instance=2)
    risks, _ = predict(model, pd.concat([form, before, after]))
    assert risks["risk"].notna().all()
    pd.testing.assert_frame_equal(risks, predict(model, new)[0])


def test_a_declared_code_that_was_too_rare_costs_only_its_own_row(fit, patients, predict, new):
    table = patients.assign(operation=[7, *np.resize([1, 2], len(patients) - 1)])
    operation = {"levels": {1: "CABG", 2: "Valve", 7: "Ross"}}
    variables = {"operation": operation, "icu_hours": {"timing": "after"}}
    model = fit("spline-lr", registry={"variables": variables}, table=table)
    assert with_risk(predict(model, new.assign(operation=[1, 7, 2]))[0]) == ["9", "3"]
