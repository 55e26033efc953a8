"""Turn notes into vocabulary ids and lab values, and those into batches without padding."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, repeat
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lib.base.arrays import Array
from lib.notes.context import Context, Value
from lib.notes.lanes import compiled
from lib.notes.tokens import BOUNDARY, common_words, number_value, tokenise

UNKNOWN, SMALL_NUMBER, LARGE_NUMBER = "_unk_", "_inum_", "_lgnum_"
LARGEST = np.finfo(np.float32).max


class Prepared(NamedTuple):
    """A note's tokens after numbers were replaced, and the values that are embedded by size."""

    words: list[str]
    values: list[Value]


class Note(NamedTuple):
    ids: Array
    positions: Array  # of the numbers that are embedded by size
    values: Array


@dataclass(frozen=True)
class Encoder:
    """Applies one embedding's treatment of numbers."""

    embedding: str
    context: Context
    max_tokens: int
    min_tokens: int

    @property
    def analyte_tags(self) -> dict[str, str]:
        """The tokens that stand in for numbers which are embedded by size."""
        by_size = self.embedding in ("scalenum", "attntonum")
        return {name: f"_{name}_value_" for name in self.context.names if by_size}

    @property
    def tags(self) -> list[str]:
        """The start of every vocabulary."""
        return [UNKNOWN, BOUNDARY, *self.analyte_tags.values()]

    def prepare(self, text: str) -> Prepared:
        tokens = tokenise(text, self.max_tokens)
        # A very short note is closed with sentence ends until the widest filter fits.
        words = [*tokens.words, *[BOUNDARY] * (self.min_tokens - len(tokens.words))]
        if self.embedding == "basic":
            return Prepared(words, [])
        for at in tokens.numbers:
            words[at] = SMALL_NUMBER if number_value(words[at]) < 1000 else LARGE_NUMBER
        values, tags = self.context.find(text, self.max_tokens), self.analyte_tags
        for at, analyte, _ in values:
            words[at] = tags.get(analyte, tokens.words[at])
        return Prepared(words, values if tags else [])

    def vocabulary(
        self, notes: Sequence[Prepared], patients: Iterable[int], min_count: int, min_patients: int
    ) -> list[str]:
        """The tags, then the words that are common enough."""
        tags = self.tags
        words = common_words([note.words for note in notes], patients, min_count, min_patients)
        return tags + [word for word in words if word not in tags]


def encode(notes: Iterable[Prepared], vocabulary: Sequence[str]) -> list[Note]:
    """Words outside the vocabulary become its first entry."""
    index = {word: i for i, word in enumerate(vocabulary)}
    return [
        Note(
            np.fromiter(map(index.get, words, repeat(0)), np.int64, len(words)),
            np.array([value.position for value in values], np.int64),
            np.array([value.value for value in values], np.float64),
        )
        for words, values in notes
    ]


class Batch(NamedTuple):
    """Notes end to end, as rows of a table: one for each distinct word, then one for each value."""

    words: Tensor  # (distinct words,) vocabulary ids
    rows: Tensor  # (tokens,) each token's row of the table
    offsets: Tensor  # (notes + 1,) where each note starts among the tokens
    positions: Tensor  # (values,) where each value is among the tokens
    values: Tensor  # (values,)
    tags: Tensor  # (values,) the row of each value's analyte tag
    firsts: Tensor  # (values,) the first token of each value's note
    lasts: Tensor  # (values,) and its last

    @classmethod
    def of(cls, notes: Sequence[Note], device: torch.device | str = "cpu") -> Batch:
        each_ids, each_positions, each_values = zip(*notes, strict=True)
        offsets = np.array([0, *accumulate(map(len, each_ids))])
        counts = np.array([*map(len, each_values)])
        firsts, lasts = offsets[:-1].repeat(counts), offsets[1:].repeat(counts) - 1
        positions = firsts + np.concatenate(each_positions)
        rows = np.concatenate(each_ids)
        words = _renumber(rows)
        tags = rows[positions]
        rows[positions] = np.arange(len(words), len(words) + len(positions))
        values = np.minimum(np.concatenate(each_values), LARGEST).astype(np.float32)
        parts = words, rows, offsets, positions, values, tags, firsts, lasts
        return cls(*(torch.from_numpy(part).to(device) for part in parts))


@compiled
def _renumber(ids: Array) -> Array:
    """The distinct ids in order. Each of `ids` is replaced by its place among those."""
    highest = 0
    for word in ids:
        highest = max(highest, word)
    places = np.zeros(highest + 1, np.int64)
    for word in ids:
        places[word] = 1
    words, count = np.zeros(highest + 1, np.int64), np.int64(0)
    for word, present in enumerate(places):
        words[count], places[word] = word, count
        count += present
    for at, word in enumerate(ids):
        ids[at] = places[word]
    return words[:count]
