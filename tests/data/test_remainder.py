from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lib.data.cohort import Dataset
from lib.data.remainder import comparable, without_few_unscored
from lib.report.note_fits import invented_notes


def invent(seed, size, rate, unscored, repeats=False):
    random = np.random.default_rng(seed)
    score = random.uniform(0, 2 * min(rate, 1 - rate), size)
    label = random.random(size) < (score if rate < 0.5 else 1 - score)
    patient = random.integers(size // 2, size=size) if repeats else np.arange(size)
    rows = pd.DataFrame({"patient": patient, "label": 1.0 * label, "score": score})
    return rows.assign(score=rows["score"].mask(rows.index < unscored))


def compared(rows):
    return rows[comparable(rows["patient"], rows["label"], rows["score"])]


def sides(rows):
    return [rows.loc[rows["label"] == label, "patient"].nunique() for label in (0, 1)]


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("rate", [0.03, 0.4, 0.95])
@pytest.mark.parametrize("unscored", [0, 1, 9, 12, 30, 200])
def test_neither_the_compared_nor_the_rest_have_a_small_count(rate, unscored, repeats):
    for seed in range(10):
        rows = invent(seed, 900, rate, unscored, repeats)
        kept = compared(rows)
        assert kept["score"].notna().all()
        assert all(n == 0 or n >= 11 for n in sides(rows.drop(kept.index)))
        assert len(kept) == 0 or min(sides(kept)) >= 11
        assert min(sides(rows[unscored:])) < 40 or len(kept) > 0
        assert unscored < 11 or not 0 < 900 - unscored - len(kept) < 11


@pytest.mark.parametrize("unscored", [0, 100])
def test_nobody_is_left_out_needlessly(unscored):
    rows = invent(0, 500, 0.4, unscored)
    rows.loc[200:220, "label"] = np.nan
    assert compared(rows).index.equals(rows.dropna().index)


def test_leaving_out_does_not_bias_observed_over_expected():
    """To leave out only the events that are needed would lower it by about an eighth."""
    changes = []
    for seed in range(400):
        rows = invent(seed, 1000, 0.05, 80)
        every, kept = rows.dropna().sum(), compared(rows).sum()
        changes.append(kept["label"] / kept["score"] - every["label"] / every["score"])
    assert np.std(changes) > 0.02 and abs(np.mean(changes)) < 0.01


def test_the_order_of_the_rows_does_not_matter():
    rows = invent(1, 1000, 0.05, 80)
    assert 0 < len(compared(rows)) < 920
    assert compared(rows[::-1]).sort_index().equals(compared(rows))


@pytest.mark.parametrize(
    ("unscored", "events", "set_aside"),
    [(12, 1, True), (6, 0, True), (12, 0, False), (40, 15, False), (200, 1, False)],
)
def test_a_few_unscored_rows_are_set_aside_so_that_every_scored_event_is_compared(
    unscored, events, set_aside
):
    died = np.zeros(900)
    died[:events] = died[-19:] = 1
    cohort = replace(
        invented_notes(["note"] * 900, died).development,
        patients=pd.Series(range(900)),
        outcomes=pd.DataFrame({"died": died}),
        score=pd.Series(np.where(np.arange(900) < unscored, np.nan, 0.05)),
    )
    shown = without_few_unscored(Dataset(cohort, {})).development
    assert shown.set_aside == ("died",) * set_aside
    assert shown.outcomes["died"].count() == 900 - unscored * set_aside
    if set_aside:
        kept = comparable(shown.patients, shown.outcomes["died"], shown.score)
        assert died[kept].sum() == shown.outcomes["died"].sum() == 19
