"""Small logistic fits that models use to put their own log-odds right."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq, minimize
from scipy.special import expit

from lib.base.arrays import Array


def cross_entropy(log_odds: Array, labels: Array) -> float:
    """Summed over the rows."""
    return float(np.sum(np.logaddexp(0, log_odds) - labels * log_odds))


def fit_near(design: Array, labels: Array, prior: ArrayLike, sd: float) -> Array:
    """Logistic coefficients under a normal prior. The last column of `design` is the constant.

    The prior keeps them finite on a few rows, or on rows that separate perfectly. The others stay
    positive, so that no ranking is reversed.
    """
    centre = np.asarray(prior, dtype=float)

    def loss(weights: Array) -> float:
        return cross_entropy(design @ weights, labels) + (((weights - centre) / sd) ** 2).sum() / 2

    return minimize(loss, centre, bounds=[(0.05, None)] * (len(centre) - 1) + [(None, None)]).x


def shift_to(log_odds: Array, prevalence: float) -> float:
    """What to add to the log-odds for the mean risk to equal `prevalence`.

    >>> round(shift_to(np.zeros(3), 0.2), 3)
    -1.386
    """
    return brentq(lambda shift: expit(log_odds + shift).mean() - prevalence, -50, 50)
