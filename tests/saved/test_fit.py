import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lib.data.read import read_table
from lib.data.selection import read_outcomes
from lib.data.study import load_study
from lib.data.summary import summarise
from lib.errors import InputError
from lib.saved import folder
from lib.saved.fit import fit_model
from lib.workspace import Workspace

STUDY = Path(__file__).parent / "study"


@pytest.fixture
def trained(monkeypatch):
    """The estimators as they were before saving."""
    found, write = [], folder.write
    monkeypatch.setattr(folder, "write", lambda *given: (found.append(given[1]), write(*given)))
    return found


@pytest.mark.parametrize(
    "name",
    [
        *("uan-pn", "bayes-lr-mice", "xgboost-simple", "spline-lr"),
        *("textlstm-basic", "reader-lr", "tfidf-lr", "combined"),
    ],
)
def test_a_saved_model_is_the_trained_one_and_holds_no_patient(fit, trained, name, tmp_path):
    model, work = fit(name), Workspace(STUDY / "study.yml")
    data = (work.linked if model.card.notes else work.registry).development.data
    np.testing.assert_allclose(model.estimator.predict_risk(data), trained[0].predict_risk(data))
    everything = b"".join(path.read_bytes() for path in (tmp_path / "model").iterdir()).lower()
    for secret in ["quillfeather", "zyxoplasty", "op70", "mrn88", "icu_hours", STUDY, tmp_path]:
        assert str(secret).lower().encode() not in everything


def test_patient_level_keeps_rare_words(fit):
    assert "quillfeather" in fit("tfidf-lr", patient_level=True).estimator.state()["vocabulary"]


@pytest.mark.parametrize("name", ["uan-gvi", "bayes-lr", "xgboost", "textcnn-basic"])
def test_risks_average_to_the_real_prevalence(fit, predict, name):
    patients, model = pd.read_csv(STUDY / "patients.csv"), fit(name)
    risks, _ = predict(model, patients)
    mean = risks.loc[risks["outcome"] == "death", "risk"].mean()
    assert mean == pytest.approx(patients["death"].mean(), abs=0.08)
    assert np.ravel(model.estimator.state()["calibration"]).tolist() != [1, 0]


@pytest.mark.parametrize("name", ["uan-gvi", "textcnn-basic"])
def test_epochs_are_exact(fit, trained, name):
    impatient = {"patience": 1, "learning_rate": 1.0}
    fit(name, epochs=5, models={name: impatient, "uan-*": {"rows_per_epoch": 64}})
    assert len(trained[0].history_) == 5
    assert not trained[0].keep_best


def test_the_seed_decides_the_weights(fit, tmp_path):
    names = []
    for seed in (0, 0, 1):
        fit("xgboost", seed=seed)
        names += [path.name for path in (tmp_path / "model").glob("*.safetensors")]
    assert len(names) == 3 and names[0] == names[1] != names[2]


@pytest.mark.parametrize(
    ("keys", "name"),
    [({}, "combined"), ({"notes": None}, "registry-blend"), ({"registry": None}, "note-blend")],
)
def test_the_default_is_the_recommended_model(fit, keys, name):
    assert fit(**keys).card.model == name


def test_epochs_without_a_model_train_a_network(fit):
    assert fit(epochs=1, registry=None).card.model == "textcnn-reader"
    blend = fit(epochs=1, notes=None).estimator
    assert blend.epochs == 1 and blend.has_attention


def test_examples_are_the_studys_or_made_of_quartiles(fit):
    given = fit("spline-lr").card.examples
    assert given == {"Older man": {"age": "84", "male": "yes", "operation": "Valve"}}
    other_case = fit("spline-lr", registry={"example_patients": {"A": {"AGE": 84}}}).card.examples
    assert other_case == {"A": {"age": "84"}}
    invented = fit("spline-lr", registry={"example_patients": {}}).card.examples
    median = pd.read_csv(STUDY / "patients.csv")["age"].median()
    assert float(invented["Medians"]["age"]) == pytest.approx(median, abs=1.5)


def test_a_category_that_the_linked_rows_lack_is_reported_as_unseen(fit, predict, new, tmp_path):
    patients = pd.read_csv(STUDY / "patients.csv")
    patients[patients["operation"] != "Valve"].to_csv(tmp_path / "notes.csv", index=False)
    notes = {"path": str(tmp_path / "notes.csv"), "id": "id", "text": "note", "outcome": "death"}
    notes["patient"] = "mrn"
    assert "has not seen the category 'Valve'" in predict(fit(notes=notes), new)[1]


def test_an_outcome_whose_count_the_model_would_reveal_is_left_out(fit):
    outcomes = [{"name": "icu_hours", "positive": [10, 11]}]
    keys = {"outcomes": outcomes, "accept": {"few_events": ["icu_hours"]}, "example_patients": {}}
    keys["exclude"] = ["note", "death"]
    events = pd.read_csv(STUDY / "patients.csv")["icu_hours"].isin([10, 11]).sum()
    assert 0 < events < 11
    with pytest.raises(InputError, match=r"'icu_hours', and a saved model would reveal"):
        fit("spline-lr", registry=keys)
    keys["outcomes"] += ["death"]
    with pytest.warns(UserWarning, match="does not predict"):
        model = fit("spline-lr", registry=keys)
    assert model.estimator.outcomes_ == list(model.card.outcomes) == ["death"]
    public = fit("spline-lr", registry=keys, patient_level=True)
    assert public.card.outcomes["icu_hours"].events.startswith(f"{events} (")


