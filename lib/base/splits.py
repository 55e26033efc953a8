"""Stratified splits that keep each patient's rows together, in time linear in the rows."""

import numpy as np

from lib.base.arrays import Array


def _strata_order(labels: Array, groups: Array, seed: int) -> Array:
    """Groups in random order within strata, with the rarest outcome as the first stratum."""
    events = np.nan_to_num(labels.reshape(len(groups), -1))
    had = np.stack([np.bincount(groups, column) > 0 for column in events.T])
    commonest_first = had[np.argsort(-had.sum(axis=1), kind="stable")]
    return np.lexsort([np.random.default_rng(seed).random(had.shape[1]), *commonest_first])


def assign_folds(labels: Array, groups: Array, folds: int, seed: int) -> Array:
    """The fold of each row. `groups` numbers the patients from 0.

    >>> fold = assign_folds(np.array([0, 0, 0, 0, 1, 1]), np.arange(6), folds=2, seed=0)
    >>> np.bincount(fold).tolist(), sorted(fold[4:].tolist())
    ([3, 3], [0, 1])
    """
    order = _strata_order(labels, groups, seed)
    return (np.argsort(order) % folds)[groups]


def hold_out(labels: Array, groups: Array, share: float, seed: int = 0) -> Array:
    """A mask of the held-out rows, about `share` of each stratum.

    Models leave `seed` alone for their inner split, so that all validate on the same rows.
    """
    order = _strata_order(labels, groups, seed)
    taken = np.diff(np.round(np.arange(len(order) + 1) * share)) > 0
    return taken[np.argsort(order)][groups]
