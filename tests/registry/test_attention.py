import numpy as np
import torch
from torch.nn.functional import softplus

from lib.registry.attention import AttentionPool, KnotCoder

KNOTS = [np.array([0.0, 1, 2]), np.array([0.0, 1]), np.array([5.0])]


def test_a_value_mixes_the_knots_around_it():
    tokens = KnotCoder(KNOTS, KNOTS)
    values = np.array([[0.25, np.nan, 9], [7, 1, 5]])
    keep = torch.tensor([[True, True, True], [True, False, True]])
    expected = [[0.75, 0.25, 0, 0, 0, 0, 1, 1, 0], [0, 0, 1, 0, 0, 0, 0, 1, 0]]
    assert tokens.mix(tokens.locate(values), keep).tolist() == expected


def test_the_table_product_equals_plain_softmax_attention():
    torch.manual_seed(0)
    tokens = KnotCoder(KNOTS, KNOTS)
    pool = AttentionPool(tokens, outcomes=3, width=8, heads=2, spread=1)
    keep = torch.tensor([[True, True, False]])
    mixture = tokens.mix(tokens.locate(np.array([[2.0, 0, 5]])), keep)
    seen = pool.embeddings()[[2, 4]]
    scores = torch.einsum("ohd,vd->ohv", pool.queries, pool.key(seen)) / 8**0.5
    weights = (6 * torch.tanh(scores / 6)).softmax(-1)
    pooled = torch.einsum("ohv,vhd->ohd", weights, pool.value(seen).view(2, 2, 4)).flatten(1)
    scale = softplus(pool.evidence(seen) + 1).sum().sqrt()
    torch.testing.assert_close(pool(mixture)[0], pooled * scale)
    torch.testing.assert_close(pool.attention(mixture)[0, :, :2], weights.mean(1))
    assert not pool.attention(mixture)[0, :, 2].any()
