"""Delimited text, gzipped or not.

Arrow reads a regular file. Any other goes through `csv`, which is slower but alone skips padding
and gives the row of an unclosed quote.
"""

import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TextIO
lazy from _csv import Reader

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from lib.data.formats import limits
from lib.data.formats.grid import (
    FOOTER,
    HEAD,
    Grid,
    Row,
    check_header,
    collect,
    find_header,
    matches,
)
from lib.errors import InputError

_DELIMITERS = ",;\t|"
_BLOCK = 1 << 20
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]
# A character of UTF-8 in Windows text, where µ would be Âµ. Sequences that start with É, é or ß
# are left out, because those letters end words, before a closing quotation mark.
_GARBLED = r"[\xc2-\xc8\xca-\xde][\x80-\xbf]|[\xe0-\xe8\xea-\xf4][\x80-\xbf]{2}"
_QUOTED_WORDS = re.compile(rb'"[^"\n]+"( "[^"\n]+")+\r?\n')


@dataclass(frozen=True)
class _Text:
    """UTF-8, and how it is split into cells."""

    data: bytes
    delimiter: str
    quoted: bool = True
    padded: bool = False

    def lines(self) -> TextIO:
        return io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")

    def rows(self, strict: bool = True) -> Reader:
        csv.field_size_limit(limits.MAX_CELL_LENGTH)
        return csv.reader(
            self.lines(),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=strict,
        )

    def head(self) -> list[Row]:
        head: list[Row] = []
        with suppress(csv.Error):  # The full reading reports it, with its row.
            head.extend(islice(self.rows(strict=False), HEAD))
        return head or [[]]

    def offset(self, rows: int) -> int:
        """How many bytes the first rows take."""
        reader = self.rows(strict=False)
        with suppress(csv.Error):
            list(islice(reader, rows))
        return sum(len(line.encode()) for line in islice(self.lines(), reader.line_num))


def read_text(path: Path, keys: set[str]) -> Grid:
    data, remarks = _decode(path, _unpack(path))
    # R's write.table separates quoted names by spaces, unless told otherwise.
    delimiters = " " if _QUOTED_WORDS.match(data) else _DELIMITERS
    text = max((_Text(data, mark) for mark in delimiters), key=lambda each: _fit(each, keys))
    grid = split_text(path, text.data, text.delimiter, keys)
    grid.remarks += remarks
    return grid


def split_text(path: Path, data: bytes, delimiter: str, keys: set[str]) -> Grid:
    """The cells of UTF-8 text whose delimiter is known."""
    text, remarks = _Text(data, delimiter), []
    head = text.head()
    place = find_header(head, keys)
    # Unless the header is padded too, a note's leading spaces are its own: offsets count them.
    if any(name.startswith(" ") for name in head[place][1:]):
        text = replace(text, padded=True)
        head = text.head()
        place = find_header(head, keys)
    header, start = head[place], text.offset(place + 1)
    check_header(path, header, place + 1, keys)
    if _quotes_are_text(text, start, len(header)):
        text = replace(text, quoted=False)
        remarks.append("Each line is one row: quotation marks in its cells are read as text.")
    elif _has_row_names(header, head[place + 1 :], delimiter, data.startswith(b'"', start)):
        header = ["", *header]
        remarks.append("The header is one cell short, so each row is taken to start with its name.")
    body = replace(text, data=data[start:])
    grid = _read_regular(body, header, place + 1) or collect(
        path, header, place + 1, _checked_rows(path, body, place + 1)
    )
    return replace(grid, delimiter=delimiter, remarks=remarks)


def _unpack(path: Path) -> bytes:
    """The file's bytes. Rows and cells are counted as they come, to stop early at a limit."""
    buffer = io.BytesIO()
    marks: Counter[str] = Counter()
    inside = False
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        while block := file.read(_BLOCK):
            buffer.write(block)
            limits.check_bytes(path, buffer.tell())
            codes = np.frombuffer(block, np.uint8)
            if inside or b'"' in block:
                quoted = np.logical_xor.accumulate(codes == ord('"')) ^ inside
                codes, inside = codes * ~quoted, bool(quoted[-1])
            for mark in _DELIMITERS + "\r\n":
                marks[mark] += int(np.count_nonzero(codes == ord(mark)))
            rows = max(marks["\r"], marks["\n"]) - HEAD
            cells = max(marks[mark] for mark in _DELIMITERS) + rows - limits.MAX_COLUMNS
            limits.check(path, rows, limits.MAX_ROWS, "rows")
            limits.check(path, cells, limits.MAX_CELLS, "cells")
    return buffer.getvalue()


