import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from lib.registry import teacher
from lib.registry.spline_lr import SplineLogistic


@pytest.mark.parametrize("intercept", [-3.5, 0, 3.5])
def test_a_sample_of_the_rows_teaches_the_true_log_odds(monkeypatch, intercept):
    rng = np.random.default_rng(0)
    design = rng.normal(size=(40_000, 2)).astype(np.float32)
    truth = intercept + design[:, :1] - design[:, 1:] / 2
    labels = (rng.random(truth.shape) < expit(truth)).astype(np.float32)
    labels[::10] = np.nan
    monkeypatch.setattr(teacher, "MOST_ROWS", 8000)
    groups = np.arange(40_000)
    spline = SplineLogistic().fit(design, pd.DataFrame(labels))
    rows = spline.schema_.read(design)
    error = (
        np.c_[
            teacher.held_out_trees(design, labels, groups % 2, 0.3, 0)[0],
            teacher.held_out_regression(spline, rows, labels, groups % 2),
        ]
        - truth
    )
    assert np.abs(np.median(error, axis=0)).max() < 0.15
    assert np.abs(error[:, 1]).mean() < 0.15


def test_the_trees_know_nothing_of_the_labels_of_the_fold_that_they_predict():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(3000, 10)).astype(np.float32)
    labels = (rng.random((3000, 1)) < 0.3).astype(np.float32)
    log_odds, _ = teacher.held_out_trees(design, labels, np.arange(3000) % 3, 0.3, 0)
    assert roc_auc_score(labels, log_odds) == pytest.approx(0.5, abs=0.03)
    # They also stop early, where there is nothing to learn.
    assert log_odds.std() < 0.25
