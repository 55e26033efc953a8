"""One network for whatever variables a site has: the UAN, trained on soft targets."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.special import expit, logit
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from lib.base.adam import FlatAdam
from lib.base.arrays import Array
from lib.base.estimator import Risks
from lib.registry.attention import AttentionNetwork, AttentionPool
from lib.registry.attention_model import AttentionModel
from lib.registry.model import normal_risks, progress
from lib.registry.schema import Rows
from lib.registry.spline_lr import SplineLogistic
from lib.registry.teacher import folds_of, held_out_regression, held_out_trees, teach


class NormalHead(nn.Module):
    """(..., 2) -> a shift of the log-odds, and a log SD, bounded against overflow."""

    def forward(self, decoded: Tensor) -> Tensor:
        return torch.stack([decoded[..., 0], 3 * torch.tanh(decoded[..., 1] / 3)], dim=-1)


@dataclass(repr=False, eq=False)
class DistilledUAN(AttentionModel):
    """The attention network, taught by models that saw every variable. Nothing is rebalanced.

    From a random subset of a row's variables it learns the risk, whose target is the teacher's
    out-of-fold risk mixed with `label_weight` of the label. It also learns how far its log-odds
    would move if it saw the other variables.

    The interval says where the risk would lie if every variable were known. Its variance is that
    move squared, which is zero for a whole row, plus the posterior variance of a spline
    regression, which grows with fewer or less similar training patients.

    What was not collected is masked. "Not recorded" has a token of its own.
    """

    width: PositiveInt = 64
    heads: PositiveInt = 8
    hidden: PositiveInt = 64
    knots: Annotated[int, Field(ge=2)] = 5
    epochs: PositiveInt | None = None  # None: a third of the number of variables, and at least 8
    rows_per_epoch: PositiveInt = 50_000
    batch_size: PositiveInt = 1024
    learning_rate: PositiveFloat = 0.015
    weight_decay: NonNegativeFloat = 0.08
    label_weight: Annotated[float, Field(ge=0, le=1)] = 0.1
    teacher_folds: Annotated[int, Field(ge=2)] | None = None  # None: by the number of rows
    teacher_learning_rate: PositiveFloat | None = None  # likewise
    device: str = "cpu"
    random_state: int = 0

    def _build(self) -> AttentionNetwork:
        pool = AttentionPool(self.coder_, len(self.outcomes_), self.width, self.heads, spread=0.5)
        return AttentionNetwork(pool, self.hidden, 2, NormalHead())

    def _fit(
        self,
        X: Any,
        labels: Array,
        groups: Array,
    ) -> None:
        self.spline_ = SplineLogistic().fit(X, pd.DataFrame(labels, columns=self.outcomes_), groups)
        rows, seed = self._prepare(X, groups), self.random_state
        fold_of = folds_of(labels, groups, self.teacher_folds, seed)
        design = self.schema_.one_hot(rows.values)
        trees, _ = held_out_trees(design, labels, fold_of, self.teacher_learning_rate, seed)
        spline = held_out_regression(self.spline_, rows, labels, fold_of)
        self.teacher_log_odds_ = teach([trees, spline], labels)
        self._train(rows, labels, self.teacher_log_odds_)

    def distil(
        self, X: pd.DataFrame, labels: Array, groups: Array, taught: Array, min_patients: int
    ) -> dict[str, Any]:
        """Learn from another teacher's log-odds, and give the tables of a `FrozenNetwork`."""
        self.outcomes_, self.prevalence_ = [""] * labels.shape[1], np.nanmean(labels, axis=0)
        self._train(self._prepare(X, groups, min_patients), labels, taught, moves=False)
        network = self.network_.requires_grad_(False)
        scores, values, evidence = network.pool.tables()
        tables = {
            "scores": scores,
            "values": values,
            "evidence": evidence[:, 0],
            "hidden": network.hidden.weight.T,
            "offset": network.hidden.bias + network.offset,
            "output": network.output.weight[0],
        }
        baseline = logit(self.prevalence_) + network.output.bias[0].item()
        return {name: table.numpy() for name, table in tables.items()} | {
            "knots": self.coder_.knots,
            "baseline": baseline,
        }

    def _train(self, rows: Rows, labels: Array, taught: Array, moves: bool = True) -> None:
        """Without `moves` it learns the risk alone."""
        mixed = expit(taught) + self.label_weight * np.nan_to_num(labels - expit(taught))
        targets = torch.tensor(mixed, dtype=torch.float32)
        position, visible = self.coder_.locate(rows.values), torch.tensor(self._visible(rows))
        rng = np.random.default_rng(self.random_state)
        network = self.network_.to(self.device)
        baseline = torch.tensor(logit(self.prevalence_), dtype=torch.float32, device=self.device)
        epochs = self.epochs or max(8, position.shape[1] // 3)
        steps = epochs * math.ceil(self.rows_per_epoch / self.batch_size)
        optimiser = FlatAdam([network.parameters()], 0.5, self.weight_decay)
        # Rare outcomes have small gradients, and would be neglected without this.
        emphasis = (4 * baseline.sigmoid() * (-baseline).sigmoid()).rsqrt()

        def forward(row: Tensor, keep: Tensor) -> tuple[Tensor, ...]:
            mixture = self.coder_.mix(position[row], keep & visible[row])
            return network(mixture.to(self.device)).unbind(-1)

        for step in progress(range(steps), "Training the network"):
            row = torch.tensor(rng.integers(len(position), size=self.batch_size))
            noise = torch.tensor(rng.random((len(row), position.shape[1] + 1), dtype=np.float32))
            # Mostly sparse subsets, which are the hardest to learn; a tenth of rows stay whole.
            keep = noise[:, 1:] < 0.02 + 1.2 * noise[:, :1] ** 2
            shift, log_sd = forward(row, keep)
            soft = targets[row].to(self.device)
            loss = binary_cross_entropy_with_logits(baseline + shift, soft, weight=emphasis)
            if moves and step >= 0.6 * steps:  # before then, the whole row's risk is still changing
                with torch.no_grad():
                    move = forward(row, torch.ones_like(keep))[0] - shift
                withheld = 1 - keep.to(self.device).float().mean(1, keepdim=True)
                surprise = (
                    log_sd + (move**2 / withheld.clamp_min(1e-3) + 0.01) * (-2 * log_sd).exp() / 2
                )
                loss = loss + 0.02 * (surprise * (withheld > 0)).mean()
            loss.backward()
            optimiser.step(self.learning_rate * min(10 * (step + 1) / steps, 1 - step / steps))
        optimiser.release()
        network.cpu()

    def _answer(self, rows: Rows) -> tuple[Array, Array]:
        """The network's log-odds, and the variance of their move if all variables were seen."""
        shift, log_sd = self._apply(self.network_, rows).double().permute(2, 0, 1).numpy()
        shift[np.isnan(rows.values).all(axis=1)] = 0
        withheld = rows.unknown.mean(axis=1, keepdims=True)
        return logit(self.prevalence_) + shift, withheld * np.exp(2 * log_sd)

    def _risk_log_odds(self, rows: Rows) -> Array:
        return self._answer(rows)[0]

    def _risks(self, rows: Rows) -> Risks:
        log_odds, unseen = self._answer(rows)
        variance = unseen + self.spline_.posterior(rows)[2]
        return normal_risks(log_odds, np.sqrt(variance), 1 / variance)

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"spline": self.spline_}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.spline_ = state["spline"]
        self.schema_ = self.spline_.schema_  # the same, and in format 1 it alone knows the blanks
