"""The uncertainty-aware attention network of Penny-Dimri et al. (2023)."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.special import betaincinv, logit
from torch.optim.swa_utils import get_ema_multi_avg_fn

from lib.base.arrays import Array
from lib.base.estimator import Risks
from lib.base.splits import hold_out
from lib.errors import InputError
from lib.registry.attention import AttentionNetwork, AttentionPool
from lib.registry.attention_model import AttentionModel
from lib.registry.beta import LATENT, PosteriorHead, VariationalHead, beta_loss
from lib.registry.rebalancing import RebalancedModel, correct
from lib.registry.schema import Rows


def draw_balanced(
    labels: Array, rows: Array, size: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """`size` pairs of a row and an outcome, equally often from each outcome's two classes."""
    cells = [(rows[y[rows] == value], k) for k, y in enumerate(labels.T) for value in (0, 1)]
    cells = [cell for cell in cells if len(cell[0])]
    sizes = np.array([len(members) for members, _ in cells])
    cell = rng.integers(len(cells), size=size)
    within = (np.cumsum(sizes) - sizes)[cell] + rng.integers(sizes[cell])
    return np.concatenate([m for m, _ in cells])[within], np.array([k for _, k in cells])[cell]


@dataclass(repr=False, eq=False)
class UAN(AttentionModel, RebalancedModel):
    """A Beta distribution over each outcome's risk, from any subset of the variables.

    `uncertainty` is "gvi" (generalised variational inference) or "pn" (a posterior network).
    Each training row carries one outcome, balanced by class, and a random subset of its variables.
    Risks and intervals are corrected back to the real prevalence; `beta` gives the paper's scale.

    Departures from the paper: AdamW on larger batches, and a moving average of the weights, kept
    from the epoch that does best on a tenth of the training patients. Training stops after
    `patience` epochs without a better one.
    """

    uncertainty: Literal["gvi", "pn"] = "gvi"
    width: PositiveInt = 16
    knots: Annotated[int, Field(ge=2)] = 7
    epochs: PositiveInt = 200
    rows_per_epoch: PositiveInt = 50_000
    patience: PositiveInt | None = None
    keep_best: bool = True
    batch_size: PositiveInt = 512
    learning_rate: PositiveFloat = 3e-3
    slow_after: PositiveInt = 15
    weight_decay: NonNegativeFloat = 0.1
    kl_weight: NonNegativeFloat = 1e-3
    device: str = "cpu"
    random_state: int = 0

    learns_blanks = False

    def _build(self) -> AttentionNetwork:
        pool = AttentionPool(self.coder_, len(self.outcomes_), self.width, heads=1, spread=0.1)
        if self.uncertainty == "gvi":
            return AttentionNetwork(pool, self.width, 2, VariationalHead())
        if self.uncertainty == "pn":
            return AttentionNetwork(pool, self.width, LATENT, PosteriorHead())
        raise InputError(f"uncertainty is {self.uncertainty!r}. Use 'gvi' or 'pn'.")

    def _fit(self, X: Any, labels: Array, groups: Array) -> None:
        table = self._prepare(X, groups)
        rng = np.random.default_rng(self.random_state)
        held = hold_out(labels, groups, 0.1)
        position, visible = self.coder_.locate(table.values), torch.tensor(self._visible(table))
        network = deepcopy(self.network_.to(self.device))
        weights, averages = list(network.parameters()), list(self.network_.parameters())
        optimiser = torch.optim.AdamW(
            weights, self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        schedule = torch.optim.lr_scheduler.MultiStepLR(optimiser, [self.slow_after], 0.1)
        average = get_ema_multi_avg_fn(0.97)
        # A small cohort would be overfitted before the first epoch ended.
        size = min(self.rows_per_epoch, 3 * labels.size)
        self.history_: list[float] = []
        for epoch in range(self.epochs):
            rows, outcomes = draw_balanced(labels, np.flatnonzero(~held), size, rng)
            drawn = [torch.tensor(a) for a in (rows, outcomes, labels[rows, outcomes])]
            for row, outcome, label in zip(*(a.split(self.batch_size) for a in drawn), strict=True):
                # A uniform keep rate makes the size of the subset uniform.
                noise = torch.tensor(rng.random((len(row), visible.shape[1] + 1), dtype=np.float32))
                keep = visible[row] & (noise[:, 1:] < noise[:, :1])
                mixture = self.coder_.mix(position[row], keep).to(self.device)
                counts = network(mixture, outcome.to(self.device))
                optimiser.zero_grad()
                beta_loss(counts, label.to(self.device), self.kl_weight).mean().backward()
                torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
                optimiser.step()
                average(averages, weights, 0)
            schedule.step()
            self.history_.append(self._validation_loss(table.take(held), labels[held]))
            best_epoch = int(np.argmin(self.history_))
            if best_epoch == epoch:
                best = deepcopy(self.network_.state_dict())
            elif self.patience and epoch - best_epoch >= self.patience:
                break
        if self.keep_best:
            self.network_.load_state_dict(best)
        self.network_.cpu()

    def _validation_loss(self, rows: Rows, labels: Array) -> float:
        """Log loss of the Beta's mean, with each outcome's two classes weighted equally."""
        counts = self._apply(self.network_, rows).numpy()
        surprise = -np.log(counts / counts.sum(axis=-1, keepdims=True))
        weight = np.stack([labels / self.prevalence_, (1 - labels) / (1 - self.prevalence_)], -1)
        return float(np.nanmean(weight * surprise))

    def beta(self, X: Any) -> tuple[Array, Array]:
        """α and β, each (rows, outcomes), on the rebalanced scale. No value gives Beta(1, 1)."""
        return self._beta(self._read(X))

    def _beta(self, rows: Rows) -> tuple[Array, Array]:
        counts = self._apply(self.network_, rows).double().numpy()
        counts[np.isnan(rows.values).all(axis=1)] = 1
        return counts[..., 0], counts[..., 1]

    def _risk_log_odds(self, rows: Rows) -> Array:
        return np.log(np.divide(*self._beta(rows))) + logit(self.prevalence_)

    def _risks(self, rows: Rows) -> Risks:
        alpha, beta = self._beta(rows)
        lower, upper = (logit(betaincinv(alpha, beta, tail)) for tail in (0.025, 0.975))
        risks = (correct(each, self.prevalence_) for each in (np.log(alpha / beta), lower, upper))
        return Risks._make([*risks, np.maximum(alpha, beta)])
