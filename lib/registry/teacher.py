"""Soft targets for the distilled UAN: out-of-fold risks from two models that see every variable."""

import numpy as np
import xgboost
from scipy.special import logit

from lib.base.arrays import Array
from lib.base.recalibration import fit_near, shift_to
from lib.base.splits import assign_folds
from lib.registry.boosting import boost
from lib.registry.spline_lr import SplineBasis, fit_ridge

MOST_ROWS = 250_000  # that the teacher learns one outcome from


def case_control(label: Array, most: int, rng: np.random.Generator) -> tuple[Array, float]:
    """A mask of at most `most` rows that spares the rarer class, and what it adds to the log-odds.

    A rare outcome's information is nearly all in its events, so this loses little.

    >>> label = np.array([1, 1] + [0] * 8)
    >>> kept, added = case_control(label, 6, np.random.default_rng(0))
    >>> label[kept].tolist(), round(float(np.exp(added)), 3)
    ([1, 1, 0, 0, 0, 0], 2.0)
    """
    if len(label) <= most:
        return np.ones(len(label), bool), 0.0
    events, others = (rng.permutation(np.flatnonzero(label == value)) for value in (1, 0))
    cases = events[: max(most // 2, most - len(others))]
    controls = others[: most - len(cases)]
    kept = np.zeros(len(label), bool)
    kept[cases] = kept[controls] = True
    return kept, float(np.log(len(cases) / len(events) * len(others) / len(controls)))


def teach(
    design: Array,
    basis: SplineBasis,
    labels: Array,
    groups: Array,
    folds: int,
    learning_rate: float,
    seed: int,
) -> Array:
    """Log-odds from a blend of XGBoost and spline regression, fitted without the row's fold."""
    terms, kinds = basis.terms(design)
    terms, design = np.ascontiguousarray(terms), np.ascontiguousarray(design)
    rng = np.random.default_rng(seed)
    samples = [case_control(label, MOST_ROWS, rng) for label in labels.T]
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
        held_terms, held_design = terms[held], design[held]
        for k, (label, (kept, added)) in enumerate(zip(labels.T, samples, strict=True)):
            if k == 0 or len(labels) > MOST_ROWS:  # otherwise the outcomes share their rows
                train = xgboost.QuantileDMatrix(design[kept & ~held], max_bin=64, nthread=1)
                stop = xgboost.DMatrix(design[kept & held], nthread=1)
            known = ~np.isnan(label)
            rows = kept & known & ~held
            weights, _, penalties = fit_ridge(terms[rows], label[rows], kinds, starts.get(k))
            starts[k] = weights, penalties
            spline[held, k] = held_terms @ weights.astype(np.float32) - added
            for matrix, part in ((train, kept & ~held), (stop, kept & held)):
                matrix.set_info(label=np.nan_to_num(label[part]), weight=known[part])
            rate = {"base_score": (label[rows].sum() + 0.5) / (rows.sum() + 1)}
            booster = boost(settings | rate, round(40 / learning_rate), train, stop)
            trees[held, k] = booster.inplace_predict(held_design, predict_type="margin") - added
    blends = [_blend(*columns) for columns in zip(trees.T, spline.T, labels.T, strict=True)]
    return np.column_stack(blends).astype(np.float32)


def _blend(trees: Array, spline: Array, label: Array) -> Array:
    """A weighted sum of the two, near their mean unless the labels clearly favour one."""
    known, baseline = ~np.isnan(label), logit(np.nanmean(label))
    design = np.column_stack([trees - baseline, spline - baseline, np.ones(len(label))])
    blend = design @ fit_near(design[known], label[known], [0.5, 0.5, baseline], 0.2)
    return blend + shift_to(blend[known], float(np.nanmean(label)))
