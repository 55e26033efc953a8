import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.special import expit, logit

from lib.errors import InputError
from lib.saved import load_model
from lib.saved.updating import fit_update

SAVED = Path(__file__).parents[1] / "saved"
RISKS = ["risk", "lower", "upper"]


def simulated(rows, seed, intercept=0.0, slope=1.0):
    random = np.random.default_rng(seed)
    score = random.normal(-1.5, 1, rows)
    label = (random.random(rows) < expit(intercept + slope * score)).astype(float)
    return pd.DataFrame({"patient": np.arange(rows), "label": label, "risk": expit(score)})


def deaths(model, table, **options):
    return load_model(model).predict(table, tell=print, **options).query("outcome == 'status'")


def test_the_line_matches_statsmodels():
    many, few = simulated(2000, 0, -0.5, 0.6), simulated(200, 0, -0.5, 0.6)
    line = fit_update(many).line
    theirs = sm.Logit(many["label"], sm.add_constant(logit(many["risk"]))).fit(disp=0)
    assert [line.intercept, line.slope] == approx(theirs.params.tolist(), abs=1e-6)
    line = fit_update(few).line
    theirs = sm.Logit(few["label"], np.ones(200), offset=logit(few["risk"])).fit(disp=0)
    assert [line.intercept, line.slope] == approx([theirs.params.item(), 1], abs=1e-6)


def test_a_slope_never_reverses_the_order_of_patients():
    assert fit_update(simulated(2000, 0, -2, -0.5)).line.slope == 1


def test_a_held_out_risk_does_not_depend_on_its_patients_outcomes():
    rows = simulated(300, 0).assign(patient=np.arange(300) // 2)
    flipped = rows.assign(label=rows["label"].mask(rows["patient"] == 0, 1 - rows["label"]))
    before, after = (fit_update(each).held_out for each in (rows, flipped))
    assert before[:2].tolist() == after[:2].tolist()


@pytest.mark.parametrize("intercept", [0, -0.6])
def test_the_estimated_gain_is_that_on_new_patients(intercept):
    gains = []
    for seed in range(200):
        rows = simulated(200, seed, intercept)
        update, before = fit_update(rows), rows["risk"]
        truth = expit(intercept + logit(before))
        true = ((update.line.apply(before) - truth) ** 2 - (before - truth) ** 2).mean()
        gains.append({"true": true, **update.gain()})
    gains = pd.DataFrame(gains)
    errors = gains["Gap"] - gains["true"]
    assert abs(errors.mean()) < 3 * errors.sem()
    assert gains["true"].between(gains["Gap lower"], gains["Gap upper"]).mean() > 0.85
    assert "higher" not in set(gains["Verdict"])


def test_the_updated_model_is_right_for_new_patients_of_that_site(validated, cohort, tmp_path):
    _, messages = validated(cohort(6000, 1, -1, 0.6), recalibrate=tmp_path / "new")
    assert re.search("'status': recalibrated by the intercept and slope.*: lower", messages)
    unseen = cohort(6000, 2, -1, 0.6)
    before, after = validated(unseen)[0], validated(unseen, tmp_path / "new")[0]
    for measure in ("observed_over_expected", "calibration_slope"):
        assert before.loc[("status", "model", measure), "estimate"] < 0.75
        assert after.loc[("status", "model", measure), "estimate"] == approx(1, abs=0.15)


def test_intervals_and_explanations_follow_the_line(validated, model_dir, cohort, tmp_path):
    validated(cohort(3000, 1, -1, 0.5), recalibrate=tmp_path / "new")
    line = load_model(tmp_path / "new").card.outcomes["status"].recalibration
    old, new = (deaths(each, cohort(5, 2), explain=True) for each in (model_dir, tmp_path / "new"))
    expected = expit(line.intercept + line.slope * logit(old[RISKS].to_numpy()))
    assert new[RISKS].to_numpy() == approx(expected)
    old, new = (
        each["main_variables"].str.extract(r"\((.*?)\)")[0].astype(float) for each in (old, new)
    )
    assert new.tolist() == approx((line.slope * old).tolist(), abs=0.011)


def test_recalibrating_twice_composes(validated, cohort, tmp_path):
    last = cohort(3000, 2, 0.5, 1.3)
    validated(cohort(3000, 1, -1, 0.6), recalibrate=tmp_path / "first")
    validated(last, tmp_path / "first", recalibrate=tmp_path / "second")
    validated(last, recalibrate=tmp_path / "direct")
    twice, once = (deaths(tmp_path / name, last)[RISKS] for name in ("second", "direct"))
    assert twice.to_numpy() == approx(once.to_numpy(), abs=1e-6)
    line = load_model(tmp_path / "second").card.outcomes["status"].recalibration
    assert line.in_words().count("on about 3,000 rows") == 2


def test_an_outcome_with_few_events_is_left_as_it_was(validated, model_dir, cohort, tmp_path):
    table = cohort(300, 1)
    table["status"] = np.where(table.index < 7, "dead", "alive")
    _, messages = validated(table, recalibrate=tmp_path / "new")
    old, new = (load_model(each).card.outcomes for each in (model_dir, tmp_path / "new"))
    assert "'status': left as it was" in messages
    assert new["status"] == old["status"] and new["harm"].recalibration
    with pytest.raises(InputError, match="nothing was saved"):
        validated(table[:15], recalibrate=tmp_path / "none")
    assert not (tmp_path / "none").exists()


def test_nothing_of_the_users_is_overwritten(validated, model_dir, cohort, tmp_path, link):
    before = (model_dir / "model.json").read_bytes()
    link(tmp_path / "link", model_dir)
    for target in (model_dir, tmp_path / "link", model_dir / ".." / "model"):
        with pytest.raises(InputError, match="the model being read"):
            validated(cohort(300, 1), recalibrate=target)
    with pytest.raises(InputError, match="Give --recalibrate a new or empty folder"):
        validated(cohort(300, 1), recalibrate=tmp_path)
    assert (model_dir / "model.json").read_bytes() == before


@pytest.mark.parametrize("name", sorted(p.parent.name for p in SAVED.glob("format-1/*/model.json")))
def test_every_kind_of_model_can_be_recalibrated(validated, tmp_path, name):
    table = pd.read_csv(SAVED / "study" / "patients.csv")[20:]
    table.loc[:120, "death"] = 0
    validated(table, SAVED / "format-1" / name, recalibrate=tmp_path / "new")
    found, _ = validated(table, tmp_path / "new")
    assert found.loc[("death", "model", "observed_over_expected"), "estimate"] == approx(1)
