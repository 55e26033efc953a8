"""Read whole notes, many at once, as one array of words and numbers with negation marked.

The paper's tokens (`tokens`) stop at a limit, know only scripts that put spaces between words, and
are made note by note. Here only the distinct words pass through Python, which is much faster.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.compute import split_pattern
from scipy.sparse import csr_array

from lib.base.arrays import Array

DATE, NEGATED = "_date_", "¬"
NEGATION_REACH = 8  # words
CHARACTERS_AT_ONCE = 6_000_000

# Chinese and Japanese have no spaces, so each character counts as a word.
_IDEOGRAPH = "\u3040-\u30ff\u3400-\u9fff"
# Letters are all that is not listed, because \w leaves out the vowel signs of Indian scripts.
_LETTER = rf"[^\x00-@\[-`{{-\xb4\xb6-\xbf×\d\u2000-\u2bff\u3000-\u303f{_IDEOGRAPH}\ufeff-\uff20]"
_DATE = r"\d{1,4}(?:/\d\d?/|-\d\d?-|\.\d\d?\.)\d{2,4}|\d\d?:\d\d(?::\d\d)?"
_NUMBER = r"\d+(?:,\d{3}(?!\d))*(?:[.,]\d+)?"
_TOKEN = re.compile(
    rf"{_LETTER}+(?:['’]t\b)?|(?=\d)(?:{_DATE}|{_NUMBER})|(?<![^ (:=])[-−.]{_NUMBER}"
    rf"|[.,;:!?\r\n%+<>。{_IDEOGRAPH}]"
)
_STOPS = frozenset(".;:!?\r\n。")
_TURNS = frozenset(["but", "however", "although", "though", "except", "has", "now", "who", "which"])
_NEGATIONS = frozenset(["no", "not", "never", "without", "neither", "nor", "nil", "none"])
_NEGATIONS |= {"deny", "denies", "denied", "negative", "absent", "absence", "ruled", "excluded"}
# These may stand between a negation and the end of its clause: "invasion not identified."
_CLOSERS = frozenset(["out", "identified", "present", "seen", "found", "noted", "detected"])


@dataclass(frozen=True)
class Reading:
    """The words and numbers of `texts`, end to end and without punctuation."""

    texts: Sequence[str]
    words: list[str]  # the distinct ones, in lower case; a negated word starts with NEGATED
    word: Array  # (tokens,) each token's place in `words`
    note: Array  # (tokens,) each token's place in `texts`
    clause: Array  # (tokens,) rises at the end of each sentence, line and note
    kept: Array  # which of the pattern's matches are tokens

    @cached_property
    def counts(self) -> csr_array:
        """Notes by `words`."""
        return count(self.note, self.word, (len(self.texts), len(self.words)))

    @cached_property
    def values(self) -> Array:
        """Of each of `words`: NaN unless it is a number."""
        return np.array([_value(word) for word in self.words], dtype=float)

    def in_negation(self) -> Array:
        """(tokens,): whether each is a negation or a word that one negates."""
        marked = [word in _NEGATIONS or word.startswith(NEGATED) for word in self.words]
        return np.array(marked, dtype=bool)[self.word]

    def spans(self) -> Array:
        """(tokens, 2): where each starts and ends in its note."""
        matches = chain.from_iterable(map(_TOKEN.finditer, self.texts))
        ends = np.fromiter(chain.from_iterable(map(re.Match.span, matches)), np.int64)
        return ends.reshape(-1, 2)[self.kept]


def read(texts: Sequence[str]) -> Reading:
    """
    >>> found = read(["No shock, but pT3 on 3/4/2021. Stroke: none. Na 128,5"])
    >>> " ".join(found.words[i] for i in found.word)
    'no ¬shock but pt 3 on _date_ ¬stroke none na 128.5'
    """
    words, word, note = _tokens(texts)
    kept = ~_among(words, _STOPS | {","})[word]
    clause = note + _among(words, _STOPS - {":"})[word].cumsum()
    negated = _negated(words, word, note)
    word, used = pd.factorize((2 * word + negated)[kept])
    marked = [NEGATED * (code % 2) + words[code // 2] for code in used.tolist()]
    return Reading(texts, marked, word, note[kept], clause[kept], kept)


def read_in_batches(texts: Sequence[str]) -> Iterator[Reading]:
    """At least one reading, each small enough that memory does not grow with the table."""
    batch = np.cumsum([len(text) for text in texts]) // CHARACTERS_AT_ONCE
    starts = [0, *np.flatnonzero(np.diff(batch)) + 1]
    for start, end in zip(starts, [*starts[1:], len(texts)], strict=True):
        yield read(texts[start:end])


def count(rows: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    """How often each cell is named. A column of -1 is left out."""
    known = columns >= 0
    cells = rows[known].astype(np.int32), columns[known].astype(np.int32)
    return csr_array((np.ones(known.sum()), cells), shape)


def patients_with(counts: csr_array, patients: Array) -> Array:
    """For each column, how many patients have it in one of their notes."""
    owners = count(patients, np.arange(len(patients)), (patients.max() + 1, len(patients)))
    return np.bincount((owners @ counts).indices, minlength=counts.shape[1])


def places(names: Sequence[str] | Array, known: Sequence[str]) -> Array:
    """Where each name is in `known`, or -1."""
    return pd.Index(known, dtype=object).get_indexer(pd.Index(names, dtype=object))


def _tokens(texts: Sequence[str]) -> tuple[Array, Array, Array]:
    """The distinct tokens, then each match's place among them and its note.

    No token holds a space, so the pattern need only be run on each distinct run between spaces.
    """
    note_of_run, run, runs = _runs(texts)
    owner, form, forms = _flatten(list(map(_TOKEN.findall, runs)))
    _, same, words = _flatten([list(map(_normalise, forms))])
    sizes = np.bincount(owner, minlength=len(runs))
    lengths, firsts = sizes[run], (sizes.cumsum() - sizes)[run]
    at = np.arange(lengths.sum()) + np.repeat(firsts - (lengths.cumsum() - lengths), lengths)
    return words, same[form[at]], np.repeat(note_of_run, lengths)


def _runs(texts: Sequence[str]) -> tuple[Array, Array, list[str]]:
    """As `_flatten` of the texts split at spaces, but without a Python string for every run."""
    encoded = pa.array([text.encode(errors="surrogatepass") for text in texts], pa.large_binary())
    split = split_pattern(encoded, " ")
    coded = split.flatten().dictionary_encode()
    runs = [run.decode(errors="surrogatepass") for run in coded.dictionary.to_pylist()]
    return split.value_parent_indices().to_numpy(), coded.indices.to_numpy(), runs


def _flatten(lists: Sequence[Sequence[str]]) -> tuple[Array, Array, Array]:
    """Each item's list and its place among the distinct items, then those."""
    owner = np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), int, len(lists)))
    codes, items = pd.factorize(np.fromiter(chain.from_iterable(lists), object, len(owner)))
    return owner, codes, items


