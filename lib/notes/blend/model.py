"""Five regressions on a note's words and numbers, with weights learned by cross-validation."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt
from scipy.sparse import hstack
from scipy.special import expit, logit
from sklearn.utils.validation import check_is_fitted

from lib.base.arrays import Array
from lib.base.estimator import Risks, number_groups
from lib.base.recalibration import fit_near
from lib.base.splits import assign_folds
from lib.base.stacking import covariance, prior_for_rivals, with_constant
from lib.notes.blend.explanation import Explanation, explain_notes
from lib.notes.blend.features import Blocks, Features
from lib.notes.blend.numbers import find_numbers, lab_reader
from lib.notes.blend.terms import with_values
from lib.notes.common import as_texts, only_outcome
from lib.notes.familiarity import Familiarity, NoteRiskModel
from lib.notes.reading import Reading, read, read_in_batches
from lib.notes.sparse_regression import SparseFit, fit_sparse
from lib.registry.model import normal_risks

# Each member's blocks of features. Those with numbers are lassos, and the others ridges.
MEMBERS = {
    "words": ["words"],
    "words and pairs": ["pairs"],
    "pieces of words": ["pieces"],
    "numbers": ["numbers"],
    "numbers, words and pairs": ["numbers", "presence"],
}
# Variances of the log-odds, chosen on invented notes for intervals that hold 95% of true risks.
_UNNOTICED, _NO_KNOWN_WORD = 12.0, 1.0
Read = tuple[Reading, pd.DataFrame, Blocks]
_ALREADY_READ: ContextVar[dict[tuple[Any, ...], list[Read]]] = ContextVar("already_read")


@contextmanager
def reading_once() -> Iterator[None]:
    """Inside, a blend reads the same notes once, however much is asked. Afterwards none is kept."""
    token = _ALREADY_READ.set({})
    try:
        yield
    finally:
        _ALREADY_READ.reset(token)


@dataclass(repr=False, eq=False)
class NoteBlend(NoteRiskModel):
    """Predicts one outcome from the whole of a note, with no list of keywords.

    Three members are ridge regressions on TF-IDF weights. Two are lassos on the size of every
    number, filed under the words beside it and under its analyte if the lab reader knows one. Words
    that are negated count as other words. The penalties and the members' weights are chosen on
    `folds` inner folds. The members are linear, so the blend is one sum that `explain` takes apart.

    No word, pair, piece, number key or stored value comes from fewer than `min_patients` patients.

    The interval is for the risk of patients with such a note. It is wide where training had few
    notes with its words or numbers, and it assumes that those words could matter.

    After `fit`: `member_weights_`, and `held_out_log_odds_`, which is (rows, 1) from the inner
    folds, and NaN where the outcome is unknown. A saved model does not keep the second.
    """

    min_patients: PositiveInt = 1
    folds: Annotated[int, Field(ge=2)] = 5
    analytes: dict[str, Any] | None = None  # extends the lab reader's
    random_state: int = 0

    max_tokens = None  # the other note models stop reading at a limit

    def _fit(self, X: Any, labels: Array, groups: Array) -> None:
        known = ~np.isnan(only_outcome(labels))
        target, patients = labels[known, 0].astype(float), number_groups(groups[known])
        reading = read([text for text, wanted in zip(as_texts(X), known, strict=True) if wanted])
        numbers = find_numbers(reading, lab_reader(self.analytes))
        self.familiarity_ = Familiarity.learn(reading, patients, self.min_patients)
        self.features_ = Features.learn(reading, numbers, patients, self.min_patients)
        blocks = self.features_.blocks(reading, numbers)
        fold = assign_folds(target, patients, self.folds, self.random_state)
        fits = [
            fit_sparse(hstack([blocks[b] for b in used], "csr"), target, fold, "numbers" in used)
            for used in MEMBERS.values()
        ]
        self.held_out_log_odds_ = np.full(labels.shape, np.nan)
        self.held_out_log_odds_[known, 0] = self._blend(fits, target)
        self._gather(fits, blocks)

    def _blend(self, fits: list[SparseFit], target: Array) -> Array:
        """Learn the members' weights, and return the blend's held-out log-odds."""
        usual = logit(self.prevalence_[0])
        members = np.column_stack([fit.held_out for fit in fits])
        design, prior = with_constant(members - usual), prior_for_rivals(members, target)
        fitted = fit_near(design, target, [*prior, usual], [*[0.2] * len(fits), 1], floor=0.01)
        weights, held_out = fitted[:-1], design @ fitted
        self.member_weights_ = dict(zip(MEMBERS, weights.tolist(), strict=True))
        shifts = np.array([fit.intercept for fit in fits]) - usual
        self.intercept_ = float(fitted[-1] + weights @ shifts)
        self.line_covariance_ = covariance(with_constant(held_out - usual), held_out, [0.5, 1])
        # A finding goes unnoticed if its variance is under about 2 log(features) / information.
        information = (expit(held_out) * expit(-held_out)).sum()
        self.line_covariance_[1, 1] += _UNNOTICED / (information + 5)
        return held_out

    def _gather(self, fits: list[SparseFit], blocks: Blocks) -> None:
        """Add up the members, to leave one weight and one variance for each feature."""
        self.means_ = {name: block.mean(axis=0) for name, block in blocks.items()}
        self.weights_ = {name: np.zeros(block.shape[1]) for name, block in blocks.items()}
        self.variances_ = {name: np.zeros(block.shape[1]) for name, block in blocks.items()}
        weights = np.array(list(self.member_weights_.values()))
        # Where the lassos win, many small effects may still have been missed. Only the ridges
        # allow for those, so they keep about half of the say in the variance.
        ridges = np.array(["numbers" not in used for used in MEMBERS.values()])
        says = weights / weights.sum() * np.where(ridges, 0.6, 1) + 0.4 * ridges / ridges.sum()
        for fit, used, weight, say in zip(fits, MEMBERS.values(), weights, says, strict=True):
            end = 0
            for name in used:
                start, end = end, end + blocks[name].shape[1]
                self.weights_[name] += weight * fit.weights[start:end]
                self.variances_[name] += say * fit.variances[start:end]

    def _read(self, X: Any) -> Iterable[Read]:
        check_is_fitted(self)
        texts = as_texts(X)
        if (already := _ALREADY_READ.get(None)) is None:
            return self._read_anew(texts)
        if (key := (self, *texts)) not in already:
            already[key] = list(self._read_anew(texts))
        return already[key]

    def _read_anew(self, texts: list[str]) -> Iterator[Read]:
        has_labs = any("#" not in key for key in self.features_.numbers.keys)
        reader = lab_reader(self.analytes) if has_labs else None
        for reading in read_in_batches(texts):
            numbers = find_numbers(reading, reader)
            yield reading, numbers, self.features_.blocks(reading, numbers)

    def _predict(self, X: Any) -> Risks:
        estimates = [self._estimate(blocks) for *_, blocks in self._read(X)]
        log_odds, variance = np.hstack(estimates)[..., None]
        return normal_risks(log_odds, np.sqrt(variance), 1 / variance)

    def _estimate(self, blocks: Blocks) -> tuple[Array, Array]:
        """The log-odds and their variance."""
        log_odds = np.sum([blocks[name] @ w for name, w in self.weights_.items()], axis=0)
        log_odds += self.intercept_
        line = with_constant(log_odds - logit(self.prevalence_[0]))
        variance = (line @ self.line_covariance_ * line).sum(axis=1)
        variance += _NO_KNOWN_WORD * (np.diff(blocks["words"].indptr) == 0)
        for name, block in blocks.items():
            doubt, mean = self.variances_[name], self.means_[name]
            squares = with_values(block, block.data**2)
            variance += squares @ doubt - block @ (2 * doubt * mean) + doubt @ mean**2
        return log_odds, variance

    def explain(self, X: Any) -> Explanation:
        """What each phrase, number and absence adds to the log-odds of an average training note."""
        tables, first = [], 0
        for reading, numbers, blocks in self._read(X):
            table = explain_notes(
                self.features_, self.weights_, self.means_, reading, numbers, blocks
            )
            tables.append(table.assign(note=table["note"] + first))
            first += len(reading.texts)
        average = sum(self.means_[name] @ weights for name, weights in self.weights_.items())
        return Explanation(float(self.intercept_ + average), pd.concat(tables, ignore_index=True))

    def _state(self) -> dict[str, Any]:
        state = {name: getattr(self, f"{name}_") for name in _PLAIN_STATE}
        return state | {"features": self.features_.state()}

    def _restore(self, state: dict[str, Any]) -> None:
        for name in _PLAIN_STATE:
            setattr(self, f"{name}_", state[name])
        self.features_ = Features.restore(state["features"])


_PLAIN_STATE = ("member_weights", "intercept", "line_covariance", "weights", "variances", "means")
