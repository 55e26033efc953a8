"""The fast paths, and their gradients, against the plain versions that the book shows."""

import ast
from types import SimpleNamespace

import nbformat
import numpy as np
import pytest
import torch

from lib.notes import textcnn
from lib.notes.encoding import encode
from lib.notes.model import NoteModel
from lib.notes.recipes import IMPROVED
from lib.paths import SOURCES

CUDA = pytest.param(
    "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
)


def functions_of(*chapters):
    """The functions that these notebooks define, without running their other code."""
    scope = {"torch": torch}
    for chapter in chapters:
        (path,) = SOURCES.glob(f"notebooks/*_{chapter}.ipynb")
        cells = [c.source for c in nbformat.read(path, 4).cells if c.cell_type == "code"]
        functions = [n for n in ast.parse("\n".join(cells)).body if isinstance(n, ast.FunctionDef)]
        exec(compile(ast.Module(functions, []), path, "exec"), scope)
    return SimpleNamespace(**scope)


BOOK = functions_of("embeddings", "training")


def plain_log_odds(model, network, note):
    """One note through the book's functions, with the settings beyond the paper's around them."""
    embedding = network.embedding
    vectors = embedding.words(torch.tensor(note.ids))
    for at, value in zip(note.positions, note.values, strict=True):
        layer, clamp = embedding.scalenum, model.clamp
        if model.standardise:
            mean, spread = layer.norms[note.ids[at]]
            value, clamp = (np.clip(value, *clamp) / mean.exp()) ** (1 / spread), (0, np.inf)
        scaled = BOOK.scale_num(value, layer.slope, layer.shift, clamp)
        scaled = scaled - model.centred * model.scales / 2
        vectors[at] = scaled + vectors[at] * (model.context == "reader")
    final = vectors.clone()
    for at in note.positions if model.embedding == "attntonum" else []:
        attended = BOOK.attn_to_num(vectors, at, embedding.attention)
        final[at] = attended + vectors[at] * model.residual
    return (BOOK.text_lstm if model.architecture == "textlstm" else BOOK.text_cnn)(final, network)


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

    plain = with_gradients(torch.stack([plain_log_odds(model, network, note) for note in notes]))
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
def test_textcnn_equals_a_convolution_on_each_note(settings, search, cohort, awkward, monkeypatch):
    if search == "torch":
        monkeypatch.setattr(textcnn, "suits", lambda table: False)
    device = "cuda" if search == "cuda" else "cpu"
    assert_same_as_plain(NoteModel(**settings), cohort[0][:3] + awkward, device)


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_textlstm_equals_a_bidirectional_lstm_on_each_note(device, cohort, awkward):
    texts = [*awkward, " ".join(cohort[0][:4]), *cohort[0][4:7]]
    assert_same_as_plain(NoteModel("textlstm"), texts, device)
