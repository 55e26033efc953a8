"""Parquet, and Arrow's typed columns as the text that a CSV file would hold."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lib.data.formats import limits
from lib.data.formats.grid import Grid
from lib.errors import InputError


def read_parquet(path: Path) -> Grid:
    # Arrow's own bounds on the list of contents would call a file of many row groups damaged.
    unbounded = {"thrift_string_size_limit": 2**31 - 1, "thrift_container_size_limit": 2**31 - 1}
    with pq.ParquetFile(path, **unbounded) as file:
        contents, schema = file.metadata, file.schema_arrow
    rows = contents.num_rows
    limits.check_shape(path, rows, len(schema))
    groups = map(contents.row_group, range(contents.num_row_groups))
    limits.check_bytes(path, sum(group.total_byte_size for group in groups))
    for field in schema:
        if pa.types.is_nested(field.type):
            raise InputError(f"{path}, column {field.name!r} holds lists or records. Remove it.")
    # Text stays in its dictionaries until its size is known: a small file may repeat a long note.
    with pq.ParquetFile(path, metadata=contents, read_dictionary=schema.names) as file:
        columns = file.read(use_threads=False).columns
    limits.check_bytes(path, sum(map(_unpacked_size, columns)))
    header = ["" if name.startswith("__index_level_") else name for name in schema.names]
    for index in (schema.pandas_metadata or {}).get("index_columns", []):
        # pandas saves an index that counts as its bounds alone.
        if isinstance(index, dict) and index["name"] is not None:
            counted = range(index["start"], index["stop"], index["step"])
            if len(counted) == rows:
                header.append(str(index["name"]))
                columns.append(pa.chunked_array([pa.array(counted, pa.int64())]))
    named = [place for place, name in enumerate(header) if name]
    texts = [as_text(path, header[place], columns[place]) for place in named]
    return Grid([header[place] for place in named], texts, np.arange(rows) + 1)


def _unpacked_size(column: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(column.type) or pa.types.is_primitive(column.type.value_type):
        return 0
    sizes = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in column.chunks)
    return sum(pc.sum(each).as_py() or 0 for each in sizes)


def as_text(path: Path, name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Whole numbers have no point or exponent, and times keep the clock of their zone."""
    string = pa.large_string()
    if pa.types.is_dictionary(column.type):
        parts = [as_text(path, name, c.dictionary).take(c.indices) for c in column.chunks]
        return pa.chunked_array(parts, string).fill_null("")
    try:
        text = column.cast(string)
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        raise InputError(
            f"{path}, column {name!r} holds {column.type} values that are not text. Remove it."
        ) from None
    if pa.types.is_decimal(column.type):
        text = pc.replace_substring_regex(text, r"^0E-\d+$", "0")
        text = pc.replace_substring_regex(text, r"\.0*$|(\.\d*[1-9])0+$", r"\1")
    elif pa.types.is_floating(column.type):
        numbers = column.cast(pa.float64())
        whole = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), 2.0**63))
        text = pc.if_else(whole, numbers.cast(pa.int64(), safe=False).cast(string), text)
    return text.fill_null("")
