"""A table's columns as a model's variables. Other rows may cause a refusal, but never a reading."""

import difflib
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lib.base.arrays import Array
from lib.data.column_map import draft_map, load_map
from lib.data.problems import some
from lib.data.study import Variable
from lib.data.suspects.columns import unit_shift
from lib.data.table import Table, column_key
from lib.data.variables import POOLED, Typed, read_column, unit_in_cells
from lib.errors import InputError
from lib.saved.card import Card, VariableCard, column_digest
from lib.saved.findings import Findings

_CODE_FOR_NONE = re.compile(r"-[1-9]|-?(9+|99+[78]|888+|9+\.9+)")


def check_header(
    card: Card, table: Table, also: Mapping[str, Variable], found: Findings, notes_will_do: bool
) -> None:
    """A subset of the variables is fine, unless the others seem to be there under other names."""
    absent = [name for name in card.variables if name not in table]
    known = {*card.study_columns, *map(column_digest, _roles(card, table))}
    unknown = [name for name in table.cells if column_digest(name) not in known]
    present = len(card.variables) - len(absent)
    text = card.notes.text if card.notes and notes_will_do else None
    if not (present or text in table):
        lacks = f"neither a column {text!r} nor any" if text else "none"
        raise InputError(
            f"{table.path} has {lacks} of the model's variables. Name its columns as in the "
            f"study: {some(absent, 10)}. Or{_map_them(card, table, also)}"
        )
    if len(unknown) >= len(absent) > present:
        raise InputError(
            f"{table.path} lacks {len(absent)} of the model's {len(card.variables)} variables "
            f"({some(absent, 10)}), and has {len(unknown)} columns that the study did "
            f"not ({some(unknown, 10)}). If those are other things, delete them. Otherwise "
            "rename them, or"
            f"{_map_them(card, table, also)}"
        )
    if absent and present:
        found.messages.append(
            f"{table.path}: Absent, so taken as not collected: {some(absent, 200)}."
        )
    spellings = {column_key(name): name for name in unknown}
    for name in absent:
        if near := difflib.get_close_matches(column_key(name), spellings, n=1, cutoff=0.8):
            guess = spellings[near[0]]
            found.messages.append(f"{table.path}: Column {guess!r} is ignored. Is it {name!r}?")


def check_map(card: Card, table: Table, columns: Path | str, also: Collection[str]) -> None:
    """A misspelt name would leave its variable out, as if it had not been collected."""
    known = {*card.study_columns, *map(column_digest, [*_roles(card, table), *also])}
    unknown = [name for name in load_map(columns) if column_digest(name) not in known]
    absent = [name for name in card.variables if name not in table]
    if unknown and absent:
        raise InputError(
            f"{columns} maps {some(unknown, 10)}, which the model does not know. Correct the "
            f"name, or delete the line. The table still lacks {some(absent, 10)}."
        )


def _map_them(card: Card, table: Table, also: Mapping[str, Variable]) -> str:
    others = [card.tables[0].id, card.notes.text if card.notes else None]
    wanted = {name: Variable() for name in others if name} | card.variables
    draft = draft_map(table, {**wanted, **also}).rstrip()
    return f" fill in this draft, save it as columns.yml, and add --columns columns.yml:\n\n{draft}"


def _roles(card: Card, table: Table) -> list[str]:
    names = [table.key, *(each.id for each in card.tables)]
    if card.notes:
        names += [card.notes.text, card.notes.date, card.notes.note_date]
    return [name for name in names if name]


def read_variables(
    card: Card, table: Table, accepted: Collection[str], found: Findings
) -> dict[str, Any]:
    """Each variable that has a column, even an empty one. Refuses with all that is wrong."""
    data, problems = {}, []
    for name, variable in card.variables.items():
        if name not in table:
            continue
        try:
            typed = read_column(table, name, variable, fix=", or leave the cell blank")
            typed.column.refuse_two_readings(typed.as_read)
            if column_key(name) not in accepted:
                _refuse_other_coding(typed, variable)
                _refuse_other_unit(typed, variable)
        except InputError as error:
            problems.append(str(error))
        else:
            data[name] = typed.values
            _remark(typed, variable, found, column_key(name) in accepted)
    if problems:
        raise InputError("\n".join(problems))
    return data


