"""An outcome's risks, moved along a line in log-odds to suit other patients than the study's."""

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from lib.base.arrays import Array


class Recalibration(BaseModel):
    """New log-odds are `intercept + slope × the estimator's`, however many `updates` there were.

    `rate` is the outcome's rate among the patients of the last update.
    """

    intercept: FiniteFloat
    slope: FiniteFloat = Field(gt=0)
    rate: float = Field(gt=0, le=1)
    updates: list[str]

    def apply(self, risk: Array) -> Array:
        """The slope is positive, so this serves the bounds of an interval too.

        >>> twice_the_odds = Recalibration(intercept=np.log(2), slope=1, rate=0.1, updates=[])
        >>> twice_the_odds.apply(np.array([0, 0.2, 1, np.nan])).round(3).tolist()
        [0.0, 0.333, 1.0, nan]
        """
        with np.errstate(divide="ignore", over="ignore"):
            return 1 / (1 + np.exp(-self.intercept) * ((1 - risk) / risk) ** self.slope)

    def after(self, earlier: Recalibration | None) -> Recalibration:
        """The one line that has the effect of `earlier` and then of this."""
        if earlier is None:
            return self
        return Recalibration(
            intercept=self.intercept + self.slope * earlier.intercept,
            slope=self.slope * earlier.slope,
            rate=self.rate,
            updates=earlier.updates + self.updates,
        )

    def in_words(self) -> str:
        line = f"{self.intercept:+z.2f} + {self.slope:.2f} × those of the model as it was trained"
        return f"Recalibrated: {'; then '.join(self.updates)}. Its log-odds are {line}."
