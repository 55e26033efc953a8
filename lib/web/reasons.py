"""Why a patient has their risk: each entry's effect, each source's, and where the model looked."""

from typing import Any

import pandas as pd

from lib.base.arrays import Array
from lib.saved import SavedModel
from lib.saved.explain import variable_effects
from lib.web.fields import Form
from lib.web.wording import odds_change, percent

# In log-odds. A small effect must look small, even if it is the patient's largest.
_SHORTEST_SCALE = 0.5


def effects(
    model: SavedModel, form: Form, data: pd.DataFrame, outcome: int, has_risk: Array
) -> list[dict[str, Any]]:
    """Those of `predict --explain`, the largest for the chosen outcome first."""
    weights = model.effect_weights(data)[0, 1] * has_risk
    found = variable_effects(model.parts.registry, form.row)
    by_name = {name: (weights * effect[0]).tolist() for name, effect in found}
    scale = max(_SHORTEST_SCALE, *(abs(each[outcome]) for each in by_name.values()))
    return [
        {
            "variable": name,
            "label": model.card.variables[name].label,
            "entry": form.entries[name],
            "effects": [x if kept else None for x, kept in zip(each, has_risk, strict=True)],
            "text": odds_change(each[outcome]) if has_risk[outcome] else "",
            "strength": round(each[outcome] / scale, 3),
        }
        for name, each in sorted(by_name.items(), key=lambda pair: -abs(pair[1][outcome]))
    ]


def sources(model: SavedModel, row: pd.DataFrame, note: str) -> list[dict[str, Any]]:
    """The risk from each source alone, and what it adds to the log-odds beside the other."""
    added = model.estimator.contributions(row.assign(text=note)).iloc[0] * model.slopes[0]

    def described(source: str, label: str, data: pd.DataFrame) -> dict[str, Any]:
        alone, effect = model.predict_risk(data).risk[0, 0], added[source]
        text = f"Alone, it gives {percent(alone)}. Here: {odds_change(effect)}."
        return {"source": source, "label": label, "alone": alone, "effect": effect, "text": text}

    return [
        described("note", "The note", pd.DataFrame({"text": [note]})),
        described("variables", "The form", row),
    ]


def attention(model: SavedModel, row: pd.DataFrame) -> list[dict[str, Any]] | None:
    """The variables that were entered, those with the most attention first."""
    registry, variables = model.parts.registry, model.card.variables
    if not getattr(registry, "has_attention", hasattr(registry, "attention")):
        return None
    weights = dict(zip(registry.variables_, registry.attention(row)[0].T, strict=True))
    return [
        {"variable": name, "label": variables[name].label, "weights": weights[name].tolist()}
        for name in sorted(row.columns, key=lambda name: -weights[name].sum())
    ]
