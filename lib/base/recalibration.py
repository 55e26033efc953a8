"""Small logistic fits that models use to put their own log-odds right."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
lazy from scipy.optimize import brentq

from lib.base.arrays import Array
from lib.base.logistic import fit_logistic


def fit_near(
    design: Array, labels: Array, prior: ArrayLike, sd: ArrayLike, floor: float = 0.05
) -> Array:
    """Logistic coefficients under a normal prior. The last column of `design` is the constant.

    The prior keeps them finite on a few rows, or on rows that separate perfectly. The others stay
    at or above `floor`, so that no ranking is reversed.
    """
    design, start = np.asarray(design, dtype=float), np.array(prior, dtype=float)
    penalties = np.broadcast_to(np.asarray(sd, dtype=float) ** -2, start.shape)
    free = np.ones(len(start), bool)
    while True:
        weights = start.copy()
        weights[free] += fit_logistic(design[:, free], labels, penalties[free], design @ start)
        if (weights[:-1] >= floor).all():
            return weights
        lowest = weights[:-1].argmin()
        start[lowest], free[lowest] = floor, False


def shift_to(log_odds: Array, prevalence: float) -> float:
    """What to add to the log-odds for the mean risk to equal `prevalence`.

    >>> round(shift_to(np.zeros(3), 0.2), 3)
    -1.386
    """
    return brentq(lambda shift: expit(log_odds + shift).mean() - prevalence, -50, 50)
