"""What the paper's UANs and the distilled UAN share as estimators."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from lib.base.arrays import Array
from lib.base.seeding import torch_seed
from lib.privacy import MIN_PATIENTS
from lib.registry.attention import AttentionNetwork, KnotCoder
from lib.registry.coarse import place_knots
from lib.registry.model import RegistryModel
from lib.registry.schema import Rows, Schema

_BLOCK = 2048  # rows scored together


class AttentionModel(RegistryModel):
    """An attention network over any subset of the variables. Subclasses build and train it."""

    knots: int
    device: str
    random_state: int

    def _build(self) -> AttentionNetwork:
        raise NotImplementedError

    def _visible(self, rows: Rows) -> Array:
        """(rows, variables): what the network may see."""
        return ~(rows.unknown if self.learns_blanks else np.isnan(rows.values))

    def _prepare(self, X: Any, groups: Array, least: int = MIN_PATIENTS) -> Rows:
        """Learn the variables and their knots, start a network, and return the rows."""
        self.schema_ = schema = Schema.learn(X, groups, least)
        rows, placed = schema.read(X), []
        for name, column in zip(schema.names, rows.values.T, strict=True):
            codes = np.arange(len(schema.levels.get(name, [])), dtype=np.float32)
            if schema.is_unordered(name):
                placed.append((codes, np.zeros_like(codes)))
            else:
                placed.append(place_knots(column, max(self.knots, len(codes)), groups, least))
        self.coder_ = KnotCoder(*map(list, zip(*placed, strict=True)))
        self._start_network()
        return rows

    def _start_network(self) -> None:
        with torch_seed(self.random_state):
            self.network_ = self._build()

    @torch.no_grad()
    def _apply(self, function: Callable[[Tensor], Tensor], rows: Rows) -> Tensor:
        """`function` of every row's mixture of tokens, a block of rows at a time."""
        device = self.network_.offset.device
        position, visible = self.coder_.locate(rows.values), torch.tensor(self._visible(rows))
        blocks = zip(position.split(_BLOCK), visible.split(_BLOCK), strict=True)
        return torch.cat([function(self.coder_.mix(p, v).to(device)).cpu() for p, v in blocks])

    def attention(self, X: Any) -> Array:
        """(rows, outcomes, variables): weights that sum to 1 over the variables that were seen."""
        return self._apply(self.network_.pool.attention, self._read(X)).numpy()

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
            "knots": self.coder_.knots,
            "scores": self.coder_.scores,
            "weights": {name: w.numpy() for name, w in self.network_.state_dict().items()},
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.coder_ = KnotCoder(state["knots"], state["scores"])
        self._start_network()
        self.network_.load_state_dict({n: torch.tensor(w) for n, w in state["weights"].items()})
