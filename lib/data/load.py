"""From a study to its cohorts. Types, levels and bands come from the development rows alone."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.cohort import Cohort, Dataset, Problem
from lib.data.filters import MISSING_FIX, among
from lib.data.names import mask_names
from lib.data.read import read_table
from lib.data.selection import Selection, read_outcomes, select, source_columns
from lib.data.study import Notes, Registry, Study, Variable
from lib.data.suspect_columns import quartiles, unit_shift, wrong_kind
from lib.data.table import Table, column_key, found_in
from lib.data.values import parse, plain_spelling
from lib.data.variables import column_of, read_variable, settle
from lib.errors import InputError
from lib.privacy import MIN_PATIENTS

Changes = list[tuple[str, str, int]]


def load_registry(study: Study) -> Dataset:
    """The registry's cohorts. `lib.data.checks.require_sound` also looks for mistakes."""
    section = study.registry
    if section is None:
        raise InputError("The study file has no `registry` section. Add one.")
    selections = select(section)
    table = selections["development"].table
    patients = _pooling_key(study, selections)
    data: dict[str, dict[str, Any]] = {cohort: {} for cohort in selections}
    changes: dict[str, Changes] = {cohort: [] for cohort in selections}
    variables, doubts, remarks = {}, [], []
    for name, declared in _predictors(section, table).items():
        column = column_of(table, name, declared)
        if not column.values:
            remarks.append(f"Column {name!r} is empty, so it is taken as not collected.")
            changes["development"].append((name, "missing code", column.missing_codes))
            continue
        if doubt := wrong_kind(column):
            doubts.append(doubt)
        if declared.levels or declared.codes:
            whole = read_variable(column, settle(column, declared, None))
            if (unknown := np.isnan(whole.as_read) & (column.codes >= 0)).any():
                value = column.values[column.codes[unknown.argmax()]]
                raise table.error(
                    name,
                    table.cells.index[unknown.argmax()],
                    f"{value[:40]!r} is not among the variable's `levels`. Correct it, or add it "
                    "to `levels` or `missing`",
                )
        variable = settle(column, declared, patients)
        if variable.type == "number" and _few_have(column.codes >= 0, patients):
            remarks.append(
                f"Column {name!r} is left out: too few patients have a value to hide any."
            )
            changes["development"].append(
                (name, "too few patients", int((column.codes >= 0).sum()))
            )
            continue
        variables[name] = variable
        for cohort, rows in selections.items():
            if name not in rows.table:
                continue
            if cohort != "development":
                column = column_of(rows.table, name, declared)
            typed = read_variable(column, variable)
            changes[cohort] += [(name, reason, n) for reason, n in typed.changed.items()]
            if pd.notna(typed.values).any():
                data[cohort][name] = typed.values
            elif cohort == "development":
                raise InputError(
                    f"{table.path}, column {name!r}: every value is outside its `range`. "
                    "Give the range in the column's unit."
                )
            if variable.type == "number" and (cohort != "development" or variable.range):
                usual = quartiles(data["development"][name])
                if shift := unit_shift(typed.as_read, usual, variable.range):
                    doubts.append(Problem("unit", name, shift, cohort))
    for cohort, columns in data.items():
        if not columns:
            raise InputError(
                f"{selections[cohort].table.path} has no predictors for the {cohort} cohort. "
                "Check `exclude`, and use the same column names in every table."
            )
    return _dataset(study, section, selections, data, variables, changes, doubts, remarks)


def load_notes(study: Study) -> Dataset:
    """The notes' cohorts."""
    section = study.notes
    if section is None:
        raise InputError("The study file has no `notes` section. Add one.")
    selections = select(section)
    data, remarks = {}, []
    for cohort, rows in selections.items():
        text = rows.table.text(section.text)
        blank = text.str.strip() == ""
        if blank.all():
            raise InputError(
                f"{rows.table.path}, column {section.text!r} is empty in the {cohort} cohort. "
                "Name the column of notes under `text`."
            )
        if blank.any():
            remarks.append(f"Blank notes kept in the {cohort} cohort: {blank.sum():,}.")
        if not study.patient_level:
            text = mask_names(text, study.names)
        data[cohort] = {"text": text.mask(blank, "").array}
    return _dataset(study, section, selections, data, {}, {c: [] for c in data}, [], remarks)


def _predictors(section: Registry, table: Table) -> dict[str, Variable]:
    """Those declared, then the rest by name, so that the file's column order changes nothing."""
    table.require("exclude", section.exclude)
    table.require("variables", section.variables)
    table.require("variable_sets", [n for each in section.variable_sets.values() for n in each])
    roles = [section.id, section.patient, section.date, section.score_column, *section.exclude]
    roles += [*source_columns(section.outcomes), *(outcome.name for outcome in section.outcomes)]
    taken = {column_key(name) for name in roles if name}
    spellings = {column_key(name): name for name in [*table.cells, *section.subgroups]}
    declared = {column_key(name): name for name in section.variables}
    names = declared | {key: spellings[key] for key in sorted(spellings) if key not in declared}
    return {
        name: section.variables.get(name, Variable())
        for key, name in names.items()
        if key not in taken
    }


def _few_have(recorded: Array, patients: Array | None) -> bool:
    """Whether a summary of these rows, such as a model saves, would single them out."""
    if patients is None or patients.max() < 2 * MIN_PATIENTS:  # too small a cohort to study
        return False
    return len(np.unique(patients[recorded])) < MIN_PATIENTS


def _pooling_key(study: Study, selections: dict[str, Selection]) -> Array | None:
    return None if study.patient_level else pd.factorize(selections["development"].patients)[0]


