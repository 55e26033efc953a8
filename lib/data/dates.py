"""Dates and times, from the distinct values of one column."""

import re
from collections.abc import Sequence

import pandas as pd

from lib.base.arrays import Array
from lib.data.values import Unreadable, all_read

_TIME = r"(?:[ T]\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?)?"
_ISO_DATE = re.compile(rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_TIME}(?:Z| ?[-+]\d\d:?\d\d)?")
_NUMERIC_DATE = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d){_TIME}")
_OTHER_DATE = re.compile(
    rf"(?:\d\d?[- ]?[A-Za-z]{{3,9}}[- ]?(?:\d{{4}}|\d\d)|[A-Za-z]{{3,9}} \d\d?,? \d{{4}}"
    rf"|(?:19|20)\d\d[01]\d[0-3]\d){_TIME}"
)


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
    return all_read(dates.to_numpy("datetime64[us]"), "is not a date such as 2024-01-31")
