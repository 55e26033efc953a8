"""A column that is empty in a whole file was probably not collected, though its header says so.

The header alone may decide a risk. So where the difference matters, the user is asked to settle it.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from lib.data.problems import some
from lib.data.table import column_key
from lib.errors import InputError

LARGE = 20  # rows
IMPLAUSIBLE = 1e-6  # the chance that they would all be blank, at the training rate


def check_empty_columns(
    model: Any, variables: pd.DataFrame, accepted: Collection[str], path: Path
) -> list[str]:
    """Refuses, or gives the messages. `model` is that of the `variables`."""
    if len(variables) < LARGE:
        return []
    empty = [str(name) for name in variables.columns[variables.isna().all()]]
    rates = dict(zip(model.schema_.names, model.schema_.blank_rates or [], strict=False))
    odd = [name for name in empty if rates.get(name, 0) ** len(variables) < IMPLAUSIBLE]
    read = _read_as_not_recorded(model, variables, odd) if odd else []
    if refused := [name for name in read if column_key(name) not in accepted]:
        raise InputError(
            f"{path}: empty in all {len(variables):,} rows, which is far more often than in "
            f"training: {some(refused, 200)}. The model would read each blank as a value "
            "that was not recorded, which changes the risk. If such a column was not collected, "
            f"delete it. If its blanks are real, overrule this with --accept {refused[0]}"
        )
    kinds = {
        "Empty in every row": [name for name in empty if name not in odd],
        "Empty, so taken as not recorded": read,
        "Empty, so taken as not collected": [name for name in odd if name not in read],
    }
    return [f"{path}: {kind}: {some(names, 200)}." for kind, names in kinds.items() if names]


def _read_as_not_recorded(model: Any, variables: pd.DataFrame, names: list[str]) -> list[str]:
    if not model.averages:
        return names
    averaged = model.schema_.read(variables).unknown.all(axis=0)
    return [n for n in names if n in model.blank_rates_ and not averaged[model.variables_.index(n)]]
