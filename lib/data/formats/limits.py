"""The largest table that is read."""

from pathlib import Path

from lib.errors import InputError

MAX_BYTES = 2_000_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 150_000_000
MAX_SHEET_CELLS = 100_000_000  # calamine's own limit, which counts the empty cells in between
MAX_CELL_LENGTH = 5_000_000


def check(path: Path, size: float, limit: int, what: str, fix: str = "Export less") -> None:
    if size > limit:
        raise InputError(f"{path} has more than {limit:,} {what}, the limit. {fix}.")


def check_bytes(path: Path, unpacked: int) -> None:
    check(path, unpacked, MAX_BYTES, "bytes once unpacked")


def check_shape(path: Path, rows: int, columns: int, fix: str = "Export less") -> None:
    check(path, rows, MAX_ROWS, "rows", fix)
    check(path, columns, MAX_COLUMNS, "columns", fix)
    check(path, rows * columns, MAX_CELLS, "cells", fix)
