"""A table of text cells that knows where each came from, and its columns."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.values import USUAL_MISSING, ZERO_FRACTION, Unreadable, column_key, plain_spelling
from lib.errors import InputError

_TWO_READINGS = re.compile(r"[^\d.,]*[1-9]\d{0,2}[.,]\d{3}(?![\d.,eE])")


def _plain_numbers(keys: pd.Index, mark: str) -> Array:
    """NaN unless a key can only be a number: 0999 may be a code, and 999,000 is not 999."""
    keys = keys.str.replace("−", "-")
    plain = keys.str.fullmatch(rf"[-+]?(0|[1-9]\d*)({re.escape(mark)}\d*)?(e[-+]?\d+)?")
    return keys.str.replace(",", ".").where(plain).to_numpy(dtype=float, na_value=np.nan)


def found_in(values: pd.Series, others: pd.Series) -> pd.Series:
    """`isin`, without its slow conversion of each of `others` when both hold text."""
    return values.astype(object).isin(others.dropna().astype(object))


@dataclass(frozen=True)
class Table:
    """`cells` holds text, indexed by row number as a spreadsheet would show it.

    `decimal` is the file's usual decimal mark, or "" if that is unclear. `missing` lists the codes
    for "not recorded", beside the usual ones. `hidden_rows` are those that a workbook hides, `key`
    is a column that the format itself marks as the id, and `remarks` say how the file was read.

    Two kinds of column are not in `cells`. One that is `ambiguous` has no single value to a row,
    and is refused, for the reason given, if it is used. One set `aside` is the export's own
    bookkeeping, and is read only if it is named.
    """

    path: Path
    cells: pd.DataFrame
    header_row: int
    decimal: str
    missing: Sequence[str] = ()
    hidden_rows: Sequence[int] = ()
    key: str | None = None
    remarks: Sequence[str] = ()
    ambiguous: Mapping[str, str] = field(default_factory=dict)
    aside: Mapping[str, pd.Series] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, name: str | None) -> bool:
        return name is not None and column_key(name) in self._names

    @cached_property
    def _names(self) -> dict[str, str]:
        return {column_key(name): name for name in [*self.cells, *self.aside, *self.ambiguous]}

    def take(self, mask: Array) -> Table:
        return self if mask.all() else replace(self, cells=self.cells[mask])

    def require(self, key: str, names: Iterable[str | None]) -> None:
        """Refuse the table if it lacks a column that the setting `key` names."""
        for name in names:
            if name is not None and name not in self:
                close = difflib.get_close_matches(column_key(name), self._names, n=3)
                shown = ", ".join(repr(self._names[k]) for k in close or list(self._names)[:8])
                raise InputError(
                    f"{self.path} has no column {name!r}, which `{key}` names. Correct the name. "
                    f"{'The nearest are' if close else 'Its columns begin'}: {shown}."
                )

    def text(self, name: str) -> pd.Series:
        """A column exactly as written."""
        name = self._names[column_key(name)]
        if name in self.ambiguous:
            raise InputError(f"{self.path}, column {name!r} {self.ambiguous[name]}")
        return self.aside[name].loc[self.cells.index] if name in self.aside else self.cells[name]

    def column(self, name: str, keep: Iterable[str] = (), missing: Iterable[str] = ()) -> Column:
        """A column's distinct values. It has its own `missing` codes, and none of `keep` is one."""
        codes, distinct = pd.factorize(self.text(name))
        distinct = distinct.str.strip()
        keys = distinct.str.lower()
        own = set(map(plain_spelling, missing))
        signs = {*USUAL_MISSING, *map(plain_spelling, self.missing)}
        signs = signs - set(map(plain_spelling, keep)) | own
        absent = keys.isin(signs)
        if self.missing or own:
            absent |= keys.str.replace(ZERO_FRACTION, r"\1", regex=True).isin(signs)
            numbers = _plain_numbers(pd.Index(list(signs), dtype="str"), ".")
            absent |= np.isin(_plain_numbers(keys, self.decimal or ","), numbers)
        coded = int(np.bincount(codes)[absent & (distinct != "")].sum())
        places = np.where(absent, -1, np.cumsum(~absent) - 1)
        return Column(self, name, distinct[~absent].tolist(), places[codes], coded)

    def ids(self, name: str | None, unique: bool = True) -> pd.Series:
        """The id of each row as text: its row number, if there is no id column."""
        if name is None:
            return self.cells.index.to_series().astype("str")
        self.require("id", [name])
        ids = self.text(name).str.strip()
        if (blank := ids == "").any():
            fix = "Fill it in, or delete the row if it holds totals, units or a comment"
            raise self.error(name, blank.idxmax(), f"the id is blank. {fix}")
        if unique and (repeated := ids.duplicated()).any():
            row = repeated.idxmax()
            raise self.error(
                name,
                row,
                f"id {ids[row]!r} is also in row {(ids == ids[row]).idxmax()}. Give each row its "
                "own id. A column that repeats for one patient belongs under `patient`, and "
                "several notes for one operation need `date` and `note_date`",
            )
        return ids

    def error(self, name: str, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, column {name!r}, row {row}: {problem}.")


@dataclass(frozen=True)
class Column:
    """Row i holds `values[codes[i]]`, or nothing where the code is -1."""

    table: Table
    name: str
    values: list[str]
    codes: Array
    missing_codes: int

    @property
    def counts(self) -> Array:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def read(self, parser: Callable[[list[str]], Array], fix: str = "") -> Array:
        """Parse each distinct value once. `fix` is added to a message that ends "Correct it"."""
        try:
            parsed = parser(self.values)
        except Unreadable as error:
            row = self.table.cells.index[np.argmax(self.codes == error.position)]
            value = self.values[error.position][:40]
            problem = error.problem + (fix if error.problem.endswith("Correct it") else "")
            raise self.table.error(self.name, row, f"{value!r} {problem}") from None
        nothing = np.array([None]).astype(parsed.dtype)
        return np.append(parsed, nothing)[self.codes]

    def refuse_two_readings(self, numbers: Array) -> None:
        """1.234 is over a thousand only by what other rows show, on which no risk may rest."""
        for code in np.unique(self.codes[np.abs(numbers) >= 1000]):
            if _TWO_READINGS.match(text := self.values[code]):
                row = self.table.cells.index[np.argmax(self.codes == code)]
                fix = "Write numbers with no thousands separator"
                raise self.table.error(self.name, row, f"{text!r} can be read in two ways. {fix}")
