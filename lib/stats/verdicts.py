"""The one place that decides whether a difference, or a miscalibration, is clear.

A difference is clear if its two-sided p-value is under `LEVEL` after Holm's adjustment for the
comparisons made with it. Nothing is judged on fewer than `MIN_EVENTS` patients with the outcome, or
without it. Splits of one cohort are judged only if there are `MIN_SPLITS`: two gaps that happen to
agree would give an interval of no width. Where cross-validation is repeated, a difference so near
the threshold that another seed could carry it across cannot be judged.
"""

from collections.abc import Iterable
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from lib.stats.calibration import added_value, logistic_calibration, observed_over_expected
from lib.stats.comparisons import (
    corrected_interval,
    corrected_t_test,
    holm,
    paired_test,
)
from lib.stats.metrics import auc_by_split, auc_influence, mean_influence

LEVEL = 0.05
MIN_EVENTS = 20
MIN_SPLITS = 3
# Observed over expected, or a calibration slope, whose interval lies within these is about right.
TOLERANCE = (0.8, 1.25)

HIGHER, LOWER, NO_CLEAR_DIFFERENCE = "higher", "lower", "no clear difference"
TOO_FEW_EVENTS, TOO_FEW_SPLITS = "too few events to judge", "too few splits to judge"
TOO_HIGH, TOO_LOW = "too high", "too low"
TOO_EXTREME, TOO_CAUTIOUS = "too extreme", "too cautious"
ADDS, NO_CLEAR_GAIN = "adds to the score", "no clear gain"
ABOUT_RIGHT, CANNOT_BE_JUDGED = "about right", "cannot be judged"


class _Test(NamedTuple):
    """`p_range` is what other seeds might give. `reason` says why no test was made."""

    gap: float
    lower: float = np.nan
    upper: float = np.nan
    p: float = np.nan
    p_range: tuple[float, float] | None = None
    reason: str = ""


def events_in(rows: pd.DataFrame) -> int:
    """The distinct patients with the outcome, or without it: whichever are fewer."""
    patients, labels = rows["patient"].array, rows["label"].to_numpy()
    return min(len(patients[labels == label].unique()) for label in (0, 1))


def on_shared_patients(rows: pd.DataFrame) -> pd.DataFrame:
    """The predictions for just the splits and patients that every model in `rows` scored."""
    places = rows.groupby(["cohort", "split", "row"], observed=True)
    return rows[places["model"].transform("size") == rows["model"].nunique()]


def compare(
    rows: pd.DataFrame,
    pairs: Iterable[tuple[str, str]] | None = None,
    measure: str = "auc",
    shared: bool = True,
) -> pd.DataFrame:
    """Each pair's gap, first less second, with its 95% interval, adjusted p-value and verdict.

    `rows` are the predictions of one cohort and outcome. `measure` is "auc", "brier" or a column
    whose mean is compared. A pair is compared on the splits and patients that both have: by the
    corrected t-test in the development cohort, and elsewhere by a paired test over patients.
    Without `shared`, each model keeps all its own rows.
    """
    if rows["cohort"].nunique() > 1:
        raise ValueError("Compare one cohort's predictions at a time.")
    if measure == "brier":
        rows = rows.assign(brier=(rows["risk"] - rows["label"]) ** 2)
    pairs = list(combinations(rows["model"].unique(), 2) if pairs is None else pairs)
    by_model = rows.groupby("model", observed=True).indices
    names = {name for pair in pairs for name in pair}
    sides = {name: _Side(rows.iloc[by_model.get(name, [])], measure) for name in names}
    tests, patients = [], []
    for pair in pairs:
        first, second = (sides[name] for name in pair)
        if shared:
            first, second = first.shared_with(second), second.shared_with(first)
        tests.append(_test_pair(first, second))
        patients.append(first.patients)
    index = pd.MultiIndex.from_tuples(pairs, names=["First", "Second"])
    return _judged(tests, index).assign(Patients=patients)


def compare_splits(gaps: pd.DataFrame, held_out_share: float, events: int) -> pd.DataFrame:
    """As `compare`, for gaps with a row for each split and a column for each comparison."""
    tests = [_test_splits(column, held_out_share, events) for _, column in gaps.items()]
    return _judged(tests, gaps.columns)


def judge_calibration(rows: pd.DataFrame) -> pd.Series:
    """Whether one model's risks are right on the whole (`Level`), and in their `Spread`."""
    ratio, line = observed_over_expected(rows), logistic_calibration(rows)
    level = judge_ratio(ratio["lower"], ratio["upper"], under=TOO_HIGH, over=TOO_LOW)
    spread = judge_ratio(line["slope_lower"], line["slope_upper"], TOO_EXTREME, TOO_CAUTIOUS)
    if events_in(rows) < MIN_EVENTS:
        spread = TOO_FEW_EVENTS
        # Far fewer events than were expected is evidence too.
        expected = rows["risk"].mean() * rows["patient"].nunique()
        level = TOO_HIGH if level == TOO_HIGH and expected >= MIN_EVENTS else TOO_FEW_EVENTS
    return pd.Series(
        {
            "Observed/expected": ratio["ratio"],
            "Observed/expected lower": ratio["lower"],
            "Observed/expected upper": ratio["upper"],
            "Level": level,
            "Slope": line["slope"],
            "Slope lower": line["slope_lower"],
            "Slope upper": line["slope_upper"],
            "Spread": spread,
        }
    )


