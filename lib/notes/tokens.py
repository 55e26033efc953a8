"""Cut a note into lower-case tokens that remember where they came from."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from lib.base.arrays import Array

DATE, TIME, BOUNDARY = "_date_", "_time_", "_stop_"
MAX_TOKENS = 3000
# Enough for a study's notes, so that its many fits tokenise them once.
NOTES_REMEMBERED = 4096

_MONTH = (
    r"(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    r"(?:\d\d?/\d\d?/\d\d(?:\d\d)?|\d\d?[-.]\d\d?[-.]\d{4}|\d{4}[-/]\d\d?[-/]\d\d?"
    rf"|\d\d?/(?:19|20)\d\d|{_DAY}[ -]{_MONTH},?[ -]\d{{4}})(?!\.?\d)"
)
_SPELLED_DATE = rf"(?=[A-Za-z]{{3,9}}\.? \d){_MONTH}\.? (?:{_DAY},? )?(?:19|20)\d\d(?!\d)"
_TIME = r"\d\d?:[0-5]\d(?::[0-5]\d)?(?!\.?\d)(?i: ?[ap]m\b)?"
_NUMBER = r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?|(?<![\w.])\.\d+"
_WORD = r"[^\W\d_]+(?:['’][^\W\d_]+)?"
_BOUNDARY = r"(?!\.\d)[.!?\r\n](?:(?!\.\d)[\W_])*"
# Every alternative is either bounded or keeps all that it scans, so matching takes linear time.
_TOKEN = re.compile(
    f"({DATE}|{TIME}|{_SPELLED_DATE}|{_WORD}|(?=\\d)(?:{_DATE}|{_TIME})|{_NUMBER}|{_BOUNDARY})"
)
_TAGS = {
    DATE: re.compile(f"{DATE}|{_DATE}|{_SPELLED_DATE}"),
    TIME: re.compile(f"{TIME}|{_TIME}"),
    BOUNDARY: re.compile(_BOUNDARY),
}


class Tokens(NamedTuple):
    """`words[i]` came from `text[spans[i, 0]:spans[i, 1]]`. `cut` says that more were left."""

    words: tuple[str, ...]
    spans: Array
    numbers: tuple[int, ...]  # the positions of the tokens that are numbers
    cut: bool


@lru_cache(maxsize=NOTES_REMEMBERED)
def tokenise(text: str, max_tokens: int = MAX_TOKENS) -> Tokens:
    """The first `max_tokens` words, numbers, dates, times and sentence or line ends.

    >>> tokenise("3/4/2021 08:15 BUN 24.0 (H).\\nCreatinine .7").words
    ('_date_', '_time_', 'bun', '24.0', 'h', '_stop_', 'creatinine', '.7')
    """
    # Lower case comes after matching, because it can change the length of a string ("İ").
    pieces = _TOKEN.split(text, maxsplit=max_tokens + 1)
    kept = pieces[: 2 * min(len(pieces) // 2, max_tokens)]
    words = tuple(map(normalise, kept[1::2]))
    spans = np.fromiter(map(len, kept), np.int32, len(kept)).cumsum(dtype=np.int32).reshape(-1, 2)
    spans.flags.writeable = False
    numbers = tuple([i for i, word in enumerate(words) if word[-1].isdecimal()])
    return Tokens(words, spans, numbers, cut=len(pieces) // 2 > max_tokens)


@lru_cache(maxsize=1 << 16)
def normalise(piece: str) -> str:
    tags = (tag for tag, pattern in _TAGS.items() if pattern.fullmatch(piece))
    return next(tags, None) or sys.intern(piece.lower().replace("’", "'"))


def number_value(word: str) -> float:
    """The value of a token that is a number."""
    return float(word.replace(",", ""))


def common_words(
    notes: Sequence[Sequence[str]], patients: Iterable[int], min_count: int, min_patients: int
) -> list[str]:
    """The words used at least `min_count` times, and for at least `min_patients` patients.

    >>> common_words([["a", "b", "b"], ["a", "b"], ["a", "c"]], [0, 0, 1], 2, 2)
    ['a']
    """
    used: defaultdict[int, set[str]] = defaultdict(set)
    for words, patient in zip(notes, patients, strict=True):
        used[patient].update(words)
    counts, users = Counter(chain.from_iterable(notes)), Counter(chain.from_iterable(used.values()))
    return sorted(w for w, n in counts.items() if n >= min_count and users[w] >= min_patients)
