"""The one reader: any file that `lib.data.formats` knows, or a DataFrame, as text cells.

Nothing is typed here, so `007` stays `007`. Rows are numbered as a spreadsheet shows them.
"""

import gzip
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError

from lib.data.formats import labelled, limits, parquet, redcap, text, workbook
from lib.data.formats.grid import FOOTER, HEAD, Grid
from lib.data.table import Table, column_key
from lib.data.values import decimal_marks
from lib.errors import InputError

_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|mean|average|count):?", re.IGNORECASE)
# An unnamed first column, and what readr and pandas call it when they save it again.
_ROW_NAMES = ("", "...1", "Unnamed: 0")
_DAMAGED = (
    EOFError,
    gzip.BadGzipFile,
    zlib.error,
    zipfile.BadZipFile,
    UnicodeError,
    ParseError,
    pa.ArrowException,
    CalamineError,
)

type Rows = Path | str | pd.DataFrame


def path_of(rows: Rows) -> Path:
    """The table's file or, for a DataFrame, what messages call it."""
    return Path("DataFrame" if isinstance(rows, pd.DataFrame) else rows).expanduser()


def read_table(
    rows: Rows,
    expect: Iterable[str | None] = (),
    missing: Sequence[str] = (),
    notes: str | None = None,
) -> Table:
    """Read a table. Columns that you `expect` help to find its sheet and its header row.

    A REDCap record's rows become one or, given the column of its `notes`, one for each note. They
    stay as they are if you expect a column that tells them apart.
    """
    path = path_of(rows)
    keys = {column_key(name) for name in expect if name}
    try:
        grid = _read_grid(rows, path, keys)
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
    _keep_data_rows(path, grid)
    cells, aside, ambiguous = _name_columns(path, grid)
    if cells.empty:
        raise InputError(f"{path} has no rows of data. Export it again, with a header and rows.")
    _refuse_totals(path, cells)
    table = Table(
        path,
        cells,
        grid.header_row,
        _decimal_mark(cells, grid.delimiter),
        missing,
        hidden_rows=cells.index.intersection(list(grid.hidden_rows)).tolist(),
        remarks=grid.remarks,
        ambiguous=ambiguous,
        aside=aside,
    )
    return redcap.read_records(table, keys, notes)


def _read_grid(rows: Rows, path: Path, keys: set[str]) -> Grid:
    if isinstance(rows, pd.DataFrame):  # read as its CSV file would be, but in memory
        limits.check_shape(path, *rows.shape)
        saved = rows.to_csv(index=any(name is not None for name in rows.index.names))
        return text.split_text(path, saved.encode(), ",", keys)
    limits.check(path, path.stat().st_size, limits.MAX_BYTES, "bytes")
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return parquet.read_parquet(path)
    if suffix in workbook.SUFFIXES:
        return workbook.read_workbook(path, keys)
    if suffix in labelled.READERS:
        return labelled.read_labelled(path)
    return text.read_text(path, keys)


def _keep_data_rows(path: Path, grid: Grid) -> None:
    """Drop empty rows, and what a database prints around its result: a rule and a row count."""
    dropped = np.arange(len(grid.numbers))
    for column in grid.columns:
        if len(dropped):
            cells = column.take(dropped) if len(dropped) < len(column) else column
            dropped = dropped[_blank(cells)]
    kept = np.delete(np.arange(len(grid.numbers)), dropped)

    def filled(place: int) -> list[str]:
        return [cell for column in grid.columns if (cell := column[place].as_py().strip())]

    if len(kept) and all(re.fullmatch("-{2,}", cell) for cell in filled(kept[0])):
        kept = kept[1:]
    while len(kept) and FOOTER.fullmatch(",".join(filled(kept[-1]))):
        kept = kept[:-1]
    limits.check_shape(path, len(kept), len(grid.columns))
    if len(kept) < len(grid.numbers):
        grid.numbers = grid.numbers[kept]
        if len(kept) and kept[-1] - kept[0] == len(kept) - 1:  # a slice needs no copy
            grid.columns = [column.slice(kept[0], len(kept)) for column in grid.columns]
        else:
            grid.columns = [column.take(kept) for column in grid.columns]


def _blank(column: pa.ChunkedArray) -> np.ndarray:
    return pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)).to_numpy()


def _name_columns(
    path: Path, grid: Grid
) -> tuple[pd.DataFrame, dict[str, pd.Series], dict[str, str]]:
    """The cells, any row numbers that were saved with them, and the names that are repeated."""
    places = defaultdict(list)
    for place, (name, column) in enumerate(zip(grid.header, grid.columns, strict=True), 1):
        if name.strip() or not _blank(column).all():
            name = " ".join(name.split()) or f"column {place}"
            _check_length(path, name, column, grid.numbers)
            places[column_key(name)].append((place, name, column))
    index = pd.Index(grid.numbers)
    cells, aside, ambiguous = {}, {}, {}
    for (place, name, column), *others in places.values():
        values = pd.array(column, dtype="str")
        if different := [where for where, _, other in others if not other.equals(column)]:
            ambiguous[name] = (
                f"is the name of columns {place} and {different[0]}, which differ. "
                "Rename one of them, or add the name to `exclude`."
            )
        elif place == 1 and grid.header[0].strip() in _ROW_NAMES and _are_row_numbers(column):
            aside[name] = pd.Series(values, index, name=name)
            grid.remarks.append(f"{name!r} numbers the rows, so is read only if it is named.")
        else:
            cells[name] = values
    if ambiguous and not cells:
        raise InputError(f"{path}, column {name!r} {ambiguous[name]}")
    return pd.DataFrame(cells, index=index, copy=False), aside, ambiguous


def _check_length(path: Path, name: str, column: pa.ChunkedArray, numbers: np.ndarray) -> None:
    limit = limits.MAX_CELL_LENGTH
    if column.nbytes > limit and (pc.max(pc.binary_length(column)).as_py() or 0) > limit:
        long = pc.utf8_length(column).to_numpy() > limit
        if long.any():
            raise InputError(
                f"{path}, column {name!r}, row {numbers[long.argmax()]}: the cell is longer than "
                f"{limit:,} characters, the limit. Shorten it."
            )


def _are_row_numbers(column: pa.ChunkedArray) -> bool:
    """Row names such as P001 are ids, and stay a column like any other."""
    return bool(pc.all(pc.ascii_is_decimal(column)).as_py()) and len(column.unique()) == len(column)


def _decimal_mark(cells: pd.DataFrame, delimiter: str) -> str:
    marks = Counter(map(decimal_marks, cells.head(HEAD).to_numpy().ravel()))
    if marks[","] > marks["."]:
        return ","
    # Semicolons suggest a country where 1.234 is over a thousand.
    return "" if delimiter == ";" and not marks["."] else "."


def _refuse_totals(path: Path, cells: pd.DataFrame) -> None:
    for number, row in cells.tail(3).iterrows():
        filled = row[row.str.strip() != ""]
        name, label = next(iter(filled.items()), ("", ""))
        if _TOTAL.fullmatch(label.strip()) and (cells[name] == label).sum() == 1:
            raise InputError(
                f"{path}, column {name!r}, row {number}: {label!r} marks a totals row. Delete it."
            )
