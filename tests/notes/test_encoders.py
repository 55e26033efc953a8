"""The encoders at sizes that leave lanes and rows over, and the trainer, against torch's own."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn
from torch.func import functional_call

from lib.base.seeding import torch_seed
from lib.notes import textcnn, textlstm
from lib.notes.encoding import Batch, Note
from lib.notes.model import NoteModel

WORDS = 40


def invent_notes(lengths):
    rng = np.random.default_rng(0)
    return [Note(rng.integers(WORDS, size=n), np.zeros(0, int), np.zeros(0)) for n in lengths]


@pytest.fixture(params=["numba", "torch"])
def either_path(request, monkeypatch):
    if request.param == "torch":
        for module in textcnn, textlstm:
            monkeypatch.setattr(module, "suits", lambda table: False)


def assert_same(encoder, plain, size, lengths, scale=1.0):
    """Outputs with and without gradients, and every gradient, against `plain` in float64."""
    notes, generator = invent_notes(lengths), torch.Generator().manual_seed(0)
    words = (scale * torch.randn(WORDS, size, generator=generator)).requires_grad_()
    batch, inputs = Batch.of(notes), [words, *encoder.parameters()]
    fast = encoder(words[batch.words], batch)
    slow = torch.stack([plain(words[note.ids].double()) for note in notes]).float()
    slopes = torch.randn(fast.shape, generator=generator).relu()  # zeros, as dropout leaves
    ours, theirs = ([out, *torch.autograd.grad(out, inputs, slopes)] for out in (fast, slow))
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)
    with torch.no_grad():
        torch.testing.assert_close(encoder(words[batch.words], batch), fast)


@pytest.mark.parametrize(
    ("size", "hidden", "lengths", "scale"),
    [
        (1, 1, [1], 1),
        (3, 32, [4, 4, 4, 4], 1),
        (7, 33, [2, 300, 1, 9, 9, 30, 1], 1),
        (5, 6, [8, 3, 5, 6, 7], 6),  # gates that saturate
    ],
)
def test_textlstm_equals_an_lstm(size, hidden, lengths, scale, either_path):
    with torch_seed(0):
        encoder = textlstm.TextLSTM(size, hidden)
    lstm = nn.LSTM(size, hidden, bidirectional=True).double()
    weights = {name: w.double() for name, w in encoder.forwards.named_parameters()}
    weights |= {f"{name}_reverse": w.double() for name, w in encoder.backwards.named_parameters()}
    assert_same(
        encoder, lambda x: functional_call(lstm, weights, x)[0].amax(0), size, lengths, scale
    )


@pytest.mark.parametrize(
    ("size", "filters", "widths", "lengths"),
    [(1, 1, [1], [1]), (32, 32, [2, 3], [3, 3, 50]), (65, 11, [7, 1, 4, 4], [7, 200, 8, 9, 30])],
)
def test_textcnn_equals_convolutions(size, filters, widths, lengths, either_path):
    with torch_seed(0):
        encoder = textcnn.TextCNN(size, filters, widths)

    def plain(x):
        scores = [nn.functional.conv1d(x.T, w.double(), b.double()) for w, b in encoder.kernels()]
        return torch.cat([each.max(dim=1).values for each in scores])

    assert_same(encoder, plain, size, lengths)


def test_a_note_that_no_window_fits_is_refused():
    batch = Batch.of(invent_notes([9, 2]))
    with pytest.raises(ValueError, match="shorter than the widest"):
        textcnn.TextCNN(4, 2, [3])(torch.ones(WORDS, 4), batch)


@pytest.mark.parametrize("architecture", ["textcnn", "textlstm"])
def test_a_number_with_no_vector_is_refused(architecture):
    network = NoteModel(architecture, "basic").make_network(WORDS)
    with pytest.raises(ValueError, match="one vector for each number"):
        network.predict([Note(np.arange(9), np.array([4]), np.array([1.2]))])


def test_parts_hold_each_note_once_and_bound_the_tokens():
    lengths = np.random.default_rng(0).integers(1, 3000, 256)
    parts = textlstm.similar_lengths(invent_notes(lengths))
    assert sorted(np.concatenate(parts)) == list(range(256))
    assert max(lengths[part].sum() for part in parts) <= textlstm.PART_TOKENS + 3000


@pytest.mark.parametrize("clip_norm", [0.1, 100])
@pytest.mark.parametrize("architecture", ["textcnn", "textlstm"])
def test_the_trainer_equals_torchs_adam_and_clipping(architecture, clip_norm, monkeypatch):
    monkeypatch.setattr(textlstm, "PART_TOKENS", 30)  # a step's gradient is summed over parts
    settings = {"learning_rate": 0.01, "word_learning_rate": 0.03, "clip_norm": clip_norm}
    model = NoteModel(architecture, "basic", dropout=0, filters=3, hidden_size=5, **settings)
    notes, labels = invent_notes(range(6, 14)), np.arange(8) % 2
    ours = model.make_network(WORDS)
    theirs, trainer = deepcopy(ours), model.make_trainer(ours, np.random.default_rng(0))
    words, *others = theirs.parameters()
    adam = torch.optim.Adam([{"params": [words], "lr": 0.03}, {"params": others}], 0.01)
    for _ in range(5):
        log_odds, target = theirs.log_odds(theirs.pool(Batch.of(notes))), torch.tensor(labels)
        loss = nn.functional.binary_cross_entropy_with_logits(log_odds, target.float())
        assert trainer.epoch(notes, labels) == pytest.approx(loss.item(), rel=1e-4)
        adam.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(theirs.parameters(), clip_norm)
        adam.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), rtol=1e-3, atol=1e-4)
