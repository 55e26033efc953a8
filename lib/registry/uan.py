"""The uncertainty-aware attention network of Penny-Dimri et al. (2023)."""

import math
from copy import deepcopy
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.special import betaincinv, logit
from sklearn.utils import gen_batches
from torch.optim.swa_utils import get_ema_multi_avg_fn

from lib.base.adam import FlatAdam, denormals_flushed
from lib.base.arrays import Array
from lib.base.estimator import Risks
from lib.base.splits import hold_out
from lib.errors import InputError
from lib.registry.attention import AttentionNetwork, AttentionPool
from lib.registry.attention_model import AttentionModel
from lib.registry.beta import LATENT, PosteriorHead, VariationalHead, beta_loss
from lib.registry.frozen import locate
from lib.registry.rebalancing import RebalancedModel, correct
from lib.registry.schema import Rows

_MOST_GROWTH, _FEWEST_STEPS = 8, 12  # of the batch, and in an epoch of grown batches
_CHECK_EVERY = 5  # slow epochs


def draw_balanced(labels: Array, rows: Array, size: int, rng: np.random.Generator) -> Array:
    """(outcomes, size): for each outcome, rows drawn equally often from its two classes."""
    drawn = np.empty((labels.shape[1], size), np.int64)
    for k, label in enumerate(labels[rows].T):
        classes = [rows[label == value] for value in (0, 1) if (label == value).any()]
        of_each = [rng.choice(members, -(-size // len(classes))) for members in classes]
        drawn[k] = rng.permutation(np.concatenate(of_each))[:size]
    return drawn


@dataclass(repr=False, eq=False)
class UAN(AttentionModel, RebalancedModel):
    """A Beta distribution over each outcome's risk, from any subset of the variables.

    `uncertainty` is "gvi" (generalised variational inference) or "pn" (a posterior network).
    Each training row carries one outcome, balanced by class, and a random subset of its variables.
    Risks and intervals are corrected back to the real prevalence; `beta` gives the paper's scale.

    Departures from the paper: AdamW on larger batches, and a moving average of the weights, kept
    from the epoch that does best on a tenth of the training patients. Training stops after
    `patience` epochs without a better one. After `slow_after` epochs, the paper cuts the learning
    rate to a tenth. Where epochs are long, most of that calm comes from a larger batch instead,
    and without `patience` only every fifth of those epochs is judged.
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

    @denormals_flushed()
    def _fit(self, X: Any, labels: Array, groups: Array) -> None:
        table = self._prepare(X, groups)
        rng = np.random.default_rng(self.random_state)
        held = hold_out(labels, groups, 0.1)
        position, visible = locate(table.values, self.coder_.knots), self._visible(table)
        network = deepcopy(self.network_.to(self.device))
        optimiser = FlatAdam([network.parameters()], 1.0, self.weight_decay)
        averages, validation = list(self.network_.parameters()), table.take(held)
        outcomes = labels.shape[1]
        # A small cohort would be overfitted before the first epoch ended.
        size = math.ceil(min(self.rows_per_epoch / outcomes, 3 * len(labels)))
        self.history_: dict[int, float] = {}
        for epoch in range(self.epochs):
            rate, growth = self._pace(epoch, size * outcomes)
            average = get_ema_multi_avg_fn(0.97**growth)
            rows = draw_balanced(labels, np.flatnonzero(~held), size, rng)
            drawn = rows, np.take_along_axis(labels.T, rows, axis=1)
            for batch in gen_batches(size, math.ceil(growth * self.batch_size / outcomes)):
                row, label = (each[:, batch] for each in drawn)
                # A uniform keep rate makes the size of the subset uniform.
                noise = rng.random((row.size, visible.shape[1] + 1), dtype=np.float32)
                keep = visible[row.ravel()] & (noise[:, 1:] < noise[:, :1])
                mixture = self.coder_.mix(*map(torch.from_numpy, (position[row.ravel()], keep)))
                counts = network(mixture.unflatten(0, row.shape).to(self.device))
                target = torch.from_numpy(label.T).to(self.device)
                beta_loss(counts, target, self.kl_weight).sum().backward()
                optimiser.step(rate, rows=row.size)
                average(averages, optimiser.parameters, 0)
            if growth > 1 and not self.patience and (self.epochs - 1 - epoch) % _CHECK_EVERY:
                continue
            self.history_[epoch] = self._validation_loss(validation, labels[held])
            best_epoch = min(self.history_, key=self.history_.__getitem__)
            if best_epoch == epoch:
                best = deepcopy(self.network_.state_dict())
            elif self.patience and epoch - best_epoch >= self.patience:
                break
        if self.keep_best:
            self.network_.load_state_dict(best)
        self.network_.cpu()

    def _pace(self, epoch: int, rows: int) -> tuple[float, int]:
        """The learning rate, and how many times `batch_size` to take, in an epoch of `rows`."""
        if epoch < self.slow_after:
            return self.learning_rate, 1
        growth = min(max(rows // (_FEWEST_STEPS * self.batch_size), 1), _MOST_GROWTH)
        # Adam follows much the same path if the rate grows as the batch's square root.
        return 0.1 * self.learning_rate * growth**0.5, growth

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
