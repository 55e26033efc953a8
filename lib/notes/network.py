"""The whole note network, and its training loop."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from lib.estimator import Array
from lib.notes.common import cross_entropy
from lib.notes.embeddings import Embedding
from lib.notes.encoding import Batch, Note
from lib.notes.textcnn import TextCNN
from lib.notes.textlstm import TextLSTM

PREDICTION_BATCH = 256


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

    def batches(self, notes: Sequence[Note]) -> Iterator[Batch]:
        for start in range(0, len(notes), PREDICTION_BATCH):
            yield Batch.of(notes[start : start + PREDICTION_BATCH], self.device)

    @torch.no_grad()
    def activations(self, notes: Sequence[Note]) -> Tensor:
        """(notes, features), without gradients."""
        nothing = torch.empty(0, self.encoder.features, device=self.device)
        return torch.cat([nothing, *map(self.pool, self.batches(notes))])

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


class Trainer:
    """Adam on the cross-entropy, with the gradient's norm clipped."""

    def __init__(
        self,
        network: Network,
        rng: np.random.Generator,
        learning_rate: float,
        batch_size: int,
        dropout: float,
        clip_norm: float,
    ) -> None:
        self.network, self.rng = network, rng
        self.batch_size, self.dropout, self.clip_norm = batch_size, dropout, clip_norm
        self.parameters = list(network.parameters())
        self.optimiser = torch.optim.Adam(self.parameters, learning_rate, fused=True)

    @_denormals_flushed()
    def epoch(self, notes: Sequence[Note], labels: Array) -> float:
        """One pass in random order. Returns the mean loss."""
        network, total = self.network, 0.0
        order = self.rng.permutation(len(notes))
        for start in range(0, len(order), self.batch_size):
            rows = order[start : start + self.batch_size]
            pooled = network.pool(Batch.of([notes[row] for row in rows], network.device))
            kept = (self.rng.random(pooled.shape) >= self.dropout) / (1 - self.dropout)
            log_odds = network.log_odds(pooled * pooled.new_tensor(kept))
            loss = binary_cross_entropy_with_logits(log_odds, log_odds.new_tensor(labels[rows]))
            self.optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.parameters, self.clip_norm, foreach=True)
            self.optimiser.step()
            total += loss.item() * len(rows)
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
