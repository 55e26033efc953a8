import numpy as np
import pytest

from lib.registry.rebalancing import rebalance
from lib.registry.uan import draw_balanced


def test_classes_meet_at_their_geometric_mean_within_the_given_rows():
    label = np.array([1] * 4 + [0] * 100 + [np.nan] * 6 + [1] * 50)
    rows, counts = rebalance(label, np.arange(110), np.random.default_rng(0))
    assert np.bincount(label[rows].astype(int), counts).tolist() == [20, 20]
    assert rows.max() < 104


def test_each_outcome_and_class_is_drawn_equally_and_unknown_labels_never():
    rng = np.random.default_rng(0)
    labels = np.where(rng.random((1000, 2)) < 0.3, np.nan, rng.random((1000, 2)) < [0.05, 0.4])
    rows = draw_balanced(labels, np.arange(800), 20_000, rng)
    assert rows.max() < 800
    for label, drawn in zip(labels.T, rows, strict=True):
        assert np.bincount(label[drawn].astype(int)).tolist() == [10_000, 10_000]
        assert label[drawn[:1000]].mean() == pytest.approx(0.5, abs=0.05)
