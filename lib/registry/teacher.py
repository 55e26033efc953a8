"""Soft targets for the distilled UAN: out-of-fold risks from two models that see every variable."""

import numpy as np
import xgboost
from scipy.special import logit

from lib.estimator import Array
from lib.recalibration import fit_near, shift_to
from lib.registry.boosting import boost
from lib.registry.spline_lr import SplineBasis, fit_ridge
from lib.splits import assign_folds


def teach(
    design: Array, labels: Array, groups: Array, folds: int, learning_rate: float, seed: int
) -> Array:
    """Log-odds from a blend of XGBoost and spline regression, fitted without the row's fold."""
    terms, kinds = SplineBasis.learn(design).terms(design)
    terms, design = np.ascontiguousarray(terms), np.ascontiguousarray(design)
    fold_of = assign_folds(labels, groups, folds, seed)
    trees, spline = np.zeros((2, *labels.shape), dtype=np.float32)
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
            weights, _, penalties = fit_ridge(terms[rows], label[rows], kinds, starts.get(k))
            starts[k] = weights, penalties
            spline[held, k] = terms[held] @ weights
            for matrix, part in ((train, ~held), (stop, held)):
                matrix.set_info(label=np.nan_to_num(label[part]), weight=known[part])
            rate = {"base_score": (label[rows].sum() + 0.5) / (rows.sum() + 1)}
            booster = boost(settings | rate, round(40 / learning_rate), train, stop)
            trees[held, k] = booster.inplace_predict(design[held], predict_type="margin")
    blends = [_blend(*columns) for columns in zip(trees.T, spline.T, labels.T, strict=True)]
    return np.column_stack(blends).astype(np.float32)


def _blend(trees: Array, spline: Array, label: Array) -> Array:
    """A weighted sum of the two, near their mean unless the labels clearly favour one."""
    known, baseline = ~np.isnan(label), logit(np.nanmean(label))
    design = np.column_stack([trees - baseline, spline - baseline, np.ones(len(label))])
    blend = design @ fit_near(design[known], label[known], [0.5, 0.5, baseline], 0.2)
    return blend + shift_to(blend[known], float(np.nanmean(label)))
