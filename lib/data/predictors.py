"""A registry's predictors, typed. Types, levels and limits come from the development rows alone."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.outcomes import source_columns
from lib.data.problems import Problem, Problems, describe, noting
from lib.data.selection import Selection
from lib.data.study import Registry, Variable
from lib.data.suspects.cells import mended, unreadable
from lib.data.suspects.columns import quartiles, unit_shift, wrong_kind
from lib.data.suspects.numbers import erased_by, odd_numbers
from lib.data.table import Column, Table, column_key
from lib.data.variables import Typed, column_of, read_variable, settle
from lib.data.yaml_keys import flow
from lib.errors import InputError
from lib.privacy import MIN_PATIENTS


@dataclass
class Reading:
    """The columns read so far from each cohort, and all that is to be said about them.

    A column with unreadable cells is read as its problems propose, so that what lies behind them
    is found in the same run. `meanings` has each column as it was read, or None if it could not be.
    """

    selections: dict[str, Selection]
    problems: Problems
    patients: Array | None
    variables: dict[str, Variable] = field(default_factory=dict)
    meanings: dict[str, Variable | None] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.data: dict[str, dict[str, Any]] = {cohort: {} for cohort in self.selections}
        self.changes: dict[str, list[tuple[str, str, int]]] = {c: [] for c in self.selections}

    def readable(self, name: str, declared: Variable) -> tuple[Variable, dict[str, Column]] | None:
        """A column in each cohort that has it, with the variable under which it can be read."""
        columns: dict[str, Column] = {}
        self.meanings[column_key(name)] = None
        for cohort, rows in self.selections.items():
            if name not in rows.table:
                continue
            column = column_of(rows.table, name, declared)
            found = []
            if cohort == "development" and column.values:
                found = unreadable(column, declared)
            elif column.values and columns["development"].values:
                usual = settle(columns["development"], declared, None)
                # A new category there is only counted, but a new code is another coding.
                found = unreadable(column, usual) if usual.codes or not usual.levels else []
            self.problems += [replace(problem, cohort=cohort) for problem in found]
            if (better := mended(declared, found)) is None:
                return None
            declared = better
            columns[cohort] = column_of(rows.table, name, declared) if found else column
        self.meanings[column_key(name)] = declared
        return declared, columns

    def typed(self, cohort: str, column: Column, variable: Variable) -> Typed:
        """Reads a column, counts what was set to missing, and looks at its numbers."""
        typed = read_variable(column, variable)
        self.changes[cohort] += [(column.name, reason, n) for reason, n in typed.changed.items()]
        if variable.type == "number":
            found = odd_numbers(
                column.name, typed.values, bool(variable.range), variable.label or ""
            )
            for problem in filter(None, [*found, erased_by(column, variable, typed.values)]):
                problem = replace(problem, cohort=cohort)
                if problem.minor:
                    remark = describe(problem, Path(column.table.path.name))
                    self.remarks.append(f"{remark} For one: {flow(problem.keys)}")
                else:
                    self.problems.append(problem)
        return typed


def read_predictors(section: Registry, reading: Reading) -> None:
    for name, declared in _predictors(section, reading.selections["development"].table).items():
        with noting(reading.problems):
            _read_predictor(section, name, declared, reading)


def _predictors(section: Registry, table: Table) -> dict[str, Variable]:
    """Those declared, then the rest by name, so that the file's column order changes nothing."""
    roles = [section.id, section.patient, section.date, section.score_column, *section.exclude]
    roles += [*source_columns(section.outcomes), *(outcome.name for outcome in section.outcomes)]
    taken = {column_key(name) for name in roles if name}
    everything = [*table.cells, *table.ambiguous, *section.subgroups]
    spellings = {column_key(name): name for name in everything}
    declared = {column_key(name): name for name in section.variables}
    names = declared | {key: spellings[key] for key in sorted(spellings) if key not in declared}
    return {name: section.variable(name) for key, name in names.items() if key not in taken}


def _read_predictor(section: Registry, name: str, declared: Variable, reading: Reading) -> None:
    if (readable := reading.readable(name, declared)) is None:
        return
    declared, columns = readable
    column, changes = columns["development"], reading.changes["development"]
    if not column.values:
        _note_empty(name, declared, reading)
        changes.append((name, "missing code", column.missing_codes))
        return
    if not declared.levels and (doubt := wrong_kind(column)):
        reading.problems.append(doubt)
    variable = settle(column, declared, reading.patients)
    if variable.type == "number" and _few_have(column.codes >= 0, reading.patients):
        reading.remarks.append(
            f"Column {name!r} is left out: too few patients have a value to hide any."
        )
        changes.append((name, "too few patients", int((column.codes >= 0).sum())))
        return
    for cohort, each in columns.items():
        typed = reading.typed(cohort, each, variable)
        if pd.notna(typed.values).any():
            reading.data[cohort][name] = typed.values
            reading.variables[name] = variable
        elif cohort == "development":
            raise InputError(
                f"{column.table.path}, column {name!r}: every value is outside its `range`. "
                "Give the range in the column's unit."
            )
        if typed.unknown_code.any() and len(variable.levels or []) == 2:
            problem = "has a code that the development rows do not, so may be coded another way"
            fix = "Translate its codes under `external_columns`, or declare them under `levels`"
            reading.problems.append(Problem("unit", name, problem, fix, cohort=cohort))
        if variable.type == "number" and (cohort != "development" or variable.range):
            usual = quartiles(reading.data["development"][name])
            if shift := unit_shift(typed.as_read, usual, variable.range):
                fix = "Convert it, so that every table and its `range` use one unit"
                fix += ": `external_columns` can do that" if cohort == "external" else ""
                reading.problems.append(Problem("unit", name, shift, fix, cohort=cohort))


def _note_empty(name: str, declared: Variable, reading: Reading) -> None:
    unlabelled = reading.selections["development"].unlabelled
    if unlabelled is not None and column_of(unlabelled, name, declared).values:
        problem = "is empty wherever an outcome is known"
        fix = "Put each patient's predictors and outcomes in one row, or add it to `exclude`"
        reading.problems.append(Problem("empty", name, problem, fix))
    reading.remarks.append(f"Column {name!r} is empty, so it is taken as not collected.")


def _few_have(recorded: Array, patients: Array | None) -> bool:
    """Whether a summary of these rows, such as a model saves, would single them out."""
    if patients is None or patients.max() < 2 * MIN_PATIENTS:  # too small a cohort to study
        return False
    return bool(np.count_nonzero(np.bincount(patients[recorded])) < MIN_PATIENTS)
