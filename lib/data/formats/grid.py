"""A header and columns of text, and how they are found among a file's rows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from lib.base.arrays import Array
from lib.data.formats import limits
from lib.data.table import column_key
from lib.data.values import decimal_marks
from lib.errors import InputError

HEAD = 100  # rows searched for the header
_BATCH = 200_000  # cells held as Python strings at one time
# What SQL Server, PostgreSQL, Oracle, MySQL and DB2 print below the result of a query.
FOOTER = re.compile(
    r"\s*(\(?\d[\d,.]* (row|record)(s|\(s\))?( affected| selected| returned| in set.*)?\)?\.?"
    r"|\(\d[\d,.]*( [^\W\d]+(\(\w+\))?){1,3}\)|total (rows|records): \d+|completion time: .*)\s*",
    re.IGNORECASE,
)

Row = list[str]


@dataclass
class Grid:
    """A table as its file has it: names may be blank or repeated, and rows may be empty."""

    header: Row
    columns: list[pa.ChunkedArray]
    numbers: Array
    header_row: int = 1
    delimiter: str = ""
    hidden_rows: Sequence[int] = ()
    remarks: list[str] = field(default_factory=list)


def matches(row: Row, keys: set[str]) -> int:
    """How many of the expected columns a row names."""
    return len(keys & {column_key(cell) for cell in row[: limits.MAX_COLUMNS] if len(cell) < 500})


def find_header(head: list[Row], keys: set[str]) -> int:
    """Of the rows with the most expected names, the first that is nearly as full as any."""
    found = [matches(row, keys) if keys else 0 for row in head]
    # R and pandas leave the first column unnamed, so it does not count.
    filled = {
        place: sum(bool(cell.strip()) for cell in row[1:]) or 0.5 * any(map(str.strip, row))
        for place, row in enumerate(head)
        if found[place] == max(found)
    }
    return next(place for place in filled if filled[place] >= 0.75 * max(filled.values()))


def check_header(path: Path, header: Row, number: int, keys: set[str]) -> None:
    limits.check_shape(path, 0, len(header))
    if not matches(header, keys) and sum(bool(decimal_marks(c)) for c in header) > len(header) / 2:
        raise InputError(f"{path}, row {number} holds numbers. Add a row of column names.")


def collect(path: Path, header: Row, header_row: int, rows: Iterable[Row]) -> Grid:
    """Turn the rows below the header into columns."""
    width = len(header)
    numbers: list[int] = []
    batch: Row = []
    chunks: list[list[pa.Array]] = [[] for _ in header]

    def store() -> None:
        limits.check_shape(path, len(numbers), width)
        cells = pa.array(batch, pa.large_string())
        for column, chunk in enumerate(chunks):
            chunk.append(cells.take(np.arange(column, len(cells), width)))
        batch.clear()

    for number, row in enumerate(rows, header_row + 1):
        if not any(map(str.strip, row)):
            continue
        if len(row) != width:
            if FOOTER.fullmatch(",".join(row)) or re.fullmatch(r"-+(\+-+)+", row[0]):  # psql's rule
                continue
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
    return Grid(header, list(map(pa.chunked_array, chunks)), np.array(numbers, int), header_row)
