import numpy as np
import pytest
from scipy.special import expit

from lib.registry import teacher
from lib.registry.spline_lr import SplineBasis


@pytest.mark.parametrize("intercept", [-3.5, 0, 3.5])
def test_a_sample_of_the_rows_teaches_the_true_log_odds(monkeypatch, intercept):
    rng = np.random.default_rng(0)
    design = rng.normal(size=(40_000, 2)).astype(np.float32)
    truth = intercept + design[:, :1] - design[:, 1:] / 2
    labels = (rng.random(truth.shape) < expit(truth)).astype(np.float32)
    labels[::10] = np.nan
    monkeypatch.setattr(teacher, "MOST_ROWS", 8000)
    # Each model alone must be right: the blend would hide a shift.
    monkeypatch.setattr(teacher, "_blend", lambda trees, spline, _: np.c_[trees, spline])
    taught = teacher.teach(design, SplineBasis.learn(design), labels, np.arange(40_000), 2, 0.3, 0)
    error = taught - truth
    assert np.abs(np.median(error, axis=0)).max() < 0.15
    assert np.abs(error[:, 1]).mean() < 0.15
