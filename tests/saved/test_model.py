import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from lib.errors import InputError
from lib.saved.recalibration import Recalibration

VARIABLES = ["age", "creatinine", "male", "operation"]


def effects(text):
    return {name: float(value) for name, value in re.findall(r"(.+?) \((\S+)\)(?:; |$)", text)}


def test_a_file_is_read_as_the_study_was(saved, tmp_path):
    path = tmp_path / "export.csv"
    lines = [
        "March",
        "",
        "Operation;MALE;Creatinine;Age;ID",
        "valve;Y;190,5;81;9",
        "CABG;N;-1;52;007",
    ]
    path.write_text("\r\n".join(lines), encoding="utf-16")
    model = saved("spline-lr")
    with pytest.warns(UserWarning, match="mock data|missing code"):
        risks = model.predict(path)
    typed = {"age": [81, 52], "creatinine": [190.5, np.nan], "male": [1, 0]}
    direct = model.estimator.predict_risk(pd.DataFrame(typed).assign(operation=["Valve", "CABG"]))
    assert risks["id"].tolist() == ["9", "9", "007", "007"]
    assert risks["outcome"].tolist() == ["death", "aki"] * 2
    np.testing.assert_allclose(risks[["risk", "lower", "upper"]].T, np.reshape(direct[:3], (3, 4)))


def test_a_dataframe_gives_what_its_file_does(saved, predict, new):
    for frame in (new, new.set_index("id")):
        risks = saved("combined").predict(frame, tell=print)
        pd.testing.assert_frame_equal(risks, predict("combined", new)[0])


def test_notes_join_by_id_and_unmatched_ids_are_reported(predict, new):
    together, _ = predict("combined", new)
    notes = new[["id", "note"]].iloc[::-1].replace({"id": {"3": "7"}})
    joined, messages = predict("combined", new.drop(columns="note"), notes)
    pd.testing.assert_frame_equal(joined[:2], together[:2], rtol=1e-5)
    assert "lacks their id: 1 (id '7')" in messages
    assert "variables but no note: 1 (id '3')" in messages
    assert joined["lower"].notna().tolist() == [False, False, True]


def test_the_combined_model_takes_either_source_alone(saved, predict, new):
    parts = saved("combined").parts
    risks, messages = predict("combined", new[["id", "note"]].assign(age=""))
    np.testing.assert_allclose(risks["risk"], parts.notes.predict_proba(new["note"])[:, 0])
    assert "from the notes alone" in messages
    risks, messages = predict("combined", new[["id", "age"]])
    ages = new[["age"]].astype(float)
    np.testing.assert_allclose(risks["risk"], parts.registry.predict_proba(ages)[:, 0])
    assert "from the variables alone" in messages and "not collected: 'creatinine'" in messages


@pytest.mark.parametrize("name", ["uan-distilled", "xgboost", "textcnn-reader", "combined"])
def test_a_row_with_nothing_gets_no_risk(predict, new, name):
    new.loc[1, [*VARIABLES, "note"]] = ["", "-1", "NA", "", " "]
    risks, messages = predict(name, new, explain=True)
    assert risks["risk"].isna().tolist() == (risks["id"] == "007").tolist()
    assert "risk is left blank: 1 (id '007')" in messages


def test_doubtful_notes_are_reported(predict, new):
    new["note"] = ["frail " * 3001, "Keine Beschwerden.", "(FRAIL)"]
    _, messages = predict("tfidf-lr", new)
    assert "end is not read: 1 (id '9')" in messages
    assert "no word that the model knows: 1 (id '007')" in messages


def test_several_notes_are_chosen_by_date_as_in_the_study(saved, predict):
    model = saved("labs-lr")
    columns = model.card.notes.model_copy(update={"date": "surgery", "note_date": "written"})
    model = replace(model, card=model.card.model_copy(update={"notes": columns}))
    notes = pd.DataFrame(
        {
            "id": ["b", "a", "a", "a"],
            "written": ["2024-03-11", "2024-03-08", "2024-03-12", "2024-03-01"],
            "surgery": "2024-03-10",
            "note": ["Creatinine 1", "Creatinine 2", "Creatinine 3", "Creatinine 4"],
        }
    )
    risks, messages = predict(model, notes)
    assert risks["id"].tolist() == ["b", "a"]
    wanted = model.estimator.predict_proba(["Creatinine 2"])[0, 0]
    np.testing.assert_allclose(risks["risk"], [np.nan, wanted])
    assert "before surgery: 3." in messages


def test_a_doubtful_unit_is_refused_until_accepted(predict, new):
    new["creatinine"] = ["2.2", "0.8", "1.1"]
    with pytest.raises(InputError, match="--accept creatinine"):
        predict("spline-lr", new)
    assert predict("spline-lr", new, accept=["Creatinine"])[0]["risk"].notna().all()


