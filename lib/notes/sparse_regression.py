"""A ridge or lasso logistic regression on sparse columns, with a cross-validated penalty."""

import threading
import warnings
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.linear_model import LogisticRegression

from lib.base.arrays import Array
from lib.base.logistic import cross_entropy

RIDGE_PATH = 0.1 * 3.0 ** np.arange(8)
LASSO_PATH = 1.35 ** np.arange(12)  # over the square root of the rows
# The variance of a weight before any data, for rows of length 1. The chosen C would not do: it is
# small where events are too few to show an effect, and huge where a few topics carry all of it.
RIDGE_PRIOR = 2.0
# liblinear shuffles with one global generator, and a Dask worker may fit in several threads.
_ONE_AT_A_TIME = threading.Lock()


class SparseFit(NamedTuple):
    weights: Array
    intercept: float
    held_out: Array  # each row's log-odds from the folds without it
    variances: Array  # of each weight, taken as independent of the others


def fit_sparse(features: csr_array, labels: Array, fold: Array, lasso: bool = False) -> SparseFit:
    """Weaken the penalty until the held-out loss rises, then refit on all rows at the best."""
    features = csr_array(
        (features.data, features.indices.astype(np.int32), features.indptr.astype(np.int32)),
        features.shape,
    ).sorted_indices()  # or every fit would sort them again
    tried = []
    for C in LASSO_PATH / np.sqrt(len(labels)) if lasso else RIDGE_PATH:
        held_out = np.empty(len(labels))
        for held in fold == np.unique(fold)[:, None]:
            weights, intercept = _regress(features[~held], labels[~held], C, lasso)
            held_out[held] = features[held] @ weights + intercept
        tried.append((cross_entropy(held_out, labels), C, held_out))
        if tried[-1][0] > min(tried)[0] + 1:
            break
    _, C, held_out = min(tried)
    weights, intercept = _regress(features, labels, C, lasso)

    risk = expit(held_out)
    spread = risk * (1 - risk)
    information = features.power(2).T @ spread - (features.T @ spread) ** 2 / spread.sum()
    # A lasso's doubt is in the weights that it kept, and is in proportion to them.
    prior = (2 * weights) ** 2 if lasso else RIDGE_PRIOR
    return SparseFit(weights, intercept, held_out, prior / (prior * information + 1))


def _regress(features: csr_array, labels: Array, C: float, lasso: bool) -> tuple[Array, float]:
    if not features.nnz or np.ptp(labels) == 0:
        # An inner fold of a tiny cohort may have no event, or no row at all.
        rate = (
            labels.mean()
            if 0 < labels.sum() < len(labels)
            else (labels.sum() + 0.5) / (len(labels) + 1)
        )
        return np.zeros(features.shape[1]), float(logit(rate))
    # liblinear penalises the intercept. A larger scale frees it, but slows the ridge's solver.
    settings = {"l1_ratio": 1, "intercept_scaling": 30, "tol": 3e-3} if lasso else {"dual": True}
    model = LogisticRegression(alpha=1 / C, solver="liblinear", tol=0.1, random_state=0)
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.set_params(**settings).fit(features, labels)
    return model.coef_[0], float(model.intercept_[0])
