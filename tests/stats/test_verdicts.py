from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from lib.stats.calibration import observed_over_expected
from lib.stats.verdicts import (
    compare,
    compare_splits,
    judge_added_value,
    judge_calibration,
    judge_gap,
    on_shared_patients,
)


def predictions(rng, strengths, cohort="external", patients=2000, splits=1):
    """Models whose scores are their `strengths` times the label, plus noise."""
    label = (rng.random(patients) < 0.3).astype(int)
    rows = pd.DataFrame({"row": range(patients), "patient": range(patients), "label": label})
    rows = rows.assign(cohort=cohort, split=rows["row"] % splits, held_out_share=1 / splits)
    return pd.concat(
        rows.assign(model=name, risk=expit(strength * (label - 0.5) + rng.normal(size=patients)))
        for name, strength in strengths.items()
    )


@pytest.mark.parametrize("design", [{}, {"cohort": "development", "splits": 10}])
def test_a_verdict_says_which_way_the_gap_goes(rng, design):
    rows = predictions(rng, {"good": 1.5, "poor": 0.5, "twin": 1.5}, **design)
    pairs = [("good", "poor"), ("poor", "good"), ("good", "twin")]
    assert compare(rows, pairs)["Verdict"].tolist() == ["higher", "lower", "no clear difference"]
    assert compare(rows, pairs[:1], "brier")["Verdict"].tolist() == ["lower"]


def test_few_events_or_splits_give_no_verdict_however_large_the_gap(rng):
    strengths = {"good": 4, "poor": 0}
    few = compare(predictions(rng, strengths, patients=40))
    two = compare(predictions(rng, strengths, "development", splits=2))
    found = pd.concat([few, two])
    assert found["Verdict"].tolist() == ["too few events to judge", "too few splits to judge"]
    assert (found["Gap"] > 0.3).all()
    assert found[["Gap lower", "Gap upper", "p"]].isna().all(axis=None)


def test_a_gap_that_is_clear_alone_need_not_be_among_many():
    gaps = pd.DataFrame({"real": [1, 2, 3, 4, 5]} | {k: [1, -1, 2, -2, 0] for k in range(5)})
    alone, among = (compare_splits(each, 0, 100).loc["real"] for each in (gaps[["real"]], gaps))
    p_value = stats.ttest_1samp(gaps["real"], 0).pvalue
    assert [alone["p"], among["p"]] == pytest.approx([p_value, 6 * p_value])
    assert [alone["Verdict"], among["Verdict"]] == ["higher", "no clear difference"]


def test_a_pair_is_compared_on_the_patients_that_both_scored(rng):
    rows = predictions(rng, {"model": 1, "score": 1})
    rows = rows[(rows["model"] == "model") | (rows["row"] < 300)]
    shared = rows[rows["row"] < 300]
    aucs = shared.groupby("model").apply(lambda each: roc_auc_score(each["label"], each["risk"]))
    (found,) = compare(rows).itertuples()
    assert (found.Gap, found.Patients) == (pytest.approx(aucs["model"] - aucs["score"]), 300)
    assert on_shared_patients(rows).equals(shared)


@pytest.mark.parametrize(
    ("patients", "shift", "stretch", "verdicts"),
    [
        (8000, 0, 1, {"Level": "about right", "Spread": "about right"}),
        (8000, 1, 1, {"Level": "too high"}),
        (8000, -1, 1, {"Level": "too low"}),
        (8000, 0, 2, {"Spread": "too extreme"}),
        (8000, 0, 0.5, {"Spread": "too cautious"}),
        (120, 0, 1, {"Level": "cannot be judged", "Spread": "cannot be judged"}),
        (20, 2, 1, {"Level": "too few events to judge"}),
        (40, 3, 1, {"Level": "too high", "Spread": "too few events to judge"}),
    ],
)
def test_calibration_is_judged_in_the_right_direction(simulate, patients, shift, stretch, verdicts):
    rows = simulate(patients)
    rows["risk"] = expit(shift + stretch * logit(rows["risk"]))
    assert judge_calibration(rows)[list(verdicts)].to_dict() == verdicts


def test_observed_over_expected_has_the_binomial_interval_for_one_shared_risk():
    rows = pd.DataFrame({"patient": range(500), "label": [1] * 50 + [0] * 450, "risk": 0.2})
    factor = np.exp(1.959964 * np.sqrt(0.9 / 50))
    assert observed_over_expected(rows).tolist() == pytest.approx([0.5, 0.5 / factor, 0.5 * factor])


def test_a_model_adds_to_a_score_only_if_it_knows_something_else(rng):
    rows = predictions(rng, {"score": 1, "independent": 1}, patients=20_000)
    score = rows[rows["model"] == "score"]
    blurred = expit(logit(score["risk"]) + rng.normal(size=len(score)))
    rows = pd.concat([rows, score.assign(model="blurred", risk=blurred)]).sample(
        frac=1, random_state=0
    )
    found = {name: judge_added_value(rows, name, "score") for name in ("independent", "blurred")}
    assert [each["Verdict"] for each in found.values()] == ["adds to the score", "no clear gain"]
    assert [each["Odds ratio"] for each in found.values()] == pytest.approx([2, 1], abs=0.06)


def test_no_other_seed_turns_a_clear_difference_into_none(rng):
    """A gap on the very threshold, with the luck of ten repeats of five folds."""
    found = Counter(
        compare_splits(pd.DataFrame({"gap": rng.normal(1.04, 1, 50)}), 0.2, 100)["Verdict"].item()
        for _ in range(100)
    )
    assert found["cannot be judged"] >= 80


@pytest.mark.parametrize(
    ("interval", "events", "verdict"),
    [
        ((0.1, 0.2), 20, "higher"),
        ((-0.2, -0.1), 20, "lower"),
        ((-0.1, 0.2), 20, "no clear difference"),
        ((0.1, 0.2), 19, "too few events to judge"),
    ],
)
def test_one_gap_is_judged_by_its_interval(interval, events, verdict):
    assert judge_gap(*interval, events) == verdict
