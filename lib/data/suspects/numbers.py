"""Signs that some of a column's numbers are not measurements like the rest."""

import math
import re
from collections.abc import Callable

import numpy as np

from lib.base.arrays import Array
from lib.data.problems import Problem, rows_of, some
from lib.data.study import Variable
from lib.data.suspects.mixtures import overlapping_units
from lib.data.suspects.names import words
from lib.data.table import Column
from lib.data.values import MISSING_NUMBER

# What no patient has, in any usual unit. A limit applies only if most of the column obeys it.
_POSSIBLE = {
    "age": (0, 120),
    "bmi|body mass index": (8, 100),
    "ef|lvef|ejection fraction": (3, 100),
    "height": (30, 250),
    "weight": (0.3, 900),
}
_NEVER_ZERO = re.compile(
    r"bmi|body mass index|ef|lvef|ejection fraction|height|weight|bsa|creat(inine)?|glucose"
    r"|hb|ha?emoglobin|albumine?|sodium|potassium|chol(esterol)?"
)
_FILLER = re.compile(
    r"\b(pre|op|preop\w*|baseline|patient|serum|left|ventric\w*|lv|at|in|surgery|operation"
    r"|admission|first|last|years?|yrs?|y|pct|percent|[kmuµ]?(g|mol)|c?m2?|d?l)\b"
)


def odd_numbers(
    name: str, values: Array, has_range: bool = False, label: str = ""
) -> list[Problem]:
    """Codes for "not recorded", a second unit, and slips. A declared range vouches for slips."""
    values = values[~np.isnan(values)]
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 3:
        return []
    measure = " ".join(_FILLER.sub("", words(name)).split())
    codes = _codes(distinct, counts)
    # Only among adults is an age of 0 no age.
    adults = measure == "age" and not ((distinct > 0) & (distinct < 14)).any()
    if (adults or _NEVER_ZERO.fullmatch(measure)) and not has_range and len(distinct) > 10:
        codes |= distinct == 0
    groups = _far_groups(values[np.isin(values, distinct[~codes])])
    for group in groups:
        if len(group) >= 3 and np.ptp(group) == 0 and not has_range:
            codes |= distinct == group[0]
    problems = []
    if codes.any():
        found = distinct[codes].tolist()
        problem = (
            f"has {some(found)} in {rows_of(counts[codes].sum())}, apart from its other values"
        )
        fix = "If that is a code for not recorded, or a slip, add it to `missing`"
        keys = {"missing": [f"{code:.10g}" for code in found]}
        problems.append(Problem("missing_code", name, problem, fix, keys))
        values = values[np.isin(values, distinct[~codes])]
    far = np.isin(values, np.concatenate([[], *groups]))
    low, high = _possible(measure, values[~far])
    impossible = (values < low) | (values > high)
    odd = far | impossible
    usual = values[~odd]
    mixed = [group for group in groups if _is_a_unit(group, usual)]
    if not mixed and (mixture := overlapping_units(name, label, values)):
        return [*problems, mixture]
    if not odd.any():
        return problems
    limits = {"range": _range_for(values[odd], usual, low, high)}
    median = np.median(usual[usual > 0])
    if mixed:
        ratio = np.median(mixed[0]) / median
        times = f"{ratio:.2g} times" if 1 < ratio < 99 else f"{ratio:.0f} times"
        times = times if ratio > 1 else f"1/{1 / ratio:.0f} of"
        problem = f"seems to mix two units: {len(mixed[0]):,} values are about {times} the rest"
        fix = "Convert them in the table, or give a `range` that sets them to missing"
        problems.append(Problem("unit", name, problem, fix, limits))
    elif not has_range:
        problem = f"has {some(np.unique(values[odd]).tolist())}, where the median is {median:g}"
        fix = "Correct the table, or give a `range` that sets such values to missing"
        # A stray value near zero has little pull on a model. A huge one has no end of it.
        stray = odd.mean() < 0.01 or usual[usual > 0].min() - values[odd].max() < median / 5
        minor = not impossible.any() and values[odd].max() < median and stray
        problems.append(Problem("implausible", name, problem, fix, limits, minor=bool(minor)))
    return problems


def erased_by(column: Column, variable: Variable, values: Array) -> Problem | None:
    """A code for the whole table that is an ordinary value here, as 99 is of a weight."""
    codes = [code for code in column.table.missing if re.fullmatch(r"-?\d+(\.\d+)?", code)]
    if not (codes and column.missing_codes) or np.isnan(values).all():
        return None
    low, high = np.nanquantile(values, [0.05, 0.95])
    inside = [code for code in codes if low < float(code) < high and code not in variable.missing]
    spared = column.table.column(column.name, inside, variable.missing) if inside else column
    if not (count := column.missing_codes - spared.missing_codes):
        return None
    problem = (
        f"has {', '.join(inside)} amid its usual values, and `missing` erases {rows_of(count)}"
    )
    fix = "Move the code from the section's `missing` to that of each variable where it is one"
    return Problem("missing_code", column.name, problem, fix)


