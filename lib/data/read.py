"""The one reader: CSV or TSV (also gzipped), Excel, Parquet and DataFrames, as text cells.

Nothing is typed here, so `007` stays `007`. Rows are numbered as a spreadsheet shows them. Text
goes through `csv` because it alone keeps blank rows in the count and reports an unclosed quote.
"""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import python_calamine

from lib.data.table import Table, column_key
from lib.data.values import decimal_marks
from lib.errors import InputError

MAX_BYTES = 2_000_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 150_000_000
MAX_CELL_LENGTH = 5_000_000

_HEAD = 100  # rows searched for the header
_BATCH = 200_000  # cells held as Python strings at one time
# In order of preference. Left to guess from the letters, the library takes a few accents for
# Baltic, and UTF-8 with a control character for Windows text.
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|mean|average|count):?", re.IGNORECASE)
_DAMAGED = (
    EOFError,
    gzip.BadGzipFile,
    zlib.error,
    zipfile.BadZipFile,
    UnicodeError,
    pa.ArrowException,
    python_calamine.CalamineError,
)

Row = list[str]
Rows: TypeAlias = Path | str | pd.DataFrame


def path_of(rows: Rows) -> Path:
    """The table's file or, for a DataFrame, what messages call it."""
    return Path("DataFrame" if isinstance(rows, pd.DataFrame) else rows).expanduser()


def read_table(rows: Rows, expect: Iterable[str | None] = (), missing: Sequence[str] = ()) -> Table:
    """Read a table. Columns that you `expect` help to find its sheet and its header row."""
    path = path_of(rows)
    keys = {column_key(name) for name in expect if name}
    try:
        cells, header_row, delimiter = _read_cells(rows, path, keys)
    except _DAMAGED as error:
        raise InputError(
            f"{path} is damaged, locked with a password, or not a {path.suffix} file ({error}). "
            "Export it again."
        ) from None
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror or error}. Check the path. In a study file, it starts "
            "from the study file's folder, or from --data-dir."
        ) from None
    if cells.empty:
        raise InputError(f"{path} has no rows of data. Export it again, with a header and rows.")
    _refuse_totals(path, cells)
    marks = Counter(map(decimal_marks, cells.head(_HEAD).to_numpy().ravel()))
    # Semicolons suggest a country where 1.234 is over a thousand.
    usual = "" if delimiter == ";" and not marks["."] else "."
    return Table(path, cells, header_row, "," if marks[","] > marks["."] else usual, missing)


def _read_cells(rows: Rows, path: Path, keys: set[str]) -> tuple[pd.DataFrame, int, str]:
    """The cells, the header's row number, and the delimiter if there is one."""
    if isinstance(rows, pd.DataFrame):  # read as its CSV file would be, but in memory
        saved = io.StringIO(rows.to_csv(index=rows.index.name is not None), newline="")
        return *_collect(path, _text_rows(path, saved, ",", keys), keys), ","
    _limit(path, path.stat().st_size, MAX_BYTES, "bytes")
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _read_parquet(path), 1, ""
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        return *_collect(path, _sheet_rows(path, keys), keys), ""
    text = _open_text(path)
    delimiter = max(",;\t|", key=lambda mark: _fit(text, mark, keys))
    return *_collect(path, _text_rows(path, text, delimiter, keys), keys), delimiter


def _limit(path: Path, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(f"{path} has more than {limit:,} {what}, the limit. Export less.")


def _limit_shape(path: Path, rows: int, columns: int) -> None:
    _limit(path, rows, MAX_ROWS, "rows")
    _limit(path, columns, MAX_COLUMNS, "columns")
    _limit(path, rows * columns, MAX_CELLS, "cells")


def _open_text(path: Path) -> TextIO:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        buffer = io.BytesIO()
        while block := file.read(1 << 24):
            buffer.write(block)
            _limit(path, buffer.tell(), MAX_BYTES, "bytes once unpacked")
    buffer.seek(0)
    matches = charset_normalizer.from_bytes(
        buffer.getvalue(), cp_isolation=_ENCODINGS, threshold=np.inf, preemptive_behaviour=False
    )
    possible = {name for match in matches for name in match.could_be_from_charset}
    if not possible:
        raise InputError(f"{path} is not text. Save it as CSV (UTF-8), .xlsx or .parquet.")
    encoding = min(possible, key=_ENCODINGS.index).replace("utf_8", "utf_8_sig")
    return io.TextIOWrapper(buffer, encoding, newline="")


def _peek(text: TextIO, delimiter: str, keys: set[str]) -> tuple[list[Row], Row]:
    """The first rows, and the header among them."""
    csv.field_size_limit(MAX_CELL_LENGTH)
    head: list[Row] = [[]]
    with suppress(csv.Error):  # The full reading reports it, with its row.
        head.extend(islice(csv.reader(text, delimiter=delimiter), _HEAD))
    text.seek(0)
    return head, head[_find_header(head, keys)]


def _fit(text: TextIO, delimiter: str, keys: set[str]) -> tuple[int, int, int]:
    """A delimiter is better if it shows more expected names, then more rows of equal width."""
    head, header = _peek(text, delimiter, keys)
    return _matches(header, keys), sum(len(row) == len(header) > 1 for row in head), len(header)


def _text_rows(path: Path, text: TextIO, delimiter: str, keys: set[str]) -> Iterator[Row]:
    # Unless the header is padded too, a note's leading spaces are its own: offsets count them.
    padded = any(name.startswith(" ") for name in _peek(text, delimiter, keys)[1][1:])
    number = 0
    try:
        for row in csv.reader(text, delimiter=delimiter, skipinitialspace=padded, strict=True):
            number += 1
            yield row
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: a quotation mark is not closed, or a cell is longer than "
            f"{MAX_CELL_LENGTH:,} characters ({error}). Put such a cell in quotes, double the "
            "quotation marks inside it, or shorten it."
        ) from None


