import numpy as np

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
    rows, outcomes = draw_balanced(labels, np.arange(800), 40_000, rng)
    assert rows.max() < 800
    cells = np.bincount((2 * outcomes + labels[rows, outcomes]).astype(int))
    np.testing.assert_allclose(cells, 10_000, rtol=0.03)
