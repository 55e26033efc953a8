"""Recalibrating a saved model to a table of patients, and what that gains on unseen ones."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from lib.base.arrays import Array
from lib.base.recalibration import shift_to
from lib.privacy import MIN_PATIENTS
from lib.saved.card import Card
from lib.saved.recalibration import Recalibration
from lib.saved.validation import brier_difference
from lib.stats import Z_95
from lib.stats.calibration import SMALLEST_RISK, logistic_calibration
from lib.stats.metrics import brier
from lib.stats.verdicts import events_in, judge_gap

# With fewer, a slope's standard error is about as large as the faults that it is meant to mend.
SLOPE_EVENTS = 100
FOLDS = 20
LEFT_AS_IT_WAS = f"left as it was, as fewer than {MIN_PATIENTS} patients have it, or lack it"


class Update(NamedTuple):
    """One outcome's new `line`, and its rows' risks after it, or after one fitted without them."""

    line: Recalibration
    rows: pd.DataFrame
    held_out: Array

    def gain(self) -> pd.Series:
        """The Brier score with the held-out risks, less that before, with an interval and verdict.

        A paired interval takes the line as known, so a line that moves nothing would seem clearly
        worse. The optimism (held-out less apparent) is what estimating it costs, and is about as
        uncertain as it is large, so its square joins the variance.
        """
        rows, held_out = self.rows, self.rows.assign(risk=self.held_out)
        apparent = rows.assign(risk=self.line.apply(rows["risk"].to_numpy()))
        gap, _, upper, _ = brier_difference(held_out, rows)
        margin = np.hypot(upper - gap, Z_95 * (brier(held_out) - brier(apparent)))
        return pd.Series(
            {
                "Gap": gap,
                "Gap lower": gap - margin,
                "Gap upper": gap + margin,
                "Verdict": judge_gap(gap - margin, gap + margin, events_in(rows)),
            }
        )


def fit_update(rows: pd.DataFrame) -> Update | None:
    """The intercept, and the slope too if there are events enough and it is clearly positive."""
    if events_in(rows) < MIN_PATIENTS:
        return None
    with_slope = events_in(rows) >= SLOPE_EVENTS and logistic_calibration(rows)["slope_lower"] > 0
    label = rows["label"].to_numpy()
    score = logit(rows["risk"].to_numpy().clip(SMALLEST_RISK, 1 - SMALLEST_RISK))
    fold, risk = _folds(rows), np.empty(len(rows))
    for held_out in (fold == each for each in np.unique(fold)):
        intercept, slope = _fit_line(label[~held_out], score[~held_out], with_slope)
        risk[held_out] = expit(intercept + slope * score[held_out])
    intercept, slope = _fit_line(label, score, with_slope)
    # Rounded, so that no small count follows from the difference between two outcomes' figures.
    size, rate = int(float(f"{len(rows):.2g}")), float(f"{label.mean():.2g}")
    fitted = "the intercept and slope" if with_slope else "the intercept"
    line = Recalibration(
        intercept=intercept, slope=slope, rate=rate, updates=[f"{fitted}, on about {size:,} rows"]
    )
    return Update(line, rows, risk)


def updated_card(card: Card, updates: dict[str, Update]) -> Card:
    outcomes = dict(card.outcomes)
    for name, update in updates.items():
        line = update.line.after(outcomes[name].recalibration)
        outcomes[name] = outcomes[name].model_copy(update={"recalibration": line})
    return card.model_copy(update={"outcomes": outcomes})


def _folds(rows: pd.DataFrame) -> Array:
    """Patients are dealt out in order of risk, which needs no seed.

    Folds balanced by outcome would each have the rate that the intercept was fitted to, and would
    hide what it costs to estimate it.
    """
    places = rows.groupby("patient")["risk"].mean().rank(method="first").astype(int)
    return (rows["patient"].map(places) % FOLDS).to_numpy()


def _fit_line(label: Array, score: Array, with_slope: bool) -> tuple[float, float]:
    """By maximum likelihood. With a slope of 1, that makes the risks sum to the events."""
    if with_slope:
        fit = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-8)
        fit.fit(score[:, None], label)
        return fit.intercept_.item(), fit.coef_.item()
    return shift_to(score, label.mean()), 1.0