def _sheet_rows(path: Path, keys: set[str]) -> Iterator[Row]:
    """The rows of the sheet that has the most expected columns."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        _limit(path, size, MAX_BYTES, "bytes once unpacked")
    with python_calamine.CalamineWorkbook.from_path(path) as book:
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }

    def rows(name: str, count: int | None = None) -> Iterator[Row]:
        _limit_shape(path, sheets[name].total_height, sheets[name].total_width)
        cells = sheets[name].to_python(skip_empty_area=False, nrows=count)
        return ([_cell_text(cell) for cell in row] for row in cells)

    found = {
        name: max((_matches(row, keys) for row in rows(name, _HEAD)), default=-1) for name in sheets
    }
    best = [name for name in found if found[name] == max(found.values())]
    if len(best) > 1 and found[best[0]] > 0:
        raise InputError(
            f"{path}: sheets {best[0]!r} and {best[1]!r} both have the columns. "
            "Save the rows to use as a workbook with one such sheet."
        )
    return rows(best[0])


def _cell_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _read_parquet(path: Path) -> pd.DataFrame:
    with pq.ParquetFile(path) as file:
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        _limit_shape(path, file.metadata.num_rows, len(names))
        columns = []
        for name in names:
            column = file.read([name]).column(0)
            if pa.types.is_nested(column.type):
                raise InputError(f"{path}, column {name!r} holds lists or records. Remove it.")
            columns.append(column.cast(pa.large_string()).fill_null(""))
        cells = _frame(path, names, columns, np.arange(file.metadata.num_rows) + 1)
    for name in cells:
        longest = cells[name].str.len().max()
        _limit(path, longest, MAX_CELL_LENGTH, f"characters in a cell of column {name!r}")
    return cells[(cells != "").any(axis=1)]


def _matches(row: Row, keys: set[str]) -> int:
    return len(keys & {column_key(cell) for cell in row[:MAX_COLUMNS] if len(cell) < 500})


def _find_header(head: list[Row], keys: set[str]) -> int:
    """Of the rows with the most expected names, the first that is nearly as full as any."""
    matches = [_matches(row, keys) for row in head]
    # R and pandas leave the first column unnamed, so it does not count.
    filled = {
        place: sum(bool(cell.strip()) for cell in row[1:]) or 0.5 * any(map(str.strip, row))
        for place, row in enumerate(head)
        if matches[place] == max(matches)
    }
    return next(place for place in filled if filled[place] >= 0.75 * max(filled.values()))


def _collect(path: Path, rows: Iterator[Row], keys: set[str]) -> tuple[pd.DataFrame, int]:
    """The cells below the header, and the header's row number."""
    head = list(islice(rows, _HEAD)) or [[]]
    place = _find_header(head, keys)
    header = head[place]
    width = len(header)
    _limit_shape(path, 0, width)
    if not _matches(header, keys) and sum(bool(decimal_marks(c)) for c in header) > width / 2:
        raise InputError(f"{path}, row {place + 1} holds numbers. Add a row of column names.")
    numbers: list[int] = []
    batch: Row = []
    chunks: list[list[pa.Array]] = [[] for _ in header]

    def store() -> None:
        _limit_shape(path, len(numbers), width)
        cells = pa.array(batch, pa.large_string())
        for column, chunk in enumerate(chunks):
            chunk.append(cells.take(np.arange(column, len(cells), width)))
        batch.clear()

    for number, row in enumerate(chain(head[place + 1 :], rows), place + 2):
        if not any(map(str.strip, row)):
            _limit_shape(path, number, 0)
            continue
        if len(row) != width:
            raise InputError(
                f"{path}, row {number} does not have the header's {width} cells, but "
                f"{len(row)}. Put quotes around cells that hold the separator, complete the "
                "row, or delete it if it holds totals or a comment."
            )
        numbers.append(number)
        batch += row
        if len(batch) >= _BATCH:
            store()
    store()
    return _frame(path, header, list(map(pa.chunked_array, chunks)), numbers), place + 1


def _frame(path: Path, header: Row, columns: list[pa.ChunkedArray], numbers: Any) -> pd.DataFrame:
    cells = {}
    seen: dict[str, int] = {}
    for place, (name, column) in enumerate(zip(header, columns, strict=True), 1):
        text = pd.array(column, dtype="str")
        if not name.strip() and not any(map(str.strip, text.unique())):
            continue
        name = " ".join(name.split()) or f"column {place}"
        if (first := seen.setdefault(column_key(name), place)) != place:
            raise InputError(
                f"{path}: columns {first} and {place} are both named {name!r}. Rename one."
            )
        cells[name] = text
    return pd.DataFrame(cells, index=np.asarray(numbers, dtype=int), copy=False)


def _refuse_totals(path: Path, cells: pd.DataFrame) -> None:
    for number, row in cells.tail(3).iterrows():
        filled = row[row.str.strip() != ""]
        name, label = next(iter(filled.items()), ("", ""))
        if _TOTAL.fullmatch(label.strip()) and (cells[name] == label).sum() == 1:
            raise InputError(
                f"{path}, column {name!r}, row {number}: {label!r} marks a totals row. Delete it."
            )
