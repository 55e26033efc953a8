"""The terms of the regressions: each variable as a trend, with or without curves, or as flags."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.interpolate import CubicSpline

from lib.base.arrays import Array, blocks
from lib.registry.coarse import coarse_mean, coarse_sd, place_knots

INTERCEPT, LINEAR, FLAG, CURVE, MISSING = range(5)
MOST_CURVED = 400  # columns: a wider table has too few rows for curves, or too little memory


@cache
def _waves(count: int) -> CubicSpline:
    """Natural splines across [0, 1], each damped by its frequency, so that smooth is cheap."""
    where, waves = np.linspace(0, 1, count + 2), np.arange(1, count + 1)
    return CubicSpline(where, np.sin(np.pi * np.outer(where, waves)) / waves, bc_type="natural")


@dataclass
class SplineBasis:
    """A column's trend is its score, interpolated between knots. Its curves are splines in that.

    A column with two knots is a flag. A missing value sits at the mean of its terms, and in a
    `flagged` column has a flag of its own for "not recorded".
    """

    knots: list[Array]
    scores: list[Array]
    flagged: Array
    centre: Array
    curved: bool = True
    scale: Array | float = 1.0  # of each term
    straight: bool = False  # whether scores are in line with the knots, and so can run past them

    @classmethod
    def learn(
        cls, design: Array, flagged: Array, groups: Array, least: int, straight: bool
    ) -> SplineBasis:
        """Scores are normal scores or, if `straight`, the values, with every term standardised."""
        knots, scores = [], []
        for column in design.T:
            places, score = place_knots(column, 9, groups, least)
            if straight and len(places) > 2:
                within = column.clip(places[0], places[-1])
                score = (places - coarse_mean(within, least)) / (coarse_sd(within, least) or 1)
            knots.append(places)
            scores.append(score.astype(np.float32))
        curved = not straight and sum(len(each) > 2 for each in knots) <= MOST_CURVED
        basis = cls(knots, scores, flagged, np.zeros(0), curved, straight=straight)
        sample = design[:: 1 + len(design) // 50_000]
        raw = basis._raw(sample, np.zeros(sample.shape, bool))
        raw[:, np.isnan(raw).all(axis=0)] = 0
        basis.centre = np.array([0, *(coarse_mean(term, least) for term in raw.T[1:])])
        if straight:
            basis.scale = np.array([1, *(max(coarse_sd(term, least), 0.05) for term in raw.T[1:])])
        return basis

    @cached_property
    def _curves(self) -> Array:
        """How many each column has."""
        return np.array([np.clip(len(knots) - 2, 0, 3) * self.curved for knots in self.knots])

    @cached_property
    def columns(self) -> Array:
        """The column behind each term, and -1 for the intercept."""
        own = np.repeat(np.arange(len(self.knots)), 1 + self._curves)
        return np.concatenate([[-1], own, np.flatnonzero(self.flagged)])

    @cached_property
    def _trends(self) -> Array:
        return np.cumsum(1 + self._curves) - self._curves

    @cached_property
    def kinds(self) -> Array:
        kinds = np.full(len(self.columns), CURVE)
        kinds[0] = INTERCEPT
        kinds[self._trends] = [LINEAR if len(knots) > 2 else FLAG for knots in self.knots]
        kinds[len(kinds) - self.flagged.sum() :] = MISSING
        return kinds

    @cached_property
    def _ends(self) -> Array:
        return np.array([[scores[0], scores[-1]] for scores in self.scores]).T

    @cached_property
    def limits(self) -> list[tuple[float, float]]:
        """The values at which each column's trend stops.

        The outer knots spare the extremes, where the sickest patients are. So a measurement's
        straight line runs on for half their span: not for ever, since some extremes are slips.
        """
        limits = []
        for knots in self.knots:
            low, high = float(knots[0]), float(knots[-1])
            if self.straight and len(knots) > 2 and (np.diff(knots) != 1).any():
                reach = float(f"{(high - low) / 2:.1g}")
                low, high = max(low - reach, 0) if low >= 0 else low - reach, high + reach
            limits.append((low, high))
        return limits

    def _raw(self, design: Array, unknown: Array) -> Array:
        raw = np.ones((len(design), len(self.kinds)), np.float32, order="F")
        for term, column, knots, scores, limits in zip(
            self._trends, design.T, self.knots, self.scores, self.limits, strict=True
        ):
            if self.straight and len(knots) > 2:
                slope = (scores[-1] - scores[0]) / (knots[-1] - knots[0])
                raw[:, term] = scores[0] + slope * (column.clip(*limits) - knots[0])
            else:
                heights = scores if len(knots) > 2 else range(len(knots))
                raw[:, term] = np.interp(column, knots, heights)
        for count in set(self._curves) - {0}:
            chosen = self._curves == count
            trends, (low, high) = self._trends[chosen], self._ends[:, chosen]
            along = (raw[:, trends] - low) / np.where(high > low, high - low, 1)
            raw[:, trends[:, None] + 1 + np.arange(count)] = _waves(count)(along)
        raw[:, self.kinds == MISSING] = np.where(unknown, np.nan, np.isnan(design))[:, self.flagged]
        return raw

    def terms(self, design: Array, unknown: Array) -> Array:
        """The centred (rows, terms) matrix, with zeros for all the terms of an unknown cell."""
        terms = np.empty((len(design), len(self.centre)), np.float32)
        for rows in blocks(len(design)):
            centred = self._raw(design[rows], unknown[rows]) - self.centre.astype(np.float32)
            terms[rows] = np.where(np.isnan(centred), 0, centred / np.float32(self.scale))
        return terms
