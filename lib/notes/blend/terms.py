"""A note's words, pairs of words and pieces of words, as counts and as TF-IDF weights."""

from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from lib.base.arrays import Array
from lib.notes.reading import NEGATED, Reading, count, patients_with, places

PIECE = 4  # characters
SHORT_NOTE = 40  # words
MOST_TERMS = 60_000  # of each kind


@dataclass(frozen=True)
class Terms:
    """The terms that enough patients share. A pair is coded by its two places in `words`."""

    words: list[str]
    pairs: Array
    pieces: list[str]
    shortest_piece: int

    @classmethod
    def learn(cls, reading: Reading, patients: Array, min_patients: int) -> Self:
        def common(counts: csr_array) -> Array:
            users = patients_with(counts, patients)
            too_few = np.sort(users)[-MOST_TERMS] if len(users) > MOST_TERMS else 0
            return np.flatnonzero((users >= min_patients) & (users > too_few))

        # Sorted, since the order of first use would spell out the first patient's note.
        words = sorted(reading.words[i] for i in common(reading.counts))
        codes = _pair_codes(reading, words)
        pairs = np.unique(codes[codes >= 0])
        # Leaving out rare terms can leave little of a short note. Shorter pieces are less rare.
        short = len(reading.word) <= SHORT_NOTE * len(reading.texts)
        shortest = 2 if short and min_patients > 1 else PIECE
        pieces = sorted({piece for word in reading.words for piece in pieces_of(word, shortest)})
        _, pair_counts, piece_counts = cls(words, pairs, pieces, shortest).counts(reading)
        pieces = [pieces[i] for i in common(piece_counts)]
        return cls(words, pairs[common(pair_counts)], pieces, shortest)

    def word_at(self, reading: Reading) -> Array:
        """Each token's place in `words`, or -1."""
        return places(reading.words, self.words)[reading.word]

    def pair_at(self, reading: Reading) -> Array:
        """The place in `pairs` of the pair that each token starts, or -1."""
        return pd.Index(self.pairs).get_indexer(_pair_codes(reading, self.words))

    def pieces_in(self, reading: Reading) -> csr_array:
        """The reading's distinct words by `pieces`."""
        split = [pieces_of(word, self.shortest_piece) for word in reading.words]
        rows = np.repeat(np.arange(len(split)), np.fromiter(map(len, split), int, len(split)))
        columns = places(list(chain.from_iterable(split)), self.pieces)
        return count(rows, columns, (len(split), len(self.pieces)))

    def counts(self, reading: Reading) -> tuple[csr_array, csr_array, csr_array]:
        """Notes by words, by pairs and by pieces."""
        notes = len(reading.texts)
        return (
            count(reading.note, self.word_at(reading), (notes, len(self.words))),
            count(reading.note, self.pair_at(reading), (notes, len(self.pairs))),
            reading.counts @ self.pieces_in(reading),
        )

    def name(self, term: int) -> str:
        """Of a column of the words' and pairs' counts, side by side."""
        if term < len(self.words):
            return self.words[term]
        first, second = divmod(self.pairs[term - len(self.words)], len(self.words))
        return f"{self.words[first]} {self.words[second]}"


def pieces_of(word: str, shortest: int = PIECE) -> list[str]:
    """With the shorter pieces come pairs of letters that stand a little apart.

    >>> pieces_of("shock"), pieces_of("¬mi")
    ([' sho', 'shoc', 'hock', 'ock '], ['¬ mi '])
    >>> pieces_of("mi", shortest=2)
    [' m', 'mi', 'i ', ' mi', 'mi ', ' mi ', ' ·i', 'm· ', ' ·· ']
    """
    mark = NEGATED * word.startswith(NEGATED)
    padded = f" {word[len(mark) :]} "
    lengths = range(min(shortest, len(padded)), PIECE + 1)
    pieces = [padded[i : i + n] for n in lengths for i in range(len(padded) - n + 1)]
    for gap in range(1, PIECE) if shortest < PIECE else []:
        pieces += [a + "·" * gap + b for a, b in zip(padded, padded[gap + 1 :], strict=False)]
    return [mark + piece for piece in pieces]


def _pair_codes(reading: Reading, words: list[str]) -> Array:
    first = places(reading.words, words)[reading.word]
    second = np.where(np.diff(reading.note, append=-1) == 0, np.roll(first, -1), -1)
    return np.where((first >= 0) & (second >= 0), first * len(words) + second, -1)


def inverse_frequencies(counts: csr_array) -> Array:
    notes_with = np.bincount(counts.indices, minlength=counts.shape[1])
    return 1 + np.log((1 + counts.shape[0]) / (1 + notes_with))


def tfidf(counts: csr_array, idf: Array) -> csr_array:
    """Rows of length 1, with the logarithm of each count."""
    values = (1 + np.log(counts.data)) * idf[counts.indices]
    lengths = np.sqrt(with_values(counts, values**2) @ np.ones(counts.shape[1]))
    return with_values(counts, values / np.repeat(lengths, np.diff(counts.indptr)))


def with_values(table: csr_array, values: Array) -> csr_array:
    """The same cells. SciPy's own arithmetic would first sort every row, which is slow."""
    return csr_array((values, table.indices.copy(), table.indptr), table.shape)
