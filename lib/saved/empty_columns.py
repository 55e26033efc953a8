"""A column that is empty in a whole file was probably not collected, though its header says so.

The header alone may decide a risk. So where the difference matters, the user is asked to settle it.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lib.data.table import column_key
from lib.errors import InputError
from lib.saved.card import Card
from lib.saved.findings import some

LARGE = 20  # rows
IMPLAUSIBLE = 1e-6  # the chance that they would all be blank, at the training rate


def check_empty_columns(
    card: Card, model: Any, variables: pd.DataFrame, accepted: Collection[str], path: Path
) -> list[str]:
    """Refuses, or gives the messages. `model` is that of the `variables`."""
    if len(variables) < LARGE:
        return []
    empty = [str(name) for name in variables.columns[variables.isna().all()]]
    # Format 1 did not save the rates.
    rates = {name: card.variables[name].blank_rate or 0 for name in empty}
    odd = [name for name in empty if rates[name] ** len(variables) < IMPLAUSIBLE]
    sample = variables.head(LARGE)
    read = [
        name
        for name in odd
        if not np.allclose(
            model.log_odds(sample), model.log_odds(sample.drop(columns=name)), atol=1e-4
        )
    ]
    if refused := [name for name in read if column_key(name) not in accepted]:
        raise InputError(
            f"{path}: empty in all {len(variables):,} rows, which is far more often than in "
            f"training: {some(refused, 200)}. The model would read each blank as a value that was "
            "not recorded, which changes the risk. If such a column was not collected, delete it. "
            f"If its blanks are real, overrule this with --accept {refused[0]}"
        )
    kinds = {
        "not recorded": [name for name in empty if name in read or name not in odd],
        "not collected": [name for name in odd if name not in read],
    }
    return [f"{path}: Empty, so taken as {kind}: {some(n, 200)}." for kind, n in kinds.items() if n]
