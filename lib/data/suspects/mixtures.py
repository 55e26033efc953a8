"""Signs that a column mixes two units whose values overlap, as pounds and kilograms do.

Many honest columns have two humps, so only known measurements are tried, each at its own factor.
Bilirubin and lactate are left out, since the very ill form a second hump at about theirs.
"""

import itertools
import re
from functools import cache
from typing import NamedTuple

import numpy as np

from lib.base.arrays import Array
from lib.data.problems import Problem
from lib.data.suspects.names import words


class Units(NamedTuple):
    """A value in the second unit is `factor` times that in the first, where it is `typical`."""

    names: str
    units: str
    factor: float
    typical: tuple[float, float]


_HAEMOGLOBIN = r"hb|hgb|ha?emoglobine?"
_KNOWN = [
    Units(r"(body)?weight|wt|wgt|kg|lbs?|gewicht|poids|peso", "kg and lb", 2.2046, (50, 115)),
    Units(r"height|ht|hgt", "inches and cm", 2.54, (58, 74)),
    Units(_HAEMOGLOBIN, "mmol/L and g/dL", 1.611, (6.3, 9.6)),
    Units(_HAEMOGLOBIN, "g/dL and g/L", 10, (8, 16)),
    Units(r"albumine?|alb", "g/dL and g/L", 10, (2, 5)),
    Units(r"p ?[av]? ?c?o2", "kPa and mmHg", 7.5006, (4, 30)),
    Units(r"urea|bun", "mmol/L and mg/dL", 6.006, (4, 11)),
    Units(r"glucose", "mmol/L and mg/dL", 18.016, (4, 13)),
    Units(r"calcium|ca", "mmol/L and mg/dL", 4.008, (1.9, 2.6)),
    Units(r"magnesium", "mmol/L and mg/dL", 2.431, (0.7, 1.1)),
    Units(r"phos(phate|phorus)?", "mmol/L and mg/dL", 3.097, (0.8, 1.6)),
]
# Logarithms are counted in bins, so many to the factor, out to three factors from the median.
_STEPS = 8
_BINS = np.arange(-3 * _STEPS, 3 * _STEPS + 1)
_CENTRES = np.arange(-1.25 * _STEPS, 0.5 * _STEPS, 0.5)


def overlapping_units(name: str, label: str, values: Array) -> Problem | None:
    """Whether two copies of one hump, a unit's factor apart, fit far better than any one hump."""
    values = values[values > 0]
    text = words(f"{name} {label}")
    for known in _KNOWN:
        if not re.search(rf"\b({known.names})\b", text) or len(np.unique(values)) < 10:
            continue
        step, median = np.log(known.factor) / _STEPS, np.median(values)
        places = np.round(np.log(values / median) / step)
        counts = (places[:, None] == _BINS).sum(axis=0)
        single, double, centres, shares = _shapes()
        fits = double @ counts
        best = fits.argmax()
        low, high = known.typical
        # No shape fits real values exactly, so the evidence needed grows with their number.
        clear = fits[best] - (single @ counts).max() > 5 + 0.005 * len(values)
        if clear and low <= median * np.exp(centres[best] * step) <= high:
            problem = (
                f"seems to mix {known.units}: about {shares[best]:.0%} of its values form a second "
                f"group, at {known.factor:.2g} times the first"
            )
            fix = "Convert them in the table, or add it to `exclude`: no `range` can part them"
            return Problem("unit", name, problem, fix)
    return None


@cache
def _shapes() -> tuple[Array, Array, Array, Array]:
    """Log chances of the bins under single humps and pairs, with each pair's centre and share.

    A single hump may be lopsided and long-tailed, as obesity and anaemia make it.
    """
    widths = np.geomspace(0.4, 10, 16)
    single = [
        _hump(np.arange(-_STEPS, _STEPS, 0.5)[:, None], left, right, tails)
        for left, right, tails in itertools.product(widths, widths, (3, 8, 50))
    ]
    double, centres, shares = [], [], []
    for width, lean, tails in itertools.product(widths[widths < 3.5], (0.75, 1, 1.3), (6, 50)):
        first, second = (
            _hump(_CENTRES[:, None] + shift, width / lean, width * lean, tails)
            for shift in (0, _STEPS)
        )
        for share in (0.02, 0.05, *np.arange(0.1, 0.95, 0.1), 0.95, 0.98):
            double.append((1 - share) * first + share * second)
            centres += list(_CENTRES)
            shares += [share] * len(_CENTRES)
    return np.log(np.vstack(single)), np.log(np.vstack(double)), np.array(centres), np.array(shares)


def _hump(centres: Array, left: float, right: float, tails: float) -> Array:
    """Student's t with a width for each side, on a floor that allows for slips."""
    distance = (_BINS - centres) / np.where(centres > _BINS, left, right)
    height = (1 + distance**2 / tails) ** (-(tails + 1) / 2)
    return 0.997 * height / height.sum(axis=1, keepdims=True) + 0.003 / len(_BINS)
