"""Whether a note is enough like a model's training notes for its risk to mean something."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from lib.base.arrays import Array
from lib.base.estimator import RiskModel, number_groups
from lib.notes.common import as_texts
from lib.notes.reading import NEGATED, Reading, count, patients_with, places, read, read_in_batches

# How far beyond the training notes' edge a note must be.
SHORTER, LONGER, STRANGER = 0.25, 10.0, 0.75
# Notes from one template share nearly all their words, which should not bar a freely written one.
ENOUGH_SHARE = 0.6


@dataclass(frozen=True)
class Familiarity:
    """The common words, and limits on a note's distinct words and on the share that are common.

    Each limit comes from a mean over at least `min_patients` patients near the edge of training.
    """

    words: list[str]
    fewest: float
    most: float
    least_share: float

    @classmethod
    def learn(cls, reading: Reading, patients: Array, min_patients: int) -> Self:
        words, notes = _distinct_words(reading)
        users, needed = patients_with(notes, patients), max(min_patients, 2)
        # A training note is judged as a new one would be: by other patients' words alone.
        measures = _measure(notes, words, users > needed).assign(patient=patients).query("size > 0")
        by_patient, block = measures.groupby("patient"), max(min_patients, 5)
        common = sorted(words[users >= needed])
        if by_patient.ngroups < block:
            return cls(common, 0.0, 1e9, 0.0)

        def edge(values: pd.Series) -> float:
            # The lowest hundredth is passed over: real exports hold a few stubs and misfiled notes.
            lowest = np.sort(values)[min(len(values) // 100, len(values) - block) :]
            return float(lowest[: max(block, len(values) // 100)].mean())

        shortest, strangest = (edge(by_patient[name].min()) for name in ("size", "share"))
        longest = -edge(-by_patient["size"].max())
        # Where most notes are long, the shortest are already stubs, and need less of a margin.
        fewest = max(SHORTER * shortest, min(float(measures["size"].mean()) / 20, 0.75 * shortest))
        return cls(common, fewest, LONGER * longest, min(STRANGER * strangest, ENOUGH_SHARE))

    def reasons(self, texts: Sequence[str]) -> list[str | None]:
        """For each note, why it is unlike the training notes, or None."""
        found = []
        for reading in read_in_batches(texts):
            words, notes = _distinct_words(reading)
            size, share = _measure(notes, words, places(words, self.words) >= 0).to_numpy().T
            faults = {
                "it has no words": size == 0,
                "it is far shorter than the training notes": size < self.fewest,
                "too few of its words are common in the training notes": share < self.least_share,
                "it is far longer than the training notes": size > self.most,
            }
            found += np.select(list(faults.values()), list(faults), "").tolist()
        return [reason or None for reason in found]


class NoteRiskModel(RiskModel):
    """A model of notes that can say which notes it should not score.

    `NoteBlend` learns this in `fit`. The others are fitted hundreds of times for the book, so they
    learn it only in `learn_familiarity`, and until then they accept every note.
    """

    min_patients: int
    familiarity_: Familiarity | None = None

    def learn_familiarity(self, X: Any, groups: ArrayLike) -> Self:
        """After `fit`, on the same notes and patients."""
        reading, patients = read(as_texts(X)), number_groups(groups)
        self.familiarity_ = Familiarity.learn(reading, patients, self.min_patients)
        return self

    def unfamiliar(self, X: Any) -> list[str | None]:
        """For each note, why its risk should be withheld, or None. `predict_risk` scores all."""
        check_is_fitted(self)
        texts = as_texts(X)
        return self.familiarity_.reasons(texts) if self.familiarity_ else [None] * len(texts)

    def state(self) -> dict[str, Any]:
        return super().state() | {"familiarity": self.familiarity_ and vars(self.familiarity_)}

    def restore(self, state: dict[str, Any]) -> Self:
        saved = state.get("familiarity")
        self.familiarity_ = Familiarity(**saved) if saved else None
        return super().restore(state)


def _distinct_words(reading: Reading) -> tuple[Array, csr_array]:
    """Without the marks of negation, and the notes that have each."""
    plain = np.array([word.removeprefix(NEGATED) for word in reading.words], object)
    same, words = pd.factorize(plain)
    return words, count(reading.note, same[reading.word], (len(reading.texts), len(words))) > 0


def _measure(notes: csr_array, words: Array, common: Array) -> pd.DataFrame:
    # A number is never strange, nor a sign of being familiar.
    spelt = np.array([not word[-1].isdecimal() for word in words], dtype=float)
    total = notes @ spelt
    share = np.divide(notes @ (spelt * common), total, out=np.ones(len(total)), where=total > 0)
    return pd.DataFrame({"size": notes.sum(axis=1), "share": share})
