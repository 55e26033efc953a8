"""Signs that rows are not independent: copies, and several rows for one patient."""

import re

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.dates import looks_like_date
from lib.data.problems import Problem, rows_of, some
from lib.data.suspects.names import named_like_key, named_like_measurement, named_like_patient
from lib.data.table import Table, column_key
from lib.data.values import USUAL_MISSING
from lib.data.yaml_keys import quote

# Enough to show a pattern, even if a patient's rows lie far apart.
MOST_ROWS = 30_000
_MOST_PAIRS = 1000
_FEWEST_PATIENTS = 15


def copies(table: Table, ignored: str | None = None) -> Array:
    """Marks each row that equals an earlier one in every column but `ignored`."""
    names = [name for name in table.cells if column_key(name) != column_key(ignored or "")]
    # Most rows are told apart by their first few cells, and then need no more work.
    rows = table.cells[names[:8]].duplicated(keep=False).to_numpy()
    copied = np.zeros(len(table), bool)
    copied[rows] = table.cells.loc[rows, names].duplicated()
    return copied


def copied_rows(table: Table, id: str | None, by_chance: bool = True) -> Problem | None:
    """Rows that are alike, id and all or, given `by_chance`, more often than chance explains."""
    copied = copies(table, id if by_chance else None)
    if copied.any():
        certain = copies(table) if id else np.zeros_like(copied)
        if not (by_chance and _beyond_chance(table, id)):
            copied = certain
    if not copied.any():
        return None
    return Problem(
        None,
        "",
        f"has {rows_of(copied.sum())} copied from earlier ones: "
        f"{some(table.cells.index[copied].tolist(), 20)}",
        "A patient would be in both training and test. Drop them, or write `keep` if they are "
        "different patients",
        line="duplicate_rows: drop",
    )


def coded(cells: pd.DataFrame) -> tuple[Array, list[list[str]]]:
    """Each column's codes, one row for each column and -1 for a blank, and its distinct values."""
    codes, values = [], []
    for _, column in cells.items():
        places, distinct = pd.factorize(column)
        blank = distinct.str.strip().str.lower().isin(USUAL_MISSING)
        codes.append(np.where(blank[places], -1, places))
        values.append(distinct[~blank][:200].tolist())
    return np.array(codes), values


def chance_of_agreeing(codes: Array) -> float:
    """How often two rows agree."""
    return pairs_alike(codes) / max(len(codes) * (len(codes) - 1) / 2, 1)


def pairs_alike(keys: Array) -> float:
    sizes = np.bincount(pd.factorize(keys)[0])
    return float(sizes @ (sizes - 1) / 2)


def _beyond_chance(table: Table, id: str | None) -> bool:
    """Rows that are alike by chance have many near misses, which differ in one cell. Copies do not.

    That holds however the columns are correlated. Rows that are mostly blank prove nothing.
    """
    names = [name for name in table.cells if column_key(name) != column_key(id or "")]
    codes, _ = coded(table.cells[names])
    recorded = (codes >= 0).sum(axis=0)
    codes = codes[:, recorded >= np.median(recorded) / 2]
    weights = np.random.default_rng(0).integers(1, 2**62, len(codes))
    whole = weights @ codes
    alike, rows = pairs_alike(whole), codes.shape[1]
    chances = np.array([chance_of_agreeing(column) for column in codes])
    expected = rows * (rows - 1) / 2 * chances.prod()
    # In a narrow table a few alike rows prove little, and without measurements nor do many.
    few = alike < max(2, rows / 100 if id else 0) and expected > 1e-4
    if len(codes) < 20 and ((chances < 0.1).sum() < 2 or few):
        return False
    for place in np.flatnonzero(chances < (0.2 if (chances < 0.2).sum() > 1 else 0.9)):
        near = pairs_alike(whole - weights[place] * codes[place]) - alike
        expected = max(expected, near * chances[place] / (1 - chances[place]))
    return bool(alike > 3 * expected + 10 * np.sqrt(expected))


