"""What a piece of text means: a number, a yes or no, a category or a date.

Each parser takes the distinct values of one column, stripped and with missing ones removed.
"""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from lib.arrays import Array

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
_TIME = r"(?:[ T]\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?)?"
_ISO_DATE = re.compile(rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_TIME}(?:Z| ?[-+]\d\d:?\d\d)?")
_NUMERIC_DATE = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d){_TIME}")
_OTHER_DATE = re.compile(
    rf"(?:\d\d?[- ]?[A-Za-z]{{3,9}}[- ]?(?:\d{{4}}|\d\d)|[A-Za-z]{{3,9}} \d\d?,? \d{{4}}"
    rf"|(?:19|20)\d\d[01]\d[0-3]\d){_TIME}"
)


class Unreadable(ValueError):
    """The value at `position` cannot be read. `problem` completes a sentence about it."""

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(problem)
        self.position = int(position)
        self.problem = problem


def fold(text: str) -> str:
    """The form in which two spellings of one value are equal.

    >>> fold("  Mitral  VALVE "), fold("2.0")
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
    keys = map(fold, values)
    return np.array(
        [1.0 if _YES.fullmatch(k) else 0.0 if _NO.fullmatch(k) else np.nan for k in keys]
    )


def parse(
    values: Sequence[str], kind: str | None, levels: Sequence[str] | None = None, decimal: str = "."
) -> Array:
    """Values of a variable type as floats. A category is its place in `levels`, or NaN."""
    if kind == "number":
        return _all_read(to_numbers(values, decimal), "is not a number")
    if kind == "binary":
        return _all_read(to_flags(values), "is not yes or no (1/0, yes/no, Y/N or true/false)")
    places = {fold(level): place for place, level in enumerate(levels or [])}
    return np.array([places.get(fold(value), np.nan) for value in values], dtype=float)


def looks_like_date(value: str) -> bool:
    return any(form.fullmatch(value) for form in (_ISO_DATE, _NUMERIC_DATE, _OTHER_DATE))


def to_dates(values: Sequence[str]) -> Array:
    """Dates and times. 01/02/2024 is read only if another value shows which part is the day.

    >>> to_dates(["01/02/2024", "13/02/2024"]).astype("datetime64[D]").astype(str).tolist()
    ['2024-02-01', '2024-02-13']
    """
    # pandas would complete a bare "2024" or "May" to a date.
    text = pd.Series([value if looks_like_date(value) else None for value in values], dtype="str")
    parts = text.str.extract(f"^{_NUMERIC_DATE.pattern}$").astype(float)
    day_first, month_first = parts[0] > 12, parts[1] > 12
    unsure = parts[0].notna() & (parts[0] != parts[1])
    if month_first.any():
        unsure = day_first
    elif day_first.any():
        unsure = parts[2] < 100  # 24-01-31 may have the year first.
    if unsure.any():
        raise Unreadable(
            unsure.argmax(),
            "is in a column that does not show the order of day, month and year. "
            "Write dates as 2024-01-31",
        )
    iso = r"\3-\2-\1" if day_first.any() else r"\3-\1-\2"
    text = text.str.replace(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})", iso, regex=True)
    dates = pd.to_datetime(text, format="mixed", errors="coerce", utc=True).dt.tz_localize(None)
    return _all_read(dates.to_numpy("datetime64[us]"), "is not a date such as 2024-01-31")


def _all_read(parsed: Array, problem: str) -> Array:
    if (unread := np.isnan(parsed)).any():
        raise Unreadable(int(unread.argmax()), f"{problem}. Correct it")
    return parsed
