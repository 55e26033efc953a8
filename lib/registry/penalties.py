"""Logistic regressions that choose their own penalties, so that no rows are spent on tuning."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from lib.base.arrays import Array
from lib.base.logistic import newton_step
from lib.registry.basis import INTERCEPT

SAMPLE = 30_000  # rows: enough for a covariance
# What each kind of term is expected to add to the variance of the log-odds, before any rows.
_USUAL = np.array([1, 0.75, 0.45, 0.15, 0.075])
_DEGREES_OF_FREEDOM = 3
_FIRMER = 4


class Fit(NamedTuple):
    """Each has an entry for every term. A term's penalty is `shared * own`."""

    weights: Array
    shared: Array  # by the terms of one kind
    own: Array


def fit_ridge(
    design: Array,
    label: Array,
    kinds: Array,
    columns: Array | None = None,
    start: Fit | None = None,
) -> Fit:
    """With one ridge penalty for each kind of term. `start` is the result of a similar fit.

    Newton steps alternate with MacKay's update of the penalties, which maximises the Laplace
    approximation to the marginal likelihood. A weak hyperprior keeps a penalty sensible where
    events are few.

    Given each term's column, the prior is Student's t and not normal: a column that stands out
    has its penalties eased, so that it is not shrunk with the many that say little.
    """
    rate, intercept = (label.sum() + 0.5) / (len(label) + 1), kinds == INTERCEPT
    first = np.where(intercept, 0.01, max(30.0, len(kinds) / 5))
    weights, shared, own = start or (logit(rate) * intercept, first, np.ones(len(kinds)))
    sizes = _totals(kinds, (design[:: 1 + len(design) // SAMPLE] ** 2).mean(axis=0))
    usual = _USUAL[kinds] / (sizes + 1)
    for _ in range(50):
        penalties = shared * own
        weights, gain, variances = newton_step(design, label, weights, penalties)
        fit, used = Fit(weights, shared, own), 1 - penalties * variances
        shared = (_totals(kinds, used) + 1) / (_totals(kinds, own * weights**2) + usual)
        # A term that separates the classes would drive its penalty to zero.
        shared = np.where(intercept, first, shared.clip(0.25))
        if columns is not None:
            expected, found = (_totals(columns + 1, each) for each in (used, shared * weights**2))
            own = (_DEGREES_OF_FREEDOM + expected) / (_DEGREES_OF_FREEDOM + found)
            own = np.where(intercept, 1, own.clip(0.25 / shared))
        if gain < 0.05 and np.abs(np.log(shared * own / penalties)).max() < 0.1:
            break
    return fit


def evened(design: Array, label: Array, kinds: Array, fit: Fit) -> Array:
    """The weights under a firmer penalty, stretched to give log-odds as close as may be to `fit`'s.

    Correlated variables then share their weight more evenly, which ranks real patients better
    where events are few. Where they are many, little changes.
    """
    intercept, weights = kinds == INTERCEPT, fit.weights
    penalties = fit.shared * fit.own * np.where(intercept, 1, _FIRMER)
    for _ in range(10):
        weights, gain, _ = newton_step(design, label, weights, penalties)
        if gain < 0.5:
            break
    firm, wanted = np.array([weights, fit.weights], design.dtype) @ design.T
    stretch = (np.mean((firm - firm.mean()) * wanted) + 1e-4) / (firm.var() + 1e-4)
    return stretch * weights + intercept * (wanted.mean() - stretch * firm.mean())


def doubted(fit: Fit, kinds: Array) -> Array:
    """The penalties at the weak end of what the rows allow, for intervals.

    A penalty that rests on few well-determined weights may be far too strong.
    """
    penalties = fit.shared * fit.own
    # Many weights that are each barely determined say little about their spread.
    information = _totals(kinds, penalties * fit.weights**2) ** 2 / np.bincount(kinds)[kinds]
    return penalties * np.exp(-np.sqrt(2 / (information + 5)))


def _totals(groups: Array, values: Array) -> Array:
    """For each term, the sum over its group."""
    return np.bincount(groups, values)[groups]
