"""Signs that a column is unfit to be a predictor. Each gives the reason, or None."""

import re

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.dates import looks_like_date
from lib.data.problems import Problem
from lib.data.suspects.names import named_like_id
from lib.data.table import Column
from lib.data.values import decimal_marks, split_measurement
from lib.data.variables import unit_in_cells

GIVE_AWAY_AUC = 0.95
_DATE_NAME = re.compile(r"date|(\b|_)dob(\b|_)", re.IGNORECASE)


def wrong_kind(column: Column) -> Problem | None:
    """Whether a column holds dates, free text or identifiers."""
    sample, rows = column.values[:200], int(column.counts.sum())
    if not sample:
        return None
    unit = unit_in_cells(column)
    sample = [split_measurement(" ".join(value.split()), unit)[1] for value in sample]
    distinct = len(column.values) / rows
    whole = all(re.fullmatch(r"\d{1,30}(\.0)?", value) for value in sample)
    numbers = [int(float(value)) for value in sample] if whole else []
    # Spreadsheets count days from 1900.
    serial = whole and _DATE_NAME.search(column.name) and 1000 < min(numbers) <= max(numbers) < 6e4
    if serial or np.mean([looks_like_date(value) for value in sample]) > 0.8:
        fix = "Name it under `date`, or add it to `exclude`"
        return Problem("date", column.name, "holds dates", fix)
    words = np.mean([len(value.split()) for value in sample])
    if (words > 3 and distinct > 0.2 and len(sample) > 10) or (words > 20 and distinct > 0.02):
        fix = "Add it to `exclude`. Notes go in a `notes` section"
        return Problem("free_text", column.name, "holds free text", fix)
    if whole:
        counter = distinct == 1 and set(np.diff(numbers)) == {1}
        marked = named_like_id(column.name) or min(numbers) >= 1e6
        # Days of follow-up are nearly all different too, but are unsorted and of any length.
        issued = int((np.diff(numbers) > 0).sum()) > 0.9 * len(numbers)
        issued = issued or min(numbers) > max(max(numbers) / 10, 9999)
        issued = issued or max(numbers) - min(numbers) < 2 * rows
        is_id = counter or (distinct > 0.95 and rows >= 200 and issued)
        is_id = is_id or (marked and distinct > 0.3)
    else:
        codes = np.mean([not decimal_marks(value) for value in sample]) > 0.5
        is_id = bool(codes) and (distinct > 0.3 or len(column.values) > 2000)
    if is_id and len(sample) >= 20:
        fix = "Name it under `id` or `patient`, or add it to `exclude`"
        return Problem("identifier", column.name, "looks like an identifier", fix)
    return None


def gives_away(name: str, values: pd.Series, outcomes: pd.DataFrame) -> Problem | None:
    """Whether one variable predicts an outcome with an AUC above `GIVE_AWAY_AUC`.

    It may do so by its order, or by a few of its bands, such as being recorded at all.
    """
    ranks, distinct = pd.factorize(values, sort=True)
    ranks = ranks + 1
    sizes = np.bincount(ranks)
    if values.dtype == float:
        bands = 1 + 10 * (np.cumsum(sizes[1:]) - sizes[1:] // 2) // (sizes[1:].sum() + 1)
    else:
        # Ranked by their own event rates, many small categories would fit any outcome.
        bands = np.where(sizes[1:] > 10, np.arange(len(distinct)) + 2, 1)
    bands = np.append(0, bands)
    for outcome, labels in outcomes.items():
        events, unknown = (
            np.bincount(ranks[rows.to_numpy()], minlength=len(sizes))
            for rows in (labels == 1, labels.isna())
        )
        others = sizes - events - unknown
        if min(events.sum(), others.sum()) < 5:
            continue
        banded = np.bincount(bands, events), np.bincount(bands, others)
        order = np.argsort(banded[0] / np.maximum(sum(banded), 1))
        # With few events, bands ranked by their own event rates fit by chance.
        auc = _auc(*(part[order] for part in banded)) if len(order) < 3 * events.sum() else 0
        if values.dtype == float and min(events[1:].sum(), others[1:].sum()) >= 10:
            ordered = _auc(events[1:], others[1:])
            auc = max(auc, ordered, 1 - ordered)
        if auc > GIVE_AWAY_AUC:
            problem = f"alone predicts {outcome!r} with an AUC of {auc:.3f}"
            fix = "If it is known only after the outcome, add it to `exclude`"
            return Problem("give_away", name, problem, fix)
    return None


def _auc(events: Array, others: Array) -> float:
    """The AUC from counts at each value, in ascending order."""
    return float(events @ (np.cumsum(others) - others / 2) / (events.sum() * others.sum()))


def quartiles(values: Array) -> list[float]:
    """To two significant figures, so that none is a particular patient's value."""
    return [float(f"{q:.2g}") for q in np.nanquantile(values, [0.25, 0.5, 0.75])]


def unit_shift(values: Array, usual: list[float], limits: tuple[float, float] | None) -> str | None:
    """Whether `values` seem to be in another unit than those with the quartiles `usual`.

    Sicker patients also shift a variable. So a few rows must be out of range to count, and many
    rows must differ by a factor that clinical units do (pounds are 2.2 to the kilogram).
    """
    values = values[~np.isnan(values)]
    if len(values) < 3:
        return None
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
    outside = np.mean((values < limits[0]) | (values > limits[1])) if limits else 0
    above = median > 1.9 * usual[1] > 0 and low > usual[2]
    below = usual[1] > 1.9 * median > 0 and high < usual[0]
    if outside > 0.75 or (len(values) >= 20 and (above or below or outside > 0.5)):
        expected = (
            f"{limits[0]:g} to {limits[1]:g}" if limits and outside > 0.5 else f"{usual[1]:g}"
        )
        return f"seems to be in another unit: its median is {median:g}, against {expected}"
    return None
