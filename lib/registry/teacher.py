"""Out-of-fold log-odds from models that see every variable, and the weights that blend them."""

from collections.abc import Iterator

import numpy as np
from scipy.special import logit
lazy import xgboost

from lib.base.arrays import Array
from lib.base.logistic import cross_entropy
from lib.base.recalibration import fit_near, shift_to
from lib.base.splits import assign_folds
from lib.registry.model import progress
from lib.registry.schema import Rows
from lib.registry.spline_lr import SplineLogistic, mean_log_odds

MOST_ROWS = 250_000  # that one outcome is learned from in a fold
_MOST_STRIDES, _PATIENCE = 16, 2  # a stride is as many trees as make a learning rate of 1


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
    """The outcome, its rows to learn from, each fold's mask, and what sampling added."""
    rng, folds = np.random.default_rng(0), fold_of == np.unique(fold_of)[:, None]
    for k in progress(range(labels.shape[1]), what):
        kept, added = case_control(labels[:, k], MOST_ROWS, rng)
        yield k, kept & ~np.isnan(labels[:, k]), folds, added


def held_out_regression(model: SplineLogistic, rows: Rows, labels: Array, fold_of: Array) -> Array:
    """From the model's weights and penalties fitted again without the row's fold."""
    terms, unseen = model.expected_terms(rows)
    log_odds = np.zeros(labels.shape)
    for k, kept, folds, added in _lessons(labels, fold_of, "Checking a regression"):
        for held in folds:
            weights, _ = model.regress(terms[kept & ~held], labels[kept & ~held, k], model.fits_[k])
            log_odds[held, k] = terms[held] @ weights.astype(terms.dtype) - added
    return mean_log_odds(log_odds, unseen)


def held_out_trees(
    design: Array, labels: Array, fold_of: Array, learning_rate: float | None, seed: int
) -> tuple[Array, Array]:
    """From boosted trees that never saw the row's fold, and the gain from each column's splits.

    The folds are boosted side by side, until their summed loss stops falling. To stop each on its
    own few events would be a lottery, and would flatter it.
    """
    # The more rows there are, the less it matters to boost slowly.
    rate = learning_rate or float(np.clip(np.sqrt(len(labels)) / 1200, 0.1, 0.25))
    settings = {
        "objective": "binary:logistic",
        "eta": rate,
        "max_depth": 4,
        "gamma": 1.5,
        "lambda": max(4, np.sqrt(len(labels)) / 4),
        "colsample_bynode": np.clip(3 / design.shape[1], 0.35, 1),
        "subsample": 0.6,
        "max_bin": 64,
        "nthread": 1,
        "verbosity": 0,
        "seed": seed,
    }
    design, stride = np.ascontiguousarray(design), max(round(1 / rate), 1)
    bins = xgboost.QuantileDMatrix(design, max_bin=64, nthread=1)
    log_odds, gains = np.zeros(labels.shape), np.zeros(design.shape[1])
    for k, kept, folds, added in _lessons(labels, fold_of, "Boosting the teacher"):
        label = labels[:, k]
        settings["base_score"] = base = (label[kept].sum() + 0.5) / (kept.sum() + 1)
        learners = []
        for held in folds:
            train = kept & ~held
            data = xgboost.QuantileDMatrix(
                design[train], label[train], ref=bins, max_bin=64, nthread=1
            )
            learners.append((xgboost.Booster(settings, [data]), data, held, design[held]))
        margin, losses = np.full(len(label), logit(base)), []
        for first in range(0, _MOST_STRIDES * stride, stride):
            for booster, data, held, new in learners:
                for turn in range(first, first + stride):
                    booster.update(data, turn)
                margin[held] = booster.inplace_predict(
                    new,
                    iteration_range=(first, first + stride),
                    predict_type="margin",
                    base_margin=margin[held],
                )
            losses.append(cross_entropy(margin[kept], label[kept]))
            if losses[-1] == min(losses):
                log_odds[:, k] = margin - added
            elif len(losses) - np.argmin(losses) > _PATIENCE:
                break
        for booster, *_ in learners:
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
