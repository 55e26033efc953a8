"""Typing a predictor: what it is, judged on development rows, and reading it as that."""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.study import Variable
from lib.data.table import Column
from lib.data.values import Unreadable, parse, plain_spelling, to_flags, to_numbers
from lib.privacy import MIN_PATIENTS

POOLED = "(rare values)"
_FIX = ", add it to `missing` if it means not recorded, or declare the column `type: category`"


class Typed(NamedTuple):
    """`as_read` has the numbers before outliers are removed. `changed` counts cells by reason."""

    values: Any
    as_read: Array
    changed: dict[str, int]


def infer_type(column: Column) -> str:
    """A column that is mostly numbers is a number, so that a stray word in it gets reported."""
    # F alone is more likely to mean female than false.
    only_f = column.values in (["F"], ["f"])
    if len(column.values) < 50 and not (only_f or np.isnan(to_flags(column.values)).any()):
        return "binary"
    sample = column.values[:1000]
    if any(re.fullmatch(r"0+[1-9]\d*", value) for value in sample):
        return "category"
    try:
        numeric = ~np.isnan(to_numbers(sample, column.table.decimal))
    except Unreadable:
        return "number"
    mostly = max(numeric.mean(), np.average(numeric, weights=column.counts[:1000])) > 0.5
    return "number" if mostly else "category"


def settle(column: Column, declared: Variable, patients: Array | None) -> Variable:
    """Fill in the type, label and levels. Given `patients` (codes), rare levels are pooled."""
    kind = declared.type or (
        "category" if declared.levels else "number" if declared.range else infer_type(column)
    )
    levels: list[str] = []
    if kind in ("category", "ordered"):
        levels = declared.levels or _commonest_spellings(column)
        places = column.read(lambda values: _known_places(values, levels))
        if patients is not None:
            levels = _pool(levels, places, patients)
    label = declared.label or column.name
    return declared.model_copy(update={"type": kind, "label": label, "levels": levels or None})


def read_variable(column: Column, variable: Variable, fix: str = _FIX) -> Typed:
    """A column as `variable`. Other categories join the pooled level, if there is one."""
    as_read = column.read(
        lambda values: parse(values, variable.type, variable.levels, column.table.decimal), fix
    )
    values, changed = as_read, {"missing code": column.missing_codes}
    if variable.range:
        low, high = variable.range
        outside = (as_read < low) | (as_read > high)
        values = np.where(outside, np.nan, as_read)
        changed[f"outside {low:g} to {high:g}"] = int(outside.sum())
    if variable.levels:
        other = np.isnan(as_read) & (column.codes >= 0)
        if POOLED in variable.levels:
            values = np.where(other, variable.levels.index(POOLED), as_read)
            changed["rare category, pooled"] = int(other.sum())
        else:
            changed["unseen category"] = int(other.sum())
    return Typed(as_column(values, variable), as_read, {k: n for k, n in changed.items() if n})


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
        plain_spelling(value): value for value in sorted(counts, key=lambda v: (counts[v], v))
    }
    return [spellings[key] for key in sorted(spellings)]


def _known_places(values: list[str], levels: list[str]) -> Array:
    places = parse(values, "category", levels)
    if (unknown := np.isnan(places)).any():
        raise Unreadable(
            int(unknown.argmax()),
            "is not among the variable's `levels`. Correct it, or add it to `levels` or `missing`",
        )
    return places


def _pool(levels: list[str], places: Array, patients: Array) -> list[str]:
    """The common levels, with one in place of the rare. It ranks where the largest of them did."""
    recorded = ~np.isnan(places)
    pairs = pd.unique(patients[recorded] * len(levels) + places[recorded].astype(int))
    held = np.bincount(pairs % len(levels), minlength=len(levels))
    rare = np.where(held < MIN_PATIENTS, held, 0)
    pooled = rare.argmax() if rare.any() else None
    kept = [place for place in range(len(levels)) if held[place] >= MIN_PATIENTS or place == pooled]
    return list(dict.fromkeys(POOLED if place == pooled else levels[place] for place in kept))
