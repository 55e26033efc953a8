"""Weights for adding up several models' log-odds, learned from their held-out predictions."""

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit, softmax

from lib.base.arrays import Array
from lib.base.logistic import cross_entropy


def with_constant(evidence: Array) -> Array:
    return np.column_stack([evidence, np.ones(len(evidence))])


def prior_for_rivals(held_out: Array, labels: Array) -> Array:
    """For models of the same data: weights that favour a lower loss.

    With few events the losses are close, and so the weights are nearly equal. They add up to a
    little over 1, because averaging removes noise.
    """
    losses = np.array([cross_entropy(column, labels) for column in held_out.T])
    return 1.1 * softmax(-losses / 10)


def prior_for_sources(evidence: Array) -> Array:
    """For calibrated models of different data: weights that count what they share only once.

    A calibrated model's covariance with the true log-odds is its own variance, so this regression
    needs no labels. Independent sources are added, and one that the other includes gets nothing.

    >>> a, b = np.array([[2, 2, -2, -2], [2, -2, 2, -2]])
    >>> [prior_for_sources(np.column_stack(e)).round(1).tolist() for e in [(a, b), (a + b, b)]]
    [[1.0, 1.0], [1.0, 0.0]]
    """
    # With no rows or no evidence, the sources are taken to share half of it.
    moments = evidence.T @ evidence / max(len(evidence), 1) + 0.01 * (1 + np.eye(evidence.shape[1]))
    root = np.linalg.cholesky(moments)
    return nnls(root.T, np.linalg.solve(root, np.diag(moments)))[0]


def covariance(design: Array, log_odds: Array, prior_sds: list[float]) -> Array:
    """Of logistic weights that gave these `log_odds`, by Laplace's approximation."""
    information = design.T * (expit(log_odds) * expit(-log_odds)) @ design
    return np.linalg.inv(information + np.diag(np.power(prior_sds, -2.0)))
