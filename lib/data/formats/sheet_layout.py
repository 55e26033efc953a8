"""What calamine does not tell of a sheet: its hidden rows, and how far an oversized one goes."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineSheet, CalamineWorkbook
lazy import xlrd

from lib.data.formats import limits

Merge = tuple[tuple[int, int], tuple[int, int]]  # first and last (row, column), from 0

_ROW = re.compile(rb"<(?:\w+:)?row\b([^>]*)>")
_ROW_NUMBER = re.compile(rb"""\sr=["'](\d+)""")
_HIDDEN = re.compile(rb"""\shidden=["'](1|true)""")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*><(?!/)')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def check_extent(path: Path, sheet: str, rows: int, columns: int) -> None:
    fix = f"If {sheet} has a stray cell far from its table, delete that. Otherwise export less"
    limits.check(path, rows * columns, limits.MAX_SHEET_CELLS, "cells in a sheet", fix)
    limits.check_shape(path, rows, columns, fix)


def refuse_oversized(path: Path) -> None:
    """Say how far the sheet reaches, which shows where to look for a stray cell."""
    if _is_xlsx(path):
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                _check_reach(path, name)
    check_extent(path, "a sheet", limits.MAX_SHEET_CELLS + 1, 1)


def _check_reach(path: Path, name: str) -> None:
    rows = columns = 0
    for block in _sheet_xml(path, name):
        if cells := _FILLED_CELL.findall(block):
            rows = max(rows, int(cells[-1][1]))
            columns = max(columns, *map(_column, {letters for letters, _ in cells}))
            sheet = f"sheet {name!r}, which reaches row {rows:,} and column {columns:,},"
            check_extent(path, sheet, rows, columns)


def hidden_rows_and_merges(
    path: Path, sheet: CalamineSheet
) -> tuple[list[int] | None, list[Merge]]:
    """Hidden rows are numbered from 1, and are None where they cannot be found."""
    if path.suffix.lower() == ".ods":
        return _ods_layout(path, sheet)
    hidden = None
    if _is_xlsx(path):
        hidden = list(_xlsx_hidden_rows(path, sheet.name))
    elif path.suffix.lower() == ".xls":
        hidden = _xls_hidden_rows(path, sheet.name)
    return hidden, sheet.merged_cell_ranges


def _is_xlsx(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def _column(letters: bytes) -> int:
    """
    >>> _column(b"A"), _column(b"XFD")
    (1, 16384)
    """
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _sheet_xml(path: Path, name: str) -> Iterator[bytes]:
    """A sheet's XML, in blocks that end with a row."""
    with zipfile.ZipFile(path) as archive:
        members = {member.lower().replace("\\", "/"): member for member in archive.namelist()}

        def follow(part: str, attribute: str, value: str) -> str:
            """The part that another links to."""
            folder, file = posixpath.split(part)
            links = archive.read(members[posixpath.join(folder, "_rels", f"{file}.rels")])
            targets = (
                link.attrib["Target"]
                for link in ElementTree.fromstring(links)
                if link.attrib[attribute].rpartition("/")[2] == value
            )
            return posixpath.normpath(posixpath.join("/", folder, next(targets)))[1:].lower()

        book = follow("", "Type", "officeDocument")
        sheets = ElementTree.fromstring(archive.read(members[book])).iterfind(".//{*}sheet")
        sheet = next(each for each in sheets if each.get("name") == name)
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        with archive.open(members[follow(book, "Id", link)]) as file:
            rest = b""
            while block := file.read(1 << 22):
                whole, end, rest = (rest + block).rpartition(b"row>")
                yield whole + end
            yield rest


def _xlsx_hidden_rows(path: Path, name: str) -> Iterator[int]:
    if not any(b"hidden=" in block for block in _sheet_xml(path, name)):
        return
    number = 0
    for block in _sheet_xml(path, name):
        for attributes in _ROW.findall(block):
            stated = _ROW_NUMBER.search(attributes)
            number = int(stated[1]) if stated else number + 1
            if _HIDDEN.search(attributes):
                yield number


def _xls_hidden_rows(path: Path, name: str) -> list[int] | None:
    try:
        with xlrd.open_workbook(path, io.StringIO(), formatting_info=True, on_demand=True) as book:
            rows = book.sheet_by_name(name).rowinfo_map
    except xlrd.XLRDError, xlrd.compdoc.CompDocError:
        return None
    return [place + 1 for place, row in rows.items() if row.hidden]


def _ods_layout(path: Path, sheet: CalamineSheet) -> tuple[list[int], list[Merge]]:
    hidden: list[int] = []
    merges: list[Merge] = []
    row, last = 0, (sheet.end or (0, 0))[0] + 1

    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_ODS}number-{what}", 1))

    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag == f"{_ODS}table":
                if element.get(f"{_ODS}name") == sheet.name:
                    break
                hidden, merges, row = [], [], 0
            elif element.tag == f"{_ODS}table-row":
                column, end = 0, row + count(element, "rows-repeated")
                for cell in element:
                    down, across = count(cell, "rows-spanned"), count(cell, "columns-spanned")
                    if down * across > 1:
                        merges.append(((row, column), (row + down - 1, column + across - 1)))
                    column += count(cell, "columns-repeated")
                if element.get(f"{_ODS}visibility", "visible") != "visible":
                    hidden += range(row + 1, min(end, last) + 1)
                row = end
                element.clear()
    return hidden, merges
