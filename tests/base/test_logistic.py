import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from lib.base.logistic import cross_entropy, fit_logistic, newton_step
from lib.base.recalibration import fit_near


@pytest.mark.parametrize("shape", [(300, 20), (20, 300)], ids=["tall", "wide"])
def test_weights_equal_scikit_learns_and_variances_the_inverse_curvature(shape):
    rng = np.random.default_rng(0)
    design, penalties = rng.normal(size=shape), rng.uniform(1, 9, shape[1])
    labels = (rng.random(shape[0]) < expit(2 * design[:, 0])).astype(float)
    weights = fit_logistic(design, labels, penalties)
    reference = LogisticRegression(fit_intercept=False, tol=1e-10, solver="newton-cg")
    reference.fit(design / penalties**0.5, labels)
    np.testing.assert_allclose(weights, reference.coef_[0] / penalties**0.5, atol=1e-6)
    risk = expit(design @ weights)
    curvature = design.T * risk * (1 - risk) @ design + np.diag(penalties)
    variances = newton_step(design, labels, weights, penalties).variances
    np.testing.assert_allclose(variances, np.linalg.inv(curvature).diagonal())


def test_a_weight_that_would_reverse_a_ranking_stops_at_the_floor():
    rng = np.random.default_rng(0)
    design, prior = np.column_stack([rng.normal(size=(500, 2)), np.ones(500)]), np.array([1, 1, 0])
    labels = (rng.random(500) < expit(design @ [1, -1, -1])).astype(float)
    reference = minimize(
        lambda w: cross_entropy(design @ w, labels) + ((w - prior) ** 2).sum() / 2,
        prior,
        bounds=[(0.05, None), (0.05, None), (None, None)],
    )
    assert reference.x[1] == 0.05
    np.testing.assert_allclose(fit_near(design, labels, prior, sd=1), reference.x, atol=1e-4)
