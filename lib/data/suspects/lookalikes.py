"""Signs that patients repeat where no one column marks them: rows that agree in several."""

import re

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.problems import Problem, some
from lib.data.suspects.names import named_like_score, words
from lib.data.suspects.rows import MOST_ROWS, chance_of_agreeing, coded, kept_within, pairs_alike
from lib.data.table import Table, column_key

_MEASURED = re.compile(r"\b(age|height|weight)\b")
_PERSONAL = re.compile(r"\b(age|height|weight|bmi|bsa|sex|gender|male|female|birth\w*|dob)\b")
_MOST_COLUMNS = 60
_MOST_COMPARISONS = 1e8
_FEWEST_PATIENTS = 10


def lookalike_rows(table: Table, outcomes: list[str], ignored: list[str]) -> Problem | None:
    """Rows that agree in several unrelated columns, far more often than they nearly agree."""
    skipped = set(map(column_key, ignored))
    cells = table.cells[[name for name in table.cells if column_key(name) not in skipped]]
    cells = cells.iloc[:MOST_ROWS]
    codes, _ = coded(cells)
    if len(codes) < 3:
        return None
    # Whole copies have a check of their own.
    distinct = ~pd.Series(_keys(codes)).duplicated().to_numpy()
    cells, codes = cells[distinct], codes[:, distinct]
    chances = np.array([chance_of_agreeing(column) for column in codes])
    # A computed number, such as a score or a fine BMI, agrees only if its sources do.
    measured = np.array([bool(_MEASURED.search(words(name))) for name in cells])
    scores = np.array([named_like_score(name) or "score" in words(name) for name in cells])
    usable = np.flatnonzero((chances < 0.9) & ((chances > 0.01) | measured) & ~scores)
    usable = usable[np.argsort(chances[usable], kind="stable")[:_MOST_COLUMNS]]
    if (chances[usable] < 0.1).sum() < 2:
        return None
    fates = set(map(column_key, outcomes))
    for agreeing in _candidates(codes[usable]):
        fixed = _unrelated(cells, usable[agreeing], 0.7)
        telling = fixed[chances[fixed] < 0.1]
        if len(telling) < 3 and len(_unrelated(cells, telling, 0.1)) < 2:
            continue
        rows = np.flatnonzero((codes[fixed] >= 0).all(axis=0))
        if not _beyond_near_misses(codes[fixed][:, rows]):
            continue
        keys = _keys(codes[fixed][:, rows])
        _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
        shared = cells.columns[kept_within(codes, rows, rows[first], groups)].tolist()
        # Rows from one hospital or district also agree, but not in age or fate.
        if any(_PERSONAL.search(words(name)) or column_key(name) in fates for name in shared):
            name = cells.columns[fixed.min()]
            problem = (
                f"and others seem to mark patients: {len(rows) - len(first):,} rows match an "
                f"earlier one in {some(shared, 6)}, far more than chance explains"
            )
            fix = (
                "A patient in both training and test flatters every model. Export a patient "
                "number and name it as `patient`, or keep one row for each patient"
            )
            return Problem("repeated_patients", name, problem, fix)
    return None


def _keys(codes: Array) -> Array:
    return np.random.default_rng(0).integers(1, 2**62, len(codes)) @ codes


def _candidates(codes: Array) -> list[Array]:
    """Masks of the columns in which a sample of rows agree with the rows most like them."""
    count = codes.shape[1]
    size = int(np.clip(_MOST_COMPARISONS / codes.size, 60, 600))
    sample = np.random.default_rng(0).permutation(count)[:size]
    likeness = np.zeros((len(sample), count), np.float32)
    for column in codes.astype(np.int16):
        own = column[sample]
        surprise = np.log(count / np.bincount(column + 1)[own + 1]) * (own >= 0)
        likeness += (own[:, None] == column) * surprise.astype(np.float32)[:, None]
    likeness[np.arange(len(sample)), sample] = -1
    order = np.argsort(-likeness.max(axis=1), kind="stable")
    agree = (codes[:, sample] == codes[:, likeness.argmax(axis=1)])[:, order]
    masks = [agree[:, :top].mean(axis=1) >= share for top in (10, 40, 160) for share in (0.7, 0.9)]
    return [mask for mask in np.unique(masks, axis=0)[::-1] if mask.sum() >= 2]


def _unrelated(cells: pd.DataFrame, places: Array, most: float) -> Array:
    """Leaves out each number of which the others explain over `most`, as weight does a dose."""
    ranks = {}
    for place in places:
        codes, values = pd.factorize(cells.iloc[:2000, place])
        numbers = pd.to_numeric(values.str.replace(",", "."), errors="coerce")
        if numbers.notna().mean() > 0.5 and numbers.nunique() > 1:
            ranks[place] = pd.Series(numbers[codes]).rank()
    correlations = pd.DataFrame(ranks).corr().fillna(0)
    while len(correlations) > 1:
        inverse = np.linalg.inv(correlations + 1e-3 * np.eye(len(correlations)))
        inflation = np.abs(np.diag(inverse))
        if inflation.max() < 1 / (1 - most):
            break
        related = correlations.index[inflation.argmax()]
        correlations = correlations.drop(index=related, columns=related)
        places = places[places != related]
    return places


def _beyond_near_misses(codes: Array) -> bool:
    """Rows that agree by chance have many near misses, which differ in one column."""
    # A block of rows filled with defaults must count only once.
    keys = pd.Series(_keys(codes))
    codes = codes[:, keys.groupby(keys).cumcount().to_numpy() < 2]
    alike, expected = pairs_alike(_keys(codes)), 0.0
    for place, column in enumerate(codes):
        near = pairs_alike(_keys(np.delete(codes, place, axis=0))) - alike
        chance = min(chance_of_agreeing(column), 0.9)
        expected = max(expected, near * chance / (1 - chance))
    enough = alike >= max(_FEWEST_PATIENTS, len(keys) / 100)
    return enough and bool(alike > 3 * expected + 5 * np.sqrt(expected))
