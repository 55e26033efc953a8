"""Take a blend's log-odds apart: into a note's phrases, and what the note lacks.

The log-odds are linear, so a feature adds its weight times its distance from its training mean.
A feature that the note has is credited to the words that made it. One that it lacks is an absence.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from lib.base.arrays import Array
from lib.notes.blend.features import Blocks, Features
from lib.notes.blend.numbers import absence_of
from lib.notes.blend.terms import Terms, with_values
from lib.notes.reading import NEGATED, Reading

MOST_PHRASES, MOST_ABSENCES = 30, 20  # that are named for a note
NOTABLE = 0.02  # in log-odds
OTHER_WORDS, OTHER_ABSENCES = "all its other words", "all else that it lacks"
COLUMNS = {"note": int, "start": int, "end": int, "text": str, "value": float}


class Explanation(NamedTuple):
    """`base_value` plus a note's values in `pieces` is its log-odds.

    `pieces` has the columns `note` (a row position), `start`, `end`, `text` and `value`. A phrase
    is `note[start:end]`, and phrases do not overlap. A repeated word is credited where it first
    stands. An absence, or the sum of what is too small to name, has `start` and `end` of 0.
    """

    base_value: float
    pieces: pd.DataFrame


def explain_notes(
    features: Features,
    weights: dict[str, Array],
    means: dict[str, Array],
    reading: Reading,
    numbers: pd.DataFrame,
    blocks: Blocks,
) -> pd.DataFrame:
    """The `pieces` of an `Explanation`."""
    credits = {}
    for name, block in blocks.items():
        credits[name] = credit = block.copy()
        # `block` keeps a stored zero where a number is there but has a score of zero.
        credit.data = weights[name][block.indices] * (block.data - means[name][block.indices])
    spans = reading.spans()
    scored = _locate_labs(features.numbers.scored(numbers), reading, spans)
    by_number = _credit_numbers(scored, credits["numbers"])
    value = _credit_terms(features.terms, reading, credits)
    np.add.at(value, scored["token"], by_number)
    joined = _joined(reading, value, scored[np.abs(by_number) >= NOTABLE / 4])
    phrases = _phrases(reading, spans, value, joined)
    lacking = {name: -weights[name] * means[name] for name in blocks}
    absences = _absences(features, blocks, lacking)

    notes = len(reading.texts)
    present = sum(credit.sum(axis=1) for credit in credits.values())
    absent = sum(lacking[name].sum() - _pattern(blocks[name]) @ lacking[name] for name in blocks)
    tables = [phrases, absences]
    for text, total, named in [(OTHER_WORDS, present, phrases), (OTHER_ABSENCES, absent, absences)]:
        rest = total - np.bincount(named["note"], named["value"], notes)
        table = pd.DataFrame({"note": np.arange(notes), "text": text, "value": rest})
        tables.append(table[np.abs(rest) > 1e-12])
    pieces = pd.concat(tables).fillna({"start": 0, "end": 0})[list(COLUMNS)].astype(COLUMNS)
    return pieces.sort_values("note", kind="stable")


def _pattern(block: csr_array) -> csr_array:
    return with_values(block, np.ones(block.nnz))


def _locate_labs(scored: pd.DataFrame, reading: Reading, spans: Array) -> pd.DataFrame:
    """Give each lab value its token, and the token before it for a name."""
    lab = scored["token"] < 0
    longest = spans.max(initial=0) + 1
    ends = reading.note * longest + spans[:, 1]
    token = np.searchsorted(ends, scored["note"] * longest + scored["start"], side="right")
    return scored.assign(
        token=scored["token"].mask(lab, token), name=scored["name"].mask(lab, token - 1)
    )


def _credit_terms(terms: Terms, reading: Reading, credits: Blocks) -> Array:
    """What each token adds through its word, its two pairs and its pieces."""

    def at_first_use(credit: csr_array, column: Array) -> tuple[Array, Array]:
        tokens = np.flatnonzero(column >= 0)
        cells = pd.Index(reading.note[tokens] * credit.shape[1] + column[tokens])
        tokens = tokens[~cells.duplicated()]
        return tokens, _cells(credit, reading.note[tokens], column[tokens])

    value, words = np.zeros(len(reading.word)), len(terms.words)
    by_term = credits["pairs"] + credits["presence"]
    tokens, amounts = at_first_use(credits["words"] + by_term[:, :words], terms.word_at(reading))
    value[tokens] += amounts
    tokens, amounts = at_first_use(by_term[:, words:], terms.pair_at(reading))
    value[tokens] += amounts / 2
    value[tokens + 1] += amounts / 2

    # A piece's credit is shared among the note's words that hold it, by how often each does.
    pieces = terms.pieces_in(reading)
    for_each_use = credits["pieces"].multiply((reading.counts @ pieces).power(-1)).tocsr()
    tokens, uses = at_first_use(reading.counts, reading.word)
    held = pieces[reading.word[tokens]].tocoo()
    amounts = held.data * _cells(for_each_use, reading.note[tokens][held.row], held.col)
    value[tokens] += uses * np.bincount(held.row, amounts, len(tokens))
    return value


def _credit_numbers(scored: pd.DataFrame, credit: csr_array) -> Array:
    """What each row of `scored` adds through its key's three columns."""
    note, column = scored["note"].to_numpy(), scored["column"].to_numpy()
    keys = credit.shape[1] // 3
    return np.sum([_cells(credit, note, column + i * keys) for i in range(3)], axis=0)


