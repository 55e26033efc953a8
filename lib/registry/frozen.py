"""A trained distilled network as tables, which score rows without loading torch."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from lib.base.arrays import Array, blocks
from lib.registry.schema import Rows


def locate(values: Array, knots: list[Array]) -> Array:
    """(rows, variables): each value's position along the tokens, between two whole numbers.

    A variable has a token for each knot, and then one for "not recorded".
    """
    position, first = np.empty(values.shape, dtype=np.float32), 0
    for j, (column, places) in enumerate(zip(values.T, knots, strict=True)):
        between = np.interp(column, places, np.arange(len(places)))
        position[:, j] = first + np.where(np.isnan(column), len(places), between)
        first += len(places) + 1
    return position


@dataclass
class FrozenNetwork:
    """`AttentionNetwork` sums rows of three tables over a patient's tokens, and decodes the sums.

    `variables` are the places, among a model's, of those that the network sees.
    """

    variables: Array
    knots: list[Array]
    scores: Array  # (tokens, outcomes, heads), exponentiated
    values: Array  # (tokens, heads, width of a head)
    evidence: Array  # (tokens,)
    hidden: Array  # (width, 2 * hidden)
    offset: Array  # (outcomes, 2 * hidden)
    output: Array  # (hidden,)
    baseline: Array  # (outcomes,)

    def _tokens(self, rows: Rows) -> tuple[Array, Array]:
        """The two tokens around each value and their shares, each (rows, variables, 2)."""
        position = locate(rows.values[:, self.variables], self.knots)
        tokens = np.stack([np.floor(position), np.ceil(position)], axis=-1).astype(np.int32)
        shares = np.stack([1 - position % 1, position % 1], axis=-1)
        return tokens, shares * ~rows.unknown[:, self.variables, None]

    def log_odds(self, rows: Rows) -> Array:
        """(rows, outcomes)"""
        count, outcomes, _ = self.scores.shape
        weighted = (self.scores[..., None] * self.values[:, None]).reshape(count, -1)
        log_odds = np.empty((len(rows.values), outcomes))
        for part in blocks(len(log_odds)):
            tokens, shares = self._tokens(rows.take(part))
            starts = np.arange(len(tokens) + 1) * tokens[0].size
            mixture = csr_array((shares.ravel(), tokens.ravel(), starts), (len(tokens), count))
            totals = (mixture @ self.scores.reshape(count, -1)).clip(1e-12)
            scale = np.sqrt(mixture @ self.evidence)[:, None] / totals
            pooled = (mixture @ weighted).reshape(*scale.shape, -1) * scale[..., None]
            hidden = pooled.reshape(-1, len(self.hidden)) @ self.hidden
            signal, gate = np.split(hidden.reshape(len(tokens), outcomes, -1) + self.offset, 2, -1)
            log_odds[part] = (signal * expit(signal) * (1 + gate)) @ self.output + self.baseline
        return log_odds

    def attention(self, rows: Rows) -> Array:
        """(rows, outcomes, variables): the weight on each variable, averaged over the heads."""
        weights = np.zeros((len(rows.values), self.scores.shape[1], rows.values.shape[1]))
        for part in blocks(len(weights), 256):
            tokens, shares = self._tokens(rows.take(part))
            scores = np.einsum("rvt,rvtoh->rovh", shares, self.scores[tokens])
            totals = scores.sum(axis=2, keepdims=True).clip(1e-12)
            weights[part, :, self.variables] = (scores / totals).mean(axis=-1)
        return weights
