"""Values that training patients almost never had together, such as no diabetes and insulin.

Each variable gives conditions: a level, or a value above or below a rounded cut. Two conditions
conflict if far fewer patients meet both than would by chance. Only the widest such pairs are saved,
with no count, and only conditions that 11 patients meet and 11 do not.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from lib.base.arrays import Array, blocks
from lib.data.study import Variable
from lib.privacy import MIN_PATIENTS

RAREST = 0.05  # of the patients that chance would give: a commoner pair is never a conflict
QUESTIONED = 0.0075  # the most training patients who may have a conflict, each left out in turn
_CUTS = [0.5, 0.2, 0.8, 0.05, 0.95, 0.35, 0.65, 0.1, 0.9]  # quantiles, the most useful first
_MAX_CONDITIONS, _MAX_PATIENTS = 3000, 20_000


@dataclass(frozen=True)
class Conflicts:
    """Condition i is `lows[i] < value < highs[i]` for `names[owners[i]]`.

    A category's value is its place in `levels`. Each row of `pairs` is two conditions in conflict.
    """

    names: list[str]
    owners: Array
    lows: Array
    highs: Array
    pairs: Array

    @classmethod
    def learn(
        cls, data: pd.DataFrame, patients: pd.Series, variables: Mapping[str, Variable]
    ) -> Self:
        rows = np.flatnonzero(~patients.duplicated())
        rows = rows[:: math.ceil(len(rows) / _MAX_PATIENTS)]
        names, values = list(variables), _values(data.iloc[rows], list(variables), variables)
        cuts = max(1, _MAX_CONDITIONS // (2 * len(names)))
        conditions = [
            (owner, low, high)
            for owner, (column, variable) in enumerate(zip(values, variables.values(), strict=True))
            for low, high in _conditions(column[~np.isnan(column)], variable, cuts)
        ][:_MAX_CONDITIONS]
        owners, lows, highs = np.array(conditions, dtype=float).reshape(-1, 3).T
        owners = owners.astype(int)
        met = _met(values, owners, lows, highs)
        inside = (owners[:, None] == owners) & (lows[:, None] >= lows) & (highs[:, None] <= highs)
        # A number is judged by its next wider condition. That margin spares a patient who is only
        # at the edge of the others.
        numbers = np.array([each.type == "number" for each in variables.values()])[owners]
        depth = inside.sum(axis=1)
        next_wider = inside & (depth == depth[:, None] - 1) & numbers[:, None]
        judged_by = np.arange(len(owners))
        judged_by[np.nonzero(next_wider)[0]] = np.nonzero(next_wider)[1]
        conflicting = _conflicting(met, ~np.isnan(values), owners, judged_by)
        within = csr_array(inside.astype(np.float32))
        widest = conflicting & (within @ (within @ conflicting.astype(np.float32)).T == 1)
        used, pairs = np.unique(np.argwhere(np.triu(widest)), return_inverse=True)
        return cls(names, owners[used], lows[used], highs[used], pairs.reshape(-1, 2))

    def find(
        self, data: pd.DataFrame, variables: Mapping[str, Variable]
    ) -> dict[tuple[str, str], Array]:
        """For each two variables that conflict in any row, a mask of those rows."""
        met = _met(_values(data, self.names, variables), self.owners, self.lows, self.highs)
        bits = np.packbits(met, axis=1)
        found: dict[tuple[str, str], Array] = {}
        ever = np.asarray(met.any(axis=1))
        for first, second in self.pairs[ever[self.pairs].all(axis=1)]:
            if (both := bits[first] & bits[second]).any():
                key = self.names[self.owners[first]], self.names[self.owners[second]]
                found[key] = both | found.get(key, 0)
        return {key: np.unpackbits(both, count=len(data)) > 0 for key, both in found.items()}


def _values(data: pd.DataFrame, names: list[str], variables: Mapping[str, Variable]) -> Array:
    """(variables, rows), with NaN for a blank or an absent column."""
    values = np.full((len(names), len(data)), np.nan, dtype=np.float32)
    places = {name: place for place, name in enumerate(names) if name in data.columns}
    numbers = [name for name in places if not variables[name].levels]
    values[[places[name] for name in numbers]] = data[numbers].to_numpy(np.float32).T
    for name in places.keys() - numbers:
        column = data[name].array
        codes = pd.Index(variables[name].levels).get_indexer(column.categories)
        codes = np.append(codes, -1)[column.codes]
        values[places[name]] = np.where(codes < 0, np.nan, codes)
    return values


def _met(values: Array, owners: Array, lows: Array, highs: Array) -> Array:
    """(conditions, rows)"""
    met = np.empty((len(owners), values.shape[1]), bool)
    for rows in blocks(values.shape[1]):
        block = values[owners, rows]
        met[:, rows] = (block > lows[:, None]) & (block < highs[:, None])
    return met


def _conditions(values: Array, variable: Variable, most_cuts: int) -> list[tuple[float, float]]:
    if len(values) < 2 * MIN_PATIENTS:
        return []
    places = np.arange(len(variable.levels or [0, 1]))
    bands: list[tuple[float, float]]
    if variable.type == "category":
        bands = [(place - 0.5, place + 0.5) for place in places]
    else:
        cuts = _cuts(values, most_cuts) if variable.type == "number" else places[1:] - 0.5
        bands = [band for cut in cuts for band in [(-np.inf, cut), (cut, np.inf)]]
    # Bands that hold the same patients are one condition.
    held = {
        (int((values < low).sum()), int((values > high).sum())): (low, high) for low, high in bands
    }
    return [b for out, b in held.items() if MIN_PATIENTS <= sum(out) <= len(values) - MIN_PATIENTS]


def _cuts(values: Array, most: int) -> Array:
    """Each is just beside a round number, so that it is not a patient's value."""
    spread = np.ptp(np.quantile(values, [0.05, 0.95])) or 1
    step = 10.0 ** math.floor(math.log10(spread / 5))
    if np.array_equal(values, values.round()):
        step = max(step, 1)
    shares = np.array(_CUTS[:most])
    inwards = np.where(shares > 0.5, -0.01, 0.01)
    return np.unique(((np.quantile(values, shares) / step).round() + inwards) * step)


def _conflicting(met: Array, recorded: Array, owners: Array, judged_by: Array) -> Array:
    """(conditions, conditions). Each pair is judged on the patients who have both variables."""
    flags, recorded = met[judged_by].astype(np.float32), recorded.astype(np.float32)
    together, beside = flags @ flags.T, (flags @ recorded.T)[:, owners]
    by_chance = beside * beside.T / np.maximum(recorded @ recorded.T, 1)[owners][:, owners]
    by_chance[(owners[:, None] == owners) | (by_chance < MIN_PATIENTS)] = 0
    # The square puts a pair that nobody has before one that a few have: it questions fewer.
    with np.errstate(divide="ignore", invalid="ignore"):
        # A new patient adds one to the count. A training patient is in it already.
        for_new, for_training = (together + 1) ** 2 / by_chance, together**2 / by_chance
    rare = together < RAREST * by_chance
    candidates = np.argwhere(
        np.triu((together > 0) & (together - 1 < RAREST * by_chance) & (by_chance > 0))
    )
    questioned = np.zeros(met.shape[1], bool)
    for first, second in candidates[np.argsort(for_training[tuple(candidates.T)])]:
        questioned |= met[first] & met[second]
        if questioned.mean() > QUESTIONED:
            return rare & (for_new < for_training[first, second])
    return rare
