"""Out-of-fold log-odds from models that see every variable, and the weights that blend them."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.special import logit

from lib.base.arrays import Array
from lib.base.recalibration import fit_near, shift_to
from lib.base.splits import assign_folds
from lib.registry.model import progress
from lib.registry.schema import Rows
from lib.registry.spline_lr import SplineLogistic, fit_ridge, mean_log_odds

MOST_ROWS = 250_000  # that one outcome is learned from in a fold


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


def folds_of(labels: Array, groups: Array, folds: int | None, seed: int) -> Array:
    """Each row's inner fold. The more rows there are, the less it matters to spare them."""
    return assign_folds(labels, groups, folds or (5 if len(labels) < 10_000 else 3), seed)


def _lessons(labels: Array, fold_of: Array, what: str) -> Iterator[tuple[int, Array, Array, float]]:
    """The outcome, masks of the rows to learn from and to predict, and what sampling added."""
    rng = np.random.default_rng(0)
    samples = [case_control(label, MOST_ROWS, rng) for label in labels.T]
    for k, fold in progress(list(product(range(len(samples)), np.unique(fold_of))), what):
        (kept, added), held = samples[k], fold_of == fold
        yield k, kept & ~np.isnan(labels[:, k]) & ~held, held, added


def held_out_regression(model: SplineLogistic, rows: Rows, labels: Array, fold_of: Array) -> Array:
    """From the model's weights and penalties fitted again without the row's fold."""
    terms, unseen = model.expected_terms(rows)
    log_odds = np.zeros(labels.shape)
    for k, train, held, added in _lessons(labels, fold_of, "Checking a regression"):
        start = model.weights_[k], model.penalties_[k]
        weights, _ = fit_ridge(terms[train], labels[train, k], model.basis_.kinds, start)
        log_odds[held, k] = terms[held] @ weights.astype(terms.dtype) - added
    return mean_log_odds(log_odds, unseen)


def held_out_trees(
    design: Array, labels: Array, fold_of: Array, learning_rate: float | None, seed: int
) -> tuple[Array, Array]:
    """From boosted trees that never saw the row's fold, and the gain from each column's splits.

    The rounds are fixed, and a heavy penalty keeps small leaves in check. Stopping early on few
    events is a lottery, and on the predicted fold would be a leak.
    """
    import xgboost  # slow to load, and predicting never needs it

    # The more rows there are, the less it matters to boost slowly.
    rate = learning_rate or float(np.clip(np.sqrt(len(labels)) / 1200, 0.1, 0.25))
    settings = {
        "objective": "binary:logistic",
        "eta": rate,
        "max_depth": 6,
        "min_child_weight": 0.5,
        "lambda": max(20, np.sqrt(len(labels)) / 2),
        "colsample_bynode": 0.15,
        "subsample": 0.6,
        "max_bin": 64,
        "nthread": 1,
        "verbosity": 0,
        "seed": seed,
    }
    design = np.ascontiguousarray(design)
    log_odds, gains = np.zeros(labels.shape), np.zeros(design.shape[1])
    for k, train, held, added in _lessons(labels, fold_of, "Boosting the teacher"):
        label = labels[train, k]
        booster = xgboost.train(
            settings | {"base_score": (label.sum() + 0.5) / (len(label) + 1)},
            xgboost.QuantileDMatrix(design[train], label, max_bin=64, nthread=1),
            round(14 / rate),
        )
        log_odds[held, k] = booster.inplace_predict(design[held], predict_type="margin") - added
        for column, gain in booster.get_score(importance_type="total_gain").items():
            gains[int(column.removeprefix("f"))] += gain
    return log_odds, gains


def blend_weights(log_odds: Array, label: Array, prior: Array, sd: float) -> Array:
    """A weight for each column of `log_odds`, near `prior` unless the labels disagree, and a shift.

    The shift makes the mean risk right.
    """
    known, prevalence = ~np.isnan(label), float(np.nanmean(label))
    log_odds, baseline = log_odds[known], logit(prevalence)
    design = np.column_stack([log_odds - baseline, np.ones(len(log_odds))])
    weights = fit_near(design, label[known], [*prior, baseline], sd, floor=0.01)[:-1]
    return np.append(weights, shift_to(log_odds @ weights, prevalence))


def teach(members: list[Array], labels: Array) -> Array:
    """The members' out-of-fold log-odds, blended for each outcome."""
    taught = np.empty(labels.shape, np.float32)
    for k, label in enumerate(labels.T):
        log_odds = np.column_stack([member[:, k] for member in members])
        *weights, shift = blend_weights(
            log_odds, label, np.full(len(members), 1 / len(members)), 0.2
        )
        taught[:, k] = log_odds @ weights + shift
    return taught