def _decode(path: Path, data: bytes) -> tuple[bytes, list[str]]:
    """The same text as UTF-8, and what to tell the user about it."""
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    encoding = found["encoding"] or "utf-8"  # A short note with a control character gets none.
    fix = "Export it again as CSV (UTF-8)."
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} is not text, or has a bad byte in line {line}. {fix}") from None
    if encoding != "cp1252":
        return data if encoding in ("ascii", "utf-8") else text.encode(), []
    if _found(data, _GARBLED):
        raise InputError(
            f"{path} mixes UTF-8 with other bytes, or has an unusual encoding, so characters "
            f"such as µ would be misread. {fix}"
        )
    counts = Counter(data.translate(None, bytes(range(128))).decode(encoding))
    signs = " ".join(sign for sign, _ in counts.most_common(12))
    return text.encode(), [
        f"Read as Windows-1252, with these signs: {signs}. If any is wrong, export it as UTF-8."
    ]


def _found(data: bytes, pattern: str) -> bool:
    """`re.search`, by Arrow's engine, which passes over a large file once and without recursion."""
    ends = pa.py_buffer(np.array([0, len(data)], np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(data)])
    return pc.match_substring_regex(whole, pattern)[0].as_py()


def _fit(text: _Text, keys: set[str]) -> tuple[int, int, int]:
    """A delimiter is better if it shows more expected names, then more rows of equal width."""
    head = text.head()
    header = head[find_header(head, keys)]
    even = sum(len(row) - len(header) in (0, 1) for row in head) if len(header) > 1 else 0
    return matches(header, keys), even, len(header)


def _quotes_are_text(text: _Text, start: int, width: int) -> bool:
    """Databases write tabs and bars with no quoting, so a note may open with a quotation mark.

    That shows as lines that each have the header's width, with a quote that no cell closes.
    """
    if text.delimiter not in "\t|" or text.padded or text.data.find(b'"', start) < 0:
        return False
    if _found(text.data[:start], rf'"\x{ord(text.delimiter):02x}"'):
        return False
    body, mark = text.data[start:], rf"\x{ord(text.delimiter):02x}"
    if _found(body, _whole_file(mark, r'[^"\r\n]')):
        return False
    widths = (line.count(text.delimiter.encode()) + 1 for line in body.splitlines())
    return set(widths) - {1} == {width} and not _found(body, rf'(?m)^[^{mark}\n]*"[^{mark}\n]*$')


def _whole_file(mark: str, within_quotes: str) -> str:
    """A pattern for text in which each cell that opens with a quotation mark closes with one."""
    cell = rf'(?:"(?:{within_quotes}|"")*"|[^"{mark}\r\n][^{mark}\r\n]*|)'
    return rf"\A{cell}(?:[{mark}\r\n]{cell})*\z"


def _has_row_names(header: Row, rows: list[Row], delimiter: str, quoted: bool) -> bool:
    """R gives row names no heading. A stray separator in every row must not pass for that."""
    rows = [row for row in rows if row]
    if not rows or any(len(row) != len(header) + 1 for row in rows):
        return False
    names = {row[0] for row in rows} - {""}
    if len(names) < len(rows) or not any(row[-1].strip() for row in rows):
        return False
    if quoted or delimiter == "\t":
        return True
    # A comma may have come from a sentence, or from a decimal.
    prose = any(cell.startswith(" ") for row in rows for cell in row)
    return len(rows) > 2 and not prose and not re.search("id$", header[0], re.IGNORECASE)


def _read_regular(body: _Text, header: Row, header_row: int) -> Grid | None:
    """The cells, if Arrow is sure to read them as `csv` would."""
    data, names = body.data, [str(place) for place in range(len(header))]
    if body.padded or len(header) < 2 or data.startswith("\ufeff".encode()):
        return None
    quoted = body.quoted and b'"' in data
    if quoted and not _found(data, _whole_file(rf"\x{ord(body.delimiter):02x}", '[^"]')):
        return None
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, block_size=1 << 20, use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=body.delimiter,
                quote_char=quoted and '"',
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=lambda row: "skip" if FOOTER.fullmatch(row.text) else "error",
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    return Grid(header, table.columns, np.arange(len(table)) + header_row + 1, header_row)


def _checked_rows(path: Path, body: _Text, number: int) -> Iterator[Row]:
    try:
        for row in body.rows():
            number += 1
            yield row
    except csv.Error as error:
        if "field limit" in str(error):
            problem = f"a cell is longer than {limits.MAX_CELL_LENGTH:,} characters, the limit"
            fix = "Shorten it, or close its quotation mark"
        else:
            problem = "a quotation mark is not closed"
            fix = "Put the cell in quotes, and double the quotation marks inside it"
        raise InputError(f"{path}, row {number + 1}: {problem}. {fix}.") from None
