"""What the endpoint says besides the risk."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from scipy.special import logit

from lib.data.study import Filter
from lib.notes.blend import model as blend
from lib.web.app import make_app
from lib.web.calculator import Calculator

NOTE = "Patient is frail and was seen today. Creatinine 1.0."


@pytest.fixture(scope="module")
def ask(models):
    client = TestClient(make_app(models), base_url="http://127.0.0.1")

    def ask(name, variables=(), **keys):
        body = {"variables": dict(variables)} | keys
        return client.post(f"/api/models/{name}/predict", json=body).json()

    return ask


def log_odds(answer):
    return logit([each["risk"] for each in answer["risks"]])


@pytest.mark.parametrize(("name", "note"), [("form", ""), ("both", ""), ("both", NOTE)])
def test_an_effect_is_what_clearing_the_field_changes(ask, models, name, note):
    entries = {"age": 84, "exercise": "yes", "creatinine": 95}
    answer = ask(name, entries, note=note)
    effects = {each["variable"]: each["effects"] for each in answer["effects"]}
    for variable in entries:
        without = ask(name, entries | {variable: ""}, note=note)
        np.testing.assert_allclose(
            effects[variable], log_odds(answer) - log_odds(without), atol=1e-4
        )
    assert list(effects)[:2] == ["age", "exercise"]
    assert [each["text"][:6] for each in answer["effects"][:2]] == ["raises", "lowers"]
    table = pd.DataFrame([entries | {"note": note}] * 2)
    printed = models[name].predict(table, explain=True, tell=str)["main_variables"][0]
    assert printed.startswith(
        f"age ({effects['age'][0]:+.2f}); exercise ({effects['exercise'][0]:+.2f})"
    )


def test_the_chosen_outcome_orders_the_effects_and_the_next_fields(ask):
    assert ask("form")["ask_next"][0] == {"variable": "age", "label": "Age"}
    assert ask("form", outcome="new_dialysis")["ask_next"][0]["variable"] == "creatinine"
    after_age = [each["variable"] for each in ask("form", {"age": 60})["ask_next"]]
    assert len(after_age) == 3 and after_age[0] == "exercise" and "age" not in after_age
    entries = {"age": 84, "creatinine": 150}
    assert ask("form", entries, outcome="new_dialysis")["effects"][0]["variable"] == "creatinine"
    assert "no such outcome" in ask("form", outcome="stroke")["detail"]


def test_each_source_is_shown_alone(ask):
    sources = ask("both", {"age": 84}, note=NOTE)["sources"]
    alone = [ask("both", note=NOTE), ask("both", {"age": 84})]
    assert [each["alone"] for each in sources] == [each["risks"][0]["risk"] for each in alone]
    assert [each["effect"] > 0 for each in sources] == [True, True]


@pytest.mark.parametrize(
    ("entries", "questioned"),
    [
        ({"ef": 20, "band": "Good"}, True),
        ({"ef": 20, "band": "Poor"}, False),
        ({"diabetes": "no", "insulin": "yes"}, True),
        ({"diabetes": "yes", "insulin": "no"}, False),
        ({"age": 89, "creatinine": 180}, False),
    ],
)
def test_entries_that_do_not_fit_are_questioned_here_and_by_predict(
    ask, models, entries, questioned
):
    answer, told = ask("form", entries), []
    assert list(answer["questions"]) == list(entries) * questioned
    assert len(answer["warnings"]) == questioned and answer["risks"]
    models["form"].predict(pd.DataFrame([entries]), tell=told.append)
    assert any("almost never seen together" in message for message in told) == questioned


@pytest.mark.parametrize(("creatinine", "questioned"), [(95, False), (180, True), (50, True)])
def test_a_form_that_disagrees_with_the_note_is_questioned(ask, models, creatinine, questioned):
    answer, told = ask("both", {"creatinine": creatinine}, note=NOTE), []
    assert any("but 1.0 mg/dL in the note" in each for each in answer["warnings"]) == questioned
    models["both"].predict(
        pd.DataFrame({"creatinine": [creatinine], "note": NOTE}), tell=told.append
    )
    assert any("far from its value in the note" in message for message in told) == questioned


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("age", 174, "far beyond the training data"),
        ("weight", 176, "If it is 176 lb, enter 79.8 kg"),
        ("ef", 0.35, "If it is 0.35 as a fraction, enter 35%"),
        ("creatinine", 1900, "far beyond the training data"),
    ],
)
def test_a_far_value_needs_confirming(ask, name, value, message):
    answer = ask("form", {name: value})
    assert message in answer["errors"][name] and answer["confirm"] == [name]
    confirmed = ask("form", {name: value}, confirmed=[name])
    assert confirmed["risks"][0]["risk"] and "far beyond" in confirmed["warnings"][0]


def test_a_value_outside_its_range_cannot_be_confirmed(ask):
    answer = ask("form", {"creatinine": 1.6}, confirmed=["creatinine"])
    assert answer["errors"]["creatinine"].endswith("If it is 1.6 mg/dL, enter 141 µmol/L.")
    assert answer["confirm"] == []


def test_a_fields_own_unit_is_accepted(ask):
    with_units = ask("form", {"ef": "35%", "creatinine": "140 µmol/L"})
    assert with_units["risks"] == ask("form", {"ef": 35, "creatinine": 140})["risks"]


def test_patients_whom_the_model_is_not_for_get_no_risk(ask, models):
    assert ask("form")["scope"] == ["Only for patients whose Urgency is Elective or Urgent."]
    assert "risks" not in ask("form", {"urgency": "Salvage"})
    death, dialysis = ask("form", {"age": 70, "dialysis": "yes"})["risks"]
    assert death["risk"] and (dialysis["risk"], dialysis["lower"]) == (None, None)
    assert ask("form", {"age": 70, "dialysis": "no"})["risks"][1]["risk"]


def test_an_entry_outside_the_studys_filter_is_an_error_at_its_field(models):
    card = models["form"].card
    registry = card.registry.model_copy(update={"include": {"AGE": Filter(min=50)}})
    model = replace(models["form"], card=card.model_copy(update={"registry": registry}))
    errors = Calculator(model).assess({"age": 49}, "")["errors"]
    assert errors == {"age": "This model is only for patients whose Age is 50 or more."}
    assert Calculator(model).assess({"age": 50}, "")["risks"]


def test_a_model_that_needs_every_field_says_what_to_use(ask):
    answer = ask("xgboost", {"age": 85})
    assert "risks" not in answer
    assert "('Creatinine', 'Male', 'Operation')" in answer["detail"] and "refit" in answer["detail"]


def test_an_unfamiliar_note_is_not_used(ask):
    note = "Keine Beschwerden, die Lunge ist frei und der Bauch weich."
    assert "cannot be used" in ask("both", note=note)["note_error"]
    answer = ask("both", {"age": 84}, note=note)
    assert answer["risks"] == ask("both", {"age": 84})["risks"]
    assert "The note is not used" in answer["warnings"][0]


def test_an_entry_with_another_unit_is_converted_or_questioned(ask):
    assert ask("form", {"creatinine": "1.6 mg/dL"})["errors"] == {
        "creatinine": "'1.6 mg/dL' is not in µmol/L. If it is 1.6 mg/dL, enter 141 µmol/L."
    }
    assert ask("form", {"noise0": "50 lb"})["questions"] == {"noise0": "Is the model's unit lb?"}


def test_a_note_is_read_once_for_each_answer_and_not_kept(ask, monkeypatch):
    read, reader = [], blend.read_in_batches
    monkeypatch.setattr(blend, "read_in_batches", lambda texts: read.extend(texts) or reader(texts))
    ask("both", {"age": 84}, note=NOTE)
    assert read == [NOTE]
    ask("both", {"age": 84}, note=NOTE)
    assert read == [NOTE, NOTE]
