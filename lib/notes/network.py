"""The whole note network, and its training loop."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim.adam import adam

from lib.base.arrays import Array
from lib.base.logistic import cross_entropy
from lib.notes.embeddings import Embedding
from lib.notes.encoding import Batch, Note
from lib.notes.lanes import reusing_memory
from lib.notes.textcnn import TextCNN
from lib.notes.textlstm import TextLSTM, similar_lengths

MOST_NOTES = 256  # in memory at once
# Its usual settings, which the function has no defaults for.
ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.0}
ADAM |= {"amsgrad": False, "maximize": False, "fused": True}


class Network(nn.Module):
    """Embedding, max-pooled encoder, dropout and one linear output."""

    def __init__(self, embedding: Embedding, encoder: TextCNN | TextLSTM) -> None:
        super().__init__()
        self.embedding, self.encoder = embedding, encoder
        self.head = nn.Linear(encoder.features, 1)

    @property
    def device(self) -> torch.device:
        return self.head.weight.device

    def pool(self, batch: Batch) -> Tensor:
        return self.encoder(self.embedding(batch).final, batch)

    def log_odds(self, pooled: Tensor) -> Tensor:
        # The paper takes the softmax of (-z, z), whose log-odds are 2z.
        return 2 * self.head(pooled)[:, 0]

    def batches(
        self, notes: Sequence[Note], rows: Array | None = None
    ) -> Iterator[tuple[Array, Batch]]:
        """The notes at `rows` (by default all), in the parts that run fastest, with their rows."""
        rows = np.arange(len(notes)) if rows is None else rows
        by_length = isinstance(self.encoder, TextLSTM) and self.device.type == "cpu"
        for start in range(0, len(rows), MOST_NOTES):
            chunk = rows[start : start + MOST_NOTES]
            parts = similar_lengths([notes[row] for row in chunk]) if by_length else [slice(None)]
            for part in parts:
                yield chunk[part], Batch.of([notes[row] for row in chunk[part]], self.device)

    @torch.no_grad()
    def activations(self, notes: Sequence[Note]) -> Tensor:
        """(notes, features), without gradients."""
        pooled = torch.empty(len(notes), self.encoder.features, device=self.device)
        for rows, batch in self.batches(notes):
            pooled[rows] = self.pool(batch)
        return pooled

    @torch.no_grad()
    def predict(self, notes: Sequence[Note]) -> Array:
        """Each note's log-odds."""
        return self.log_odds(self.activations(notes)).cpu().double().numpy()


@contextmanager
def _denormals_flushed() -> Iterator[None]:
    """Fading LSTM gradients and Adam's moments become denormal, which many CPUs are slow on."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@dataclass
class Trainer:
    """Adam on the cross-entropy, with the gradient's norm clipped.

    `word_penalty` is a group lasso, which the paper does not have: each step takes that share of
    the words' learning rate off the root mean square of every word vector. A word whose gradient
    is only noise then stays at zero, where it cannot win a max pool by chance.
    """

    network: Network
    rng: np.random.Generator
    learning_rate: float
    word_learning_rate: float
    word_penalty: float
    batch_size: int
    dropout: float
    clip_norm: float

    def __post_init__(self) -> None:
        self.words = self.network.embedding.words.weight
        parameters = [p for p in self.network.parameters() if p.requires_grad]
        # The gradients lie end to end, so that one call finds their norm and one clears them.
        self.gradient = self.words.new_zeros(sum(p.numel() for p in parameters))
        pieces = self.gradient.split([p.numel() for p in parameters])
        self.gradients: dict[Tensor, Tensor] = {
            p: piece.view_as(p) for p, piece in zip(parameters, pieces, strict=True)
        }
        by_rate: dict[float, list[Tensor]] = defaultdict(list)
        for p in parameters:
            by_rate[self.word_learning_rate if p is self.words else self.learning_rate].append(p)
        # `torch.optim.Adam` would take a second to import the compiler, and a pass more to clip.
        self.adams = [
            partial(
                adam,
                params=group,
                grads=[self.gradients[p] for p in group],
                exp_avgs=[torch.zeros_like(p) for p in group],
                exp_avg_sqs=[torch.zeros_like(p) for p in group],
                max_exp_avg_sqs=[],
                state_steps=[torch.zeros((), device=p.device) for p in group],
                lr=rate,
                **ADAM,
            )
            for rate, group in by_rate.items()
        ]

    @torch.no_grad()
    def _step(self, notes: int) -> None:
        """Spend the gradient, which is a sum over `notes` notes."""
        norm = self.gradient.dot(self.gradient).sqrt()
        divisor = ((norm + 1e-6 * notes) / self.clip_norm).clamp(min=notes)
        for update in self.adams:
            update(grad_scale=divisor)
        self.gradient.zero_()
        if self.word_penalty:
            self._shrink_words()

    def _shrink_words(self) -> None:
        step = self.word_learning_rate * self.word_penalty * self.words.shape[1] ** 0.5
        self.words *= 1 - step / self.words.norm(dim=1, keepdim=True).clamp(min=step)

    @_denormals_flushed()
    @reusing_memory()
    def epoch(self, notes: Sequence[Note], labels: Array) -> float:
        """One pass in random order. Returns the mean loss."""
        network, total, scale = self.network, 0.0, np.float32(1 / (1 - self.dropout))
        for parameter, gradient in self.gradients.items():
            parameter.grad = gradient
        order = self.rng.permutation(len(notes))
        for start in range(0, len(order), self.batch_size):
            step = order[start : start + self.batch_size]
            for rows, batch in network.batches(notes, step):
                pooled = network.pool(batch)
                kept = (self.rng.random(pooled.shape) >= self.dropout) * scale
                log_odds = network.log_odds(pooled * torch.from_numpy(kept).to(pooled))
                target = log_odds.new_tensor(labels[rows])
                loss = binary_cross_entropy_with_logits(log_odds, target, reduction="sum")
                loss.backward()
                total += loss.item()
            self._step(len(step))
        return total / len(notes)

    def run(
        self,
        training: tuple[Sequence[Note], Array],
        validation: tuple[Sequence[Note], Array],
        epochs: int,
        patience: int | None,
        keep_best: bool,
    ) -> pd.DataFrame:
        """Train, and return the history. The best epoch has the highest validation AUC.

        The validation loss breaks ties, and decides alone where the rows hold only one class.
        """
        notes, labels = validation
        history, best, best_epoch, weights = [], (-np.inf, -np.inf), 0, {}
        for epoch in range(1, epochs + 1):
            loss = self.epoch(*training)
            log_odds = self.network.predict(notes)
            auc = roc_auc_score(labels, log_odds) if len(set(labels)) == 2 else np.nan
            validation_loss = cross_entropy(log_odds, labels) / len(labels) if notes else np.nan
            history.append((epoch, loss, validation_loss, auc))
            merit = np.nan_to_num(auc), -np.nan_to_num(validation_loss)
            if merit >= best:
                best, best_epoch, weights = merit, epoch, deepcopy(self.network.state_dict())
            if patience is not None and epoch - best_epoch >= patience:
                break
        if keep_best:
            self.network.load_state_dict(weights)
        table = pd.DataFrame(
            history, columns=["epoch", "loss", "validation_loss", "validation_auc"]
        )
        return table.assign(kept=table["epoch"] == (best_epoch if keep_best else len(table)))
