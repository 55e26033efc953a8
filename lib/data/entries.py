"""Patients who are typed in, not read from a table: a form's fields, and a study's examples."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lib.data.study import Variable
from lib.data.table import column_key
from lib.data.values import USUAL_MISSING, Unreadable
from lib.data.variables import as_column, parse_values
from lib.errors import InputError


def parse_entries(
    entries: Mapping[str, Any], variables: Mapping[str, Variable]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """One patient's entries as one typed row, and a message for each entry that is wrong.

    A blank entry was not collected, so it is not a column. Nor is a wrong one.
    """
    errors = dict.fromkeys(entries.keys() - variables.keys(), "The model has no such variable.")
    parsed = {}
    for name, variable in variables.items():
        text = "" if entries.get(name) is None else str(entries[name]).strip()
        blanks = {*USUAL_MISSING, *map(str.lower, variable.missing)}
        if text.lower() in blanks and text not in (variable.levels or []):
            continue
        try:
            parsed[name] = _value(text, variable)
        except InputError as error:
            errors[name] = str(error)
    # One block for all the numbers: pandas is slow to build a frame column by column.
    numbers = {name: value for name, value in parsed.items() if not variables[name].levels}
    row = pd.DataFrame(np.array([list(numbers.values())], dtype=float), columns=list(numbers))
    for place, (name, value) in enumerate(parsed.items()):
        if name not in numbers:
            row.insert(place, name, as_column(np.array([value]), variables[name]))
    return row, errors


def _value(text: str, variable: Variable) -> float:
    unit = variable.unit
    try:
        value = parse_values([text], variable)[0]
    except Unreadable as error:
        problem = error.problem.removesuffix(". Convert the column to one unit")
        raise InputError(f"{text[:40]!r} {problem}.") from None
    if math.isnan(value):
        raise InputError(f"Choose one of: {', '.join(variable.levels or ['yes', 'no'])}.")
    low, high = variable.range or (value, value)
    if not low <= value <= high:
        raise InputError(f"Enter a value from {low:g} to {high:g} {unit or ''}".rstrip() + ".")
    return value


def example_patients(
    given: Mapping[str, Mapping[str, Any]], variables: Mapping[str, Variable]
) -> pd.DataFrame:
    """A study file's `example_patients`, indexed by title and typed as a cohort's data."""
    names = {column_key(name): name for name in variables}
    rows = []
    for title, entries in given.items():
        named = {names.get(column_key(key), key): value for key, value in entries.items()}
        row, errors = parse_entries(named, variables)
        if errors:
            name = min(errors)
            raise InputError(
                f"The study file, key `registry.example_patients.{title}.{name}`: {errors[name]}"
            )
        rows.append(row)
    return pd.concat(rows).set_axis(list(given)) if rows else pd.DataFrame()
