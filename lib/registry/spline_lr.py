"""Penalised logistic regression with splines: the baseline that a new model has to beat."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import expit, logit

from lib.base.arrays import Array
from lib.base.estimator import RiskModel, Risks
from lib.registry.knots import place_knots
from lib.registry.rebalancing import normal_risks
from lib.registry.schema import Schema

INTERCEPT, LINEAR, FLAG, CURVE, MISSING = range(5)
_BLOCK = 2048  # rows that stay in the processor's cache


def _blocks(rows: int) -> Iterator[slice]:
    return (slice(start, start + _BLOCK) for start in range(0, rows, _BLOCK))


def _weighted_gram(design: Array, weights: Array) -> Array:
    gram = np.zeros((design.shape[1], design.shape[1]))
    for rows in _blocks(len(design)):
        root = design[rows] * np.sqrt(weights[rows, None])
        gram += root.T @ root
    return gram


def fit_ridge(
    design: Array, label: Array, kinds: Array, start: tuple[Array, Array] | None = None
) -> tuple[Array, Array, Array]:
    """Coefficients, their covariance, and one ridge penalty for each kind of term.

    Newton steps alternate with MacKay's update of the penalties, which maximises the Laplace
    approximation to the marginal likelihood, so no rows are spent on tuning. A weak hyperprior
    keeps a penalty finite. `start` is the coefficients and penalties of a similar fit.
    """
    rate = (label.sum() + 0.5) / (len(label) + 1)
    weights, penalties = start or (
        logit(rate) * (kinds == INTERCEPT),
        np.array([0.01] + [30.0] * 4),
    )
    label = label.astype(design.dtype)

    def loss(w: Array) -> float:
        log_odds = design @ w.astype(design.dtype)
        fit = (np.logaddexp(0, log_odds) - label * log_odds).sum(dtype=np.float64)
        return fit + penalties[kinds] @ w**2 / 2

    for _ in range(50):
        risk = expit(design @ weights.astype(design.dtype))
        information = _weighted_gram(design, risk * (1 - risk))
        covariance = np.linalg.inv(information + np.diag(penalties[kinds]))
        gradient = design.T @ (label - risk) - penalties[kinds] * weights
        step, before = covariance @ gradient, loss(weights)
        while loss(weights + step) > before + 0.01:
            step /= 2
        weights = weights + step
        used = np.bincount(kinds, 1 - penalties[kinds] * covariance.diagonal(), minlength=5)
        updated = (used + 1) / (np.bincount(kinds, weights**2, minlength=5) + 0.01)
        updated[INTERCEPT] = penalties[INTERCEPT]
        if step @ gradient < 0.05 and np.abs(np.log(updated / penalties)).max() < 0.1:
            break
        penalties = updated
    return weights, covariance, penalties


@cache
def _waves(points: int) -> CubicSpline:
    """Natural splines across [0, 1], each damped by its frequency, so that smooth is cheap."""
    where, waves = np.linspace(0, 1, points), np.arange(1, points - 1)
    return CubicSpline(where, np.sin(np.pi * np.outer(where, waves)) / waves, bc_type="natural")


class SplineBasis:
    """Terms of each variable: a trend and natural cubic curves in its normal score, or flags.

    A missing value sits at the mean of its terms, with a flag of its own for "not recorded".
    """

    def __init__(self, knots: list[Array], scores: list[Array], flagged: Array, centre: Array):
        self.knots, self.scores, self.flagged, self.centre = knots, scores, flagged, centre

    @classmethod
    def learn(cls, design: Array) -> "SplineBasis":
        knots, scores = zip(*(place_knots(column, 9) for column in design.T), strict=True)
        basis = cls(list(knots), list(scores), np.isnan(design).sum(axis=0) > 0, np.zeros(0))
        basis.centre = np.array([np.nanmean(term, dtype=float) for term, _ in basis._raw(design)])
        basis.centre[0] = 0
        return basis

    def _raw(self, design: Array) -> Iterator[tuple[Array, int]]:
        """Each term and its kind, one at a time, which spares a large table's memory."""
        yield np.ones(len(design)), INTERCEPT
        for column, knots, scores in zip(design.T, self.knots, self.scores, strict=True):
            if len(knots) < 3:
                yield (column.clip(knots[0], knots[-1]) - knots[0]) / (np.ptp(knots) or 1), FLAG
                continue
            score = np.interp(column, knots, scores)
            yield score, LINEAR
            curves = _waves(min(len(knots), 5))((score - scores[0]) / (np.ptp(scores) or 1))
            yield from ((curve, CURVE) for curve in curves.T)
        for blank in np.isnan(design[:, self.flagged]).T:
            yield np.where(blank.all(), np.nan, blank), MISSING  # unless not collected

    def terms(self, design: Array) -> tuple[Array, Array]:
        """The centred (rows, terms) matrix, and the kind of each term."""
        terms = np.empty((len(design), len(self.centre)), np.float32, order="F")
        kinds = np.empty(len(self.centre), int)
        for j, (term, kind) in enumerate(self._raw(design)):
            terms[:, j], kinds[j] = np.where(np.isnan(term), 0, term - self.centre[j]), kind
        return terms, kinds


@dataclass(repr=False, eq=False)
class SplineLogistic(RiskModel):
    """Ridge logistic regression on splines, not rebalanced, with Laplace intervals.

    It uses `variables` (all, if None).
    """

    variables: list[str] | None = None

    def _fit(self, X: Any, labels: Array, groups: Array) -> None:
        self.schema_ = Schema.learn(X if self.variables is None else X[self.variables])
        design = self.schema_.design(X)
        self.basis_ = SplineBasis.learn(design)
        terms, kinds = self.basis_.terms(design)
        fits = [fit_ridge(terms[~np.isnan(y)], y[~np.isnan(y)], kinds) for y in labels.T]
        self.weights_, self.covariances_, _ = map(np.stack, zip(*fits, strict=True))

    def _log_odds(self, X: Any) -> Array:
        return self.basis_.terms(self.schema_.design(X))[0] @ self.weights_.T

    def posterior(self, design: Array) -> tuple[Array, Array]:
        """The mean and variance of the log-odds, each (rows, outcomes)."""
        terms, _ = self.basis_.terms(design)
        covariances = self.covariances_.astype(np.float32)
        mean, variance = np.empty((2, len(terms), len(covariances)))
        for rows in _blocks(len(terms)):
            block = np.ascontiguousarray(terms[rows])
            mean[rows] = block @ self.weights_.T
            variance[rows] = np.vecdot(block @ covariances, block).T
        return mean, variance

    def _predict(self, X: Any) -> Risks:
        log_odds, variance = self.posterior(self.schema_.design(X))
        return normal_risks(log_odds, np.sqrt(variance), 1 / variance)

    def _state(self) -> dict[str, Any]:
        return {
            "schema": asdict(self.schema_),
            "basis": vars(self.basis_),
            "weights": self.weights_,
            "covariances": self.covariances_,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.schema_, self.basis_ = Schema(**state["schema"]), SplineBasis(**state["basis"])
        self.weights_, self.covariances_ = state["weights"], state["covariances"]
