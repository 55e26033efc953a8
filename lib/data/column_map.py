"""A columns map: another hospital's names, units and codes, as ours. It is data, never code."""

# ruff: noqa: RUF012 (pydantic copies each default)

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat, model_validator

from lib.base.arrays import Array
from lib.data.problems import some
from lib.data.read import Rows, read_table
from lib.data.study import Variable
from lib.data.suspects.names import words
from lib.data.table import Column, Table, column_key
from lib.data.values import parse, plain_spelling, split_measurement
from lib.data.yaml_keys import Keys, Names, flow, quote, read_yaml, short_for
from lib.errors import InputError


class Source(Keys):
    """Where one of our columns comes from. Their number times `factor` is ours."""

    column: str | None = None
    factor: Annotated[FiniteFloat, Field(gt=0)] | None = None
    codes: dict[str, str] = {}
    missing: Names = []

    @model_validator(mode="after")
    def _one_change(self) -> Self:
        if self.factor and self.codes:
            raise ValueError("give `factor` or `codes`, not both")
        return self


class _Map(Keys):
    columns: dict[str, Annotated[Source, short_for("column")]] = {}


def load_map(path: Path | str) -> dict[str, Source]:
    """Each of our names, with its source. A name left blank, as in a draft, is not mapped."""
    path = Path(path).expanduser()
    keys = read_yaml(path, "columns map", "riskbook predict")
    given = {name: source for name, source in keys.items() if source not in (None, "")}
    try:
        sources = _Map.from_keys({"columns": given}, path).columns
    except InputError as error:
        raise InputError(str(error).replace("key `columns.", "key `")) from None
    names = [column_key(name) for name in sources]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{path} maps {twice[0]!r} twice. Remove one.")
    return sources


def read_mapped(
    rows: Rows,
    columns: Path | str | None,
    expect: Iterable[str | None] = (),
    missing: Sequence[str] = (),
    notes: str | None = None,
) -> Table:
    """`read_table`, then the map in the file `columns`, if there is one. `expect` has our names."""
    if columns is None:
        return read_table(rows, expect, missing, notes)
    theirs = {column_key(name): each.column or name for name, each in load_map(columns).items()}
    expect = [theirs.get(column_key(name), name) for name in expect if name]
    notes = notes and theirs.get(column_key(notes), notes)
    return apply_map(read_table(rows, expect, missing, notes), columns)


def apply_map(table: Table, path: Path | str) -> Table:
    """The table under our names. Columns that the map does not mention stay as they are."""
    sources, mapped, errors = load_map(path), {}, []
    for name, source in sources.items():
        try:
            if name in table and (source.column or name) not in table:
                raise InputError(
                    f"{table.path} has no column {source.column!r}, but has {name!r}. In {path}, "
                    "each line starts with the study's name, and the table's follows."
                )
            table.require(Path(path).name, [source.column or name])
            mapped[name] = _converted(table, source.column or name, source, path)
        except InputError as error:
            errors.append(str(error))
    if errors:
        raise InputError("\n".join(errors))
    used = {column_key(each) for name, s in sources.items() for each in (name, s.column or name)}

    def unused(names: Iterable[str]) -> list[str]:
        return [name for name in names if column_key(name) not in used]

    keys = (name for name, s in sources.items() if s.column and s.column == table.key)
    return replace(
        table,
        cells=pd.concat([table.cells[unused(table.cells)], pd.DataFrame(mapped)], axis=1),
        aside={name: table.aside[name] for name in unused(table.aside)},
        ambiguous={name: table.ambiguous[name] for name in unused(table.ambiguous)},
        key=next(keys, table.key),
    )


def _converted(table: Table, name: str, source: Source, path: Path | str) -> pd.Series:
    if not (source.factor or source.codes or source.missing):
        return table.text(name)
    column = table.column(name, source.codes, source.missing)
    texts = column.values
    if source.factor:
        texts = _multiplied(column, source.factor, f", or add it to its `missing` in {path}")
    elif source.codes:
        ours = {plain_spelling(code): value for code, value in source.codes.items()}
        # A code left as it is could mean something else to us.
        if unlisted := [text for text in texts if plain_spelling(text) not in ours]:
            raise InputError(
                f"{table.path}, column {name!r} has {some(unlisted)}. Add each to its `codes` or "
                f"its `missing` in {path}."
            )
        texts = [ours[plain_spelling(text)] for text in texts]
    cells = np.array([*texts, ""], dtype=object)[column.codes]
    return pd.Series(cells, table.cells.index, dtype="str")


def _multiplied(column: Column, factor: float, fix: str) -> list[str]:
    def numbers(values: list[str]) -> Array:
        return parse(values, "number", decimal=column.table.decimal, at_limit=True)

    column.refuse_two_readings(column.read(numbers, fix))
    texts = []
    for value, number in zip(column.values, numbers(column.values) * factor, strict=True):
        # Three decimals could be taken for a thousands separator.
        digits = re.sub(r"\.\d{3}$", r"\g<0>0", f"{number:.12g}")
        texts.append(split_measurement(value)[0] + digits)
    return texts


def draft_map(table: Table, wanted: Mapping[str, Variable]) -> str:
    """A map for the `wanted` columns that a table lacks. Guesses are comments, to be confirmed."""
    taken = set(map(column_key, wanted))
    spare = [name for name in table.cells if column_key(name) not in taken]
    absent = {name: variable for name, variable in wanted.items() if name not in table}
    likeness = {
        (name, theirs): max(_likeness(name, theirs), _likeness(variable.label or name, theirs))
        for name, variable in absent.items()
        for theirs in spare[:300]
    }
    guesses: dict[str, str] = {}
    for name, theirs in sorted(likeness, key=lambda pair: -likeness[pair]):
        if likeness[name, theirs] >= 0.7 and name not in guesses and theirs not in guesses.values():
            guesses[name] = theirs
    lines = [
        "# After each name, write your column, or leave it blank if you have none. For another",
        "# unit or other codes: {column: Krea, factor: 88.4} or {column: Sex, codes: {m: Male}}.",
    ]
    for name, variable in absent.items():
        hints = [variable.label if variable.label != name else "", _values_wanted(variable)]
        hints.append(f"is it {quote(guesses[name])}?" if name in guesses else "")
        hint = " ".join("; ".join(each for each in hints if each).split())
        lines.append(f"{quote(name)}:" + (f"  # {hint}" if hint else ""))
    if unused := [name for name in spare if name not in guesses.values()]:
        lines.append(f"# Your other columns: {flow(unused[:40])}{' ...' if unused[40:] else ''}")
    return "\n".join(lines) + "\n"


def _likeness(ours: str, theirs: str) -> float:
    ours, theirs = words(ours), words(theirs)
    shorter, longer = sorted([ours, theirs], key=len)
    within = len(shorter) >= 3 and f" {shorter}" in f" {longer}"
    return max(0.75 * within, difflib.SequenceMatcher(None, ours, theirs).ratio())


def _values_wanted(variable: Variable) -> str:
    if variable.levels:
        return f"one of {flow(variable.levels)}"
    return "yes or no" if variable.type == "binary" else f"in {variable.unit}" * bool(variable.unit)
