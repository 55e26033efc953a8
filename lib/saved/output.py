"""A command's result, on standard output or in the file that `--out` names."""

import codecs
import os
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from lib.errors import InputError
from lib.privacy import spreadsheet_safe


def check_out(out: Path | None, inputs: Iterable[Path | None]) -> None:
    """Before any work is done."""
    if out is None:
        return
    out = out.expanduser()
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out {out} must name a file, in a folder that exists.")
    for given in (path.expanduser() for path in inputs if path):
        if out.exists() and given.exists() and out.samefile(given):
            raise InputError(
                f"--out would overwrite {given}, which is an input. Give another name."
            )


def write_out(blocks: Iterable[bytes], out: Path | None) -> None:
    """A file is written whole, or left as it was."""
    if out is None:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(blocks)
        sys.stdout.flush()
        return
    out = out.expanduser()
    in_place = out.exists() and not out.is_file()  # a pipe or a device
    target = out if in_place else out.resolve().with_name(f".{out.name}.{os.getpid()}.unfinished")
    try:
        with target.open("wb") as file:
            if out.is_file():
                target.chmod(out.stat().st_mode)
            file.writelines(blocks)
        if not in_place:
            target.replace(out.resolve())
    except OSError as error:
        fix = "Close it if it is open" if isinstance(error, PermissionError) else "Make room"
        raise InputError(f"{out}: {error.strerror}. {fix}, or choose another --out.") from None
    finally:
        if not in_place:
            target.unlink(missing_ok=True)


def print_csv(table: pd.DataFrame, out: Path | None = None) -> None:
    # Without this mark, Excel reads a file in the local code page.
    mark = [codecs.BOM_UTF8] if out else []
    write_out(chain(mark, _csv_blocks(table)), out)


def _csv_blocks(table: pd.DataFrame) -> Iterator[bytes]:
    """Safe to open in a spreadsheet. Arrow writes it, several times faster than pandas does."""
    text = table.select_dtypes(exclude="number").columns
    # As categories, repeated ids and names are each examined once.
    safe = spreadsheet_safe(table.astype(dict.fromkeys(text, "category")))
    safe = safe.astype(dict.fromkeys(text, "str"))
    # Arrow quotes all text or none of it.
    quote = any(safe[name].str.contains('[,"\r\n]').any() for name in text)
    options = csv.WriteOptions(include_header=False, quoting_style="needed" if quote else "none")
    yield (",".join(safe.columns) + "\n").encode()
    for batch in pa.Table.from_pandas(safe, preserve_index=False).to_batches(100_000):
        buffer = pa.BufferOutputStream()
        csv.write_csv(batch, buffer, options)
        yield buffer.getvalue().to_pybytes()
