"""What moved a risk, in log-odds: a patient's variables, and the phrases of a note."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from lib.base.arrays import Array
from lib.base.sources import sources_of
from lib.errors import InputError
from lib.saved.parts import Parts
lazy from lib.notes.blend.explanation import OTHER_ABSENCES, OTHER_WORDS
lazy from lib.notes.shap_n import explain

SHOWN = 3
_NOTES_AT_ONCE = 1000


def has_phrases(notes: Any) -> bool:
    return hasattr(notes, "explain") or getattr(notes, "architecture", None) == "textcnn"


def variable_effects(model: Any, data: pd.DataFrame) -> Iterator[tuple[str, Array]]:
    """Each column's (rows, outcomes) effect: the log-odds with it, less those without it.

    It is zero where the cell is blank.
    """
    names = [str(name) for name in data.columns]
    masks = np.array(model.variables_) == np.array(names, dtype=str)[:, None]
    recorded = data.notna().to_numpy()
    if len(data) == 1:  # one call for all of them
        versions = model.log_odds(data, np.vstack([np.zeros(masks.shape[1], bool), masks]))
        whole, withheld = versions[:1], versions[1:, None]
    else:
        whole = model.log_odds(data)
        masks = tqdm(masks, "Explaining", delay=3, disable=None, leave=False)
        withheld = (model.log_odds(data, np.tile(mask, (len(data), 1))) for mask in masks)
    for j, (name, without) in enumerate(zip(names, withheld, strict=True)):
        yield name, (whole - without) * recorded[:, [j]]


def note_phrases(model: Any, texts: list[str]) -> pd.DataFrame:
    """The columns `note` (a position), `text` and `value`. An absence is worded as such."""
    if hasattr(model, "explain"):
        pieces = model.explain(texts).pieces
        named = (pieces["start"] < pieces["end"]) | ~pieces["text"].isin(
            [OTHER_WORDS, OTHER_ABSENCES]
        )
        return pieces[named]
    ngrams = explain(model, texts).ngrams.query("start < end")
    spans = ngrams[["note", "start", "end"]].itertuples(index=False)
    return ngrams.assign(
        text=[texts[note][start:end] for note, start, end in spans], value=ngrams["shap"]
    )


def explain_rows(parts: Parts, data: pd.DataFrame, weights: Array) -> dict[str, list[str]]:
    """The columns that `--explain` adds, with an entry for each row and outcome.

    `weights` are the saved model's `effect_weights`.
    """
    registry, notes = parts
    if not (registry or has_phrases(notes)):
        raise InputError(
            "This model cannot be explained by phrases. Leave out --explain, or fit note-blend or "
            "a textcnn model."
        )
    _, variables, has_note, _ = sources_of(data, with_notes=bool(notes))
    columns = {}
    if registry:
        columns["main_variables"] = _main_variables(registry, variables, weights[:, 1])
    if has_phrases(notes):
        found = np.full(len(data), "", dtype=object)
        rows = np.flatnonzero(has_note)
        for start in range(0, len(rows), _NOTES_AT_ONCE):
            some = rows[start : start + _NOTES_AT_ONCE]
            found[some] = _main_phrases(
                notes, data["text"].iloc[some].tolist(), weights[some, 0, 0]
            )
        columns["main_ngrams"] = found.tolist()
    return columns


def _listed(pairs: Any) -> str:
    return "; ".join([f"{name} ({value:+.2f})" for name, value in pairs if abs(value) >= 0.005])


def _main_variables(model: Any, data: pd.DataFrame, weights: Array) -> list[str]:
    # Only the largest so far are kept: all of them would not fit in memory for a large table.
    effects = np.zeros((len(data) * len(model.outcomes_), SHOWN))
    owners, cells = np.zeros(effects.shape, int), np.arange(len(effects))
    for j, (_, change) in enumerate(() if data.empty else variable_effects(model, data)):
        effect = (change * weights).ravel()
        least = np.abs(effects).argmin(axis=1)
        larger = np.abs(effect) > np.abs(effects[cells, least])
        effects[larger, least[larger]], owners[larger, least[larger]] = effect[larger], j
    order = cells[:, None], np.argsort(-np.abs(effects), axis=1)
    names = np.array([*data.columns, ""], dtype=object)[owners[order]]
    return list(map(_listed, map(zip, names.tolist(), effects[order].tolist(), strict=True)))


def _main_phrases(model: Any, texts: list[str], weights: Array) -> list[str]:
    phrases = note_phrases(model, texts).sort_values("value", key=abs, ascending=False)
    main = phrases.groupby("note").head(SHOWN)[["note", "text", "value"]]
    pairs: list[list[tuple[str, float]]] = [[] for _ in texts]
    for note, text, value in main.itertuples(index=False):
        pairs[note].append((" ".join(text.split()), value * weights[note]))
    return list(map(_listed, pairs))
