"""The whole note network, and its training loop."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from torch import Tensor, nn

from lib.base.adam import FlatAdam, denormals_flushed
from lib.base.arrays import Array
from lib.base.logistic import cross_entropy
from lib.notes.embeddings import Embedding
from lib.notes.encoding import Batch, Note
from lib.notes.lanes import reusing_memory
from lib.notes.textcnn import TextCNN
from lib.notes.textlstm import TextLSTM, similar_lengths
from lib.stats.metrics import auc

MOST_NOTES = 256  # in memory at once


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
        table = self.embedding(batch).final
        if len(table) != len(batch.words) + len(batch.values):  # compiled loops check no bounds
            raise ValueError("The embedding must give one vector for each number in context.")
        return self.encoder(table, batch)

    def log_odds(self, pooled: Tensor) -> Tensor:
        # The paper takes the softmax of (-z, z), whose log-odds are 2z.
        bias = self.head.bias.expand(len(pooled))
        return torch.addmv(bias, pooled, self.head.weight.flatten(), beta=2, alpha=2)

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
        self.by_rate: dict[float, list[Tensor]] = defaultdict(list)
        for parameter in self.network.parameters():
            rate = self.word_learning_rate if parameter is self.words else self.learning_rate
            self.by_rate[rate].append(parameter)
        self.optimiser = FlatAdam(self.by_rate.values(), self.clip_norm)

    @torch.no_grad()
    def _shrink_words(self) -> None:
        step = self.word_learning_rate * self.word_penalty * self.words.shape[1] ** 0.5
        self.words *= 1 - step / self.words.norm(dim=1, keepdim=True).clamp(min=step)

    @denormals_flushed()
    @reusing_memory()
    def epoch(self, notes: Sequence[Note], labels: Array) -> float:
        """One pass in random order. Returns the mean loss."""
        network, scale = self.network, np.float32(1 / (1 - self.dropout))
        order, predicted = self.rng.permutation(len(notes)), np.empty(len(notes))
        for start in range(0, len(order), self.batch_size):
            step = order[start : start + self.batch_size]
            for rows, batch in network.batches(notes, step):
                pooled = network.pool(batch)
                kept = (self.rng.random(pooled.shape) >= self.dropout) * scale
                log_odds = network.log_odds(pooled * torch.from_numpy(kept).to(pooled))
                predicted[rows] = log_odds.numpy(force=True)
                # The cross-entropy's slope in the log-odds is the risk less the label.
                slopes = expit(predicted[rows]) - labels[rows]
                log_odds.backward(torch.from_numpy(slopes).to(log_odds))
            self.optimiser.step(*self.by_rate, rows=len(step))
            if self.word_penalty:
                self._shrink_words()
        return cross_entropy(predicted, labels) / len(notes)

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
        history, best, best_epoch, weights = [], (-np.inf, -np.inf), 0, self.optimiser.weights
        for epoch in range(1, epochs + 1):
            loss = self.epoch(*training)
            log_odds = self.network.predict(notes)
            validation_auc = auc(labels, log_odds)
            validation_loss = cross_entropy(log_odds, labels) / len(labels) if notes else np.nan
            history.append((epoch, loss, validation_loss, validation_auc))
            merit = np.nan_to_num(validation_auc), -np.nan_to_num(validation_loss)
            if merit >= best:
                best, best_epoch, weights = merit, epoch, self.optimiser.weights.clone()
            if patience is not None and epoch - best_epoch >= patience:
                break
        if keep_best:
            self.optimiser.weights.copy_(weights)
        self.optimiser.release()
        table = pd.DataFrame(
            history, columns=["epoch", "loss", "validation_loss", "validation_auc"]
        )
        return table.assign(kept=table["epoch"] == (best_epoch if keep_best else len(table)))
