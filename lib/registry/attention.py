"""The attention network that pools whichever variables a patient has."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag, silu, softplus

from lib.base.arrays import Array
from lib.registry.frozen import locate

_SCORE_LIMIT = 6.0  # keeps exp(score) in range without a pass over each row for its maximum
_WIDE = 256  # columns of a table, from which it pays a CPU to pass over a mixture's zeros


class KnotCoder:
    """Codes a value as a mixture of the two knots around it. Each knot is one token.

    Each variable has one more token, for "not recorded". A row becomes a vector over all tokens,
    whose entries for a variable sum to 1, or to 0 if the variable is masked.
    """

    def __init__(self, knots: list[Array], scores: list[Array]) -> None:
        self.knots, self.scores = knots, scores
        sizes = np.array([len(each) + 1 for each in knots])
        self.first = np.cumsum(sizes) - sizes
        self.owner = np.repeat(np.arange(len(sizes)), sizes)
        self.score = np.concatenate([np.append(each, 0) for each in scores])

    def locate(self, values: Array) -> Tensor:
        """(rows, variables): each value's position along the tokens, between two whole numbers."""
        return torch.from_numpy(locate(values, self.knots))

    def mix(self, position: Tensor, keep: Tensor) -> Tensor:
        """(rows, tokens), from `locate` and a mask of the variables to keep."""
        left, share = position.long(), position.frac() * keep
        mixture = position.new_zeros(len(position), len(self.owner) + 1)
        mixture.scatter_(1, left + 1, share).scatter_(1, left, keep.float() - share)
        return mixture[:, :-1]


def _product(mixture: Tensor, table: Tensor) -> Tensor:
    """`mixture @ table`, for a mixture that needs no gradient."""
    if table.shape[1] < _WIDE or table.device.type != "cpu":
        return mixture @ table
    rows, tokens = mixture.nonzero(as_tuple=True)
    starts = torch.searchsorted(rows.contiguous(), torch.arange(len(mixture)))
    shares = mixture[rows, tokens]
    return embedding_bag(tokens, table, starts, mode="sum", per_sample_weights=shares)


class AttentionPool(nn.Module):
    """Dot-product attention from each outcome's queries over a row's tokens.

    A token's score depends on the token alone, so the softmax's numerator and denominator are sums
    of rows of a small table, and a batch takes one matrix product. The authors scale the pooled
    vector by a learned sum over the observed variables. Here it is that sum's square root, without
    which a lone variable has too little effect. Also unlike theirs, a variable's mapping is
    piecewise linear, and there is no self-attention between variables.
    """

    owner: Tensor
    shape: Tensor

    def __init__(
        self, tokens: KnotCoder, outcomes: int, width: int, heads: int, spread: float
    ) -> None:
        super().__init__()
        variables, score = len(tokens.knots), torch.tensor(tokens.score, dtype=torch.float32)
        self.register_buffer("owner", torch.tensor(tokens.owner), persistent=False)
        shape = torch.stack([torch.ones_like(score), score, (score**2 - 1) / 4], dim=1)
        self.register_buffer("shape", shape, persistent=False)
        # A smooth trend for each variable and a damped free part for each token: the trend is
        # learned first, which small cohorts need.
        self.trend = nn.Parameter(spread * torch.randn(variables, 3, width))
        self.free = nn.Parameter(torch.zeros(len(score), width))
        self.queries = nn.Parameter(torch.randn(outcomes, heads, width))
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width, bias=False)
        self.evidence = nn.Linear(width, 1)
        self.heads = heads

    def embeddings(self) -> Tensor:
        """(tokens, width)"""
        # On a GPU, `index_select` would add up a repeated row's gradients in any order.
        trend = embedding(self.owner, self.trend.flatten(1)).unflatten(1, (3, -1))
        return (self.shape[:, :, None] * trend).sum(1) + 0.3 * self.free

    def _exp_scores(self, embeddings: Tensor) -> Tensor:
        """(tokens, outcomes, heads)"""
        scores = self.key(embeddings) @ self.queries.flatten(0, 1).T / embeddings.shape[1] ** 0.5
        bounded = _SCORE_LIMIT * torch.tanh(scores / _SCORE_LIMIT)
        return bounded.exp().unflatten(1, (-1, self.heads))

    def tables(self) -> tuple[Tensor, Tensor, Tensor]:
        """Each token's exponentiated scores, its value for each head, and its evidence."""
        embeddings = self.embeddings()
        value = self.value(embeddings).unflatten(1, (self.heads, -1))
        return self._exp_scores(embeddings), value, softplus(self.evidence(embeddings) + 1)

    def forward(self, mixture: Tensor) -> Tensor:
        """(rows, tokens) -> (rows, outcomes, width). A row with no token gives zeros.

        Given (outcomes, rows, tokens), each outcome attends over rows of its own.
        """
        weight, value, evidence = self.tables()
        values = weight[..., None] * value[:, None]  # (tokens, outcomes, heads, width of a head)
        if mixture.ndim == 2:
            pooled = _product(mixture, values.flatten(1)).view(-1, *values.shape[1:])
            sums = mixture @ torch.cat([evidence, weight.flatten(1)], dim=1)
            amount, total = sums[:, :1, None], sums[:, 1:].view(pooled.shape[:3])
        else:
            evidence = evidence.expand(-1, len(mixture))[..., None]
            table = torch.cat([evidence, weight, values.flatten(2)], dim=2)
            sums = torch.bmm(mixture, table.transpose(0, 1)).transpose(0, 1)
            amount, total, pooled = sums.split([1, self.heads, self.free.shape[1]], dim=2)
            pooled = pooled.unflatten(2, (self.heads, -1))
        scale = amount.clamp_min(1e-12).sqrt() / total.clamp_min(1e-12)
        return (pooled * scale[..., None]).flatten(2)

    def attention(self, mixture: Tensor) -> Tensor:
        """(rows, outcomes, variables): the weight on each variable, averaged over the heads."""
        weight = self._exp_scores(self.embeddings())
        total = torch.einsum("nt,toh->noh", mixture, weight).clamp_min(1e-12)
        share = torch.einsum("noh,toh->not", 1 / total, weight) * mixture[:, None] / self.heads
        return share.new_zeros(*share.shape[:2], len(self.trend)).index_add_(2, self.owner, share)


class AttentionNetwork(nn.Module):
    """Pooling, then a small decoder that the outcomes share, then `head`."""

    def __init__(
        self, pool: AttentionPool, hidden: int, outputs: int, head: nn.Module | None = None
    ) -> None:
        super().__init__()
        outcomes, _, width = pool.queries.shape
        self.pool = pool
        self.hidden = nn.Linear(width, 2 * hidden)
        self.offset = nn.Parameter(torch.zeros(outcomes, 2 * hidden))
        self.output = nn.Linear(hidden, outputs)
        self.head = head or nn.Identity()

    def forward(self, mixture: Tensor) -> Tensor:
        """(rows, outcomes, 2), from what `AttentionPool` takes."""
        # Gates multiply, so that interactions between variables are learned early.
        signal, gate = (self.hidden(self.pool(mixture)) + self.offset).chunk(2, dim=-1)
        return self.head(self.output(silu(signal) * (1 + gate)))
