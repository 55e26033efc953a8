import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from lib.registry.basis import INTERCEPT, LINEAR, MISSING
from lib.registry.bayes_lr import fit_posterior
from lib.registry.spline_lr import SplineLogistic, fit_ridge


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


def test_ridge_equals_scikit_learn_at_its_penalties_and_shrinks_noise_more(problem):
    design, label = problem
    kinds = np.array([INTERCEPT] + [LINEAR] * 3 + [MISSING] * 4)
    weights, penalties = fit_ridge(design, label, kinds)
    scale = penalties[kinds] ** -0.5
    reference = LogisticRegression(fit_intercept=False, tol=1e-9, solver="newton-cholesky")
    np.testing.assert_allclose(
        weights, reference.fit(design * scale, label).coef_[0] * scale, atol=1e-3
    )
    assert penalties[MISSING] > 20 * penalties[LINEAR]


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
