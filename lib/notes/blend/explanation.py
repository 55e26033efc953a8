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
    value, joined = _credit_tokens(features, reading, scored, credits)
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
    return csr_array((np.ones(block.nnz), block.indices, block.indptr), block.shape)


def _locate_labs(scored: pd.DataFrame, reading: Reading, spans: Array) -> pd.DataFrame:
    """Give each lab value its token, and the token before it for a name."""
    lab = scored["token"] < 0
    longest = spans.max(initial=0) + 1
    ends = reading.note * longest + spans[:, 1]
    token = np.searchsorted(ends, scored["note"] * longest + scored["start"], side="right")
    return scored.assign(
        token=scored["token"].mask(lab, token), name=scored["name"].mask(lab, token - 1)
    )


def _credit_tokens(
    features: Features, reading: Reading, scored: pd.DataFrame, credits: Blocks
) -> tuple[Array, Array]:
    """Each token's value, and whether it belongs with the next one."""
    terms, value = features.terms, np.zeros(len(reading.word) + 1)
    by_term = credits["pairs"] + credits["presence"]
    by_word, by_pair = (
        credits["words"] + by_term[:, : len(terms.words)],
        by_term[:, len(terms.words) :],
    )

    def at_first_use(credit: csr_array, column: Array) -> tuple[Array, Array]:
        repeated = (
            pd.Series(reading.note * credit.shape[1] + column).where(column >= 0).duplicated()
        )
        tokens = np.flatnonzero((column >= 0) & ~repeated.to_numpy())
        return tokens, _cells(credit, reading.note[tokens], column[tokens])

    tokens, amounts = at_first_use(by_word, terms.word_at(reading))
    value[tokens] += amounts
    tokens, amounts = at_first_use(by_pair, terms.pair_at(reading))
    value[tokens] += amounts / 2
    value[tokens + 1] += amounts / 2

    # A piece's credit is shared among the note's words that hold it, by how often each does.
    pieces = terms.pieces_in(reading)
    for_each_use = credits["pieces"].multiply((reading.counts @ pieces).power(-1)).tocsr()
    tokens, uses = at_first_use(reading.counts, reading.word)
    held = pieces[reading.word[tokens]].tocoo()
    amounts = held.data * _cells(for_each_use, reading.note[tokens][held.row], held.col)
    value[tokens] += uses * np.bincount(held.row, amounts, len(tokens))

    keys, note = len(features.numbers.keys), scored["note"].to_numpy()
    columns = scored["column"].to_numpy()
    amounts = sum(_cells(credits["numbers"], note, columns + i * keys) for i in range(3))
    np.add.at(value, scored["token"], amounts)

    value = value[:-1]
    notable, negation = np.sign(value) * (np.abs(value) >= NOTABLE), reading.in_negation()
    touching = np.diff(np.flatnonzero(reading.kept)) == 1
    joined = (touching & (notable[:-1] * notable[1:] > 0)) | (negation[:-1] & negation[1:])
    # A number is shown with the word that it was filed under.
    shown = scored[np.abs(amounts) >= NOTABLE / 4]
    low, high = np.sort(shown[["token", "name"]].to_numpy(), axis=1).clip(0).T
    inside = np.bincount(low, minlength=len(value)) - np.bincount(high, minlength=len(value))
    return value, (joined | (inside.cumsum()[:-1] > 0)) & (np.diff(reading.clause) == 0)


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
