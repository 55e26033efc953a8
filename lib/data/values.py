"""What a piece of text means: a number, a yes or no, or a category.

Each parser takes the distinct values of one column, stripped and with missing ones removed.
"""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from lib.base.arrays import Array

# "None" and "unknown" are left out on purpose: both are real categories in registries.
USUAL_MISSING = frozenset({"", "na", "n/a", "nan", "nat", "null", "#n/a", "<na>", ".", r"\n"})
ZERO_FRACTION = r"^(-?\d+)[.,]0{1,2}$"

_ZERO_FRACTION = re.compile(ZERO_FRACTION)
_YES = re.compile(r"y|yes|t|true|1([.,]0*)?(e[-+]?0+)?")
_NO = re.compile(r"n|no|f|false|0([.,]0*)?(e[-+]?0+)?")
_PLAIN = re.compile(r"[-+0-9.eE]*")
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for mark, group in [(".", ","), (",", ".")]
}


class Unreadable(ValueError):
    """The value at `position` cannot be read. `problem` completes a sentence about it."""

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(problem)
        self.position = int(position)
        self.problem = problem


def plain_spelling(text: str) -> str:
    """The form in which two spellings of one value are equal.

    >>> plain_spelling("  Mitral  VALVE "), plain_spelling("2.0")
    ('mitral valve', '2')
    """
    return _ZERO_FRACTION.sub(r"\1", " ".join(unicodedata.normalize("NFKC", text).split())).lower()


def decimal_marks(value: str) -> str:
    """The decimal marks under which `value` is a number: none, one, or both.

    >>> decimal_marks("1,5"), decimal_marks("1,234.5"), decimal_marks("1,234"), decimal_marks("x")
    (',', '.', '.,', '')
    """
    return "".join(mark for mark, form in _WRITTEN_WITH.items() if form.fullmatch(value))


def to_numbers(values: Sequence[str], decimal: str = ".") -> Array:
    """Numbers, with NaN for words. `decimal` is the mark that the rest of the file uses.

    1,234 is read only if the column's other values show what its comma is, or the file uses
    decimal commas. A thousands separator is never assumed. The same goes for 1.234.

    >>> to_numbers(["1,234", "0,5", "high"]).tolist()
    [1.234, 0.5, nan]
    """
    if decimal == "." and _PLAIN.fullmatch("".join(values)):
        try:
            numbers = np.array(values, dtype=float)
            return np.where(np.isfinite(numbers), numbers, np.nan)
        except ValueError:
            pass
    values = [unicodedata.normalize("NFKC", value).replace("−", "-") for value in values]
    marks = [decimal_marks(value) for value in values]
    shown = {mark for mark in marks if len(mark) == 1}
    numbers = np.full(len(values), np.nan)
    for position, (value, mark) in enumerate(zip(values, marks, strict=True)):
        if ambiguous := _AMBIGUOUS.fullmatch(value):
            if len(shown) > 1 or (not shown and ambiguous[1] != decimal):
                raise Unreadable(
                    position,
                    f"could be {value.replace(',', '.')} or {value.replace(ambiguous[1], '')}. "
                    "Write numbers with one kind of decimal mark and no thousands separator",
                )
            mark = min(shown, default=decimal)
        if mark:
            digits = re.sub(rf"[^-+\deE{mark[0]}]", "", value)
            numbers[position] = float(digits.replace(",", "."))
    return np.where(np.isfinite(numbers), numbers, np.nan)


def to_flags(values: Sequence[str]) -> Array:
    """1 for yes, 0 for no and NaN for anything else."""
    keys = map(plain_spelling, values)
    return np.array(
        [1.0 if _YES.fullmatch(k) else 0.0 if _NO.fullmatch(k) else np.nan for k in keys]
    )


def parse(
    values: Sequence[str], kind: str | None, levels: Sequence[str] | None = None, decimal: str = "."
) -> Array:
    """Values of a variable type as floats. A category is its place in `levels`, or NaN."""
    if kind == "number":
        return all_read(to_numbers(values, decimal), "is not a number")
    if kind == "binary":
        return all_read(to_flags(values), "is not yes or no (1/0, yes/no, Y/N or true/false)")
    places = {plain_spelling(level): place for place, level in enumerate(levels or [])}
    return np.array([places.get(plain_spelling(value), np.nan) for value in values], dtype=float)


def all_read(parsed: Array, problem: str) -> Array:
    if (unread := np.isnan(parsed)).any():
        raise Unreadable(int(unread.argmax()), f"{problem}. Correct it")
    return parsed
