"""Typing a predictor: what it is, judged on development rows, and reading it as that."""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.study import Variable
from lib.data.table import Column, Table
from lib.data.values import (
    Unreadable,
    category_key,
    parse,
    plain_spelling,
    split_measurement,
    to_flags,
    to_numbers,
)
from lib.privacy import MIN_PATIENTS

POOLED = "(rare values)"
# 12A, with no space, is more likely to be a code.
_ENDING = re.compile(r"[-+]?(?!0\d)[\d.,]+(\s[^\W\d]\D{0,20}|[^\W\d]\D{2,20})")
_FIX = ", add it to `missing` if it means not recorded, or declare the column `type: category`"


class Typed(NamedTuple):
    """`as_read` has the numbers before outliers are removed. `changed` counts cells by reason.

    `unknown_code` marks the cells that hold a code which the variable does not have. Unlike a new
    word, that is a sign of another coding, under which the other cells are misread too.
    """

    values: Any
    as_read: Array
    changed: dict[str, int]
    unknown_code: Array
    column: Column


def infer_type(column: Column) -> str:
    """A column that is mostly numbers is a number, so that a stray word in it gets reported."""
    # F alone is more likely to mean female than false.
    only_f = column.values in (["F"], ["f"])
    if len(column.values) < 50 and not (only_f or np.isnan(to_flags(column.values)).any()):
        return "binary"
    sample = column.values[:1000]
    if len(sample) < 10 and set(map(plain_spelling, sample)) == {"1", "2"}:
        return "category"  # As a number, it would take a later table's 0 without complaint.
    if any(re.fullmatch(r"0+[1-9]\d*", value) for value in sample):
        return "category"
    try:
        bare = _without_units(sample, unit_in_cells(column))
        numeric = ~np.isnan(to_numbers(bare, column.table.decimal))
    except Unreadable:
        return "number"
    mostly = max(numeric.mean(), np.average(numeric, weights=column.counts[:1000])) > 0.5
    return "number" if mostly else "category"


def _without_units(values: list[str], unit: str | None) -> list[str]:
    parts = (split_measurement(value, unit) for value in values)
    return [limit + number for limit, number, _ in parts]


def column_of(table: Table, name: str, variable: Variable) -> Column:
    """The recorded values of a variable's column."""
    keep = [*(variable.levels or []), *(variable.codes or {})]
    return table.column(name, keep, variable.missing)


def settle(column: Column, declared: Variable, patients: Array | None) -> Variable:
    """Fill in the type, label, unit and levels. Given `patients` (codes), pool the rare levels."""
    measured = declared.range or declared.at_limit
    kind = declared.type or (
        "category" if declared.levels else "number" if measured else infer_type(column)
    )
    found: dict[str, Any] = {"type": kind, "label": declared.label or column.name}
    if kind == "number" and not declared.unit:
        found["unit"] = unit_in_cells(column)
    if kind in ("category", "ordered"):
        levels = declared.levels or _commonest_spellings(column)
        if patients is not None:
            whole = declared.model_copy(update={"type": kind, "levels": levels})
            levels = _pool(levels, _parsed(column, whole), patients)
        found["levels"] = levels
        if declared.codes:
            labels = declared.codes.items()
            found["codes"] = {code: text if text in levels else POOLED for code, text in labels}
    return declared.model_copy(update=found)


def unit_in_cells(column: Column) -> str | None:
    """A known unit, or any words that follow ten different numbers, as "pack-years" may."""
    sample = column.values[:1000]
    if known := next(filter(None, (split_measurement(value)[2] for value in sample)), None):
        return known
    endings = Counter(found[1].strip() for found in map(_ENDING.fullmatch, sample) if found)
    return next((ending for ending, count in endings.most_common(1) if count >= 10), None)


def labelled(values: list[str], variable: Variable) -> list[str]:
    """Each code as its label. Other values stay as they are."""
    labels = {plain_spelling(code): label for code, label in (variable.codes or {}).items()}
    return [labels.get(plain_spelling(value), value) for value in values] if labels else values