def _codes(distinct: Array, counts: Array) -> Array:
    """Marks the values that are written like a code, such as 999 or -1, and stand apart."""
    shaped, codes = np.zeros((2, len(distinct)), bool)
    for place in np.flatnonzero(
        np.isin(np.floor(abs(distinct)) % 10, [6, 7, 8, 9]) | (distinct < 0)
    ):
        shaped[place] = bool(MISSING_NUMBER.fullmatch(f"{distinct[place]:.10g}"))
    rest, rest_counts = distinct[~shaped], counts[~shaped]
    if len(rest) < 2:
        return codes
    low, high = rest[0], rest[-1]
    is_scale = len(rest) <= 7 and (np.diff(rest) == 1).all()
    # From the middle outwards, since each that is a real value brings the next nearer.
    for place in sorted(np.flatnonzero(shaped), key=lambda place: abs(distinct[place])):
        value, count = distinct[place], counts[place]
        gap = value - high
        if value < 0:
            # A difference may fall a little below zero, by every amount in turn.
            runs_on = low < 2 and len(rest) > 3 and np.isin([-1, -2, -3], distinct).all()
            codes[place] = (low >= 0 and not runs_on) or low - value > high - low
        elif value < 10:
            heaped = 9 in distinct and count >= rest_counts[-1]
            codes[place] = is_scale and (gap >= 6 or (count >= 3 and gap >= (2 if heaped else 4)))
        else:
            # A long tail may end in 99 by chance, but not in several of them, nor in 999.
            apart = gap > (high - low) * (0.25 if count >= 3 else 1 if value > 100 else 3)
            spike = count >= 5 * rest_counts[np.argsort(abs(rest - value))[:6]].max()
            codes[place] = apart or (spike and (gap > 0 or value >= 999))
        if not codes[place]:
            low, high = min(low, value), max(high, value)
    return codes


def _far_groups(values: Array) -> list[Array]:
    """The values far above or far below the bulk, with next to none on the way there.

    Distances are ratios. A long tail, as of a liver enzyme, thins out but leaves no such valley.
    """
    if len(values) < 20 or values.min() < 0 or len(np.unique(values)) < 12:
        return []
    values = np.sort(values[values > 0])
    logs, third = np.log(values), len(values) // 3
    # The middle of the densest third, since a median may fall between two units.
    centre = logs[np.argmin(logs[third:] - logs[: len(logs) - third]) + third // 2]
    groups = []
    for distances in (logs - centre, centre - logs):
        far = distances > math.log(2)
        while far.any():
            distance = np.median(distances[far])
            valley = ((distances > distance / 2) & (distances < 0.75 * distance)).sum()
            group = distances > 0.6 * distance
            if valley <= group.sum() / 5:
                near = values[abs(distances) < distance / 2]
                if len(np.unique(near)) >= 5 and _far_enough(
                    values[group], distance, _spread(near)
                ):
                    groups.append(values[group])
                    break
            far &= distances > distance
    return groups


def _spread(values: Array) -> float:
    """The interquartile range of the logarithms. A heap, as at a limit of 60, counts for less."""
    distinct, counts = np.unique(values[values > 0], return_counts=True)
    logs = np.repeat(np.log(distinct), np.minimum(counts, counts.sum() // 10 + 1))
    return max(np.ptp(np.quantile(logs, [0.25, 0.75])), 0.05)


def _far_enough(group: Array, distance: float, spread: float) -> bool:
    """A patient on dialysis has nine times the usual creatinine, so one such value is no sign."""
    ratio, spreads = math.exp(distance), distance / spread
    if len(group) < 3:
        return ratio >= 15 and spreads >= 8
    if np.ptp(group) == 0:
        return ratio >= 2.4 and spreads >= 5
    return (ratio >= 2.4 and spreads >= 9) or (ratio >= 9 and spreads >= 6)


def _possible(measure: str, values: Array) -> tuple[float, float]:
    for names, (low, high) in _POSSIBLE.items():
        if re.fullmatch(names, measure) and np.mean((values >= low) & (values <= high)) > 0.8:
            # Values that run right up to the limit are in another unit, such as months.
            return low, math.inf if ((values > 0.9 * high) & (values <= high)).sum() > 2 else high
    return -math.inf, math.inf


def _is_a_unit(group: Array, usual: Array) -> bool:
    """Values in another unit vary as the rest do. Slips and artefacts vary more."""
    stray = len(group) < len(usual) / 200 and group.max() < np.median(usual)
    return not stray and len(np.unique(group)) >= 3 and _spread(group) <= 2 * _spread(usual)


def _range_for(odd: Array, usual: Array, lowest: float, highest: float) -> list[float]:
    """A round range, well clear of the usual values, so that it shows none of them."""
    low = _round(usual.min() / 2, math.floor) if usual.min() > 0 else 0
    high = _round(usual.max() * 2, math.ceil)
    if (below := odd[odd < usual.min()]).size and low <= below.max():
        low = float(f"{(below.max() + usual.min()) / 2:.2g}")
    if (above := odd[odd > usual.max()]).size and high >= above.min():
        high = float(f"{(above.min() + usual.max()) / 2:.2g}")
    return [max(low, lowest), min(high, highest)]


def _round(value: float, direction: Callable[[float], int]) -> float:
    """To one significant figure."""
    step = 10.0 ** math.floor(math.log10(value))
    return float(f"{direction(value / step) * step:.1g}")
