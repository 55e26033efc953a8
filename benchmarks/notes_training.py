"""Time an epoch of the AttnToNum models against plain padded implementations, on one core.

The notes are random words with Zipf frequencies and two lab values. The fast models run whole
epochs. The plain ones would take minutes, so a few of their steps are timed and scaled to an epoch.
Only the encoder differs: both sides share the number embedding and the training loop.
"""

import argparse
import time

import numpy as np
import torch
from torch import Tensor, nn

from lib.base.arrays import Array
from lib.notes.encoding import Batch, Note, encode
from lib.notes.model import NoteModel
from lib.notes.network import Network

NOTES, MEDIAN_TOKENS, WORDS = 1254, 900, 8500


class Padded(nn.Module):
    """nn.Conv1d or a bidirectional nn.LSTM over notes padded to `length`, or else the longest."""

    def __init__(self, model: NoteModel, length: int | None) -> None:
        super().__init__()
        size, self.length = model.embedding_size, length
        if model.architecture == "textcnn":
            self.layers = nn.ModuleList(nn.Conv1d(size, model.filters, w) for w in model.widths)
            self.features = model.filters * len(model.widths)
        else:
            self.layers = nn.LSTM(size, model.hidden_size, bidirectional=True)
            self.features = 2 * model.hidden_size

    def forward(self, table: Tensor, batch: Batch) -> Tensor:
        notes = batch.rows.split(batch.offsets.diff().tolist())
        rows = nn.utils.rnn.pad_sequence(list(notes), batch_first=True)
        rows = nn.functional.pad(rows, (0, self.length - rows.shape[1] if self.length else 0))
        if isinstance(self.layers, nn.LSTM):
            return self.layers(nn.functional.embedding(rows.T, table))[0].max(dim=0).values
        vectors = nn.functional.embedding(rows, table).transpose(1, 2).contiguous()
        return torch.cat([layer(vectors).max(dim=2).values for layer in self.layers], dim=1)


def invent_notes(rng: np.random.Generator) -> list[str]:
    words = np.array(["".join(rng.choice(list("bcdfghklmnpr"), 8)) for _ in range(WORDS)])
    shares = 1 / np.arange(1, WORDS + 1)
    return [
        " ".join(rng.choice(words, int(length), p=shares / shares.sum()))
        + f" BUN {rng.integers(8, 60)} (H) creatinine {rng.integers(6, 40) / 10} (H)"
        for length in rng.lognormal(np.log(MEDIAN_TOKENS), 0.5, NOTES)
    ]


def epoch_seconds(model: NoteModel, network: Network, notes: list[Note], labels: Array) -> float:
    """CPU time for `notes`, after one step to warm up, scaled to a whole epoch."""
    trainer = model.make_trainer(network, np.random.default_rng(0))
    trainer.epoch(notes[: model.batch_size], labels[: model.batch_size])
    start = time.process_time()
    trainer.epoch(notes, labels[: len(notes)])
    return (time.process_time() - start) * NOTES / len(notes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3, help="steps of each plain model to time")
    steps = parser.parse_args().steps
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    encoder = NoteModel().make_encoder()
    prepared = [encoder.prepare(text) for text in invent_notes(rng)]
    vocabulary = encoder.vocabulary(prepared, range(NOTES), min_count=4, min_patients=1)
    notes, labels = encode(prepared, vocabulary), rng.integers(0, 2, NOTES)
    median = np.median([len(note.ids) for note in notes])
    print(f"{NOTES} notes, median {median:.0f} tokens, vocabulary {len(vocabulary)}")
    print(f"CPU-seconds for an epoch; the padded figures are scaled up from {steps} steps")
    for model in NoteModel("textcnn"), NoteModel("textlstm"):
        plain = {}
        for name, length in ("3,000 tokens", model.max_tokens), ("the batch's longest", None):
            network = Network(model.make_network(len(vocabulary)).embedding, Padded(model, length))
            plain[name] = epoch_seconds(model, network, notes[: steps * model.batch_size], labels)
        fast = epoch_seconds(model, model.make_network(len(vocabulary)), notes, labels)
        print(f"{model.architecture:9} {'riskbook':32} {fast:7.2f}")
        for name, slow in plain.items():
            print(f"{'':9} padded to {name:22} {slow:7.2f}  {slow / fast:5.1f} times as long")


if __name__ == "__main__":
    main()
