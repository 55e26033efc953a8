"""Hiding the counts of one variable that would give away a small or hidden count of another.

A reader can count any union of a variable's *parts*: each level that is shown, and its hidden
levels together, which are the total less the others. So with "any valve 300" beside "aortic 295",
5 patients had another valve.
"""

from collections.abc import Sequence

import numpy as np

from lib.base.arrays import Array, blocks
from lib.privacy import MIN_PATIENTS

MOST_PARTS = 8  # Of a variable with more, only each part and its complement are tried.


def hide_overlaps(
    codes: Sequence[Array], hidden: Sequence[Array], groups: Sequence[Array], fixed: int = 0
) -> list[Array]:
    """`hidden`, with more levels, until in no group of rows is a union of one variable's parts

    - inside a union of another's, and from 1 to 10 rows short of it, or
    - the same rows as a level that another hides.

    For each variable, `codes` has each row's level, and `hidden` marks the levels that it hides on
    its own account, after which no part may be small. Of two variables the later gives way, but
    the first `fixed` never do, as their counts are shown elsewhere.

    >>> valve, aortic, shown = np.arange(900) < 300, np.arange(900) < 295, np.zeros(2, bool)
    >>> hide_overlaps([valve, aortic], [shown, shown], [np.arange(900)])
    [array([False, False]), array([ True,  True])]
    """
    if not codes:
        return []
    starts = np.cumsum([0, *map(len, hidden)])
    concealed = np.concatenate(hidden)
    tables = [_rows_in_common(codes, starts, rows) for rows in groups]
    # Joining parts makes no new union, so only a variable that has changed needs a second look.
    waiting = list(reversed(range(len(codes))))
    while waiting:
        leaks = (_leak(waiting[-1], table, concealed, starts, fixed) for table in tables)
        if leak := next(filter(None, leaks), None):
            variable, levels = leak
            concealed[levels] = True
            waiting.append(variable)
        else:
            waiting.pop()
    return np.split(concealed, starts[1:-1])


def _rows_in_common(codes: Sequence[Array], starts: Array, rows: Array) -> Array:
    """(levels, levels), for all the variables' levels in a row."""
    table = np.zeros((starts[-1], starts[-1]), np.float32)  # exact up to 16 million rows
    for block in blocks(len(rows)):
        places = np.stack([each[rows[block]] for each in codes]) + starts[:-1, None]
        flags = np.zeros((starts[-1], places.shape[1]), np.float32)
        np.put_along_axis(flags, places, 1, axis=0)
        table += flags @ flags.T
    return table


def _leak(
    variable: int, table: Array, hidden: Array, starts: Array, fixed: int
) -> tuple[int, list[int]] | None:
    """A variable and the levels that it should hide, if this one and another give a count away."""
    own, widths = slice(*starts[variable : variable + 2]), np.diff(starts)
    sizes, single = table.diagonal()[own], np.eye(widths[variable], dtype=bool)
    parts = np.vstack([single[~hidden[own]], hidden[own]])
    parts, secrets = parts[parts @ sizes > 0], single[hidden[own] & (sizes >= MIN_PATIENTS)]
    # For speed: a variable is harmless if one level of it has enough rows in every one of these.
    spread = (np.vstack([secrets, parts]) @ table[own] >= MIN_PATIENTS).all(axis=0)
    suspect = ~np.logical_or.reduceat(spread, starts[:-1])
    suspect[variable] = False
    others, levels = np.flatnonzero(suspect), np.flatnonzero(suspect.repeat(widths))
    if not len(others):
        return None

    def by_variable(values: Array) -> Array:
        return np.add.reduceat(values, np.searchsorted(levels, starts[others]), axis=1)

    # (sets, levels), and then (sets, others): the parts inside each set, and the rows left over.
    sets = np.vstack([secrets, _unions(parts)])
    counts, shared = (sets @ sizes)[:, None], sets @ table[own, levels]
    inside = shared == table.diagonal()[levels]
    inside &= ~hidden[levels] | (by_variable(hidden[levels] & ~inside) == 0).repeat(
        widths[others], 1
    )
    left = counts - by_variable(inside * shared)

    is_secret = np.arange(len(sets))[:, None] < len(secrets)
    leaks = np.where(is_secret, left == 0, (left > 0) & (left < MIN_PATIENTS))
    gives_way = np.where(is_secret, others, np.maximum(others, variable))
    leaks &= (gives_way >= fixed) & (counts < sizes.sum())
    if not leaks.any():
        return None
    found, other = np.argwhere(leaks)[0]
    loser = gives_way[found, other]
    its = np.arange(*starts[loser : loser + 2])
    side = sets[found] if loser == variable else inside[found, np.searchsorted(levels, its)]
    # A hidden level on each side of a union's edge makes it a union no longer.
    sides = [its[each & (table.diagonal()[its] > 0)] for each in (side, ~side)]
    return loser, [each[0] for each in sides if not hidden[each].any()]


def _unions(parts: Array) -> Array:
    """(unions, levels), without the empty union and the whole."""
    if len(parts) > MOST_PARTS:
        return np.vstack([parts, ~parts])
    chosen = np.arange(1, 2 ** len(parts) - 1)[:, None] >> np.arange(len(parts)) & 1
    return chosen.astype(bool) @ parts
