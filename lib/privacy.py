"""Keeping single patients out of what is shown, and text out of spreadsheet formulas.

With `patient_level=True`, as for invented or public data, nothing is hidden.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

MIN_PATIENTS = 11
FEW = f"<{MIN_PATIENTS}"
HIDDEN = "hidden"

_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")
_NUMBER = re.compile(r"\s*[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?%?\s*")


def _few(count: int) -> bool:
    return 0 < count < MIN_PATIENTS


def _pinned(counts: Sequence[int]) -> bool:
    """Whether the sum of these counts, and knowing which are few, gives a small one away."""
    counts = [count for count in counts if count]
    at_least = all(count in (1, MIN_PATIENTS) for count in counts)
    at_most = all(count == MIN_PATIENTS - 1 for count in counts)
    return any(map(_few, counts)) and (len(counts) == 1 or at_least or at_most)


def show_count(count: int, patient_level: bool = False) -> str:
    """A count that is no part of a total shown elsewhere. For those, use `show_counts`.

    >>> show_count(0), show_count(10), show_count(1234)
    ('0', '<11', '1,234')
    """
    return FEW if _few(count) and not patient_level else f"{count:,.0f}"


def show_counts(
    counts: pd.Series | Mapping[Any, int], patient_level: bool = False, percent: bool = True
) -> pd.Series:
    """All the parts of one total, such as a category's levels and its missing values.

    The total may be shown. Another part is hidden wherever subtraction would reveal a small one,
    and neither has a percentage.

    >>> show_counts({"CABG": 60, "valve": 36, "other": 4}).tolist()
    ['hidden', '36 (36.0%)', '<11']
    """
    counts = pd.Series(counts, dtype=int)
    values, total = counts.tolist(), max(counts.sum(), 1)
    shown = [f"{n:,} ({n / total:.1%})" if percent else f"{n:,}" for n in values]
    if not patient_level:
        shown = [FEW if _few(n) else text for n, text in zip(values, shown, strict=True)]
        hidden = list(filter(_few, values))
        # By position: taking the smallest would tell a reader how large it can be.
        place = next((place for place, n in enumerate(values) if n >= MIN_PATIENTS), None)
        if place is not None and _pinned(hidden):
            shown[place] = HIDDEN
            hidden.append(values[place])
        if _pinned(hidden):
            shown = [HIDDEN] * len(values)
    return pd.Series(shown, counts.index, name=counts.name, dtype="str")


def show_share(count: int, total: int, patient_level: bool = False) -> str:
    """A count out of a total that may be shown, such as events or missing values.

    >>> show_share(20, 100), show_share(3, 100), show_share(97, 100)
    ('20 (20.0%)', '<11', 'hidden')
    """
    return show_counts({True: count, False: total - count}, patient_level).iloc[0]


def show_flow(flow: pd.DataFrame, patient_level: bool = False) -> pd.DataFrame:
    """`Cohort.flow` as text, with the rows that each step `removed`.

    The last size is taken as known. An earlier one is hidden if it would reveal a small step.
    """
    sizes = flow[["rows", "patients"]]
    removed = (sizes.shift() - sizes).fillna(0).astype(int)
    visible = [True] * len(flow)
    anchor = len(flow)
    for step in reversed(range(len(flow) - 1)):
        between = removed.iloc[step + 1 : anchor]
        if not patient_level and any(_pinned(between[name].tolist()) for name in between):
            visible[step] = False
        else:
            anchor = step + 1

    def text(count: int, shown: bool) -> str:
        return show_count(count, patient_level) if shown or count < MIN_PATIENTS else HIDDEN

    exact = [
        v and (patient_level or not _few(n)) for v, n in zip(visible, sizes["rows"], strict=True)
    ]
    both = [now and before for now, before in zip(exact, [True, *exact], strict=False)]
    return flow.assign(
        rows=list(map(text, sizes["rows"], visible, strict=True)),
        patients=list(map(text, sizes["patients"], visible, strict=True)),
        removed=list(map(text, removed["rows"], both, strict=True)),
    )


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy in which text that a spreadsheet would run as a formula starts with an apostrophe.

    >>> spreadsheet_safe(pd.DataFrame({"=a": ["=1+1", "-0.5"]})).to_dict("list")
    {"'=a": ["'=1+1", '-0.5']}
    """

    def safe(value: Any) -> Any:
        risky = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
        return f"'{value}" if risky else value

    frame = frame.rename(index=safe, columns=safe)
    for axis in frame.axes:
        axis.names = [safe(name) for name in axis.names]
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OU":
            frame.isetitem(place, frame.iloc[:, place].map(safe))
    return frame
