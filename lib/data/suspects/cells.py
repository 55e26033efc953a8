"""Cells that cannot be read as their variable."""

import numpy as np

from lib.base.arrays import Array
from lib.data.problems import Problem, rows_of, said_of, some
from lib.data.study import Variable
from lib.data.table import Column
from lib.data.values import Unreadable, split_measurement, to_flags, to_measurements
from lib.data.variables import parse_values, settle

_MOST_CODES = 20


def unreadable(column: Column, declared: Variable) -> list[Problem]:
    """All of them, with the keys under which the column could be read."""
    variable, values = settle(column, declared, None), column.values
    if variable.type != "number":
        if declared.levels or declared.codes:
            unread = np.isnan(parse_values(values, variable))
            return _words(column, unread, "among its `levels`", "add it to them")
        if variable.type == "binary":
            unread = np.isnan(to_flags(values))
            return _words(column, unread, "yes or no", "give `levels: {1: yes, 2: no}`")
        return []
    try:
        numbers = to_measurements(values, column.table.decimal, variable.unit, at_limit=True)
    except Unreadable as error:
        problem, fix = error.problem.split(". ", 1)
        shown = f"{some([values[error.position]])} {problem}"
        return [Problem(None, column.name, shown, fix, row=_row(column, [error.position]))]
    problems = _words(column, np.isnan(numbers), "a number", "declare `type: category`")
    limits = [
        place
        for place, value in enumerate(values)
        if split_measurement(value, variable.unit)[0] and not np.isnan(numbers[place])
    ]
    if limits and not variable.at_limit:
        problem = said_of([values[place] for place in limits], "is a limit", "are limits")
        fix = "`at_limit` reads each as the number itself"
        keys = {"at_limit": True}
        problems.append(Problem(None, column.name, problem, fix, keys, row=_row(column, limits)))
    return problems


def mended(declared: Variable, problems: list[Problem]) -> Variable | None:
    """The variable as the problems' keys would leave it, if they settle them all."""
    for problem in problems:
        if not problem.keys:
            return None
        missing = [*declared.missing, *problem.keys.get("missing", [])]
        declared = declared.model_copy(update=problem.keys | {"missing": missing})
    return declared


def _words(column: Column, unread: Array, problem: str, otherwise: str) -> list[Problem]:
    places = np.flatnonzero(unread).tolist()
    if not places:
        return []
    words = [column.values[place] for place in places]
    problem = (
        f"{said_of(words, 'is not', 'are not')} {problem} ({rows_of(column.counts[places].sum())})"
    )
    if len(words) > _MOST_CODES or unread.all():
        fix, keys = f"Correct it, {otherwise}, or add the column to `exclude`", {}
    else:
        fix = f"Correct it, {otherwise}, or add it to `missing` if it means not recorded"
        keys = {"missing": words}
    return [Problem(None, column.name, problem, fix, keys, row=_row(column, places))]


def _row(column: Column, places: list[int]) -> int:
    return column.table.cells.index[np.isin(column.codes, places).argmax()]
