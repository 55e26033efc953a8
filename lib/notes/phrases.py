"""Look inside a fitted note model: what each stage makes of a phrase."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from lib.base.arrays import Array
from lib.notes.encoding import Batch
from lib.notes.model import NoteModel
from lib.notes.tokens import BOUNDARY, tokenise


@dataclass(frozen=True)
class Stages:
    """One phrase on its way to the encoder.

    `tokens` has a row for each token: `written`, `token` (after preprocessing), `replaced` (after
    numbers were treated) and `seen` (after the vocabulary). `vectors` holds a (tokens, size) array
    for each stage that the model has: "words", "scalenum" and "attntonum". `numbers` lists the
    tokens that are embedded by size. `attention` has a row for each such number, head and token of
    the window: `number` and `position` (rows of `tokens`), `head` (from 1), `token` and `weight`.
    """

    tokens: pd.DataFrame
    vectors: dict[str, Array]
    numbers: list[int]
    attention: pd.DataFrame


@torch.no_grad()
def trace(model: NoteModel, phrase: str) -> Stages:
    """The paper's Fig 1 and Table 7, and the vectors that Fig 3 and Table 5 correlate."""
    (note,) = model.encode([phrase])
    words, spans, *_ = tokenise(phrase, model.max_tokens)
    ids = note.ids[: len(words)]
    tokens = pd.DataFrame(
        {
            "written": [phrase[start:end] for start, end in spans],
            "token": words,
            "replaced": model.make_encoder().prepare(phrase).words[: len(words)],
            "seen": [model.vocabulary_[i] for i in ids],
        }
    )
    embedding, batch = model.network_.embedding, Batch.of([note])
    tables, rows = embedding(batch), batch.rows[: len(words)]
    vectors = {"words": embedding.words(torch.from_numpy(ids)).numpy()}
    if embedding.scalenum is not None:
        vectors["scalenum"] = tables.scaled[rows].numpy()
    attention = []
    if embedding.attention is not None:
        vectors["attntonum"] = tables.final[rows].numpy()
        for (value, step, head), weight in np.ndenumerate(tables.weights.numpy()):
            number = note.positions[value]
            position = number - model.window[0] + step
            if 0 <= position < len(note.ids):
                token = words[position] if position < len(words) else BOUNDARY
                attention.append((number, position, head + 1, token, weight))
    columns = ["number", "position", "head", "token", "weight"]
    return Stages(
        tokens, vectors, note.positions.tolist(), pd.DataFrame(attention, columns=columns)
    )
