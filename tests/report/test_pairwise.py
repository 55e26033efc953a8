import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from lib.report.pairwise import CORRECTED, PAPERS, pairwise
from lib.stats.comparisons import paired_auc_test


def predictions(cohort, noises):
    rng = np.random.default_rng(0)
    label, parts = rng.integers(2, size=400), []
    for model, noise in noises.items():
        error = noise * rng.normal(size=400)
        for split in range(4):
            at = np.arange(split, 400, 4) if cohort == "development" else np.arange(400)
            risk = (label + error + 0.1 * rng.normal(size=400))[at]
            columns = {"patient": at, "label": label[at], "risk": risk}
            parts.append(pd.DataFrame(columns).assign(model=model, cohort=cohort, split=split))
    return pd.concat(parts, ignore_index=True)


def test_internal_folds_take_students_and_the_corrected_test():
    rows = predictions("development", {"a": 1, "b": 2})
    aucs = rows.groupby(["model", "split"]).apply(lambda r: roc_auc_score(r["label"], r["risk"]))
    gaps = aucs["a"] - aucs["b"]
    t = gaps.mean() / np.sqrt(gaps.var() * (1 / 4 + 1 / 3))
    expected = [gaps.mean(), stats.ttest_ind(aucs["a"], aucs["b"])[1], 2 * stats.t.sf(abs(t), 3)]
    assert pairwise(rows, 4).loc[0, ["Gap", PAPERS, CORRECTED]].tolist() == pytest.approx(expected)


def test_a_validation_cohort_takes_the_paired_test_with_holms_adjustment():
    rows = predictions("external", {"a": 1, "b": 1.2, "c": 2})
    table = pairwise(rows, 4)
    own = dict(list(rows.groupby("model")))
    raw = [paired_auc_test(own[a], own[b])["p_value"] for a, b in ["ab", "ac", "bc"]]
    assert np.sort(table[CORRECTED]) == pytest.approx(
        np.maximum.accumulate(np.sort(raw) * [3, 2, 1])
    )


def test_a_mean_is_compared_over_patients():
    rows = predictions("external", {"a": 1, "b": 1.2})
    means = rows.groupby(["model", "patient"])["risk"].mean()
    expected = stats.ttest_rel(means["a"], means["b"])[1]
    assert pairwise(rows, 4, mean_of="risk").loc[0, CORRECTED] == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("cohort", ["development", "external"])
def test_a_model_without_the_figure_is_left_out(cohort):
    rows = predictions(cohort, {"a": 1, "b": np.nan, "c": 2})
    assert pairwise(rows, 4)[["First", "Second"]].to_numpy().tolist() == [["a", "c"]]
    assert pairwise(rows[:0], 4).empty
