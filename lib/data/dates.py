"""Dates and times, from the distinct values of one column."""

import re
from collections.abc import Sequence

import pandas as pd

from lib.base.arrays import Array
from lib.data.values import Unreadable, all_read

_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?"
_ZONE = r" ?(?:Z|(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?|[A-Z]{1,3}[TC])"
_TIME = rf"(?:(?:[T:]|,? +){_CLOCK}(?:{_ZONE})?)?"
_ISO_DATE = re.compile(rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?(?:{_TIME}|Z| ?[-+]\d\d:?\d\d)")
_NUMERIC_DATE = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d){_TIME}")
_OTHER_DATE = re.compile(
    r"(?:\d\d?[- /]?[A-Za-z]{3,9}[- /]?(?:\d{4}|\d\d)|[A-Za-z]{3,9} +\d\d?,? \d{4}"
    rf"|(?:19|20)\d\d[01]\d[0-3]\d){_TIME}"
)
_DATE = re.compile("|".join(form.pattern for form in (_ISO_DATE, _NUMERIC_DATE, _OTHER_DATE)))
_ZONED = rf"({_CLOCK}|^\d{{4}}-\d\d-\d\d)({_ZONE})$"
_SAS_DAY = r"^(\d\d?-?[A-Za-z]{3}-?\d+|\d{4}-\d\d-\d\d):"  # as in 01JAN2021:08:30:00
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? ", re.IGNORECASE)
_DOTTED_CLOCK = re.compile(r"(?<=\d) (\d\d?)\.(\d\d)\.")
_STAMP = re.compile(r"((?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d)T?([01]\d|2[0-3])([0-5]\d)([0-5]\d)?")
_EXCEL_EPOCH = pd.Timestamp("1899-12-30")
# 1980 to 2064. SAS and Stata count from 1960, so their days until 2040 fall short of this.
_EXCEL_DAYS = (29_221, 60_000)


def _as_date(value: str) -> str | None:
    """A date without its day of the week, and with Oracle's or HL7's time in the usual form.

    >>> _as_date("Wed, 1 Jan 2020"), _as_date("01-JAN-20 08.30.00 AM"), _as_date("202001010830")
    ('1 Jan 2020', '01-JAN-20 08:30:00 AM', '20200101 08:30')
    """
    if _DATE.fullmatch(value):
        return value
    value = _DOTTED_CLOCK.sub(r" \1:\2:", _WEEKDAY.sub("", value))
    if stamp := _STAMP.fullmatch(value):
        value = f"{stamp[1]} {':'.join(filter(None, stamp.groups()[1:]))}"
    return value if _DATE.fullmatch(value) else None


def looks_like_date(value: str) -> bool:
    return _as_date(value) is not None


def to_offsets(values: Sequence[str]) -> Array:
    """Minutes ahead of UTC, or NaN where a time does not say.

    >>> to_offsets(["2024-03-10 08:00-03:30", "2024-03-10T08:00Z", "2024-03-10"]).tolist()
    [-210.0, 0.0, nan]
    """
    zones = pd.Series(values, dtype="str").str.extract(_ZONED)[1].str.strip()
    parts = zones.replace(["Z", "UTC", "GMT"], "+00").str.extract(r"([-+])(\d\d?):?(\d\d)?$")
    minutes = 60 * parts[1].astype(float) + parts[2].astype(float).fillna(0)
    return minutes.where(parts[0] == "+", -minutes).to_numpy() + 0.0


def to_dates(values: Sequence[str]) -> Array:
    """Dates and times, by the clock on the wall: an offset from UTC is dropped, not applied.

    01/02/2024 is read only if another value shows which part is the day.

    >>> to_dates(["01/02/2024", "13/02/2024"]).astype("datetime64[D]").astype(str).tolist()
    ['2024-02-01', '2024-02-13']
    """
    # pandas would complete a bare "2024" or "May" to a date.
    text = pd.Series([_as_date(value) for value in values], dtype="str")
    text = text.str.replace(_ZONED, r"\1", regex=True)
    text = text.str.replace(_SAS_DAY, r"\1 ", regex=True)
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
    dates = pd.to_datetime(text, format="mixed", errors="coerce").astype("datetime64[us]")
    if dates.isna().any():
        dates = dates.fillna(_from_day_numbers(pd.Series(values, dtype="str")))
    return all_read(dates.to_numpy("datetime64[us]"), "is not a date such as 2024-01-31")


def _from_day_numbers(text: pd.Series) -> pd.Series:
    """Excel's count of days, which shows where a date has lost its format."""
    days = text.where(text.str.fullmatch(r"\d{5}([.,]\d+)?")).str.replace(",", ".").astype(float)
    seconds = (days.where(days.between(*_EXCEL_DAYS)) * 86_400).round()
    return _EXCEL_EPOCH + pd.to_timedelta(seconds, unit="s")
