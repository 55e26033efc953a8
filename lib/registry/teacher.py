"""Soft targets for the distilled UAN: out-of-fold risks from two models that see every variable."""

from typing import NamedTuple

import numpy as np
import xgboost

from lib.estimator import Array
from lib.recalibration import shift_to
from lib.registry.boosting import boost
from lib.registry.spline_lr import SplineBasis, fit_ridge, log_odds_variance
from lib.splits import assign_folds


class Lesson(NamedTuple):
    """The teacher's log-odds and its variance about them, each (rows, outcomes)."""

    log_odds: Array
    variance: Array


def teach(
    design: Array, labels: Array, groups: Array, folds: int, learning_rate: float, seed: int
) -> Lesson:
    """The mean log-odds of XGBoost and spline regression, each fitted without the row's fold.

    The variance is the regression's posterior variance, for what so few rows leave unknown, plus
    the variance between the two models, for what a model's form gets wrong.
    """
    terms, kinds = SplineBasis.learn(design).terms(design)
    terms, design = np.ascontiguousarray(terms), np.ascontiguousarray(design)
    fold_of = assign_folds(labels, groups, folds, seed)
    trees, spline, variance = np.zeros((3, *labels.shape), dtype=np.float32)
    settings = {
        "eta": learning_rate,
        "max_depth": 4,
        "min_child_weight": 3,
        "lambda": 10,
        "colsample_bytree": 0.3,
        "subsample": 0.6,
        "max_bin": 64,
        "seed": seed,
    }
    starts: dict[int, tuple[Array, Array]] = {}
    for fold in np.unique(fold_of):
        held = fold_of == fold
        train = xgboost.QuantileDMatrix(design[~held], max_bin=64, nthread=1)
        stop = xgboost.QuantileDMatrix(design[held], ref=train, max_bin=64, nthread=1)
        for k, label in enumerate(labels.T):
            known = ~np.isnan(label)
            rows = known & ~held
            weights, covariance, penalties = fit_ridge(
                terms[rows], label[rows], kinds, starts.get(k)
            )
            starts[k] = weights, penalties
            spline[held, k] = terms[held] @ weights
            variance[held, k] = log_odds_variance(terms[held], covariance)
            for matrix, part in ((train, ~held), (stop, held)):
                matrix.set_info(label=np.nan_to_num(label[part]), weight=known[part])
            rate = {"base_score": (label[rows].sum() + 0.5) / (rows.sum() + 1)}
            booster = boost(settings | rate, round(40 / learning_rate), train, stop)
            trees[held, k] = booster.inplace_predict(design[held], predict_type="margin")
    mean = (trees + spline) / 2
    # Averaging log-odds, and stopping early, both lower the mean risk a little.
    mean += [
        shift_to(each[~np.isnan(y)], np.nanmean(y))
        for each, y in zip(mean.T, labels.T, strict=True)
    ]
    return Lesson(mean, variance + ((trees - spline) / 2) ** 2)
