"""What moved each row's risk most, in log-odds: its variables, and its note's n-grams."""

from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from lib.base.arrays import Array
from lib.base.sources import sources_of
from lib.errors import InputError
from lib.saved.parts import Parts

SHOWN = 3
_NOTES_AT_ONCE = 1000


def has_ngrams(notes: Any) -> bool:
    return getattr(notes, "architecture", None) == "textcnn"


def explain_rows(estimator: Any, parts: Parts, data: pd.DataFrame) -> dict[str, list[str]]:
    """The columns that `--explain` adds, with an entry for each row and outcome."""
    registry, notes = parts
    if not (registry or has_ngrams(notes)):
        raise InputError(
            "This model cannot be explained by n-grams. Leave out --explain, or fit a textcnn."
        )
    _, variables, has_note, has_variables = sources_of(data, with_notes=bool(notes))
    # Where the combined model has both sources, it scales the log-odds of each.
    weights = np.ones((len(data), 2))
    if registry and notes:
        weights[has_variables & has_note] = estimator.weights_[:2]
    columns = {}
    if registry:
        columns["main_variables"] = _main_variables(registry, variables, weights[:, 1])
    if has_ngrams(notes):
        found = np.full(len(data), "", dtype=object)
        rows = np.flatnonzero(has_note)
        for start in range(0, len(rows), _NOTES_AT_ONCE):
            some = rows[start : start + _NOTES_AT_ONCE]
            found[some] = _main_ngrams(notes, data["text"].iloc[some].tolist(), weights[some, 0])
        columns["main_ngrams"] = found.tolist()
    return columns


def _listed(pairs: Any) -> str:
    return "; ".join([f"{name} ({value:+.2f})" for name, value in pairs if abs(value) >= 0.005])


def _main_variables(model: Any, data: pd.DataFrame, weights: Array) -> list[str]:
    """A recorded variable's effect is the log-odds with it, less those without its column."""
    whole = model.log_odds(data)
    # Only the largest so far are kept: all of them would not fit in memory for a large table.
    effects = np.zeros((whole.size, SHOWN))
    owners, cells = np.zeros(effects.shape, int), np.arange(whole.size)
    for j, name in enumerate(tqdm(data.columns, "Explaining", delay=3, disable=None, leave=False)):
        change = whole - model.log_odds(data.drop(columns=name))
        effect = (change * (weights * data[name].notna().to_numpy())[:, None]).ravel()
        least = np.abs(effects).argmin(axis=1)
        larger = np.abs(effect) > np.abs(effects[cells, least])
        effects[larger, least[larger]], owners[larger, least[larger]] = effect[larger], j
    order = cells[:, None], np.argsort(-np.abs(effects), axis=1)
    names = np.array([*data.columns, ""], dtype=object)[owners[order]]
    return list(map(_listed, map(zip, names.tolist(), effects[order].tolist())))


def _main_ngrams(model: Any, texts: list[str], weights: Array) -> list[str]:
    from lib.notes.shap_n import explain

    ngrams = explain(model, texts).ngrams.query("start < end")
    main = ngrams.sort_values("shap", key=abs, ascending=False).groupby("note").head(SHOWN)
    pairs: list[list[tuple[str, float]]] = [[] for _ in texts]
    for note, start, end, value in main[["note", "start", "end", "shap"]].itertuples(index=False):
        pairs[note].append((" ".join(texts[note][start:end].split()), value * weights[note]))
    return list(map(_listed, pairs))
