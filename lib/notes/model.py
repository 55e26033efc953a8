"""The note models of Del Gaizo et al. (2024), as one scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
import torch
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)
from scipy.special import expit
from sklearn.utils.validation import check_is_fitted
from torch import nn

from lib.base.arrays import Array
from lib.base.estimator import Risks
from lib.base.recalibration import fit_near
from lib.base.seeding import torch_seed
from lib.base.settings import validated
from lib.base.splits import hold_out
from lib.errors import InputError
from lib.notes.common import VALIDATION_SHARE, as_texts, only_outcome
from lib.notes.context import KEYWORDS, WINDOW, make_context
from lib.notes.embeddings import Embedding, ScaleNum, WindowAttention
from lib.notes.encoding import Encoder, Note, encode
from lib.notes.familiarity import NoteRiskModel
from lib.notes.network import Network, Trainer
from lib.notes.textcnn import TextCNN
from lib.notes.textlstm import TextLSTM
from lib.notes.tokens import MAX_TOKENS

EPOCHS = {"textcnn": 100, "textlstm": 50}
DROPOUT = {"textcnn": 0.5, "textlstm": 0.0}


# The dataclass writes the constructor that scikit-learn wants: every argument kept as it came.
@dataclass(repr=False, eq=False)
class NoteModel(NoteRiskModel):
    """Predicts one outcome from a note. The defaults are the paper's.

    `embedding` chooses what becomes of numbers. "basic" treats them as words. "rooc" replaces
    those out of context with a tag. "scalenum" also embeds those in context by their size, and
    "attntonum" then lets them attend to their window. A number is in context if one of `keywords`
    is in its `window` or, with `context="reader"`, if the lab reader gives it an analyte.

    15% of the patients are set aside to choose the epoch and, with `recalibrate`, to recalibrate.

    After `fit`: `vocabulary_`, `network_`, `history_` (one row for each epoch) and `validation_`
    (row position, label and risk). A saved model keeps neither table.
    """

    architecture: Literal["textcnn", "textlstm"] = "textcnn"
    embedding: Literal["basic", "rooc", "scalenum", "attntonum"] = "attntonum"
    # Text
    max_tokens: PositiveInt = MAX_TOKENS
    min_count: PositiveInt = 4
    min_patients: PositiveInt = 1
    context: Literal["window", "reader"] = "window"
    keywords: Sequence[str] = KEYWORDS
    window: tuple[NonNegativeInt, NonNegativeInt] = WINDOW  # tokens before and after the number
    analytes: dict[str, Any] | None = None  # extends the lab reader's
    # Embedding
    embedding_size: PositiveInt = 50
    word_scale: PositiveFloat = 1.0  # the SD of the word vectors before training
    clamp: tuple[PositiveFloat, PositiveFloat] = (1.0, 1000.0)
    scales: PositiveInt = 5
    centred: bool = False
    standardise: bool = False  # each analyte's log values, before ScaleNum
    heads: PositiveInt = 5
    residual: bool = False
    # Encoder
    filters: PositiveInt = 44
    widths: Annotated[Sequence[PositiveInt], Field(min_length=1)] = (1, 2, 3, 5)
    hidden_size: PositiveInt = 88
    # Training
    epochs: PositiveInt | None = None  # None: the paper's for the architecture, as for dropout
    dropout: Annotated[float, Field(ge=0, lt=1)] | None = None
    learning_rate: PositiveFloat = 3.5e-4
    word_learning_rate: PositiveFloat | None = None  # None: the same as the other layers'
    word_penalty: NonNegativeFloat = 0.0  # shrinks the vectors of useless words to zero
    batch_size: PositiveInt = 64
    clip_norm: PositiveFloat = 0.1
    patience: PositiveInt | None = None
    keep_best: bool = True
    recalibrate: bool = False
    device: Annotated[str, Field(pattern=r"^(cpu|cuda(:\d+)?)$")] = "cpu"
    random_state: int | None = 0

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.embedding == "attntonum" and self.embedding_size % self.heads:
            raise ValueError("`embedding_size` must be a multiple of `heads`")
        if self.clamp[0] >= self.clamp[1]:
            raise ValueError("`clamp` must be [lowest, highest]")
        return self

    def make_encoder(self) -> Encoder:
        context = make_context(self.context, self.keywords, self.window, self.analytes)
        shortest = max(self.widths) if self.architecture == "textcnn" else 1
        return Encoder(self.embedding, context, self.max_tokens, shortest)

    def make_number_embedding(self) -> nn.Module:
        """ScaleNum. A subclass may return any module that maps `(values, analytes)` to vectors.

        `values` are the numbers in context, `analytes` the vocabulary ids of their labs' tags,
        and the result is (values, embedding_size).
        """
        unchanged = torch.tensor([[0.0, 1.0]] * len(self.make_encoder().tags))
        norms = unchanged if self.standardise else None
        return ScaleNum(self.embedding_size, self.scales, self.clamp, self.centred, norms)

    def make_network(self, vocabulary_size: int, seed: int = 0) -> Network:
        """An untrained network with these settings."""
        size, scalenum, attention = self.embedding_size, None, None
        with torch_seed(seed):
            words = nn.Embedding(vocabulary_size, size)
            nn.init.normal_(words.weight, std=self.word_scale)
            if self.embedding in ("scalenum", "attntonum"):
                scalenum = self.make_number_embedding()
            if self.embedding == "attntonum":
                attention = WindowAttention(size, self.heads, self.window, self.residual)
            embedding = Embedding(words, scalenum, attention, tagged=self.context == "reader")
            if self.architecture == "textlstm":
                return Network(embedding, TextLSTM(size, self.hidden_size))
            return Network(embedding, TextCNN(size, self.filters, self.widths))

    def make_trainer(self, network: Network, rng: np.random.Generator) -> Trainer:
        dropout = DROPOUT[self.architecture] if self.dropout is None else self.dropout
        return Trainer(
            network,
            rng,
            self.learning_rate,
            self.word_learning_rate or self.learning_rate,
            self.word_penalty,
            self.batch_size,
            dropout,
            self.clip_norm,
        )

    def _fit(self, X: Any, labels: Array, groups: Array) -> None:
        validated(self)
        target = only_outcome(labels)
        known, held = ~np.isnan(target), hold_out(labels, groups, VALIDATION_SHARE)
        train, valid = np.flatnonzero(known & ~held), np.flatnonzero(known & held)
        if len(set(target[train])) < 2:
            raise InputError("Too few patients with and without the outcome to train a note model.")
        texts, encoder = as_texts(X), self.make_encoder()
        prepared = [encoder.prepare(texts[row]) for row in train]
        self.vocabulary_ = encoder.vocabulary(
            prepared, groups[train], self.min_count, self.min_patients
        )
        training = encode(prepared, self.vocabulary_)
        validation = encode((encoder.prepare(texts[row]) for row in valid), self.vocabulary_)

        rng = np.random.default_rng(self.random_state)
        network = self.make_network(len(self.vocabulary_), int(rng.integers(2**63)))
        if isinstance(network.embedding.scalenum, ScaleNum):
            network.embedding.scalenum.learn_norms(training, groups[train], self.min_patients)
        self.history_ = self.make_trainer(network.to(self.device), rng).run(
            (training, target[train]),
            (validation, target[valid]),
            self.epochs or EPOCHS[self.architecture],
            self.patience,
            self.keep_best,
        )
        # SHAP-N's reference, which only TextCNN has.
        reference = training if self.architecture == "textcnn" else []
        self.mean_activations_ = network.activations(reference).sum(0).cpu().numpy() / len(train)
        log_odds = network.predict(validation)
        self.calibration_ = [1.0, 0.0]
        if self.recalibrate:
            line = fit_near(np.vander(log_odds, 2), target[valid], self.calibration_, sd=1)
            self.calibration_ = line.tolist()
        risk = expit(np.polyval(self.calibration_, log_odds))
        self.validation_ = pd.DataFrame(
            {"row": valid, "label": target[valid].astype(int), "risk": risk}
        )
        self.network_ = network.cpu()

    def encode(self, X: Any) -> list[Note]:
        check_is_fitted(self)
        return encode(map(self.make_encoder().prepare, as_texts(X)), self.vocabulary_)

    def decision_function(self, X: Any) -> Array:
        """The log-odds of each note's risk."""
        notes = self.encode(X)
        return np.polyval(self.calibration_, self.network_.predict(notes))

    def _predict(self, X: Any) -> Risks:
        return Risks.without_interval(expit(self.decision_function(X))[:, None])

    def parameter_counts(self) -> pd.Series:
        """Parameters by layer, as in the paper's Table 3."""
        check_is_fitted(self)
        network = self.network_
        layers: dict[str, list[nn.Module | None]] = {
            "Word vectors": [network.embedding.words],
            "ScaleNum": [network.embedding.scalenum],
            "Attention": [network.embedding.attention],
            "After the embedding": [network.encoder, network.head],
        }
        counts = {
            name: sum(p.numel() for part in parts if part is not None for p in part.parameters())
            for name, parts in layers.items()
        }
        return pd.Series(counts, name="parameters")

    def _state(self) -> dict[str, Any]:
        return {
            "vocabulary": self.vocabulary_,
            "weights": {name: w.numpy() for name, w in self.network_.state_dict().items()},
            "mean_activations": self.mean_activations_,
            "calibration": self.calibration_,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.vocabulary_ = state["vocabulary"]
        self.network_ = self.make_network(len(self.vocabulary_))
        self.network_.load_state_dict({k: torch.tensor(w) for k, w in state["weights"].items()})
        self.mean_activations_ = state["mean_activations"]
        self.calibration_ = state["calibration"]