def test_stored_means_reveal_no_small_count(fit, tmp_path):
    patients = pd.read_csv(STUDY / "patients.csv")
    patients["hiv"] = patients.index.isin([50, 60, 70]).astype(int)
    patients.loc[120:125, "tested"] = 1
    patients.loc[[80, 90], "age"] = patients.loc[[100, 110], "male"] = np.nan
    patients.to_csv(tmp_path / "rare.csv", index=False)

    def smallest_count(model):
        counts = model.estimator.basis_.centre[1:] * len(patients)
        return counts[np.isclose(counts, counts.round(), atol=1e-4) & (counts > 0)].min()

    registry = {"path": str(tmp_path / "rare.csv")}
    with pytest.warns(UserWarning, match="patients differ: hiv, tested"):
        private = fit("spline-lr", registry=registry)
    assert smallest_count(private) >= 11
    assert list(private.card.variables) == ["age", "creatinine", "male", "operation"]


def test_the_combined_models_parts_reveal_no_small_count(fit, tmp_path):
    patients = pd.read_csv(STUDY / "patients.csv")
    unlinked = patients.index[patients["death"] == 1][5:]
    patients.loc[unlinked, "id"] += "-unlinked"
    patients.to_csv(tmp_path / "notes.csv", index=False)
    notes = {"path": str(tmp_path / "notes.csv"), "id": "id", "text": "note", "outcome": "death"}
    notes["patient"] = "mrn"
    with pytest.raises(InputError, match="those that have variables"):
        fit("combined", notes=notes)


def test_the_combined_models_rates_do_not_count_the_events_without_a_note(fit, patients):
    events, others = (patients.index[patients["death"] == y] for y in (1, 0))
    table = patients.assign(note=patients["note"].drop([*events[:3], *others[:20]]))
    with pytest.warns(UserWarning, match="23 rows without a note"):
        combined = fit("combined", table=table).estimator
    assert combined.notes_.prevalence_ == combined.registry_.prevalence_


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "uan"}, "no model 'uan'"),
        ({"model": "xgboost", "epochs": 2}, "Leave out --epochs"),
        ({"model": "tfidf-lr", "notes": None}, "needs a `notes` section"),
        ({"model": "combined", "registry": None}, "needs a `registry` section"),
        ({"registry": {"id": None, "exclude": ["id", "note"]}}, "--model registry-blend"),
        ({"registry": {"exclude": []}}, "holds free text"),
        ({"models": {"xgboost": {"trees": 1}}}, "unknown setting `trees`"),
        ({"registry": {"example_patients": {"A": {"age": 5}}}}, "example_patients.A.age"),
    ],
)
def test_mistakes_are_refused_and_write_nothing(fit, tmp_path, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        fit(**options)
    assert not (tmp_path / "model").exists()


def test_a_folder_of_other_files_is_refused_before_the_study_is_read(tmp_path):
    (tmp_path / "thesis.docx").touch()
    with pytest.raises(InputError, match=r"holds thesis\.docx"):
        fit_model(tmp_path / "absent.yml", tmp_path)


def test_the_card_does_not_show_how_few_lack_an_outcome(fit, patients):
    assert fit("spline-lr").card.rows == "240"
    patients.loc[[50, 60, 70], "aki"] = np.nan
    assert fit("spline-lr", table=patients).card.rows == "about 250"
    assert fit("spline-lr", table=patients, patient_level=True).card.rows == "240"


def test_the_card_says_how_to_read_the_outcomes_score_and_subgroups(fit, patients):
    keys = {
        "outcomes": ["death", {"name": "either", "any_of": ["death", "aki"]}],
        "score": {"column": "euro", "label": "EuroSCORE", "scale": "percent"},
        "subgroups": ["male", {"age": [65]}],
        "date": "day",
    }
    table = patients.assign(euro=patients["age"] / 10, day="2024-01-31")
    saved = fit("spline-lr", registry=keys, table=table).card.registry
    assert saved.score.model_dump() == keys["score"]
    assert (saved.subgroups, saved.date, saved.patient) == ({"male": [], "age": [65]}, "day", "mrn")
    outcomes = read_outcomes(read_table(table), saved.outcomes)[0]
    assert outcomes["either"].tolist() == (patients["death"] | patients["aki"]).tolist()


def test_one_extreme_patient_leaves_no_trace_in_the_card(fit, patients):
    def described(value):
        patients.loc[100, "creatinine"] = value
        return fit("spline-lr", table=patients).card.variables

    assert described(400) == described(450)


def test_a_private_model_ranks_no_surgeon_unless_the_study_asks(fit, patients, tmp_path):
    table = patients.assign(
        surgeon=np.resize(["Okonkwo", "Haverstock", "Lindqvist"], len(patients)),
        lesion=np.resize(["AS", "AR", "MS", "MR"], len(patients)),
    )
    with pytest.warns(UserWarning, match="rank people by outcome: surgeon"):
        model = fit("spline-lr", table=table)
    assert "lesion" in model.card.variables
    assert not any(b"Okonkwo" in path.read_bytes() for path in (tmp_path / "model").iterdir())
    asked = {"subgroups": ["surgeon"]}
    assert "surgeon" in fit("spline-lr", table=table, registry=asked).card.variables


@pytest.mark.parametrize("values", [["Haverstock", "Oyelaran", "Brzezicki"], ["JS", "KLB", "MC"]])
def test_check_and_fit_name_people_under_a_neutral_heading(fit, patients, tmp_path, values):
    table = patients.assign(v12=np.resize(values, len(patients)))
    with pytest.warns(UserWarning, match="by outcome: v12. To keep a column"):
        assert "v12" not in fit("spline-lr", table=table).card.variables
    checked = " ".join(summarise(load_study(tmp_path / "study.yml")).split())
    assert "by outcome: v12. To keep a column" in checked
    labelled = {"variables": {"v12": {"label": "Cannula type"}, "icu_hours": {"timing": "after"}}}
    assert "v12" in fit("spline-lr", table=table, registry=labelled).card.variables
