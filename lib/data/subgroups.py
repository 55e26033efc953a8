"""Groups of patients, by a column's levels or by bands of a number."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.study import Variable
from lib.data.table import Table
from lib.data.values import plain_spelling
from lib.data.variables import column_of, read_column, settle
from lib.errors import InputError


def grouper(
    development: Table, name: str, cuts: list[float], declared: Variable, patients: Array | None
) -> Callable[[Table], pd.Categorical]:
    """How to group any table's rows. Without `cuts`, a number is cut at its development thirds."""
    column = column_of(development, name, declared)
    if not column.values:
        raise InputError(
            f"{development.path}, column {name!r} is empty. Remove it from `subgroups`."
        )
    variable = settle(column, declared, patients)
    if cuts and variable.type != "number":
        raise InputError(
            f"{development.path}, column {name!r} is not a number. Remove its cut-points from "
            "`subgroups`."
        )
    if variable.type == "number" and not cuts:
        numbers = read_column(development, name, variable).values
        if len(set(map(plain_spelling, column.values))) <= 4 and not variable.range:
            variable = settle(column, Variable(type="category", missing=declared.missing), patients)

    def read(table: Table) -> Any:
        return read_column(table, name, variable).values

    if variable.levels:
        return read
    edges, labels = [0.5], ["no", "yes"]
    if cuts:
        edges = sorted(set(cuts))
        between = [f"{low:g} to under {high:g}" for low, high in pairwise(edges)]
        labels = [f"under {edges[0]:g}", *between, f"{edges[-1]:g} or over"]
    elif variable.type == "number":
        thirds = np.nanquantile(numbers, [1 / 3, 2 / 3])
        edges = sorted({float(f"{edge:.{3 if abs(edge) >= 100 else 2}g}") for edge in thirds})
        between = [f"over {low:g} to {high:g}" for low, high in pairwise(edges)]
        labels = [f"up to {edges[0]:g}", *between, f"over {edges[-1]:g}"]
    bins = [-np.inf, *edges, np.inf]
    return lambda table: pd.cut(read(table), bins, right=not cuts, labels=labels)
