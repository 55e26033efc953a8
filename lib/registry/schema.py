"""Which variables a model was trained on, and their values as numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.errors import InputError


def as_frame(X: Any) -> pd.DataFrame:
    """A DataFrame with text for its column names, from anything that scikit-learn passes."""
    return pd.DataFrame(X).rename(columns=str)


@dataclass
class Schema:
    """Variables by name. A category is coded by its position in `levels`."""

    names: list[str]
    levels: dict[str, list[str]]
    ordered: list[str]

    @classmethod
    def learn(cls, X: Any) -> "Schema":
        """Types follow the dtypes. A column with no value was not collected, and is left out."""
        data = as_frame(X).dropna(axis="columns", how="all")
        if data.empty:
            raise InputError("The training rows hold no value of any variable.")
        levels, ordered = {}, []
        for name, column in data.select_dtypes(exclude=["number", "bool"]).items():
            if getattr(column.dtype, "ordered", False):
                ordered.append(name)
                levels[name] = [str(level) for level in column.cat.categories]
            else:
                levels[name] = sorted(str(level) for level in column.dropna().unique())
        return cls(list(data.columns), levels, ordered)

    def is_unordered(self, name: str) -> bool:
        return name in self.levels and name not in self.ordered

    def values(self, X: Any) -> Array:
        """(rows, variables), with NaN for a blank, an absent column or an unseen category."""
        data = as_frame(X)
        if len(data.columns) and not set(data.columns) & set(self.names):
            raise InputError(
                f"None of the model's variables is present, such as {self.names[0]!r}."
            )
        values = np.full((len(data), len(self.names)), np.nan, dtype=np.float32, order="F")
        for j, name in enumerate(self.names):
            if name not in data:
                continue
            if name in self.levels:
                codes, found = pd.factorize(data[name])
                position = {level: i for i, level in enumerate(self.levels[name])}
                lookup = [position.get(str(level), np.nan) for level in found]
                values[:, j] = np.array([*lookup, np.nan])[codes]
                continue
            try:
                values[:, j] = data[name].to_numpy(dtype=np.float32, na_value=np.nan)
            except (TypeError, ValueError) as error:
                raise InputError(f"Column {name!r} must hold numbers: {error}.") from error
            if np.isinf(values[:, j]).any():
                raise InputError(f"Column {name!r} holds an infinite value. Make it blank.")
        return values

    def design(self, X: Any) -> Array:
        """`values`, with one 0/1 column for each level of an unordered category."""
        return self.one_hot(self.values(X))

    def one_hot(self, values: Array) -> Array:
        blocks = []
        for name, column in zip(self.names, values.T[:, :, None], strict=True):
            if self.is_unordered(name):
                flags = column == np.arange(len(self.levels[name]))
                column = np.where(np.isnan(column), column, flags)
            blocks.append(column)
        return np.hstack(blocks)

    def owners(self) -> Array:
        """The variable behind each column of `design`."""
        widths = [len(self.levels[name]) if self.is_unordered(name) else 1 for name in self.names]
        return np.repeat(np.arange(len(widths)), widths)
