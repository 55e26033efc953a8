"""One network for whatever variables a site has: the UAN, trained on soft targets."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.special import expit, logit
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from lib.estimator import Array, Risks
from lib.registry.attention import AttentionNetwork, AttentionPool
from lib.registry.attention_model import AttentionModel
from lib.registry.rebalancing import normal_risks


@dataclass(repr=False, eq=False)
class DistilledUAN(AttentionModel):
    """The attention network, taught by models that saw every variable. Nothing is rebalanced.

    From a random subset of a row's variables it learns the risk, whose target is the teacher's
    out-of-fold risk mixed with `label_weight` of the label, and the spread of the log-odds, whose
    target is the teacher's own variance plus the network's squared distance from the teacher. The
    interval therefore says where the risk would lie if every variable were known, and widens as
    variables are withheld.

    An absent or wholly empty column is masked as "not collected". A blank cell in any other column
    is "not recorded", which has its own token if training had such cells.
    """

    width: PositiveInt = 32
    heads: PositiveInt = 4
    hidden: PositiveInt = 64
    knots: Annotated[int, Field(ge=2)] = 9
    epochs: PositiveInt = 12
    rows_per_epoch: PositiveInt = 50_000
    batch_size: PositiveInt = 512
    learning_rate: PositiveFloat = 1e-2
    weight_decay: NonNegativeFloat = 0.1
    label_weight: Annotated[float, Field(ge=0, le=1)] = 0.1
    teacher_folds: Annotated[int, Field(ge=2)] = 5
    teacher_learning_rate: PositiveFloat = 0.05
    device: str = "cpu"
    random_state: int = 0

    def _build(self) -> AttentionNetwork:
        pool = AttentionPool(self.tokens_, len(self.outcomes_), self.width, self.heads)
        return AttentionNetwork(pool, self.hidden, 2)

    def _visible(self, values: Array) -> Array:
        recorded = ~np.isnan(values)
        informative = recorded.any(axis=0) & self.had_blanks_
        return recorded | (informative & recorded.any(axis=1, keepdims=True))

    def _fit(self, X: Any, labels: Array, groups: Array) -> None:
        from lib.registry.teacher import teach  # predicting needs no XGBoost

        values = self._prepare(X)
        self.had_blanks_ = np.isnan(values).any(axis=0)
        design = self.schema_.one_hot(values)
        lesson = teach(
            design,
            labels,
            groups,
            self.teacher_folds,
            self.teacher_learning_rate,
            self.random_state,
        )
        self.teacher_log_odds_ = lesson.log_odds
        soft = expit(lesson.log_odds)
        soft += self.label_weight * np.nan_to_num(labels - soft)
        targets = torch.tensor(np.stack([soft, *lesson], axis=1))
        self._train(self.tokens_.locate(values), targets)

    def _train(self, position: Tensor, targets: Tensor) -> None:
        rng = np.random.default_rng(self.random_state)
        network = self.network_.to(self.device)
        baseline = torch.tensor(logit(self.prevalence_), dtype=torch.float32, device=self.device)
        steps = self.epochs * math.ceil(self.rows_per_epoch / self.batch_size)
        optimiser = torch.optim.AdamW(
            network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min(10 * (step + 1) / steps, 1 - step / steps)
        )
        # Rare outcomes have small gradients, and would be neglected without this.
        emphasis = (4 * baseline.sigmoid() * (-baseline).sigmoid()).rsqrt()
        for _ in range(steps):
            row = torch.tensor(rng.integers(len(position), size=self.batch_size))
            noise = torch.tensor(rng.random((len(row), position.shape[1] + 1), dtype=np.float32))
            # Mostly sparse subsets, which are the hardest to learn, and every tenth row whole.
            keep = noise[:, 1:] < 0.02 + 1.2 * noise[:, :1] ** 2
            shift, log_sd = network(self.tokens_.mix(position[row], keep).to(self.device)).unbind(
                -1
            )
            soft, taught, variance = targets[row].to(self.device).unbind(1)
            log_odds = baseline + shift
            spread = variance + (log_odds.detach() - taught) ** 2
            risk_loss = binary_cross_entropy_with_logits(log_odds, soft, weight=emphasis)
            spread_loss = (log_sd + spread * (-2 * log_sd).exp() / 2).mean()
            optimiser.zero_grad()
            (risk_loss + 0.02 * spread_loss).backward()
            optimiser.step()
            schedule.step()
        network.cpu()

    def _predict(self, X: Any) -> Risks:
        values = self.schema_.values(X)
        shift, log_sd = self._apply(self.network_, values).double().permute(2, 0, 1).numpy()
        shift[np.isnan(values).all(axis=1)] = 0
        return normal_risks(logit(self.prevalence_) + shift, np.exp(log_sd), np.exp(-2 * log_sd))

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"had_blanks": self.had_blanks_}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.had_blanks_ = state["had_blanks"]