def repeated_patients(table: Table, outcomes: list[str], ignored: list[str]) -> Problem | None:
    """The column whose repeats mark one patient, in a table taken to have a row for each.

    Its name may say so. If not, rows that share it also share what a patient keeps for life.
    """
    skipped = set(map(column_key, ignored))
    names = [name for name in table.cells if column_key(name) not in skipped]
    codes, values = coded(table.cells[names].iloc[:MOST_ROWS])
    is_outcome = np.isin([column_key(name) for name in names], [column_key(n) for n in outcomes])
    found = []
    for place, name in enumerate(names):
        rows = np.flatnonzero(codes[place] >= 0)
        _, first, groups = np.unique(codes[place, rows], return_index=True, return_inverse=True)
        if not _FEWEST_PATIENTS <= len(first) < len(rows):
            continue
        if named_like_measurement(name) and not named_like_key(name, 1):
            continue
        is_key = all(re.fullmatch(r"(?![-+]?\d*[.,]\d*[1-9]).{1,64}", v) for v in values[place])
        is_key &= not looks_like_date(values[place][0])
        share = len(first) / len(rows)
        named = named_like_key(name, share)
        kept = kept_within(codes, rows, rows[first], groups)
        kept[place] = False
        if kept.any():
            kept &= ~_bands_of(table.text(name).iloc[rows[first]], codes[:, rows[first]])
        facts, fate = kept & ~is_outcome, bool((kept & is_outcome).any())
        telling = facts.sum() + any(chance_of_agreeing(column) < 0.2 for column in codes[facts])
        # The same number of rows for each, as with two eyes or four visits, is no accident.
        regular = len(first) >= 40 and np.bincount(np.bincount(groups))[2:].max() > 0.9 * len(first)
        if is_key:
            by_facts = share > 0.05 and facts.sum() >= (1 if regular else 3)
            repeats = bool(named or by_facts or (fate and telling >= 2))
        else:
            repeats = fate and int(facts.sum()) >= 3 and share < 0.6
        if repeats:
            found.append((is_key, named_like_patient(name), kept.sum(), -place, kept))
    if not found:
        return None
    is_key, _, _, place, kept = max(found, key=lambda each: each[:4])
    column = table.column(names[-place])
    problem = f"seems to mark patients: {len(column.values):,} in {rows_of(column.counts.sum())}"
    if shared := [name for name, same in zip(names, kept, strict=True) if same]:
        problem += f". Rows that share it also share {some(shared, 4)}"
    fix = "A patient in both training and test flatters every model. "
    fix += "Name it as `patient`" if is_key else "Export a patient number, or use this as one"
    line = f"patient: {quote(column.name)}"
    return Problem("repeated_patients", column.name, problem, fix, line=line)


def kept_within(codes: Array, rows: Array, firsts: Array, groups: Array) -> Array:
    """Marks the columns in which a row nearly always agrees with the first of its group.

    Chance is how often it agrees with the first of another group.
    """
    small = np.bincount(groups)[groups] <= len(rows) / 10
    later = np.flatnonzero((rows != firsts[groups]) & small)
    later = later[:: len(later) // _MOST_PAIRS + 1]
    own = codes[:, rows[later]]

    def disagreement(others: Array) -> tuple[Array, Array]:
        both = (own >= 0) & (codes[:, others] >= 0)
        count = (both & (own != codes[:, others])).sum(axis=1)
        return count / np.maximum(both.sum(axis=1), 1), both.sum(axis=1)

    within, pairs = disagreement(firsts[groups[later]])
    between, _ = disagreement(np.random.default_rng(0).choice(firsts, len(later)))
    return (pairs * between >= 6) & (within <= between / 10)


def _bands_of(keys: pd.Series, codes: Array) -> Array:
    """Marks the columns that only restate `keys`, as an age band does an age."""
    numbers = pd.to_numeric(keys.str.replace(",", "."), errors="coerce").to_numpy()
    ordered = codes[:, np.argsort(numbers, kind="stable")]
    changes = (np.diff(ordered) != 0).sum(axis=1)
    return changes <= (np.diff(np.sort(ordered)) != 0).sum(axis=1)
