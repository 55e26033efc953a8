import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from lib.registry.basis import INTERCEPT, LINEAR, MISSING
from lib.registry.bayes_lr import fit_posterior
from lib.registry.penalties import evened, fit_ridge
from lib.registry.spline_lr import RidgeLogistic, SplineLogistic


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(4000), rng.normal(size=(4000, 7))])
    return design, (rng.random(4000) < expit(design[:, :4] @ [-0.5, 1, -0.7, 0.4])).astype(float)


def test_variational_posterior_matches_maximum_likelihood_and_its_curvature(problem):
    design, label = problem
    counts = np.arange(len(label)) % 3 + 1
    reference = sm.Logit(label.repeat(counts), design.repeat(counts, axis=0)).fit(disp=0)
    mean, sd = fit_posterior(design, label, counts)
    np.testing.assert_allclose(mean, reference.params, atol=0.005)
    # A mean-field variance is one over the curvature, not the marginal variance.
    precision = np.linalg.inv(reference.cov_params()).diagonal()
    np.testing.assert_allclose(sd, precision**-0.5, rtol=0.03)


def test_without_rows_the_posterior_is_the_prior():
    mean, sd = fit_posterior(np.zeros((0, 2)), np.zeros(0), np.zeros(0))
    np.testing.assert_allclose([mean, sd], [[0, 0], [1, 1]], atol=1e-6)


@pytest.mark.parametrize("columns", [None, np.arange(-1, 7)])
def test_ridge_equals_scikit_learn_at_its_penalties_and_shrinks_noise_more(problem, columns):
    design, label = problem
    kinds = np.array([INTERCEPT] + [LINEAR] * 3 + [MISSING] * 4)
    weights, shared, own = fit_ridge(design, label, kinds, columns)
    scale = (shared * own) ** -0.5
    reference = LogisticRegression(fit_intercept=False, tol=1e-9, solver="newton-cholesky")
    np.testing.assert_allclose(
        weights, reference.fit(design * scale, label).coef_[0] * scale, atol=1e-3
    )
    assert shared[-1] > 20 * shared[1]


def test_one_strong_variable_is_not_shrunk_with_many_weak_ones():
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(500), rng.normal(size=(500, 100))])
    label = (rng.random(500) < expit(-1 + 1.5 * design[:, 1])).astype(float)
    kinds = np.array([INTERCEPT] + [LINEAR] * 100)
    assert fit_ridge(design, label, kinds).weights[1] < 1
    assert fit_ridge(design, label, kinds, np.arange(-1, 100)).weights[1] == pytest.approx(
        1.5, abs=0.3
    )


def test_evening_shares_a_weight_among_correlates_and_keeps_the_calibration():
    rng = np.random.default_rng(0)
    frailty = rng.normal(size=(300, 1))
    design = np.column_stack([np.ones(300), frailty + rng.normal(size=(300, 6))])
    label = (rng.random(300) < expit(-2 + design[:, 1:].mean(axis=1))).astype(float)
    kinds = np.array([INTERCEPT] + [LINEAR] * 6)
    fit = fit_ridge(design, label, kinds)
    weights = evened(design, label, kinds, fit)
    assert weights[1:].std() < 0.8 * fit.weights[1:].std()
    np.testing.assert_allclose(
        np.polyfit(design @ weights, design @ fit.weights, 1), [1, 0], atol=0.01
    )


def test_the_ridge_runs_on_past_the_outer_knots_but_not_as_far_as_a_slip():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"score": rng.uniform(10, 30, 600), "grade": rng.integers(1, 5, 600)})
    model = RidgeLogistic().fit(X, rng.random(600) < expit(X["score"] / 5 - 5))
    new = pd.DataFrame({"score": [15, 25, 35, 100, 9999], "grade": 2})
    steps = np.diff(model.log_odds(new)[:, 0])
    assert steps[1] == pytest.approx(steps[0], rel=1e-3)
    assert steps[3] == 0
    assert model.basis_.limits[1] == (1, 4)


def test_spline_intervals_hold_the_true_risk(simulate):
    new, _, truth = simulate(1000, 100, blanks=0)
    covered = []
    for seed in range(20):
        risks = SplineLogistic().fit(*simulate(2000, seed, blanks=0)[:2]).predict_risk(new)
        covered.append(((risks.lower < truth) & (truth < risks.upper)).mean())
    assert 0.9 < np.mean(covered) < 0.99


@pytest.mark.filterwarnings("error")
def test_a_variable_with_two_values_recorded_is_harmless(simulate):
    X, y, _ = simulate(300, 0)
    X["rare"] = np.r_[1.2, 3.6, np.full(298, np.nan)]
    assert np.isfinite(SplineLogistic().fit(X, y).basis_.centre).all()


def test_an_absent_variable_is_averaged_over_given_its_correlate():
    rng = np.random.default_rng(0)
    seen, noise = rng.normal(size=(2, 20_000))
    hidden = 0.6 * seen + 0.8 * noise
    y = rng.random(20_000) < expit(-3 + 1.5 * hidden)
    model = SplineLogistic().fit(pd.DataFrame({"seen": seen, "hidden": hidden}), y)
    values = np.array([-1.0, 0, 1.5])
    truths = expit(-3 + 1.5 * (0.6 * values[:, None] + 0.8 * noise))
    risk, lower, upper, _ = np.array(model.predict_risk(pd.DataFrame({"seen": values})))[..., 0]
    np.testing.assert_allclose(risk, truths.mean(axis=1), rtol=0.1)
    np.testing.assert_allclose([lower, upper], np.quantile(truths, [0.025, 0.975], 1), rtol=0.25)


def test_a_blank_is_evidence_only_where_training_often_had_one():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(4000, 5)), columns=["often", "seldom", "a", "b", "c"])
    y = rng.random(4000) < 0.2
    X.loc[rng.random(4000) < np.where(y, 0.35, 0.04), "often"] = np.nan
    X.loc[X.index[y][:30], "seldom"] = np.nan
    model, row = SplineLogistic().fit(X, y), X.dropna()[:1]
    assert model.blank_rates_ == {"often": pytest.approx(0.1, abs=0.02)}
    assert model.predict_risk(row.assign(often=np.nan)).risk > 0.55
    assert model.predict_risk(row.drop(columns="often")).risk == pytest.approx(0.2, abs=0.07)
    np.testing.assert_array_equal(
        model.predict_risk(row.assign(seldom=np.nan)),
        model.predict_risk(row.drop(columns="seldom")),
    )