def _normalise(form: str) -> str:
    form = unicodedata.normalize("NFKC", form).casefold().replace("’", "'")
    if not form[-1].isdecimal():
        return "not" if form.endswith("n't") or form == "cannot" else form
    if re.fullmatch(_DATE, form):
        return DATE
    return re.sub(r"(?<!^0),(?=\d{3}(?!\d))", "", form).replace(",", ".").replace("−", "-")


def _value(word: str) -> float:
    return float(word) if word[-1].isdecimal() and re.fullmatch(r"-?\d*\.?\d+", word) else np.nan


def _among(words: Array, chosen: frozenset[str]) -> Array:
    return np.fromiter(map(chosen.__contains__, words), bool, len(words))


def _negated(words: Array, word: Array, note: Array) -> Array:
    """Marks the words after a negation, or before one that ends its clause ("shock: no")."""
    # One more entry stands for whatever lies beyond the note.
    words = np.append(words, ".")
    stop, comma, colon = (_among(words, frozenset(marks)) for marks in (_STOPS, ",", ":"))
    cue, ends = _among(words, _NEGATIONS), stop | _among(words, _TURNS)

    def beside(at: Array, step: int | Array) -> Array:
        there: Array = np.clip(at + step, 0, len(word) - 1)
        return np.where((there == at + step) & (note[there] == note[at]), word[there], -1)

    cues = np.flatnonzero(cue[word])
    cues = cues[(words[word[cues]] != "ruled") | (words[beside(cues, 1)] == "out")]
    after = beside(cues, 1 + _among(words, _CLOSERS)[beside(cues, 1)])
    closing = (stop | comma)[after]
    last = cues[closing] - colon[beside(cues[closing], -1)]
    marked = np.zeros(len(word), bool)
    for at, step, barrier in [(cues[~closing], 1, ends), (last, -1, ends | comma)]:
        for _ in range(NEGATION_REACH):
            at = at + step * (comma & ~barrier)[beside(at, step)]
            at = at[~barrier[beside(at, step)]] + step
            marked[at] = True
    # A number keeps its size, and "no" is the same word in "no rash, no fever".
    return marked & (~cue & np.array([not each[-1].isdecimal() for each in words]))[word]
