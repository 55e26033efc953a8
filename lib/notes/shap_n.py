"""SHAP-N: exact Shapley values of a TextCNN's filters, credited to the n-grams that won them.

The log-odds are linear in the pooled activations, so filter f contributes w_f (a_f - mean a_f)
(Eq 2-5 of Del Gaizo et al. 2024). The means are those of the model's training notes.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
lazy import shap

from lib.base.arrays import Array
from lib.base.estimator import number_groups
from lib.errors import InputError
from lib.notes.common import as_texts
from lib.notes.encoding import Note
from lib.notes.model import NoteModel
from lib.notes.textcnn import TextCNN
from lib.notes.tokens import tokenise

Credit = tuple[int, int, float]  # first token, the token after the last, and the SHAP value
COLUMNS = {"note": int, "ngram": str, "start": int, "end": int, "shap": float}


@dataclass(frozen=True)
class ShapN:
    """Explanations of some notes, in log-odds: `base_value` plus a note's values is its log-odds.

    `ngrams` has a row for each n-gram of each note: `note` (its row position), `ngram` (the tokens
    as the model saw them, with lab values as written), `start` and `end` (character offsets in
    the note) and `shap`. `activations` and `filter_values` are (notes, filters).
    """

    texts: list[str]
    base_value: float
    activations: Array
    filter_values: Array
    ngrams: pd.DataFrame

    @property
    def log_odds(self) -> Array:
        return self.base_value + self.filter_values.sum(axis=1)

    def summary(self, patients: ArrayLike | None = None) -> pd.DataFrame:
        """One row for each n-gram, the most important first.

        `shap` is the mean over all the notes (Eq 8), and `shap_when_present` the mean over the
        `notes` that gave the n-gram. Those belong to `patients` distinct patients: withhold an
        n-gram that few share. Without the argument, each note is taken as one patient.
        """
        who = np.arange(len(self.texts)) if patients is None else number_groups(patients)
        table = (
            self.ngrams.assign(patient=who[self.ngrams["note"]])
            .groupby("ngram")
            .agg(shap=("shap", "sum"), notes=("note", "nunique"), patients=("patient", "nunique"))
        )
        table.insert(1, "shap_when_present", table["shap"] / table["notes"])
        table["shap"] /= len(self.texts)
        return table.sort_values("shap", key=abs, ascending=False, kind="stable").reset_index()

    def to_shap(self, ngrams: Iterable[str] | None = None) -> shap.Explanation:
        """Notes by n-grams, for shap's bar, beeswarm, heatmap and waterfall plots.

        The columns are `ngrams` (by default the summary's first 50) and one for all the others.
        The data count how often a note gave each.
        """
        chosen = pd.Index(self.summary()["ngram"][:50] if ngrams is None else ngrams).unique()
        # An n-gram that was not chosen has index -1, which is the last column.
        cells = self.ngrams["note"].to_numpy(), chosen.get_indexer(self.ngrams["ngram"])
        values, counts = np.zeros((2, len(self.texts), len(chosen) + 1))
        np.add.at(values, cells, self.ngrams["shap"].to_numpy())
        np.add.at(counts, cells, 1)
        base_values = np.full(len(values), self.base_value)
        return shap.Explanation(
            values, base_values, counts, feature_names=[*chosen, "(other n-grams)"]
        )

    def note_to_shap(self, note: int) -> shap.Explanation:
        """One note in pieces, for `shap.plots.text` or for highlighting.

        The note is cut wherever an n-gram starts or ends, and each n-gram's value is spread evenly
        over its characters.
        """
        text, rows = self.texts[note], self.ngrams[self.ngrams["note"] == note]
        cuts = np.unique([0, *rows["start"], *rows["end"], len(text)])
        # A blank note is one empty piece, and n-grams past the end of a note join its last piece.
        cuts = cuts if text else np.array([0, 0])
        values, lengths = np.zeros(len(cuts) - 1), np.maximum(np.diff(cuts), 1)
        for start, end, value in rows[["start", "end", "shap"]].itertuples(index=False):
            pieces = slice(*np.searchsorted(cuts, [start, end])) if start < end else slice(-1, None)
            values[pieces] += value * lengths[pieces] / lengths[pieces].sum()
        data = [text[start:end] for start, end in pairwise(cuts)]
        return shap.Explanation(values, self.base_value, np.array(data, object), feature_names=data)


@torch.no_grad()
def explain(model: NoteModel, notes: Any, union: bool = False) -> ShapN:
    """SHAP-N values by Eq 6 or, with `union`, with overlapping n-grams joined as in Eq 7."""
    texts, encoded = as_texts(notes), model.encode(notes)
    network, cnn = model.network_, model.network_.encoder
    if not isinstance(cnn, TextCNN):
        raise InputError("Only TextCNN models can be explained by n-grams: fit a textcnn model.")
    activations, starts = np.empty((2, len(texts), cnn.features))
    for rows, batch in network.batches(encoded):
        best, where = cnn.winners(network.embedding(batch).final, batch)
        activations[rows], starts[rows] = best.numpy(), where.numpy()
    slope, intercept = model.calibration_
    weights, bias = (2 * slope * p.double().numpy().ravel() for p in network.head.parameters())
    values = weights * (activations - model.mean_activations_)
    base_value = float(intercept + bias[0] + weights @ model.mean_activations_)

    found = []
    for i, (text, note) in enumerate(zip(texts, encoded, strict=True)):
        first = starts[i].astype(int)
        wins = zip(first.tolist(), (first + cnn.widths).tolist(), values[i].tolist(), strict=True)
        credits = merge_repeats(_identities(note), wins)
        words, spans = _as_seen(model, text, note)
        found += [
            (i, " ".join(words[start:end]), spans[start][0], spans[end - 1][1], value)
            for start, end, value in (join_overlaps(credits) if union else credits)
        ]
    ngrams = pd.DataFrame(found, columns=list(COLUMNS)).astype(COLUMNS)
    return ShapN(texts, base_value, activations, values, ngrams)


def merge_repeats(tokens: tuple[Any, ...], wins: Iterable[Credit]) -> list[Credit]:
    """Eq 6: add each n-gram to the first one in `wins` that equals or contains it.

    `wins` starts with the longest, so each value is counted once, by the longest that holds it.

    >>> merge_repeats(tuple("abcab"), [(2, 5, 1.0), (0, 2, 0.5), (1, 3, 4.0), (1, 2, 0.25)])
    [(1, 3, 4.0), (2, 5, 1.75)]
    """
    holders: dict[tuple[Any, ...], list[Any]] = {}
    kept: list[list[Any]] = []
    for start, end, value in wins:
        holder = holders.get(tokens[start:end])
        if holder is None:
            kept.append(holder := [start, end, 0.0])
            for first, last in combinations(range(start, end + 1), 2):
                holders.setdefault(tokens[first:last], holder)
        holder[2] += value
    return sorted((start, end, value) for start, end, value in kept)


def join_overlaps(credits: Sequence[Credit]) -> list[Credit]:
    """Eq 7 (Zhao et al. 2020): join n-grams that share a token. `credits` is sorted by start.

    >>> join_overlaps([(0, 3, 1.0), (2, 4, 0.5), (4, 5, 2.0)])
    [(0, 4, 1.5), (4, 5, 2.0)]
    """
    joined: list[Credit] = []
    for start, end, value in credits:
        if joined and start < joined[-1][1]:
            start, last, total = joined.pop()
            end, value = max(end, last), value + total
        joined.append((start, end, value))
    return joined


def _identities(note: Note) -> tuple[int, ...]:
    """Equal where two tokens have the same vector. A lab value's depends on where it stands."""
    ids = note.ids.copy()
    ids[note.positions] = -1 - note.positions
    return tuple(ids.tolist())


def _as_seen(model: NoteModel, text: str, note: Note) -> tuple[list[str], list[list[int]]]:
    """The tokens as the model saw them, and their spans, with those that close a short note."""
    tokens = tokenise(text, model.max_tokens)
    words = list(map(model.vocabulary_.__getitem__, note.ids.tolist()))
    for at in note.positions:
        words[at] = tokens.words[at]
    end = len(text)
    return words, tokens.spans.tolist() + [[end, end]] * (len(words) - len(tokens.words))
