"""Find the numbers of a note that are lab values: the ones "in context"."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lib.errors import InputError
from lib.notes.common import as_texts
from lib.notes.labs import LabReader
from lib.notes.tokens import MAX_TOKENS, NOTES_REMEMBERED, normalise, number_value, tokenise

KEYWORDS = ("bun", "creatinine")
WINDOW = (2, 1)


class Value(NamedTuple):
    position: int  # among the note's tokens
    analyte: str
    value: float


class KeywordWindow:
    """The paper's rule: a keyword is within `window` = (before, after) tokens of the number.

    The number belongs to the nearest keyword before it, or else to the nearest after it.

    >>> [value[1:] for value in KeywordWindow().find("Age 70, BUN 24 creatinine 1.2 (H)", 3000)]
    [('bun', 70.0), ('bun', 24.0), ('creatinine', 1.2)]
    """

    def __init__(self, keywords: Sequence[str] = KEYWORDS, window: Sequence[int] = WINDOW) -> None:
        if isinstance(keywords, str) or any(len(tokenise(word).words) != 1 for word in keywords):
            raise InputError(f"keywords is {keywords!r}: give a list of single words.")
        self.names = list(dict.fromkeys(tokenise(word).words[0] for word in keywords))
        before, after = window
        self._steps = [*range(-1, -before - 1, -1), *range(1, after + 1)]

    def find(self, text: str, max_tokens: int) -> list[Value]:
        tokens = tokenise(text, max_tokens)
        words, found = tokens.words, []
        for at in tokens.numbers:
            for step in self._steps:
                if 0 <= at + step < len(words) and words[at + step] in self.names:
                    found.append(Value(at, words[at + step], number_value(words[at])))
                    break
        return found


class ReadLabs:
    """The values that the lab reader finds, in each analyte's standard unit."""

    def __init__(self, analytes: dict[str, Any] | None = None) -> None:
        self._analytes = json.dumps(analytes or None)
        self.names = list(_reader(self._analytes).names)

    def find(self, text: str, max_tokens: int) -> list[Value]:
        return list(_values_read(text, max_tokens, self._analytes))


@lru_cache(maxsize=8)
def _reader(analytes: str) -> LabReader:
    return LabReader(json.loads(analytes))


@lru_cache(maxsize=NOTES_REMEMBERED)
def _values_read(text: str, max_tokens: int, analytes: str) -> tuple[Value, ...]:
    ends = tokenise(text, max_tokens).spans[:, 1]
    found = {}
    for lab in _reader(analytes).read(text):
        at = int(np.searchsorted(ends, lab.start, side="right"))
        if at < len(ends):
            found[at] = Value(at, lab.analyte, lab.standard_value)
    return tuple(found.values())


def forget_notes() -> None:
    """Empty the caches that spare a study from reading a note twice."""
    for cached in (tokenise, normalise, _values_read):
        cached.cache_clear()


Context = KeywordWindow | ReadLabs


def make_context(
    context: str, keywords: Sequence[str], window: Sequence[int], analytes: dict[str, Any] | None
) -> Context:
    """The rule that a model's `context` setting names."""
    if context not in ("window", "reader"):
        raise InputError(f"context is {context!r}: choose 'window' or 'reader'.")
    return ReadLabs(analytes) if context == "reader" else KeywordWindow(keywords, window)


def values_in_context(
    notes: Any, context: Context | None = None, max_tokens: int = MAX_TOKENS
) -> pd.DataFrame:
    """One row for each value: `note` (its row position), `position`, `analyte` and `value`.

    The paper's window is the default rule.
    """
    find = (context or KeywordWindow()).find
    rows = [
        (i, *value) for i, text in enumerate(as_texts(notes)) for value in find(text, max_tokens)
    ]
    types = {"note": int, "position": int, "analyte": str, "value": float}
    return pd.DataFrame(rows, columns=list(types)).astype(types)
