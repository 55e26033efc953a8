import numpy as np
import pytest
import torch

from lib.registry.attention import AttentionPool, KnotCoder

KNOTS = [np.array([0.0, 1, 2]), np.array([0.0, 1]), np.array([5.0])]


def test_a_value_mixes_the_knots_around_it():
    tokens = KnotCoder(KNOTS, KNOTS)
    values = np.array([[0.25, np.nan, 9], [7, 1, 5]])
    keep = torch.tensor([[True, True, True], [True, False, True]])
    expected = [[0.75, 0.25, 0, 0, 0, 0, 1, 1, 0], [0, 0, 1, 0, 0, 0, 0, 1, 0]]
    assert tokens.mix(tokens.locate(values), keep).tolist() == expected


def test_attention_sums_to_one_over_the_variables_that_are_seen():
    torch.manual_seed(0)
    tokens = KnotCoder(KNOTS, KNOTS)
    pool = AttentionPool(tokens, outcomes=3, width=8, heads=2, spread=1)
    keep = torch.tensor([[True, True, False]])
    weights = pool.attention(tokens.mix(tokens.locate(np.array([[1.5, 0, 5]])), keep))[0]
    torch.testing.assert_close(weights.sum(1), torch.ones(3))
    assert not weights[:, 2].any()


@pytest.mark.parametrize("width", [8, 128])  # a wide table's product passes over the zeros
def test_rows_of_each_outcomes_own_are_pooled_as_if_asked_about_every_outcome(width):
    torch.manual_seed(0)
    tokens = KnotCoder(KNOTS, KNOTS)
    pool = AttentionPool(tokens, outcomes=3, width=width, heads=2, spread=1).double()
    mixtures = torch.randn(3, 5, len(tokens.owner)).relu().double()
    mixtures[:, [0, 2, 4]] *= torch.eye(3)[..., None]  # some rows have no token
    expected = torch.stack([pool(mixture)[:, k] for k, mixture in enumerate(mixtures)], dim=1)
    weights, slopes = list(pool.parameters()), torch.randn_like(expected)
    ours, theirs = (
        [out, *torch.autograd.grad(out, weights, slopes)] for out in (pool(mixtures), expected)
    )
    torch.testing.assert_close(ours, theirs)