@pytest.mark.parametrize(
    ("name", "tables", "message"),
    [
        ("spline-lr", lambda t: [t[["id", "note"]]], "none of the model's variables"),
        ("spline-lr", lambda t: [t, t], "--notes is for the combined model"),
        ("spline-lr", lambda t: [t.assign(age="old")], "column 'age', row 2"),
        ("labs-lr", lambda t: [t.drop(columns="note")], "no column 'note'"),
        ("labs-lr", lambda t: [t.assign(id="1")], "id '1' is also in row 2"),
        ("combined", lambda t: [t[["id"]].assign(other=1)], "neither a column 'note'"),
        ("combined", lambda t: [t, t.drop(columns="id")], "notes.csv has no column 'id'"),
        ("combined", lambda t: [t, t.assign(id=list("abc"))], "No id in"),
        ("combined", lambda t: [t, t.assign(id="9")], "id '9' is also in row 2"),
    ],
)
def test_mistakes_are_refused(predict, new, name, tables, message):
    with pytest.raises(InputError, match=message):
        predict(name, *tables(new))


@pytest.mark.parametrize("name", ["uan-gvi", "spline-lr", "registry-blend", "combined"])
def test_a_variables_effect_is_what_withholding_it_changes(fit, predict, new, name):
    name = fit(name)
    risks, _ = predict(name, new, explain=True)
    change = pd.DataFrame(
        {
            variable: logit(risks["risk"])
            - logit(predict(name, new.drop(columns=variable))[0]["risk"])
            for variable in VARIABLES
        }
    )
    change.loc[risks["id"] == "3", "creatinine"] = 0  # not recorded, so not listed
    for text, (_, row) in zip(risks["main_variables"], change.iterrows(), strict=True):
        main = row[row.abs() >= 0.005].sort_values(key=abs, ascending=False)[:3]
        assert list(effects(text)) == list(main.index)
        assert effects(text) == pytest.approx(main.to_dict(), abs=0.0051)


def test_ngrams_are_quoted_from_the_note_with_their_sign(predict, new):
    risks, _ = predict("textcnn-reader", new, explain=True)
    found = list(map(effects, risks["main_ngrams"]))
    for ngrams, note in zip(found, new["note"], strict=True):
        assert ngrams and all(ngram in note for ngram in ngrams)
    assert sum(found[0].values()) > 0 > sum(found[1].values())
    with pytest.raises(InputError, match="Leave out --explain"):
        predict("textlstm-basic", new, explain=True)


@pytest.mark.parametrize("name", ["xgboost", "bayes-lr-mice", "spline-lr"])
def test_a_model_that_cannot_average_refuses_part_filled_rows(predict, new, name):
    new.loc[1, ["age", "male", "operation"]] = ""
    risks, messages = predict(name, new)
    assert risks["risk"].isna().tolist() == (risks["id"] == "007").tolist()
    assert "1 (id '007'). Give them all, or refit with the default model" in messages
    with pytest.raises(InputError, match=r"no row gets a risk.*refit with the default model"):
        predict(name, new.drop(columns="age"))


@pytest.mark.parametrize("name", ["note-blend", "tfidf-lr", "combined"])
def test_an_unfamiliar_note_is_not_read(fit, predict, new, name):
    model = fit(name)
    new.loc[1, "note"] = "Keine Beschwerden, die Lunge ist frei und der Bauch weich."
    risks, messages = predict(model, new)
    assert "cannot be used (too few of its words are common" in messages
    without = predict(model, new[1:2].drop(columns="note"))[0] if name == "combined" else None
    assert risks["risk"].isna().tolist() == [False, without is None, False]
    assert without is None or risks["risk"][1] == pytest.approx(without["risk"][0])


def test_the_blends_quote_phrases_and_give_intervals(fit, predict, new):
    risks, _ = predict(fit("combined"), new, explain=True)
    assert risks["risk"].between(risks["lower"], risks["upper"]).all()
    frail, active = (effects(text) for text in risks["main_ngrams"][:2])
    assert any(phrase in new["note"][0] for phrase in frail)
    assert sum(frail.values()) > 0 > sum(active.values())


def test_a_recalibration_moves_the_risks_and_scales_the_effects(saved, predict, new):
    model = saved("uan-distilled")
    update = Recalibration(intercept=-1, slope=2, rate=0.1, updates=["on other rows"])
    outcomes = model.card.outcomes | {
        "aki": model.card.outcomes["aki"].model_copy(update={"recalibration": update})
    }
    moved = replace(model, card=model.card.model_copy(update={"outcomes": outcomes}))
    (before, _), (after, messages) = (predict(each, new, explain=True) for each in (model, moved))
    numbers = ["risk", "lower", "upper"]
    pd.testing.assert_frame_equal(after[::2], before[::2])
    np.testing.assert_allclose(logit(after[numbers][1::2]), 2 * logit(before[numbers][1::2]) - 1)
    doubled = {name: 2 * value for name, value in effects(before["main_variables"][1]).items()}
    assert effects(after["main_variables"][1]) == pytest.approx(doubled, abs=0.016)
    assert "aki: Recalibrated: on other rows" in messages and moved.baselines[1] == 0.1
