"""Which variables a model was trained on, their values as numbers, and what a gap means."""

from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from lib.base.arrays import Array
from lib.errors import InputError
from lib.privacy import MIN_PATIENTS
from lib.registry.coarse import coarse_mean

FEW_BLANKS = 0.02  # of a variable's values: too few to learn what a blank says
_PART_FILLED = 0.7  # of what a training row held in the same columns
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")


class Rows(NamedTuple):
    """Each is (rows, variables). A NaN that is not `unknown` is "not recorded", and is evidence."""

    values: Array
    unknown: Array  # "not collected": it says nothing, and is to be averaged over
    blank: Array  # an empty cell in a column that is there

    def take(self, rows: Array | slice) -> Rows:
        return Rows(*(each[rows] for each in self))


def as_frame(X: Any) -> pd.DataFrame:
    """A DataFrame with text for its column names, from anything that scikit-learn passes."""
    if not isinstance(X, pd.DataFrame):
        # NumPy would turn the numbers in a list of mixed rows into text.
        kind = object if isinstance(X, list) else None
        X = pd.DataFrame(check_array(X, dtype=kind, ensure_all_finite=False))
    return X if all(isinstance(name, str) for name in X.columns) else X.rename(columns=str)


def _level_name(level: Any) -> str:
    return str(level).removesuffix(".0") if isinstance(level, Real) else str(level)


def _level_value(name: str) -> float | str:
    """What 4, 4.0 and "4" have in common."""
    try:
        return float({"True": "1", "False": "0"}.get(name, name))
    except ValueError:
        return name


def _holds_numbers(column: pd.Series) -> bool:
    if column.dtype == object:
        return pd.api.types.infer_dtype(column.dropna()) in _NUMBERS
    return pd.api.types.is_numeric_dtype(column)