def _dataset(
    study: Study,
    section: Registry | Notes,
    selections: dict[str, Selection],
    data: dict[str, dict[str, Any]],
    variables: dict[str, Variable],
    changes: dict[str, Changes],
    doubts: list[Problem],
    remarks: list[str],
) -> Dataset:
    declared = section.variables if isinstance(section, Registry) else {}
    declared = {column_key(name): variable for name, variable in declared.items()}
    development = selections["development"]
    groupers = {
        name: _grouper(
            development.table,
            name,
            declared.get(column_key(name), Variable()),
            _pooling_key(study, selections),
        )
        for name in section.subgroups
    }
    truth = read_table(section.truth, [section.id]) if section.truth else None
    labels = {outcome.name: outcome.label or outcome.name for outcome in section.outcomes}
    cohorts = {}
    for cohort, rows in selections.items():
        table, index = rows.table, pd.RangeIndex(len(rows.table))
        outcomes, components = read_outcomes(table, section.outcomes)
        if outcomes.empty:
            raise InputError(f"{table.path}: the {cohort} cohort has no outcomes. Fill them in.")
        for name in [*source_columns(section.outcomes), section.score_column]:
            if name and name in table:
                changes[cohort].append((name, "missing code", table.column(name).missing_codes))
        groups = {name: group(table) for name, group in groupers.items() if name in table}
        score = None
        if section.score and section.score.column in table:
            score = pd.Series(_numbers(table, section.score.column), name=section.score.column)
        changed = [change for change in changes[cohort] if change[2]]
        cohorts[cohort] = Cohort(
            data=pd.DataFrame(data[cohort], index, copy=False),
            outcomes=outcomes,
            ids=rows.ids.set_axis(index).rename("id"),
            patients=rows.patients.set_axis(index).rename("patient"),
            variables={name: variables[name] for name in data[cohort] if name in variables},
            outcome_labels={name: labels[name] for name in outcomes},
            components=components,
            subgroups=pd.DataFrame(groups, index).dropna(axis=1, how="all"),
            score=score if score is not None and score.notna().any() else None,
            truth=_true_risks(truth, section.id, rows.ids, list(outcomes)) if truth else None,
            flow=pd.DataFrame(rows.flow, columns=["step", "rows", "patients"]),
            set_missing=pd.DataFrame(changed, columns=["variable", "reason", "values"]),
        )
    remarks = remarks + _remarks(section, selections)
    return Dataset(
        cohorts.pop("development"), cohorts, doubts + _overlap(section, selections), remarks
    )


def _numbers(table: Table, name: str) -> Array:
    column = table.column(name)
    return column.read(lambda values: parse(values, "number", decimal=table.decimal), MISSING_FIX)


def _grouper(
    development: Table, name: str, declared: Variable, patients: Array | None
) -> Callable[[Table], pd.Categorical]:
    """How to group any table's rows by a column: by its levels, or by thirds of a number."""
    column = column_of(development, name, declared)
    if not column.values:
        raise InputError(
            f"{development.path}, column {name!r} is empty. Remove it from `subgroups`."
        )
    variable = settle(column, declared, patients)
    if variable.type == "number" and len(set(map(plain_spelling, column.values))) <= 4:
        variable = settle(column, Variable(type="category"), patients)

    def read(table: Table) -> Any:
        return read_variable(column_of(table, name, declared), variable).values

    if variable.levels:
        return read
    edges, labels = [0.5], ["no", "yes"]
    if variable.type == "number":
        thirds = np.nanquantile(read(development), [1 / 3, 2 / 3])
        edges = sorted({float(f"{edge:.{3 if abs(edge) >= 100 else 2}g}") for edge in thirds})
        between = [f"over {edges[0]:g} to {edges[1]:g}"] if len(edges) > 1 else []
        labels = [f"up to {edges[0]:g}", *between, f"over {edges[-1]:g}"]
    return lambda table: pd.cut(read(table), [-np.inf, *edges, np.inf], labels=labels)


def _true_risks(truth: Table, key: str | None, ids: pd.Series, names: list[str]) -> pd.DataFrame:
    truth.require("truth", names)
    places = pd.Index(truth.ids(key)).get_indexer(ids)
    if (places < 0).any():
        absent = ids.iloc[places.argmin()]
        raise InputError(f"{truth.path} has no row for id {absent!r}. Add it, or remove `truth`.")
    return pd.DataFrame({name: _numbers(truth, name)[places] for name in names})


def _remarks(section: Registry | Notes, selections: dict[str, Selection]) -> list[str]:
    development = selections["development"]
    headers = {rows.table.path.name: rows.table.header_row for rows in selections.values()}
    remarks = [
        f"The header of {name} is in row {row}. The rows above it are ignored."
        for name, row in headers.items()
        if row > 1
    ]
    for outcome in section.outcomes:
        if outcome.positive:
            values = development.table.column(outcome.name, outcome.positive).values
            remarks += [
                f"No row has the `positive` value {value!r} of {outcome.name!r}."
                for value in outcome.positive
                if not among(values, [value]).any()
            ]
    if section.patient and (alone := (development.table.column(section.patient).codes < 0).sum()):
        remarks.append(f"Rows with no {section.patient!r}, each taken as one patient: {alone:,}.")
    return remarks


def _overlap(section: Registry | Notes, selections: dict[str, Selection]) -> list[Problem]:
    """Two hospitals may number patients alike, so only the user can tell if these are the same."""
    external = selections.get("external")
    if not (external and section.patient and section.patient in external.table):
        return []
    known = selections["development"].patients.str.lower()
    if shared := found_in(external.patients.str.lower(), known).sum():
        problem = f"has a development patient's number in {shared:,} of its rows"
        return [Problem("overlap", section.patient, problem, "external")]
    return []
