"""Whether rows pass a filter of `include`: 1 or 0, or NaN where the value is not recorded."""

import datetime

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.dates import to_dates
from lib.data.study import Filter, Variable
from lib.data.table import Table
from lib.data.values import parse, to_flags
from lib.data.variables import labelled, read_column

MISSING_FIX = ", or add it to `missing` if it means not recorded"


def among(values: list[str], wanted: list[str]) -> Array:
    """1 for each value that is wanted, however either spells it, and otherwise 0."""
    listed = ~np.isnan(parse(values, "category", wanted))
    return 1.0 * (listed | np.isin(to_flags(values), to_flags(wanted)))


def read_dates(table: Table, name: str) -> Array:
    return table.column(name).read(to_dates, MISSING_FIX)


def passes(table: Table, name: str, wanted: Filter, variable: Variable | None = None) -> Array:
    """For a table's column. Given its `variable`, the filter may list codes or their labels."""
    variable = variable or Variable()
    if wanted.values:
        column = table.column(name, [*wanted.values, *(variable.codes or {})], variable.missing)
        listed = labelled(wanted.values, variable)
        return column.read(lambda values: among(labelled(values, variable), listed))
    if isinstance(wanted.min or wanted.max, datetime.date):
        return _within(read_dates(table, name).astype("datetime64[D]"), wanted)
    number = variable.model_copy(update={"type": "number", "levels": None, "codes": None})
    return _within(read_column(table, name, number, MISSING_FIX).as_read, wanted)


def passes_typed(values: pd.Series, wanted: Filter, variable: Variable) -> Array:
    """For a variable as `Cohort.data` holds it."""
    texts = [str(value) for value in values]
    if wanted.values:
        return np.where(values.isna(), np.nan, among(texts, labelled(wanted.values, variable)))
    codes = {label: code for code, label in (variable.codes or {}).items()}
    numbers = pd.to_numeric([codes.get(text, text) for text in texts], errors="coerce")
    return _within(np.asarray(numbers, dtype=float), wanted)


def _within(values: Array, wanted: Filter) -> Array:
    low, high = (
        values if x is None else np.array(x, values.dtype) for x in (wanted.min, wanted.max)
    )
    return np.where(pd.isna(values), np.nan, (values >= low) & (values <= high))