def parse_values(values: list[str], variable: Variable, decimal: str = ".") -> Array:
    """A number, a flag or a place in `levels` for each. NaN for an unknown code or category."""
    texts = labelled(values, variable)
    if variable.type == "binary" and variable.codes:
        # Where 2 means no, 0 is not another way to say it.
        coded = set(map(plain_spelling, variable.codes))
        known = [value.isalpha() or plain_spelling(value) in coded for value in values]
        return np.where(known, to_flags(texts), np.nan)
    return parse(texts, variable.type, variable.levels, decimal, variable.unit, variable.at_limit)


def _parsed(column: Column, variable: Variable, fix: str = _FIX) -> Array:
    return column.read(lambda values: parse_values(values, variable, column.table.decimal), fix)


def read_column(table: Table, name: str, variable: Variable, fix: str = _FIX) -> Typed:
    """A table's column, with all that `variable` says it means."""
    return read_variable(column_of(table, name, variable), variable, fix)


def read_variable(column: Column, variable: Variable, fix: str = _FIX) -> Typed:
    """A column as `variable`. Other categories join the pooled level, if there is one."""
    as_read = _parsed(column, variable, fix)
    values, changed = as_read, {"missing code": column.missing_codes}
    if variable.range:
        low, high = variable.range
        outside = (as_read < low) | (as_read > high)
        values = np.where(outside, np.nan, as_read)
        changed[f"outside {low:g} to {high:g}"] = int(outside.sum())
    other = np.isnan(as_read) & (column.codes >= 0)
    unknown_code = other & _foreign_codes(column, variable) if other.any() else other
    if POOLED in (levels := variable.levels or []):
        values = np.where(other & ~unknown_code, levels.index(POOLED), as_read)
        changed["rare category, pooled"] = int((values == levels.index(POOLED)).sum())
        other = unknown_code
    changed["unseen category"] = int(other.sum())
    changed = {reason: count for reason, count in changed.items() if count}
    return Typed(as_column(values, variable), as_read, changed, unknown_code, column)


def _foreign_codes(column: Column, variable: Variable) -> Array:
    """Marks the rows that hold a code, and not a word, which was neither declared nor pooled."""
    codes = variable.codes or [level for level in variable.levels or [] if level.isdigit()]
    if not variable.codes and codes != variable.levels:
        return np.zeros(len(column.codes), bool)
    known, width = set(map(plain_spelling, codes)), max(map(len, codes))
    keys = map(plain_spelling, column.values)
    foreign = [key not in known and not (key[:1].isalpha() and len(key) > width) for key in keys]
    return np.append(foreign, False)[column.codes]


def as_column(values: Array, variable: Variable) -> Any:
    """Parsed values in the form that `Cohort.data` holds."""
    if not variable.levels:
        return values
    codes = np.where(np.isnan(values), -1, values).astype(int)
    return pd.Categorical.from_codes(codes, variable.levels, ordered=variable.type == "ordered")


def _commonest_spellings(column: Column) -> list[str]:
    counts: Counter[str] = Counter()
    for value, count in zip(column.values, column.counts.tolist(), strict=True):
        counts[" ".join(value.split())] += count
    spellings = {
        category_key(value): value for value in sorted(counts, key=lambda v: (counts[v], v))
    }
    return [spellings[key] for key in sorted(spellings)]


def _pool(levels: list[str], places: Array, patients: Array) -> list[str]:
    """The common levels, with one in place of the rare. It ranks where the largest of them did."""
    recorded = ~np.isnan(places)
    pairs = pd.unique(patients[recorded] * len(levels) + places[recorded].astype(int))
    held = np.bincount(pairs % len(levels), minlength=len(levels))
    rare = np.where(held < MIN_PATIENTS, held, 0)
    pooled = rare.argmax() if rare.any() else None
    kept = [place for place in range(len(levels)) if held[place] >= MIN_PATIENTS or place == pooled]
    return list(dict.fromkeys(POOLED if place == pooled else levels[place] for place in kept))
