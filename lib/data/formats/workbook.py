"""Spreadsheets: which sheet, and what its merged cells hold."""

import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from lib.data.formats import limits, sheet_layout
from lib.data.formats.grid import (
    HEAD,
    Grid,
    Row,
    check_header,
    collect,
    find_header,
    matches,
)
from lib.data.formats.sheet_layout import Merge
from lib.data.problems import some
from lib.errors import InputError

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_workbook(path: Path, keys: set[str]) -> Grid:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            limits.check_bytes(path, sum(member.file_size for member in archive.infolist()))
    try:
        sheet, others = _choose_sheet(path, keys)
    except CalamineError as error:
        if "limit exceeded" in str(error).lower():
            sheet_layout.refuse_oversized(path)
        raise
    hidden, merges = sheet_layout.hidden_rows_and_merges(path, sheet)
    head = _head(sheet) or [[]]
    place = find_header(_fill_down(head, merges), keys)
    # A name that is merged over two or three rows ends the header at the lowest.
    lower = [end[0] for start, end in merges if start[0] <= place < end[0] <= place + 2]
    place = max(lower, default=place)
    header = _fill_down(head, merges)[min(place, len(head) - 1)]
    check_header(path, header, place + 1, keys)
    merges = [merge for merge in merges if merge[0][0] > place]
    grid = collect(path, header, place + 1, islice(_filled(_rows(sheet), merges), place + 1, None))
    if others:
        grid.remarks.append(f"Sheet {sheet.name!r} is read, and not {some(others, 10)}.")
    if merges:
        grid.remarks.append(
            f"Merged cells give their value to each that they cover: {len(merges):,}."
        )
    if hidden is None:
        grid.remarks.append("Any hidden rows are read too. Save as .xlsx to have them found.")
    grid.hidden_rows = hidden or ()
    return grid


def _choose_sheet(path: Path, keys: set[str]) -> tuple[CalamineSheet, list[str]]:
    """The visible sheet that has the most expected columns, and others that might be meant."""
    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = {name: _load(path, book, name) for name in visible}
    found = {
        name: max((matches(row, keys) for row in _head(sheet)), default=-1)
        for name, sheet in sheets.items()
    }
    most = max(found.values(), default=-1)
    if most < bool(keys) and len(visible) < len(names):
        raise InputError(
            f"{path}: no visible sheet has the columns, and hidden sheets are not read: "
            f"{some(name for name in names if name not in visible)}. Unhide the one to "
            "use, or correct the columns' names."
        )
    best = [name for name in found if found[name] == most]
    if not best:
        raise InputError(f"{path} has no sheets. Export it again.")
    if len(best) > 1 and most > 0:
        raise InputError(
            f"{path}: sheets {best[0]!r} and {best[1]!r} both have the columns. "
            "Hide or delete all but the one to use."
        )
    rivals = [name for name in found if name != best[0] and found[name] >= min(most, 1)]
    return sheets[best[0]], rivals


def _load(path: Path, book: CalamineWorkbook, name: str) -> CalamineSheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
    rows, columns = sheet.end or (0, 0)
    sheet_layout.check_extent(path, f"sheet {name!r}", rows + 1, columns + 1)
    return sheet


def _head(sheet: CalamineSheet) -> list[Row]:
    return list(islice(_rows(sheet), HEAD))


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    """From cell A1, wherever the first value is."""
    if sheet.start is None:
        return
    margin = [""] * sheet.start[1]
    blank = [""] * sheet.width
    for row in sheet.iter_rows():
        yield [] if row == blank else margin + [_cell_text(cell) for cell in row]


def _cell_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _fill_down(head: list[Row], merges: list[Merge]) -> list[Row]:
    """A title that is merged across the sheet stays one cell, so is not taken for the header."""
    down = [(start, (end[0], start[1])) for start, end in merges if start[0] < HEAD]
    return list(_filled((row.copy() for row in head), down))


def _filled(rows: Iterator[Row], merges: list[Merge]) -> Iterator[Row]:
    """A merged cell stores its value once, at its top left, and shows it across its whole area."""
    waiting = sorted(merges, reverse=True)
    covering: list[tuple[int, int, int, str]] = []
    for place, row in enumerate(rows):
        while waiting and waiting[-1][0][0] <= place:
            (_, left), (bottom, right) = waiting.pop()
            # A cell that is alone in its row is a heading or a comment.
            if left < len(row) and len(row) - row.count("") + len(covering) > 1:
                covering.append((bottom, left, right, row[left]))
        for _, left, right, value in covering:
            for column in range(left, min(right + 1, len(row))):
                row[column] = value
        covering = [each for each in covering if each[0] > place]
        yield row
