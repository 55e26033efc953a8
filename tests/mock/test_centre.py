import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from lib.mock.centre import _registry_outcomes, composite_truth, draw_consults, simulate_centre
from lib.mock.risks import OUTCOMES


@pytest.fixture(scope="module")
def population():
    """Far more than 1,738 patients, so that the generator is tested and not one draw of it."""
    rng = np.random.default_rng(1)
    truth = composite_truth(*(consults := draw_consults(30_000, rng)))
    labs = consults[1][["bun", "creatinine"]].where(truth[["bun", "creatinine"]].notna())
    return truth, labs, rng.random(len(truth)) < truth["morbidity_or_death"]


def fitted_auc(features, event):
    model = LogisticRegression().fit(features, event)
    return roc_auc_score(event, model.decision_function(features))


@pytest.mark.parametrize(
    ("lab", "had_event", "percentiles"),
    [
        ("bun", False, [8, 15, 27]),
        ("bun", True, [11, 25, 64]),
        ("creatinine", False, [0.6, 0.9, 1.5]),
        ("creatinine", True, [0.8, 1.5, 6.6]),
    ],
)
def test_lab_percentiles(population, lab, had_event, percentiles):
    _, labs, event = population
    measured = labs[lab][event == had_event].quantile([0.05, 0.5, 0.95])
    # Values are rounded, so a percentile can be out by a whole step: 0.1 for creatinine.
    np.testing.assert_allclose(measured, percentiles, rtol=0.1, atol=0.1)


def test_labs_are_missing_and_predict_as_published(population):
    _, labs, event = population
    np.testing.assert_allclose(labs.isna().mean(), [0.1, 0.12], atol=0.01)
    by_outcome = labs["creatinine"].isna().groupby(event).mean()
    np.testing.assert_allclose(by_outcome, [0.08, 0.2], atol=0.025)
    logs = np.log(labs)
    filled, both = logs.fillna(logs.median()), logs.notna().all(axis=1)
    aucs = [
        fitted_auc(filled, event),
        fitted_auc(np.hstack([filled, logs.isna()]), event),
        fitted_auc(logs[both], event[both]),
    ]
    np.testing.assert_allclose(aucs, [0.78, 0.8, 0.82], atol=0.02)


def test_parts_sum_to_the_true_risk_and_the_note_holds_most_of_it(population):
    truth, _, event = population
    risk, parts = truth.iloc[:, 0], truth.iloc[:, 1:]
    np.testing.assert_allclose(expit(parts.sum(axis=1)), risk)
    assert roc_auc_score(event, risk) == pytest.approx(0.88, abs=0.01)
    stated = parts.drop(columns="unstated").sum(axis=1)
    assert 0.005 < roc_auc_score(event, risk) - roc_auc_score(event, stated) < 0.03


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_counts_and_agreement_with_the_registry(seed):
    centre = simulate_centre(seed)
    outcomes, registry = centre.outcomes.astype(bool), centre.registry
    event, death = outcomes.pop("morbidity_or_death"), outcomes.pop("death")
    ill = outcomes.any(axis=1)
    assert [(ill & ~death).sum(), (death & ~ill).sum(), (death & ill).sum()] == [515, 13, 39]
    assert event.equals(ill | death)
    assert (registry["operation"] == "CABG").all()
    assert outcomes["prolonged_ventilation"].equals(registry["ventilation_hours"] > 24)
    assert (death == registry["death_30d"]).mean() > 0.98
    assert (outcomes["reoperation"] == registry["return_to_theatre"]).mean() > 0.96


def test_tying_outcomes_to_the_composite_leaves_them_independent_draws():
    rng = np.random.default_rng(0)
    rates = np.linspace(0.1, 0.6, len(OUTCOMES))
    risks = pd.DataFrame(np.tile(rates, (40_000, 1)), columns=OUTCOMES)
    drawn = _registry_outcomes(risks, rng.random(len(risks)), rng)
    np.testing.assert_allclose(drawn.mean(), rates, atol=0.01)
    np.testing.assert_allclose(drawn.corr(), np.eye(len(rates)), atol=0.02)