@dataclass
class Schema:
    """Variables by name. A category is coded by its position in `levels`.

    `blank_rates` says roughly how often training lacked each variable, and is None in a model
    saved without them. A blank is "not recorded" only in the `telling_blanks`.
    """

    names: list[str]
    levels: dict[str, list[str]]
    ordered: list[str]
    blank_rates: list[float] | None = None
    telling_blanks: list[str] = field(default_factory=list)

    @classmethod
    def learn(cls, X: Any, groups: Array | None = None, least: int = MIN_PATIENTS) -> Schema:
        """Numbers are numbers, whatever holds them. A column with no value is left out."""
        data = as_frame(X).dropna(axis="columns", how="all")
        if data.empty:
            raise InputError("The training rows hold no value of any variable.")
        if data.columns.has_duplicates:
            raise InputError(f"Two columns are named {data.columns[data.columns.duplicated()][0]}.")
        patients = np.arange(len(data)) if groups is None else groups
        levels, ordered, rates, telling = {}, [], [], []
        for name, column in data.items():
            if getattr(column.dtype, "ordered", False):
                ordered.append(name)
                levels[name] = list(map(_level_name, column.cat.categories))
            elif not _holds_numbers(column):
                levels[name] = sorted(set(map(_level_name, column.dropna().unique())))
            blank = column.isna().to_numpy()
            rates.append(min(max(coarse_mean(blank, least), blank.any() * least / len(blank)), 1))
            if blank.mean() >= FEW_BLANKS and len(pd.unique(patients[blank])) >= least:
                telling.append(name)
        return cls(list(data.columns), levels, ordered, list(map(float, rates)), telling)

    def is_unordered(self, name: str) -> bool:
        return name in self.levels and name not in self.ordered

    def read(self, X: Any, withheld: Array | None = None) -> Rows:
        """The rows, each of which depends only on itself and on which columns there are.

        Unknown are: an absent column, a cell under the mask `withheld`, an unseen category, a
        blank in a variable that training seldom lacked, and every blank of a part-filled row.
        """
        data = as_frame(X)
        values = self.values(data)
        present = np.array([name in data.columns for name in self.names])
        blank = np.isnan(values) & present
        for j, name in enumerate(self.names):
            if name in self.levels and blank[:, j].any():
                blank[:, j] = data[name].isna()
        if withheld is not None:
            values, blank = np.where(withheld, np.nan, values), blank & ~withheld
        lacking = np.isnan(values)
        telling = np.isin(self.names, self.telling_blanks)
        part_filled = self.part_filled(lacking, blank | ~lacking)
        return Rows(values, lacking & ~(blank & telling & ~part_filled[:, None]), blank)

    def _rates(self) -> Array:
        return np.array(self.blank_rates or [0.2] * len(self.names))

    def part_filled(self, lacking: Array, asked: Array) -> Array:
        """Which rows hold far less, of the cells `asked`, than training rows did.

        A variable counts for more the less often training lacked it.
        """
        rates = self._rates()
        surprise = -np.log(rates.clip(0.01, 0.99))
        held = np.einsum("rv,v->r", ~lacking, surprise)
        return held < _PART_FILLED * np.einsum("rv,v->r", asked, surprise * (1 - rates))

    def has_usual_gaps(self, rows: Rows) -> Array:
        """Which rows lack only blanks in variables that training also lacked, and not too many."""
        lacking = np.isnan(rows.values)
        unusual = lacking & ~(rows.blank & (self._rates() > 0))
        return ~unusual.any(axis=1) & ~self.part_filled(lacking, np.ones_like(lacking))

    def values(self, X: Any) -> Array:
        """(rows, variables), with NaN for a blank, an absent column or an unseen category."""
        data = as_frame(X)
        values = np.full((len(data), len(self.names)), np.nan, dtype=np.float32, order="F")
        place = {name: j for j, name in enumerate(self.names) if name in data.columns}
        numbers = [name for name in place if name not in self.levels]
        values[:, [place[name] for name in numbers]] = _as_numbers(data[numbers])
        for name in place.keys() & self.levels.keys():
            values[:, place[name]] = self._codes(data[name], self.levels[name])
        return values

    @staticmethod
    def _codes(column: pd.Series, levels: list[str]) -> Array:
        by_name = {level: i for i, level in enumerate(levels)}
        by_value = {_level_value(level): i for level, i in by_name.items()}
        codes, found = pd.factorize(column)
        lookup = [
            by_name.get(name, by_value.get(_level_value(name), np.nan))
            for name in map(_level_name, found)
        ]
        return np.array([*lookup, np.nan])[codes]

    def design(self, X: Any) -> Array:
        """`values`, with one 0/1 column for each level of an unordered category."""
        return self.one_hot(self.values(X))

    def one_hot(self, values: Array) -> Array:
        owners = self.owners()
        design = values.T[owners].T
        for j in np.flatnonzero(list(map(self.is_unordered, self.names))):
            column = values[:, [j]]
            flags = column == np.arange(len(self.levels[self.names[j]]))
            design[:, owners == j] = np.where(np.isnan(column), column, flags)
        return design

    def owners(self) -> Array:
        """The variable behind each column of `design`."""
        widths = [len(self.levels[name]) if self.is_unordered(name) else 1 for name in self.names]
        return np.repeat(np.arange(len(widths)), widths)


def _as_numbers(data: pd.DataFrame) -> Array:
    try:
        values = data.to_numpy(dtype=np.float32, na_value=np.nan)
    except (TypeError, ValueError) as error:
        if data.shape[1] > 1:  # column by column, to name the one at fault
            return np.hstack([_as_numbers(data[[name]]) for name in data])
        try:
            values = pd.to_numeric(data.iloc[:, 0]).to_numpy(np.float32, na_value=np.nan)[:, None]
        except TypeError, ValueError:
            raise InputError(f"Column {data.columns[0]!r} must hold numbers: {error}.") from error
    if (infinite := np.isinf(values).any(axis=0)).any():
        name = data.columns[infinite.argmax()]
        raise InputError(f"Column {name!r} holds an infinite value. Make it blank.")
    return values
