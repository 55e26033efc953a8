"""The one solver behind every dense, penalised logistic regression: Newton's method."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.linalg.lapack import dtrtri
from scipy.special import expit

from lib.base.arrays import Array, blocks


class Step(NamedTuple):
    weights: Array
    gain: float  # twice the fall in the loss that the step expected
    variances: Array  # of the weights, by Laplace's approximation


def cross_entropy(log_odds: Array, labels: Array) -> float:
    """Summed over the rows."""
    return float(np.sum(np.logaddexp(0, log_odds) - labels * log_odds, dtype=np.float64))


def newton_step(
    design: Array, labels: Array, weights: Array, penalties: Array, offset: Array | float = 0.0
) -> Step:
    """One step down the cross-entropy plus `penalties @ weights**2 / 2`, halved until it helps."""
    log_odds = offset + design @ weights.astype(design.dtype)
    risk = expit(log_odds)
    gradient = design.T @ (labels - risk).astype(design.dtype) - penalties * weights
    solve = _solve_by_terms if len(design) >= len(weights) else _solve_by_rows
    step, variances = solve(design, np.sqrt(risk * (1 - risk)), penalties, gradient)
    change = design @ step.astype(design.dtype)

    def loss(size: float) -> float:
        fit = cross_entropy(log_odds + size * change, labels)
        return fit + float(penalties @ (weights + size * step) ** 2) / 2

    size, before = 1.0, loss(0.0)
    while loss(size) > before + 0.01:
        size /= 2
    return Step(weights + size * step, size * step @ gradient, variances)


def _solve_by_terms(
    design: Array, sd: Array, penalties: Array, gradient: Array
) -> tuple[Array, Array]:
    curvature = np.diag(penalties.astype(float))
    for rows in blocks(len(design)):
        scaled = design[rows] * sd[rows, None]
        curvature += scaled.T @ scaled
    # Single precision can leave a large cohort's curvature just short of positive definite.
    curvature[np.diag_indices_from(curvature)] *= 1 + 100 * np.finfo(design.dtype).eps
    root = dtrtri(cholesky(curvature, lower=True), lower=True)[0]
    return root.T @ (root @ gradient), (root**2).sum(axis=0)


def _solve_by_rows(
    design: Array, sd: Array, penalties: Array, gradient: Array
) -> tuple[Array, Array]:
    """The same by Woodbury's identity, which is quicker where terms outnumber rows."""
    prior_sd = penalties**-0.5
    scaled = design * sd[:, None] * prior_sd
    lower = cholesky(np.eye(len(design)) + scaled @ scaled.T, lower=True)
    learned = solve_triangular(lower, scaled, lower=True)
    pull = prior_sd * gradient
    step = prior_sd * (pull - learned.T @ (learned @ pull))
    return step, (1 - (learned**2).sum(axis=0)) / penalties


def fit_logistic(
    design: Array, labels: Array, penalties: Array, offset: Array | float = 0.0
) -> Array:
    """The weights at which `newton_step` comes to rest."""
    weights = np.zeros(design.shape[1])
    for _ in range(100):
        weights, gain, _ = newton_step(design, labels, weights, penalties, offset)
        if gain < 1e-8:
            break
    return weights
