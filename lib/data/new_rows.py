"""New patients for a fitted model, from a file or a form, typed as its training rows were."""

import math
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.cohort import Cohort
from lib.data.read import read_table
from lib.data.study import Variable
from lib.data.suspect_columns import quartiles, unit_shift
from lib.data.table import Table, column_key
from lib.data.values import USUAL_MISSING, Unreadable, parse
from lib.data.variables import as_column, read_variable
from lib.errors import InputError
from lib.privacy import MIN_PATIENTS

Descriptions = Mapping[str, Mapping[str, Any]]


class NewRows(NamedTuple):
    """Ids in file order, a frame like `Cohort.data`, and what the user should be told."""

    ids: pd.Series
    data: pd.DataFrame
    messages: list[str]


def describe_variables(cohort: Cohort) -> dict[str, dict[str, Any]]:
    """Each variable's fields as JSON values, to be saved with a model.

    `quartiles` and `plausible` are rounded summaries of a number, or None where too few patients
    have it. `plausible` is the declared range, if there is one.
    """
    patients = pd.factorize(cohort.patients)[0]
    described = {}
    for name, variable in cohort.variables.items():
        usual, plausible = None, variable.range
        if variable.type == "number":
            values = cohort.data[name].groupby(patients).first().dropna().to_numpy()
            if len(values) >= 2 * MIN_PATIENTS:
                usual, plausible = quartiles(values), plausible or _plausible(values)
        summaries = {"quartiles": usual, "plausible": plausible and list(plausible)}
        described[name] = variable.model_dump(mode="json") | summaries
    return described


def _plausible(values: Array) -> tuple[float, float] | None:
    """Far beyond the eleventh value from each end: the most extreme are single patients."""
    low, high = np.sort(values)[[MIN_PATIENTS - 1, -MIN_PATIENTS]].tolist()
    if low == high:
        return None
    step = 10.0 ** math.floor(math.log10(max(abs(low), abs(high), high - low)))
    reach = 2 * (high - low)
    lowest = math.floor((low - reach) / step) * step
    if low >= 0 and lowest <= 0:
        # Staying above zero is what catches creatinine in mg/dL where µmol/L is meant.
        lowest = 10.0 ** math.floor(math.log10(low / 3)) if low > 10 else 0.0
    return float(f"{lowest:.3g}"), float(f"{math.ceil((high + reach) / step) * step:.3g}")


def read_new_rows(
    table: Table, variables: Descriptions, id: str | None = None, accept: Collection[str] = ()
) -> NewRows:
    """Read rows to predict for. `accept` names the variables whose unit is not to be doubted."""
    messages = []
    if id is not None and id not in table:
        messages.append(f"There is no column {id!r}, so the ids are row numbers.")
    ids = table.ids(id if id in table else None).reset_index(drop=True).rename("id")
    data, shifts = {}, []
    for name, described in variables.items():
        if name in table:
            values, shift = _read_column(table, name, described, messages)
            if shift and column_key(name) not in map(column_key, accept):
                unit = described["unit"] or "the unit that the model was trained on"
                shifts.append(
                    f"{table.path}, column {name!r} {shift}. Convert it to {unit}. If the unit is "
                    f"right, overrule this with --accept {name}"
                )
            if pd.notna(values).any():
                data[name] = values
    if shifts:
        raise InputError("\n".join(shifts))
    absent = [name for name in variables if name not in data]
    if absent and not data:
        raise InputError(
            f"{table.path} has values for none of the model's variables. Name its columns as in "
            f"the study: {', '.join(absent[:10])}{', ...' if absent[10:] else '.'}"
        )
    if absent:
        messages.append(f"Absent or empty, so taken as not collected: {', '.join(absent)}.")
    return NewRows(ids, pd.DataFrame(data, ids.index), [f"{table.path}: {m}" for m in messages])


def _variable(described: Mapping[str, Any]) -> Variable:
    return Variable(**{key: described.get(key) for key in Variable.model_fields})


def _read_column(
    table: Table, name: str, described: Mapping[str, Any], messages: list[str]
) -> tuple[Any, str | None]:
    """The typed values, and any doubt about their unit. Adds to `messages`."""
    variable = _variable(described)
    column = table.column(name, keep=variable.levels or [])
    typed = read_variable(column, variable, fix=", or leave the cell blank")
    for reason, count in typed.changed.items():
        action = "changed" if "pooled" in reason else "set to missing"
        messages.append(f"Column {name!r}: values {action} ({reason}): {count:,}.")
    if variable.levels and (unseen := np.isnan(typed.as_read) & (column.codes >= 0)).any():
        row = unseen.argmax()
        messages.append(
            f"Column {name!r}, row {table.cells.index[row]}: the model has not seen the category "
            f"{column.values[column.codes[row]]!r}. It knows {', '.join(variable.levels)}."
        )
    limits = described["plausible"]
    low, high = limits or (-np.inf, np.inf)
    odd = np.flatnonzero((typed.as_read < low) | (typed.as_read > high))
    # Only a declared range removed values in training, so only that does here.
    if len(odd) and not variable.range:
        messages.append(
            f"Column {name!r}: values kept though far from those in training: {len(odd):,}, "
            f"the first in row {table.cells.index[odd[0]]}. Check them and their unit."
        )
    usual = described["quartiles"]
    return typed.values, unit_shift(typed.as_read, usual, limits) if usual else None


def read_texts(path: Path | str, id: str = "id", text: str = "text") -> pd.Series:
    """The notes of any table, as written, indexed by their ids, which may repeat."""
    table = read_table(path, [id, text])
    table.require("--id", [id])
    table.require("--text", [text])
    return table.text(text).set_axis(table.ids(id, unique=False).rename("id")).rename("text")


def parse_fields(
    values: Mapping[str, Any], variables: Descriptions
) -> tuple[pd.DataFrame, dict[str, str]]:
    """One patient's form as one typed row, and a message for each field that is wrong.

    A blank field was not collected, so it is not a column. Nor is a wrong one.
    """
    errors = dict.fromkeys(values.keys() - variables.keys(), "The model has no such variable.")
    parsed = {}
    for name, described in variables.items():
        value = "" if values.get(name) is None else str(values[name]).strip()
        levels, limits = described["levels"], described["plausible"]
        if value.lower() in USUAL_MISSING and value not in (levels or []):
            continue
        try:
            number = parse([value], described["type"], levels)[0]
        except Unreadable as error:
            errors[name] = f"{value[:40]!r} {error.problem}."
            continue
        if math.isnan(number):
            errors[name] = f"Choose one of: {', '.join(levels)}."
        elif limits and not limits[0] <= number <= limits[1]:
            unit = f" {described['unit']}" if described["unit"] else ""
            errors[name] = f"Enter a value from {limits[0]:g} to {limits[1]:g}{unit}."
        else:
            parsed[name] = number
    # One block for all the numbers: pandas is slow to build a frame column by column.
    numbers = {name: value for name, value in parsed.items() if not variables[name]["levels"]}
    row = pd.DataFrame(np.array([list(numbers.values())], dtype=float), columns=list(numbers))
    for place, (name, value) in enumerate(parsed.items()):
        if name not in numbers:
            row.insert(place, name, as_column(np.array([value]), _variable(variables[name])))
    return row, errors
