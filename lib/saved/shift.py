"""How a table's variables differ from the summaries that a model's card keeps of its own."""

import math
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from lib.data.suspects.columns import quartiles
from lib.privacy import FEW, MIN_PATIENTS
from lib.saved.card import VariableCard
from lib.saved.validation import Validation

_COLUMNS = ["Variable", "Aspect", "In training", "Now", "Moved", "Chance"]
_Change = tuple[str, str, str, float, float]


def shifts(validation: Validation) -> pd.DataFrame:
    """A row for each aspect of each variable, with text that gives away no small count.

    `Moved` is the change in a share of the patients: those who lack a value, those in a category,
    or those on one side of a training quartile. `Chance` is its standard error if nothing changed.
    Only each patient's first row counts.
    """
    card, data = validation.card, validation.data[~validation.patients.duplicated()]
    trained = int(re.sub(r"\D", "", card.rows))
    lines = []
    for name, variable in card.variables.items():
        label = variable.label or name
        label += f" ({variable.unit})" if variable.unit else ""
        values = data[name] if name in data else pd.Series(np.nan, data.index)
        changes = _changes(variable, validation.blank_rates.get(name), values, trained)
        lines += [(label, *change) for change in changes]
    return pd.DataFrame(lines, columns=_COLUMNS).astype({"Moved": float, "Chance": float})


def _changes(
    variable: VariableCard, blank_rate: float | None, values: pd.Series, trained: float
) -> Iterator[_Change]:
    if blank_rate is None and values.isna().all():
        yield "Not recorded", "not known", "100%", 1.0, 0.0
    elif blank_rate is not None:
        yield "Not recorded", *_share(blank_rate, trained, values.isna())
        trained = max(trained * (1 - blank_rate), 1)
    values = values.dropna()
    if len(values) < 2 * MIN_PATIENTS:
        return
    if variable.quartiles:
        then, now = (_in_words(each) for each in (variable.quartiles, quartiles(values.to_numpy())))
        moved = _beyond_quartiles(values, variable.quartiles)
        yield "Median (quartiles)", then, now, moved, _chance(0.5, trained, len(values))
    elif variable.shares and variable.type == "binary":
        yield "Yes", *_share(variable.shares.get("yes", 0), trained, values == 1)
    elif variable.shares:
        # Beside the others' shares, a small one could be had by subtraction.
        rough = values.value_counts().between(1, MIN_PATIENTS - 1).any()
        for level, share in variable.shares.items():
            yield level, *_share(share, trained, values == level, rough)


def _share(
    then: float, trained: float, now: pd.Series, rough: bool = False
) -> tuple[str, str, float, float]:
    count, share = now.sum(), now.mean()
    shown = f"about {5 * round(20 * share)}%" if rough else f"{share:.0%}"
    if 0 < count < MIN_PATIENTS:
        shown = f"{FEW} patients"
    elif 0 < len(now) - count < MIN_PATIENTS:
        shown = f"all but {FEW}"
    pooled = (then * trained + count) / (trained + len(now))
    rounding = min(MIN_PATIENTS / trained, 0.125)  # the card's shares give no count either
    return (
        f"{then:.0%}",
        shown,
        max(abs(share - then) - rounding, 0),
        _chance(pooled, trained, len(now)),
    )


def _chance(share: float, trained: float, now: int) -> float:
    return math.sqrt(share * (1 - share) * (1 / trained + 1 / now))


def _beyond_quartiles(values: pd.Series, trained: list[float]) -> float:
    """The most that the share below a quartile has moved, beyond what ties and rounding explain.

    >>> ages = pd.Series(np.linspace(40, 80, 401))
    >>> [round(_beyond_quartiles(ages + years, [50, 60, 70]), 2) for years in (0, 8.5)]
    [0.0, 0.2]
    """
    moved = 0.0
    for share, quartile in zip((0.25, 0.5, 0.75), trained, strict=True):
        rounding = 10 ** (math.floor(math.log10(abs(quartile))) - 1) / 2 if quartile else 0
        least, most = (values < quartile - rounding).mean(), (values <= quartile + rounding).mean()
        moved = max(moved, float(least - share), float(share - most))
    return moved


def _in_words(summary: list[float]) -> str:
    low, median, high = summary
    return f"{median:,g} ({low:,g} to {high:,g})"
