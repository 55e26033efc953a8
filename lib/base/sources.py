"""Rows that may hold a note, in the column "text", beside their registry variables."""

from typing import NamedTuple

import pandas as pd

from lib.base.arrays import Array


class Sources(NamedTuple):
    """The notes, the variables, and masks of the rows that have each."""

    text: pd.Series
    variables: pd.DataFrame
    has_note: Array
    has_variables: Array


def sources_of(X: pd.DataFrame, with_notes: bool = True) -> Sources:
    """Without `with_notes`, a column named "text" is one more variable."""
    variables = X.drop(columns="text", errors="ignore") if with_notes else X
    text = X["text"] if with_notes and "text" in X else pd.Series("", X.index)
    text = text.fillna("").astype(str)
    has_variables = variables.notna().any(axis="columns").to_numpy()
    return Sources(text, variables, (text.str.strip() != "").to_numpy(), has_variables)
