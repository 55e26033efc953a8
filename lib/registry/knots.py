"""Piecewise-linear coding of each variable on a few of its quantiles."""

import numpy as np
from scipy.special import ndtr, ndtri

from lib.base.arrays import Array
from lib.privacy import MIN_PATIENTS


def place_knots(column: Array, count: int) -> tuple[Array, Array]:
    """Up to `count` increasing knots, and the position of each on a standard normal scale.

    The outer knots stop short of the extremes, which belong to single patients and would be
    saved with the model. Values beyond them are treated as lying on them.
    """
    seen = np.sort(column[~np.isnan(column)])
    distinct = np.unique(seen)
    if np.isin(distinct, np.arange(count)).all():  # flags, grades and codes of categories
        return distinct, ((distinct - seen.mean()) / max(seen.std(), 0.5)).astype(np.float32)
    edge = ndtri(np.clip(MIN_PATIENTS / len(seen), 0.001, 0.25))
    knots = np.unique(np.quantile(seen, ndtr(np.linspace(edge, -edge, count))).astype(np.float32))
    rank = (np.searchsorted(seen, knots, "left") + np.searchsorted(seen, knots, "right")) / 2
    return knots, ndtri(rank / len(seen)).astype(np.float32)
