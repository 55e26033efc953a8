"""What the blend's regressions see of a note: five blocks of sparse columns."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from lib.base.arrays import Array
from lib.notes.blend.numbers import LINKS, Numbers
from lib.notes.blend.terms import Terms, inverse_frequencies, tfidf
from lib.notes.reading import Reading, places

Blocks = dict[str, csr_array]
FEWEST_NOTES = 5  # with a term, for a lasso to consider it
# A lasso favours columns with a larger scale. Lab values are known to matter, and a single word
# is a likelier cause than one of its many pairs.
LAB_SCALE, WORD_SCALE, PAIR_SCALE = 8.0, 0.65, 0.5


@dataclass(frozen=True)
class Features:
    """`term_idf` and `term_scales` cover the words and then the pairs."""

    terms: Terms
    numbers: Numbers
    term_idf: Array
    piece_idf: Array
    term_scales: Array

    @classmethod
    def learn(
        cls, reading: Reading, found: pd.DataFrame, patients: Array, min_patients: int
    ) -> Self:
        terms = Terms.learn(reading, patients, min_patients)
        words, pairs, pieces = terms.counts(reading)
        both = hstack([words, pairs], format="csr")
        notes_with = np.bincount(both.indices, minlength=both.shape[1])
        share = notes_with / len(patients)
        scales = np.repeat([WORD_SCALE, PAIR_SCALE], [words.shape[1], pairs.shape[1]])
        scales *= (notes_with >= FEWEST_NOTES) / np.sqrt(share * (1 - share) + 0.01)
        # "Was" may go with a number, but it would be a poor explanation.
        scales[np.flatnonzero(places(terms.words, LINKS) >= 0)] = 0
        numbers = Numbers.learn(found, patients, min_patients)
        return cls(terms, numbers, inverse_frequencies(both), inverse_frequencies(pieces), scales)

    def blocks(self, reading: Reading, found: pd.DataFrame) -> Blocks:
        """`found` is the reading's numbers, from `find_numbers`."""
        words, pairs, pieces = self.terms.counts(reading)
        both = hstack([words, pairs], format="csr")
        presence = both.copy()
        presence.data = self.term_scales[both.indices]
        presence.eliminate_zeros()
        numbers = self.numbers.features(self.numbers.scored(found), len(reading.texts))
        scales = [1.0 if "#" in key else LAB_SCALE for key in self.numbers.keys]
        numbers.data *= np.tile(scales, 3)[numbers.indices]
        return {
            "words": tfidf(words, self.term_idf),
            "pairs": tfidf(both, self.term_idf),
            "pieces": tfidf(pieces, self.piece_idf),
            "presence": presence,
            "numbers": numbers,
        }

    def state(self) -> dict[str, Any]:
        return vars(self) | {"terms": vars(self.terms), "numbers": asdict(self.numbers)}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        terms, numbers = Terms(**state["terms"]), Numbers(**state["numbers"])
        return cls(terms, numbers, state["term_idf"], state["piece_idf"], state["term_scales"])
