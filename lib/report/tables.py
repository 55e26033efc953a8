"""A table as a page shows it, and as a spreadsheet should get it.

Numbers stay in columns of their own. On the page, a column "X" takes in its companions: "X lower"
and "X upper" as "0.81 (0.78 to 0.84)", "X %" as "567 (32.6%)" and "X SD" as "0.78 (0.01)".
"""

import re
from collections.abc import Callable, Hashable
from html import escape
from itertools import groupby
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


def as_html(table: pd.DataFrame, formats: Formats = None) -> str:
    """An index with no name is not shown.

    To save width, an index's outer levels become headings across the table: all but the last two,
    and any that never change.
    """
    shown = as_text(table, formats)
    names = list(table.index.names) if _is_indexed(table) else []
    outer = max(len(names) - 2, 0)
    while outer < len(names) - 1 and len(table.index.unique(outer)) == 1 and len(table) > 1:
        outer += 1
    rows, last = _heading_rows(shown.columns, names[outer:]), None
    head = len(rows)
    for key, cells in zip(_keys(table.index), shown.to_numpy().tolist(), strict=True):
        key = [_label(part) for part in key[: len(names)]]
        if outer and (last is None or key[:outer] != last[:outer]):
            width = len(names) - outer + len(cells)
            rows.append(f'<th class="group" colspan="{width}">{" · ".join(key[:outer])}</th>')
        labels = [
            "" if last and key[:end] == last[:end] and end < len(key) else key[end - 1]
            for end in range(outer + 1, len(key) + 1)
        ]
        rows.append("".join([*(f"<th>{each}</th>" for each in labels), *map(_td, cells)]))
        last = key
    rows = [f"<tr>{row}</tr>" for row in rows]
    return (
        f"<table><thead>{''.join(rows[:head])}</thead><tbody>{''.join(rows[head:])}</tbody></table>"
    )


def _heading_rows(columns: pd.Index, names: list[Any]) -> list[str]:
    keys, rows = _keys(columns), []
    for depth in range(1, columns.nlevels + 1):
        corner = [_label(name or "") if depth == columns.nlevels else "" for name in names]
        cells = [f"<th>{name}</th>" for name in corner]
        for key, same in groupby(key[:depth] for key in keys):
            cells.append(f'<th colspan="{len(list(same))}">{_label(key[-1])}</th>')
        rows.append("".join(cells))
    return rows


def _keys(index: pd.Index) -> list[Any]:
    return [key if isinstance(index, pd.MultiIndex) else (key,) for key in index]


def _label(value: Any) -> str:
    return escape(f"{value:g}" if _is_fraction(value) else str(value))


def _td(cell: str) -> str:
    """A figure may break before its brackets, but not inside them."""
    if _WORD.search(cell):
        return f"<td>{escape(cell)}</td>"
    parts = [
        f'<span class="figure-text">{escape(part)}</span>' for part in re.split(r" (?=\()", cell)
    ]
    return f"<td>{' '.join(parts)}</td>"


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
