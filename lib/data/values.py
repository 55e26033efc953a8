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
# Numbers that registries use for "not recorded", "not asked" and the like.
MISSING_NUMBER = re.compile(r"-[1-9]|-?(9+[789]|88+|77+|9+\.9+)|[789]|666+")
ZERO_FRACTION = r"^(-?\d+)[.,]0{1,2}$"

_ZERO_FRACTION = re.compile(ZERO_FRACTION)
_YES = re.compile(r"y|yes|t|true|checked|1([.,]0*)?(e[-+]?0+)?")
_NO = re.compile(r"n|no|f|false|unchecked|0([.,]0*)?(e[-+]?0+)?")
_TYPOGRAPHY = str.maketrans("‘’“”‐‑–—", "''\"\"----", "\0\u200b")
_PLAIN = re.compile(r"[-0-9.eE]*(?:(?<=[eE])\+[-0-9.eE]*)*")
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for mark, group in [(".", ","), (",", ".")]
}
# Only known units: "3a" and "2VD" are categories.
_UNIT = re.compile(
    r"%|percent|°?[cf]|[kmun]?g|lbs?|[cm]?m[23]?|in|[dm]?l|cc|fl|pg|mmhg|kpa|cmh2o|bpm|m?s|sec"
    r"|mins?|h|hrs?|days?|weeks?|months?|y|yrs?|years?|units?|iu|[mu]?mol|meq|mcg"
    r"|(x?10[\^e*]?\d+|[a-z]*)/(1[.,]73)?[a-z][a-z\d/.,]*"
)
_UNIT_SPELLINGS = {"percent": "%", "lbs": "lb", "sec": "s", "cc": "ml", "°c": "c", "°f": "f"}
_UNIT_SPELLINGS |= dict.fromkeys(["yr", "yrs", "year", "years"], "y")
_UNIT_SPELLINGS |= dict.fromkeys(["hr", "hrs", "hour", "hours"], "h")
_UNIT_SPELLINGS |= dict.fromkeys(["mins", "minute", "minutes"], "min")
_UNIT_SPELLINGS |= dict.fromkeys(["secs", "second", "seconds"], "s")
_UNIT_SPELLINGS |= {f"{unit}s": unit for unit in ("day", "week", "month", "unit", "kg")}
_MEASUREMENT = re.compile(
    r"(?P<limit>[<>＜＞]=?|[≤≥≦≧⩽⩾]|(?i:over|above|under|below|(?:more|greater|less) than))?"
    r"\s*(?P<number>[-+−]?[.,]?\d(?:[\d.,'’]|\s(?=\d)|[eE][-+]?\d)*)"
    r"\s*(?P<unit>.*)"
)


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


def category_key(text: str) -> str:
    """As `plain_spelling`, but curly quotes, dashes and a closing full stop do not matter either.

    >>> category_key("Valve."), category_key("Re–do") == category_key("re-do"), category_key(".")
    ('valve', True, '.')
    """
    return re.sub(r"(?<=[^\W\d])\.$", "", plain_spelling(text.translate(_TYPOGRAPHY)))


def column_key(name: str) -> str:
    """Column names match whatever their case, and whether they use spaces or underscores."""
    return plain_spelling(name).replace(" ", "_")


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


def unit_key(unit: str) -> str:
    """The form in which two spellings of one unit are equal.

    >>> unit_key("µmol / L") == unit_key("umol/l"), unit_key("kg/m²") == unit_key("kg/m^2")
    (True, True)
    """
    key = re.sub(r"[\s^]", "", plain_spelling(unit)).replace("μ", "u").replace("×", "x")
    return _UNIT_SPELLINGS.get(key, key)


def split_measurement(value: str, unit: str | None = None) -> tuple[str, str, str]:
    """The limit sign, number and unit. Anything else comes back whole, in the number's place.

    >>> split_measurement(">60 mL/min"), split_measurement("35%"), split_measurement("3a")
    (('>', '60', 'mL/min'), ('', '35', '%'), ('', '3a', ''))
    """
    if not _PLAIN.fullmatch(value) and (found := _MEASUREMENT.fullmatch(value)):
        key = unit_key(found["unit"])
        if key == "+" and not found["limit"]:  # 90+, as ages are often given
            return "≥", found["number"], ""
        if key in ("", unit_key(unit or "")) or _UNIT.fullmatch(key):
            return found["limit"] or "", found["number"], found["unit"]
    return "", value, ""


def to_measurements(
    values: Sequence[str], decimal: str = ".", unit: str | None = None, at_limit: bool = False
) -> Array:
    """As `to_numbers`, but they may carry one unit, and with `at_limit`, >60 is 60."""
    if _PLAIN.fullmatch("".join(values)):
        return to_numbers(values, decimal)
    numbers = []
    for position, value in enumerate(values):
        limit, number, written = split_measurement(value, unit)
        unit = unit or written
        if written and unit_key(written) != unit_key(unit):
            raise Unreadable(position, f"is not in {unit}. Convert the column to one unit")
        numbers.append(number if at_limit or not limit else value)
    return to_numbers(numbers, decimal)


def to_flags(values: Sequence[str]) -> Array:
    """1 for yes, 0 for no and NaN for anything else."""
    keys = map(category_key, values)
    return np.array(
        [1.0 if _YES.fullmatch(k) else 0.0 if _NO.fullmatch(k) else np.nan for k in keys]
    )


def parse(
    values: Sequence[str],
    kind: str | None,
    levels: Sequence[str] | None = None,
    decimal: str = ".",
    unit: str | None = None,
    at_limit: bool = False,
) -> Array:
    """Values of a variable type as floats. A category is its place in `levels`, or NaN."""
    if kind == "number":
        return all_read(to_measurements(values, decimal, unit, at_limit), "is not a number")
    if kind == "binary":
        return all_read(to_flags(values), "is not yes or no (1/0, yes/no, Y/N or true/false)")
    # A study may have declared two levels that differ only in punctuation.
    exact, alike = (
        {key(level): place for place, level in enumerate(levels or [])}
        for key in (plain_spelling, category_key)
    )
    places = [exact.get(plain_spelling(v), alike.get(category_key(v), np.nan)) for v in values]
    return np.array(places, dtype=float)


def all_read(parsed: Array, problem: str) -> Array:
    if (unread := np.isnan(parsed)).any():
        raise Unreadable(int(unread.argmax()), f"{problem}. Correct it")
    return parsed
