"""What the paper's UANs and the distilled UAN share as estimators."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from lib.base.arrays import Array
from lib.base.estimator import RiskModel
from lib.base.seeding import torch_seed
from lib.registry.attention import AttentionNetwork, KnotCoder
from lib.registry.knots import place_knots
from lib.registry.schema import Schema

_BLOCK = 2048  # rows scored together


class AttentionModel(RiskModel):
    """An attention network over any subset of the variables. Subclasses build and train it."""

    knots: int
    device: str
    random_state: int

    def _build(self) -> AttentionNetwork:
        raise NotImplementedError

    def _visible(self, values: Array) -> Array:
        """(rows, variables): what the network may see. By default, every recorded value."""
        return ~np.isnan(values)

    def _prepare(self, X: Any) -> Array:
        """Learn the variables and their knots, start a network, and return the values."""
        self.schema_ = Schema.learn(X)
        values = self.schema_.values(X)
        counts = [max(self.knots, len(self.schema_.levels.get(n, []))) for n in self.schema_.names]
        knots, scores = map(list, zip(*map(place_knots, values.T, counts), strict=True))
        for j, name in enumerate(self.schema_.names):
            if self.schema_.is_unordered(name):
                scores[j] = np.zeros_like(scores[j])
        self.coder_ = KnotCoder(knots, scores)
        self._start_network()
        return values

    def _start_network(self) -> None:
        with torch_seed(self.random_state):
            self.network_ = self._build()

    @torch.no_grad()
    def _apply(self, function: Callable[[Tensor], Tensor], values: Array) -> Tensor:
        """`function` of every row's mixture of tokens, a block of rows at a time."""
        device = self.network_.offset.device
        position, visible = self.coder_.locate(values), torch.tensor(self._visible(values))
        blocks = zip(position.split(_BLOCK), visible.split(_BLOCK), strict=True)
        return torch.cat([function(self.coder_.mix(p, v).to(device)).cpu() for p, v in blocks])

    @property
    def variables_(self) -> list[str]:
        return self.schema_.names

    def attention(self, X: Any) -> Array:
        """(rows, outcomes, variables): weights that sum to 1 over the variables that were seen."""
        return self._apply(self.network_.pool.attention, self.schema_.values(X)).numpy()

    @torch.no_grad()
    def embeddings(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A vector for each variable (its mean over its knots) and for each outcome (its query)."""
        pool, owner = self.network_.pool, self.coder_.owner
        is_knot = np.diff(owner, append=-1) == 0
        knots = pd.DataFrame(pool.embeddings().numpy()[is_knot])
        variables = knots.groupby(owner[is_knot]).mean().set_axis(self.variables_)
        queries = pool.queries.mean(1) @ pool.key.weight  # in the variables' space
        return variables, pd.DataFrame(queries.numpy(), index=self.outcomes_)

    def _state(self) -> dict[str, Any]:
        return {
            "schema": asdict(self.schema_),
            "knots": self.coder_.knots,
            "scores": self.coder_.scores,
            "weights": {name: w.numpy() for name, w in self.network_.state_dict().items()},
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.schema_ = Schema(**state["schema"])
        self.coder_ = KnotCoder(state["knots"], state["scores"])
        self._start_network()
        self.network_.load_state_dict({n: torch.tensor(w) for n, w in state["weights"].items()})