def _first(typed: Typed, rows: Array) -> tuple[int, str]:
    """The number of the first of these rows, and what it holds."""
    place, column = rows.argmax(), typed.column
    return column.table.cells.index[place], column.values[column.codes[place]][:40]


def _refuse_other_coding(typed: Typed, variable: VariableCard) -> None:
    """Under another coding, the cells that hold a known code are misread too."""
    recorded = typed.column.codes >= 0
    strange = typed.unknown_code
    known = [f"{code} ({label})" for code, label in (variable.codes or {}).items()]
    if variable.seen:
        strange = recorded & ~np.isin(typed.as_read, variable.seen)
        known = [f"{code:g}" for code in variable.seen]
    unseen = recorded & np.isnan(typed.as_read)
    # A few codes among words would otherwise be pooled with the rare categories.
    recoded = unseen.any() and not variable.codes and all(map(str.isdecimal, typed.column.values))
    recoded = recoded and not any(level.isdecimal() for level in variable.levels or [])
    if recoded or (unseen.sum() >= 10 and unseen.sum() > recorded.sum() / 2):
        strange = unseen
    if strange.any():
        row, text = _first(typed, strange)
        problem = (
            f"training never had the code {text!r}, only "
            f"{some(known or variable.levels or [], 10)}. "
            "Code the column as the study did, or map its codes with --columns. If the code is "
            f"new and the others are right, overrule this with --accept {typed.column.name}"
        )
        raise typed.column.table.error(typed.column.name, row, problem)


def _refuse_other_unit(typed: Typed, variable: VariableCard) -> None:
    if not variable.quartiles or variable.seen:
        return
    if shift := unit_shift(typed.as_read, variable.quartiles, variable.plausible):
        name, unit = typed.column.name, variable.unit or "the unit that the model was trained on"
        raise InputError(
            f"{typed.column.table.path}, column {name!r} {shift}. Convert it to {unit}, or give "
            "its factor with --columns. If the "
            f"unit is right, overrule this with --accept {name}"
        )


def _remark(typed: Typed, variable: VariableCard, found: Findings, accepted: bool) -> None:
    column, values = typed.column, typed.as_read
    place = f"{column.table.path}: Column {column.name!r}"
    if column.missing_codes:
        found.messages.append(
            f"{place}: blank, as they hold a missing code: {column.missing_codes:,}."
        )
    if variable.type == "number" and not variable.unit and (unit := unit_in_cells(column)):
        found.messages.append(f"{place} is in {unit}. Check that: the model's unit is not known.")
    unseen = (column.codes >= 0) & np.isnan(values)
    if unseen.any():
        row, text = _first(typed, unseen)
        found.messages.append(
            f"{place}, row {row}: the model has not seen the category {text!r}. It knows "
            f"{some(variable.levels or ['yes', 'no'], 30)}."
        )
        if POOLED in (variable.levels or []) and not variable.codes:
            found.messages.append(f"{place}: taken as {POOLED}: {unseen.sum():,}.")
        else:
            found.no_risk[f"{column.name!r} holds a category that the model has not seen"] = unseen
    low, high = variable.range or (-np.inf, np.inf)
    if (outside := (values < low) | (values > high)).any():
        found.no_risk[f"{column.name!r} is outside its range, {low:g} to {high:g}"] = outside
    low, high = variable.usual or (-np.inf, np.inf)
    far = ((values < low) | (values > high)) & ~outside
    codes = [code for code in np.unique(values[far]) if _CODE_FOR_NONE.fullmatch(f"{code:.10g}")]
    if codes and not accepted:
        reason = f"{column.name!r} is {some(codes)}, which may be a code for not recorded"
        fix = f"leave the cell blank, or overrule this with --accept {column.name}"
        found.no_risk[f"{reason} ({fix})"] = np.isin(values, codes)
        far &= ~np.isin(values, codes)
    if far.any():
        found.messages.append(
            f"{place}: values kept though far from those in training: {far.sum():,}, the first in "
            f"row {_first(typed, far)[0]}. Check them and their unit."
        )