def _joined(reading: Reading, value: Array, numbers: pd.DataFrame) -> Array:
    """Whether each token but the last is in one phrase with the next.

    A phrase is a run of words that push the same way, a negation with what it negates, or a number
    with the word that it was filed under.
    """
    direction, negation = np.sign(value) * (np.abs(value) >= NOTABLE), reading.in_negation()
    touching = np.diff(np.flatnonzero(reading.kept)) == 1
    agreeing = touching & (direction[:-1] * direction[1:] > 0)
    low, high = np.sort(numbers[["token", "name"]].to_numpy(), axis=1).clip(0).T
    opened = np.bincount(low, minlength=len(value)) - np.bincount(high, minlength=len(value))
    joined = agreeing | (negation[:-1] & negation[1:]) | (opened.cumsum()[:-1] > 0)
    return joined & (np.diff(reading.clause) == 0)


def _cells(table: csr_array, rows: Array, columns: Array) -> Array:
    table.sum_duplicates()  # sorts each row, so that a cell is found by bisection
    return table[rows, columns] if len(rows) else np.zeros(0)


def _phrases(reading: Reading, spans: Array, value: Array, joined: Array) -> pd.DataFrame:
    first = np.flatnonzero(np.append(True, ~joined)[: len(value)])
    last = np.append(first[1:], len(value))[: len(first)] - 1
    table = pd.DataFrame(
        {
            "note": reading.note[first],
            "start": spans[first, 0],
            "end": spans[last, 1],
            "value": np.add.reduceat(value, first),
        }
    )
    table = table[table["value"].abs() >= NOTABLE / 4]
    table = table.sort_values("value", key=abs, ascending=False).groupby("note").head(MOST_PHRASES)
    places = table[["note", "start", "end"]].to_numpy().tolist()
    return table.assign(text=[reading.texts[note][start:end] for note, start, end in places])


def _absences(features: Features, blocks: Blocks, lacking: dict[str, Array]) -> pd.DataFrame:
    """Of the number keys and terms whose absence matters most, those that each note lacks."""
    keys = features.numbers.keys
    by_term = lacking["pairs"] + lacking["presence"]
    by_term[: len(lacking["words"])] += lacking["words"]
    values = np.concatenate([lacking["numbers"].reshape(3, -1).sum(axis=0), by_term])
    main = np.argsort(-np.abs(values), kind="stable")[:MOST_ABSENCES]
    main = main[np.abs(values[main]) >= NOTABLE / 4]
    has = hstack([blocks["numbers"][:, 2 * len(keys) :], blocks["pairs"]], "csr")[:, main]
    note, which = np.nonzero(has.toarray() == 0)

    def describe(column: int) -> str:
        if column < len(keys):
            return absence_of(keys[column])
        term = features.terms.name(column - len(keys))
        return f"no mention of “{term.replace(NEGATED, '')}”{' as negated' * (NEGATED in term)}"

    texts = np.array([describe(column) for column in main], object)
    return pd.DataFrame({"note": note, "text": texts[which], "value": values[main][which]})
