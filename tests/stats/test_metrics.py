import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, ndtr
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score

from lib.stats.metrics import auc, auc_interval, aucs_by_model, performance


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_performance_matches_scikit_learn(simulate, decimals):
    rows = simulate().round({"risk": decimals})
    label, risk = rows["label"], rows["risk"]
    assert performance(rows).to_dict() == pytest.approx(
        {
            "auc": roc_auc_score(label, risk),
            "sensitivity": recall_score(label, risk >= 0.3),
            "specificity": recall_score(label, risk >= 0.3, pos_label=0),
            "brier": brier_score_loss(label, risk),
            "brier_rebalanced": brier_score_loss(label, expit(logit(risk) - logit(0.3))),
        }
    )


def test_aucs_by_model_match_scikit_learn_on_the_splits_that_each_ran(designs):
    rows = designs["holdouts"]()
    rival = rows.assign(model="rival", risk=rows["rival"]).query("split < 2")
    predictions = pd.concat([rival, rows.assign(model="own")])
    table = aucs_by_model(predictions)
    assert table.count().to_dict() == {"rival": 2, "own": 6}
    for (model, split), part in predictions.groupby(["model", "split"]):
        assert table.loc[split, model] == pytest.approx(roc_auc_score(part["label"], part["risk"]))


def test_one_row_per_patient_gives_delongs_variance(simulate):
    rows = simulate(100).round({"risk": 1})
    events, others = (rows.loc[rows["label"] == label, "risk"].to_numpy() for label in (1, 0))
    wins = (np.sign(events[:, None] - others) + 1) / 2
    variance = sum(each.var(ddof=1) / len(each) for each in (wins.mean(0), wins.mean(1)))
    assert auc_interval(rows)["standard_error"] == pytest.approx(variance**0.5)


@pytest.mark.parametrize("splits", [[0, 0, 0], [0, 1, 2]])
def test_copies_of_a_patient_add_no_precision(simulate, splits):
    rows = simulate()
    copies = pd.concat(rows.assign(split=split) for split in splits)
    pd.testing.assert_series_equal(auc_interval(copies), auc_interval(rows))


def test_the_estimate_is_the_mean_over_splits_with_both_classes(designs):
    rows = designs["holdouts"]().query("split > 0 or label == 0")
    aucs = [
        roc_auc_score(s["label"], s["risk"]) for _, s in rows.query("split > 0").groupby("split")
    ]
    assert auc_interval(rows)["auc"] == pytest.approx(np.mean(aucs))


@pytest.mark.parametrize("design", ["operations", "holdouts", "refits"])
def test_interval_covers_the_true_auc(designs, design):
    intervals = pd.DataFrame([auc_interval(designs[design]()) for _ in range(300)])
    truth = ndtr(2**-0.5)
    assert 0.91 < ((intervals["lower"] < truth) & (truth < intervals["upper"])).mean() < 0.985


def test_unusable_rows_give_nan(unusable):
    assert np.isnan(auc(unusable["label"], unusable["risk"]))
    assert np.isnan(performance(unusable)["auc"])
    assert auc_interval(unusable).isna().all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("label", "expected"), [([0, 0, 1, 1], 1), ([0, 0, 1, 0], 2 / 3)])
def test_a_perfect_auc_or_a_single_event_has_no_interval(label, expected):
    rows = pd.DataFrame({"split": 0, "patient": range(4), "label": label, "risk": range(4)})
    interval = auc_interval(rows)
    assert interval["auc"] == pytest.approx(expected)
    assert interval[["lower", "upper"]].isna().all()
