"""Tables as CSV on standard output."""

import sys

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from lib.privacy import spreadsheet_safe


def print_csv(table: pd.DataFrame) -> None:
    """Safe to open in a spreadsheet. Arrow writes it, several times faster than pandas does."""
    text = table.select_dtypes(exclude="number").columns
    # As categories, repeated ids and names are each examined once.
    safe = spreadsheet_safe(table.astype(dict.fromkeys(text, "category")))
    safe = safe.astype(dict.fromkeys(text, "str"))
    # Arrow quotes all text or none of it.
    quote = any(safe[name].str.contains('[,"\r\n]').any() for name in text)
    options = csv.WriteOptions(include_header=False, quoting_style="needed" if quote else "none")
    print(",".join(safe.columns), flush=True)
    for batch in pa.Table.from_pandas(safe, preserve_index=False).to_batches(100_000):
        buffer = pa.BufferOutputStream()
        csv.write_csv(batch, buffer, options)
        sys.stdout.buffer.write(buffer.getvalue())
    sys.stdout.flush()
