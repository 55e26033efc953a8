"""A risk depends on the patient's own row and the file's header, and on nothing else."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lib.catalogue import MODELS
from lib.errors import InputError

OLD = sorted(path.name for path in (Path(__file__).parent / "format-1").iterdir() if path.is_dir())
# One model of each class, with and without imputation.
NEW = list({(each.estimator, bool(each.imputation)): n for n, each in MODELS.items()}.values())


def ragged(patients, rng):
    """Rows with gaps, strange values and each way of writing a number."""
    table = patients.sample(40, random_state=0).astype(str).reset_index(drop=True)
    table.loc[:3, "creatinine"] = ["88.125", "101,5", "97.0", "1e2"]
    table.loc[4:5, "age"] = ["300", "67.0"]
    table.loc[6, "operation"] = "Ross"
    table.loc[7, "note"] = "Keine Beschwerden."
    for name in ("age", "creatinine", "male", "operation", "note"):
        table.loc[rng.random(len(table)) < 0.2, name] = ""
    return table


@pytest.mark.parametrize(("name", "old"), [*((n, True) for n in OLD), *((n, False) for n in NEW)])
def test_any_subset_or_order_gives_each_patient_the_same_risk(saved, fit, patients, name, old):
    model, rng = saved(name) if old else fit(name), np.random.default_rng(0)
    table = ragged(patients, rng).drop(index=0)  # 88.125 beside 101,5 is refused: see below

    def risks(rows):
        return model.predict(rows, tell=str).set_index(["id", "outcome"])

    whole, compared = risks(table), 0
    subsets = [table.sample(size, random_state=rng) for size in [1] * 8 + [2, 2, 3, 5, 12, 39]]
    subsets += [table[table[name] == ""] for name in ("age", "creatinine", "operation", "note")]
    for rows in subsets:
        try:
            part = risks(rows)
        except InputError as error:
            assert "no row gets a risk" in str(error)
            assert whole.loc[rows["id"], "risk"].isna().all()
        else:
            pd.testing.assert_frame_equal(part, whole.loc[part.index], rtol=0, atol=2e-6)
            compared += part["risk"].count()
    assert compared >= 20


@pytest.mark.parametrize("others", [[], ["70,5"], ["70.5"], ["1.070,5"], ["70,5", "70.5"]])
@pytest.mark.parametrize("written", ["88.125", "88,125"])
def test_other_rows_never_change_how_a_number_is_read(saved, new, predict, written, others):
    model = saved("xgboost")
    table = new.iloc[[0] * (1 + len(others))].assign(creatinine=[written, *others])
    table["id"] = range(len(table))
    try:
        read = model.read(table).data["creatinine"][0]
    except InputError as error:
        assert written in str(error)
    else:
        assert read == 88.125


def test_of_two_notes_with_one_date_the_order_does_not_choose(fit, patients):
    notes = {"id": "id", "text": "note", "outcome": "death", "date": "day", "note_date": "written"}
    dates = {"day": "2024-03-10", "written": "2024-03-09"}
    model = fit(
        "labs-lr", registry=None, notes=notes | {"patient": "mrn"}, table=patients.assign(**dates)
    )
    table = pd.DataFrame({"id": "a", "note": ["Creatinine 1", "Creatinine 4"]} | dates)
    first, second = (model.predict(rows, tell=str) for rows in (table, table[::-1]))
    assert first["risk"].notna().all()
    pd.testing.assert_frame_equal(first, second)


def test_a_large_empty_column_is_not_quietly_taken_as_not_recorded(fit, patients, predict):
    patients.loc[::3, "creatinine"] = -1
    model, table = fit("spline-lr", table=patients), patients.assign(creatinine="")
    with pytest.raises(InputError, match=r"empty in all \d+ rows.*delete it.*--accept creatinine"):
        predict(model, table)
    risks, messages = predict(model, table, accept=["creatinine"])
    assert "Empty, so taken as not recorded: 'creatinine'" in messages
    pd.testing.assert_frame_equal(
        predict(model, table[20:22])[0], risks[40:44].reset_index(drop=True)
    )
    absent = predict(model, table.drop(columns="creatinine"))[0]
    assert not np.allclose(absent["risk"], risks["risk"], atol=1e-3)


def test_an_empty_column_that_training_never_lacked_is_not_collected(saved, patients, predict):
    risks, messages = predict("uan-distilled", patients.assign(age=""))
    assert "Empty, so taken as not collected: 'age'" in messages
    absent = predict("uan-distilled", patients.drop(columns="age"))[0]
    whole = np.repeat(patients["creatinine"] > 0, 2).to_numpy()
    pd.testing.assert_frame_equal(risks[whole], absent[whole])
