"""The fast paths against torch's own layers, applied to each note alone."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.func import functional_call

from lib.notes import textcnn
from lib.notes.encoding import encode
from lib.notes.model import NoteModel
from lib.notes.recipes import IMPROVED

CUDA = pytest.param(
    "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
)


def plain_embedding(model, embedding, note):
    vectors = embedding.words(torch.tensor(note.ids))
    for at, value in zip(note.positions, note.values, strict=True):
        x = np.clip(value, *model.clamp)
        # The paper's second form of ScaleNum.
        if model.standardise:
            mean, spread = embedding.scalenum.norms[note.ids[at]]
            x = (x / mean.exp()) ** (1 / spread)
        power = x**embedding.scalenum.slope * embedding.scalenum.shift.exp()
        scaled = (power / (power + 1) - 0.5 * model.centred).sum(dim=0)
        vectors[at] = scaled + vectors[at] * (model.context == "reader")
    if model.embedding != "attntonum":
        return vectors
    ours, final = embedding.attention, vectors.clone()
    before, after = model.window
    # Torch divides the scores by the root of the head's size.
    rescale = (model.embedding_size / model.heads / (before + after + 1)) ** 0.5
    weights = {
        "in_proj_weight": torch.cat([ours.query.weight * rescale, ours.key_and_value.weight]),
        "in_proj_bias": torch.cat([ours.query.bias * rescale, ours.key_and_value.bias]),
        "out_proj.weight": ours.output.weight,
        "out_proj.bias": ours.output.bias,
    }
    attention = nn.MultiheadAttention(model.embedding_size, model.heads)
    for at in note.positions:
        window = vectors[max(at - before, 0) : at + after + 1]
        attended, _ = functional_call(attention, weights, (vectors[at : at + 1], window, window))
        final[at] = attended[0] + vectors[at] * model.residual
    return final


def plain_encoder(model, encoder, vectors):
    if model.architecture == "textlstm":
        lstm = nn.LSTM(model.embedding_size, model.hidden_size, bidirectional=True)
        weights = dict(encoder.forwards.named_parameters())
        weights |= {f"{name}_reverse": w for name, w in encoder.backwards.named_parameters()}
        return functional_call(lstm, weights, vectors)[0].max(dim=0).values
    steps, pooled = encoder.taps.split(encoder.sizes), []
    for layer, width in enumerate(sorted(model.widths, reverse=True)):
        filters = slice(layer * model.filters, (layer + 1) * model.filters)
        weight = torch.stack([taps[filters] for taps in steps[:width]], dim=2)
        convolution = nn.Conv1d(model.embedding_size, model.filters, width)
        weights = {"weight": weight, "bias": encoder.bias[filters]}
        pooled.append(functional_call(convolution, weights, vectors.T).max(dim=1).values)
    return torch.cat(pooled)


def assert_same_as_plain(model, texts, device):
    encoder = model.make_encoder()
    prepared = [encoder.prepare(text) for text in texts]
    vocabulary = encoder.vocabulary(prepared, range(len(texts)), 2, 1)
    notes, network = encode(prepared, vocabulary), model.make_network(len(vocabulary))
    if model.standardise:
        network.embedding.scalenum.learn_norms(notes, np.arange(len(notes)), 1)
    slopes = torch.linspace(-1, 2, len(notes))

    def with_gradients(log_odds):
        gradients = torch.autograd.grad(log_odds.cpu() @ slopes, list(network.parameters()))
        return [tensor.cpu() for tensor in (log_odds, *gradients)]

    pooled = [
        plain_encoder(model, network.encoder, plain_embedding(model, network.embedding, note))
        for note in notes
    ]
    z = network.head(torch.stack(pooled))
    pair = torch.cat([-z, z], dim=1).log_softmax(dim=1)
    plain = with_gradients(pair[:, 1] - pair[:, 0])
    network.to(device)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        rows, batches = zip(*network.batches(notes), strict=True)
        pooled = torch.cat([network.pool(batch) for batch in batches])
        fast = with_gradients(network.log_odds(pooled[np.concatenate(rows).argsort()]))
    torch.testing.assert_close(fast, plain, rtol=1e-4, atol=5e-5)


@pytest.mark.parametrize("search", ["numba", "torch", CUDA])
@pytest.mark.parametrize(
    "settings",
    [
        {"embedding": "basic"},
        {"embedding": "scalenum"},
        {"embedding": "attntonum"},
        {"widths": (4, 2), "filters": 3, "window": (1, 3), "centred": True, "residual": True},
        IMPROVED | {"word_scale": 1},
    ],
)
def test_textcnn_equals_conv1d_on_each_note(settings, search, cohort, awkward, monkeypatch):
    if search == "torch":
        monkeypatch.setattr(textcnn, "suits", lambda table: False)
    device = "cuda" if search == "cuda" else "cpu"
    assert_same_as_plain(NoteModel(**settings), cohort[0][:3] + awkward, device)


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_textlstm_equals_a_bidirectional_lstm_on_each_note(device, cohort, awkward):
    texts = [*awkward, " ".join(cohort[0][:4]), *cohort[0][4:7]]
    assert_same_as_plain(NoteModel("textlstm"), texts, device)
