"""Hiding the counts of one variable that, with those of others, would give away a small count.

A reader can count each of a variable's *parts*: a level that is shown, or its hidden levels
together, which are the total less the others. Parts of several variables leak if they cover the
rows once each, but for a few. "No valve", "aortic" and "mitral" may miss the 5 patients who had
another valve, or count twice the 5 who had both.

A set of rows is an integer with a bit for each row.
"""

from bisect import insort
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from lib.base.arrays import Array
from lib.privacy import MIN_PATIENTS

FEW, NONE = range(1, MIN_PATIENTS), range(1)
# The parts that one search may look at. Hundreds of rare flags can be combined without end.
EFFORT = 20_000


class _Part(NamedTuple):
    size: int
    variable: int
    rows: int


class _Leak(NamedTuple):
    """The variable that must give way, and the sum of its levels that must not be countable."""

    variable: int
    rows: int


def hide_overlaps(
    codes: Sequence[Array], hidden: Sequence[Array], groups: Sequence[Array], fixed: int = 0
) -> list[Array]:
    """`hidden`, with more levels, until in no group of rows do parts of several variables

    - cover the rows once, but for 1 to 10 that they all miss or that they count again, or
    - add up to a hidden level, or to all the other rows.

    For each variable, `codes` has each row's level, and `hidden` marks the levels that it hides on
    its own account, after which no part may be small. The last of the variables gives way, but the
    first `fixed` never do, as their counts are shown elsewhere.

    >>> valve, aortic, shown = np.arange(900) < 300, np.arange(900) < 295, np.zeros(2, bool)
    >>> hide_overlaps([valve, aortic], [shown, shown], [np.arange(900)])
    [array([False, False]), array([ True,  True])]
    """
    hidden = [marks.copy() for marks in hidden]
    columns = [_Column(len(rows)) for rows in groups]

    def give_way(column: _Column, leak: _Leak) -> list[tuple[int, int]]:
        levels = column.levels_across(leak, hidden[leak.variable])
        hidden[leak.variable][levels] = True
        for each in columns:
            each.divide(leak.variable, hidden[leak.variable])
        return [(leak.variable, level) for level in levels]

    # Joining parts makes no new sum, so what has been searched needs no second look.
    for variable, own in enumerate(codes):
        for column, rows in zip(columns, groups, strict=True):
            column.add(own[rows], hidden[variable])
        for column in columns:
            while variable >= fixed and (leak := column.small_count(variable)):
                give_way(column, leak)
    secrets = [(i, int(level)) for i, marks in enumerate(hidden) for level in np.flatnonzero(marks)]
    while secrets:
        owner, level = secrets.pop()
        for column in columns:
            while leak := column.known_level(owner, level, fixed):
                secrets += give_way(column, leak)
    return hidden


class _Column:
    """What a table lets a reader count in one group of rows."""

    def __init__(self, size: int) -> None:
        self.everyone = (1 << size) - 1
        self.levels: list[list[int]] = []  # by variable, the rows of each level
        self.parts: list[_Part] = []  # from the smallest

    def add(self, codes: Array, hidden: Array) -> None:
        packed = (np.packbits(codes == level, bitorder="little") for level in range(len(hidden)))
        self.levels.append([int.from_bytes(each.tobytes(), "little") for each in packed])
        self.divide(len(self.levels) - 1, hidden)

    def divide(self, variable: int, hidden: Array) -> None:
        self.parts = [part for part in self.parts if part.variable != variable]
        shown = list(compress(self.levels[variable], ~hidden))
        for rows in [*shown, self.everyone - sum(shown)]:
            if rows.bit_count() >= MIN_PATIENTS and rows != self.everyone:
                insort(self.parts, _Part(rows.bit_count(), variable, rows))

    def small_count(self, variable: int) -> _Leak | None:
        """Whether a part of this variable, or all but that part, is a few off a sum of others."""
        own = [part.rows for part in self.parts if part.variable == variable]
        for rows in dict.fromkeys([*own, *(self.everyone - each for each in own)]):
            if cover := _cover(rows, self.parts, FEW):
                return _Leak(variable, rows - _rows_of(variable, cover))
        return None

    def known_level(self, owner: int, level: int, fixed: int) -> _Leak | None:
        """Whether a hidden level can be counted. `small_count` has seen to a small one."""
        secret = self.levels[owner][level]
        sides = secret, self.everyone - secret
        if min(rows.bit_count() for rows in sides) < MIN_PATIENTS:
            return None
        for rows in sides:
            cover = _cover(rows, self.parts, NONE)
            last = max((part.variable for part in cover if part.variable != owner), default=-1)
            if last >= fixed:
                return _Leak(last, _rows_of(last, cover))
        return None

    def levels_across(self, leak: _Leak, hidden: Array) -> list[int]:
        """Levels to hide so that there is one on each side of the sum's edge."""
        own = self.levels[leak.variable]
        sides = [
            [level for level, rows in enumerate(own) if rows & side]
            for side in (leak.rows, self.everyone - leak.rows)
        ]
        return [levels[0] for levels in sides if not hidden[levels].any()]


def _rows_of(variable: int, parts: list[_Part]) -> int:
    return sum(part.rows for part in parts if part.variable == variable)


def _cover(rows: int, parts: list[_Part], errors: range) -> list[_Part]:
    """Parts whose sizes add up to the size of `rows`, but for `errors` all on one side.

    An error is a row that they miss, or else one that they have in excess. The search takes one
    part or leaves it: the largest, unless some row has only one.
    """
    waiting: list[tuple[int, int, list[_Part], list[_Part]]] = [(rows, 0, parts, [])]
    seen, effort = set(), EFFORT + len(parts)
    while waiting and effort > 0:
        left, excess, choices, taken = waiting.pop()
        missed = left.bit_count()
        if missed + excess in errors and not (missed and excess):
            return taken
        effort -= len(choices)
        spare = errors[-1] - excess
        choices = [
            part
            for part in choices
            if part.size - spare <= missed and part.size - spare <= (part.rows & left).bit_count()
        ]
        once = twice = 0
        for part in choices:
            once, twice = once | part.rows, twice | (once & part.rows)
        if not choices or (left & ~once).bit_count() > (0 if excess else spare):
            continue
        lone = left & once & ~twice
        part = next((part for part in reversed(choices) if part.rows & lone), choices[-1])
        choices.remove(part)
        waiting.append((left, excess, choices, taken))
        after = left & ~part.rows, excess + (part.rows & ~left).bit_count()
        if after not in seen:
            seen.add(after)
            waiting.append((*after, choices, [*taken, part]))
    return []
