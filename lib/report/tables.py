"""A table as a page shows it, and as a spreadsheet should get it.

Numbers stay in columns of their own. On the page, a column "X" takes in its companions: "X lower"
and "X upper" as "0.81 (0.78 to 0.84)", "X %" as "567 (32.6%)" and "X SD" as "0.78 (0.01)".
"""

import re
from collections.abc import Callable, Hashable
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import pandas as pd

from lib.privacy import spreadsheet_safe
from lib.report.estimates import UNKNOWN

Format = str | Callable[[Any], str]
Formats = Format | dict[Any, Format] | None

_COMPANIONS = ("lower", "upper", "%", "SD")
_WORD = re.compile(r"[^\W\d]{3}")


def as_text(table: pd.DataFrame, formats: Formats = None) -> pd.DataFrame:
    """Every cell as text. Numbers have 3 decimals unless `formats` says otherwise.

    >>> table = pd.DataFrame({"AUC": [0.8], "AUC lower": 0.7, "AUC upper": 0.9, "n": 1200})
    >>> as_text(table, {"AUC": "{:.2f}"}).to_dict("list")
    {'AUC': ['0.80 (0.70 to 0.90)'], 'n': ['1,200']}
    """
    columns = list(table.columns)
    companions = {_companion(column, ending) for column in columns for ending in _COMPANIONS}
    places = [place for place, column in enumerate(columns) if column not in companions]
    shown = table.iloc[:, places].astype(object)
    for place, (column, values) in enumerate(table.iloc[:, places].items()):
        own = formats
        if isinstance(formats, dict):
            own = formats.get(column, formats.get(_last(column)))
        others = [
            table[name] if (name := _companion(column, ending)) in columns else [None] * len(table)
            for ending in _COMPANIONS
        ]
        shown.isetitem(place, [_cell(own, *row) for row in zip(values, *others, strict=True)])
    return shown


def as_html(table: pd.DataFrame, name: str, formats: Formats = None) -> str:
    """An index with no name is not shown."""
    shown = as_text(table, formats)
    style = shown.style.set_uuid(name).format(escape="html")
    for axis in ("index", "columns"):
        style = style.format_index(escape="html", axis=axis, precision=3)
        style = style.format_index_names(escape="html", axis=axis)
    words = shown.map(lambda cell: bool(_WORD.search(cell))).any()
    if figures := [f"td.col{j}" for j, has_words in enumerate(words) if not has_words]:
        unbroken = {"selector": ", ".join(figures), "props": "white-space: nowrap"}
        style = style.set_table_styles([unbroken])
    return (style if _is_indexed(table) else style.hide()).to_html()


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """With one row of headings, and the byte-order mark by which Excel knows UTF-8."""
    headings = [
        ", ".join(filter(None, map(str, column))) if isinstance(column, tuple) else column
        for column in table.columns
    ]
    flat = table.set_axis(headings, axis="columns")
    flat = flat.map(lambda cell: _short(cell) if _is_fraction(cell) else cell)
    spreadsheet_safe(flat).to_csv(path, index=_is_indexed(table), encoding="utf-8-sig")


def _short(number: float) -> str:
    return f"{number:.6g}" if abs(number) < 1e5 else f"{number:.0f}"


def _is_fraction(cell: Any) -> bool:
    return isinstance(cell, Real) and not isinstance(cell, Integral) and not pd.isna(cell)


def _is_indexed(table: pd.DataFrame) -> bool:
    return any(name is not None for name in table.index.names)


def _last(column: Hashable) -> Hashable:
    return column[-1] if isinstance(column, tuple) else column


def _companion(column: Hashable, ending: str) -> Hashable:
    name = f"{_last(column)} {ending}"
    return (*column[:-1], name) if isinstance(column, tuple) else name


def _cell(format: Any, value: Any, lower: Any, upper: Any, percent: Any, sd: Any) -> str:
    def show(each: Any) -> str:
        if not isinstance(each, Real):
            return str(each)
        if format is None:
            return f"{each:,}" if isinstance(each, Integral) else f"{each:z,.3f}"
        return format(each) if callable(format) else format.format(each)

    if pd.isna(value):
        return UNKNOWN
    if pd.notna(lower) and pd.notna(upper):
        return f"{show(value)} ({show(lower)} to {show(upper)})"
    if pd.notna(percent):
        return f"{show(value)} ({percent:.1f}%)"
    return f"{show(value)} ({show(sd)})" if pd.notna(sd) else show(value)
