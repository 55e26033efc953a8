"""Summaries of a variable that are too coarse to give a patient, or a small count, away.

They are saved with a model. `least` is the fewest patients that one may tell apart.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from lib.base.arrays import Array
from lib.privacy import MIN_PATIENTS


def round_to(values: Array | float, step: Array | float) -> Array:
    """To the nearest multiple of `step`. A step of zero leaves them as they are."""
    return np.where(step > 0, np.round(values / np.where(step > 0, step, 1)) * step, values)


def grain(column: Array) -> float:
    """The mean gap between distinct values: 1 for a flag or a grade, and tiny for a measurement."""
    distinct = pd.unique(column[~np.isnan(column)]).astype(float)
    return float(np.ptp(distinct) / (len(distinct) - 1)) if len(distinct) > 1 else 0.0


def coarse_mean(column: Array, least: int = MIN_PATIENTS) -> float:
    """The mean, rounded so that it counts patients in steps of `least`.

    >>> [round(100 * coarse_mean(np.arange(100) < count)) for count in (2, 20, 98)]
    [0, 22, 100]
    """
    seen = column[~np.isnan(column)].astype(float)
    if len(seen) < least:
        return 0.0
    mean, gap = seen.mean(), grain(seen)
    # Steps start from the nearer end, so that the rarer value's count is the round one.
    end = seen.min() if mean - seen.min() <= seen.max() - mean else seen.max()
    start = round_to(end, 10 ** np.floor(np.log10(gap))) if gap else end
    return float(start + round_to(mean - start, least * gap / len(seen)))


def coarse_sd(column: Array, least: int = MIN_PATIENTS) -> float:
    """The standard deviation, likewise. It is zero only for a constant."""
    seen = column[~np.isnan(column)].astype(float)
    step = least * grain(seen) ** 2 / len(seen)
    return float(np.sqrt(np.maximum(round_to(seen.var(), step), step)))


def place_knots(
    column: Array, count: int, groups: Array | None = None, least: int = MIN_PATIENTS
) -> tuple[Array, Array]:
    """Up to `count` increasing knots, and the position of each on a standard normal scale.

    A knot is a round number that at least `least` patients have, or none. The outer knots stop
    short of the extremes, and values beyond them are treated as lying on them.
    """
    if groups is not None and groups.max() + 1 < len(groups):
        returning = np.flatnonzero(np.bincount(groups)[groups] > 1)
        pairs = pd.DataFrame({"patient": groups[returning], "value": column[returning]})
        column = np.delete(column, returning[pairs.duplicated()])
    seen = np.sort(column[~np.isnan(column)])
    if len(seen) <= least:
        return np.zeros(1, np.float32), np.zeros(1, np.float32)
    distinct, holders = np.unique(seen, return_counts=True)
    is_grade = len(distinct) <= 2 or np.isin(distinct, np.arange(count)).all()
    if is_grade and holders[holders < least].sum() < least:
        knots = distinct[holders >= least]
        seen = seen.clip(knots[0], knots[-1])
        scores = (knots - coarse_mean(seen, least)) / max(coarse_sd(seen, least), 0.5)
        return knots, scores.astype(np.float32)
    tail = np.clip(least / len(seen), 0.001, 0.5)
    places = ndtr(np.linspace(ndtri(tail), -ndtri(tail), count)) * (len(seen) - 1)
    knots = np.unique([_round_knot(seen, round(place), least) for place in places])
    rank = (np.searchsorted(seen, knots, "left") + np.searchsorted(seen, knots, "right")) / 2
    above = len(seen) - round_to(len(seen) - rank, least)
    rank = np.where(rank < len(seen) / 2, round_to(rank, least), above)
    return knots, ndtri((np.sort(rank) / len(seen)).clip(tail / 2, 1 - tail / 2)).astype(np.float32)


def _round_knot(seen: Array, place: int, least: int) -> np.float32:
    """A number near `seen[place]`, with no more digits than set it apart from its neighbours."""

    def holders(value: np.float32) -> int:
        return int(seen.searchsorted(value, "right") - seen.searchsorted(value, "left"))

    if holders(seen[place]) >= least:
        return seen[place]
    # Towards the middle, so that an extreme value neither sets the step nor is approached.
    inwards = 1 if place < len(seen) / 2 else -1
    reach = abs(float(seen[np.clip(place + inwards * least, 0, len(seen) - 1)] - seen[place]))
    step = 10 ** np.floor(np.log10(reach or np.ptp(seen)))
    knot = np.float32(round_to(float(seen[place]), step))
    while 0 < holders(knot) < least:
        step /= 2
        nudged = np.float32(knot + inwards * step)
        knot = nudged if nudged != knot else np.nextafter(knot, np.float32(inwards * np.inf))
    return knot