def judge_added_value(rows: pd.DataFrame, model: str, score: str) -> pd.Series:
    """Whether, among patients with the same `score`, those whom `model` rates higher fare worse."""
    both = on_shared_patients(rows[rows["model"].isin([model, score])]).sort_values(
        ["split", "row"]
    )
    own = both[both["model"] == model]
    ratio, lower, upper = added_value(own, both.loc[both["model"] == score, "risk"])
    verdict = ADDS if lower > 1 else NO_CLEAR_GAIN if lower <= 1 else CANNOT_BE_JUDGED
    return pd.Series(
        {
            "Odds ratio": ratio,
            "Odds ratio lower": lower,
            "Odds ratio upper": upper,
            "Verdict": verdict if events_in(own) >= MIN_EVENTS else TOO_FEW_EVENTS,
        }
    )


def judge_gap(lower: float, upper: float, events: int) -> str:
    """The verdict on one difference, from its 95% interval."""
    if events < MIN_EVENTS:
        return TOO_FEW_EVENTS
    return HIGHER if lower > 0 else LOWER if upper < 0 else NO_CLEAR_DIFFERENCE


def judge_ratio(lower: float, upper: float, under: str, over: str) -> str:
    """The verdict on a figure that should be 1. A wide interval around 1 shows nothing.

    >>> [judge_ratio(*interval, "low", "high") for interval in [(0.9, 1.1), (0.2, 0.9), (0.2, 1.7)]]
    ['about right', 'low', 'cannot be judged']
    """
    if TOLERANCE[0] <= lower and upper <= TOLERANCE[1]:
        return ABOUT_RIGHT
    if upper < 1:
        return under
    return over if lower > 1 else CANNOT_BE_JUDGED


class _Side:
    """One model's rows, and what is worked out from them once for all its comparisons."""

    def __init__(self, rows: pd.DataFrame, measure: str) -> None:
        self.rows, self.measure = rows, measure
        self.patients = rows["patient"].nunique()

    @cached_property
    def places(self) -> pd.Index:
        return pd.Index(self.rows["split"].astype(np.int64) * 2**32 + self.rows["row"])

    def shared_with(self, other: _Side) -> _Side:
        if self.places.equals(other.places):
            return self
        return _Side(self.rows[self.places.isin(other.places)], self.measure)

    @cached_property
    def by_split(self) -> pd.Series:
        if self.measure == "auc":
            return auc_by_split(self.rows)
        return self.rows.groupby("split")[self.measure].mean()

    @cached_property
    def events(self) -> int:
        if self.measure not in ("auc", "brier") and self.rows["label"].nunique() == 1:
            return self.patients  # as for sensitivity
        return events_in(self.rows)

    @cached_property
    def influence(self) -> pd.Series:
        if self.measure == "auc":
            return auc_influence(self.rows)[1]
        return mean_influence(self.rows[self.measure], self.rows["patient"])


def _test_pair(first: _Side, second: _Side) -> _Test:
    if first.rows.empty or second.rows.empty:
        return _Test(np.nan, reason=TOO_FEW_EVENTS)
    gaps, events = first.by_split - second.by_split, min(first.events, second.events)
    if first.rows["cohort"].iloc[0] == "development":
        return _test_splits(gaps, float(first.rows["held_out_share"].mean()), events)
    if events < MIN_EVENTS:
        return _Test(gaps.mean(), reason=TOO_FEW_EVENTS)
    return _Test(*paired_test(gaps.mean(), first.influence, second.influence))


def _test_splits(gaps: pd.Series, held_out_share: float, events: int) -> _Test:
    if events < MIN_EVENTS:
        return _Test(gaps.mean(), reason=TOO_FEW_EVENTS)
    if gaps.count() < MIN_SPLITS:
        return _Test(gaps.mean(), reason=TOO_FEW_SPLITS)
    mean, lower, upper = corrected_interval(gaps, held_out_share)
    test = _Test(mean, lower, upper, corrected_t_test(gaps, held_out_share))
    folds = round(1 / held_out_share) if held_out_share else len(gaps)
    if len(gaps) < MIN_SPLITS * folds:
        return test
    luck = 2 * gaps.groupby(np.arange(len(gaps)) // folds).mean().sem()
    least, most = (
        corrected_t_test(gaps - mean + size, held_out_share)
        for size in (abs(mean) + luck, max(abs(mean) - luck, 0))
    )
    return test._replace(p_range=(least, most))


def _judged(tests: list[_Test], index: pd.Index) -> pd.DataFrame:
    table = pd.DataFrame([test[:3] for test in tests], index, ["Gap", "Gap lower", "Gap upper"])
    table["p"] = holm([test.p for test in tests])
    least = most = table["p"].to_numpy()
    if any(test.p_range for test in tests):
        least, most = map(holm, np.transpose([test.p_range or (test.p, test.p) for test in tests]))
    verdicts = np.select(
        [least >= LEVEL, most < LEVEL],
        [NO_CLEAR_DIFFERENCE, np.where(table["Gap"] > 0, HIGHER, LOWER)],
        CANNOT_BE_JUDGED,
    )
    table["Verdict"] = [t.reason or str(each) for t, each in zip(tests, verdicts, strict=True)]
    return table
