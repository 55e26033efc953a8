"""Everything that the page shows for one patient. The browser only lays it out."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lib.data.entries import parse_entries
from lib.notes.labs import LabReader
from lib.notes.labs.analytes import load_analytes
from lib.saved import SavedModel
from lib.saved.explain import has_ngrams
from lib.web.wording import VERDICTS, against_baseline, in_words, percent, place

MAX_NOTE = 100_000  # characters


class Calculator:
    def __init__(self, model: SavedModel) -> None:
        self.model, self.card = model, model.card
        self._reader = LabReader(self.card.analytes)
        self._analytes = load_analytes(self.card.analytes)

    def assess(self, fields: Mapping[str, Any], note: str) -> dict[str, Any]:
        """The endpoint's answer. With any mistake, it holds the messages and no risk."""
        row, errors = parse_entries(fields, self.card.variables)
        for name, value in row.select_dtypes("number").items():
            variable = self.card.variables[str(name)]
            low, high = variable.plausible or (-math.inf, math.inf)
            if not low <= value[0] <= high:
                errors[str(name)] = f"Enter a value from {low:g} to {high:g} {variable.unit or ''}."
        has_note = bool(note.strip())
        if has_note and not self.card.notes:
            return {"errors": errors, "note_error": "This model does not read notes."}
        if len(note) > MAX_NOTE:
            return {"errors": errors, "note_error": f"Shorten it to {MAX_NOTE:,} characters."}
        if errors:
            return {"errors": errors, "note_error": None}
        answer: dict[str, Any] = {"risks": [], "basis": "", "warnings": []}
        answer |= {"attention": None, "labs": None, "highlights": None}
        if row.empty and not has_note:
            return answer
        data = row.assign(text=note) if has_note else row
        used = [f"{row.shape[1]} of {len(self.card.variables)} variables"] * (not row.empty)
        answer["basis"] = f"From {' and '.join(used + ['the note'] * has_note)}."
        answer["risks"] = self._risks(data)
        if not row.empty and hasattr(self.model.parts.registry, "attention"):
            answer["attention"] = self._attention(row)
        if has_note:
            doubts = self.model.doubtful_notes(data)
            answer["warnings"] = [f"Take care with {d.lower()}." for d in doubts if doubts[d][0]]
            answer["labs"] = self._labs(note)
            answer["highlights"] = (
                self._highlights(note) if has_ngrams(self.model.parts.notes) else None
            )
        return answer

    def _risks(self, data: pd.DataFrame) -> list[dict[str, Any]]:
        estimator = self.model.estimator
        table = np.vstack([*estimator.predict_risk(data)[:3], estimator.prevalence_]).T.tolist()
        found = []
        for name, values in zip(self.card.outcomes, table, strict=True):
            pairs = zip(("risk", "lower", "upper", "baseline"), values, strict=True)
            known = {key: value for key, value in pairs if not math.isnan(value)}
            side = against_baseline(known.get("lower"), known.get("upper"), known["baseline"])
            interval = side and f"95% interval {percent(values[1])} to {percent(values[2])}"
            text = {
                "risk": percent(known["risk"]),
                "words": in_words(known["risk"]),
                "interval": interval or "",
                "verdict": VERDICTS[side],
            }
            found.append(
                {"outcome": name, "risk": None, "lower": None, "upper": None}
                | known
                | {"against_baseline": side, "text": text}
                | {"places": {key: place(value) for key, value in known.items()}}
            )
        return found

    def _attention(self, row: pd.DataFrame) -> list[dict[str, Any]]:
        """The variables that were entered, those with the most attention first."""
        model = self.model.parts.registry
        weights = dict(zip(model.variables_, model.attention(row)[0].T, strict=True))
        return [
            {
                "variable": name,
                "label": self.card.variables[name].label,
                "weights": weights[name].tolist(),
            }
            for name in sorted(row, key=lambda name: -weights[name].sum())
        ]

    def _labs(self, note: str) -> list[dict[str, Any]]:
        return [
            lab._asdict()
            | {"label": (analyte.synonyms or [lab.analyte])[0], "standard_unit": analyte.unit}
            for lab in self._reader.read(note)
            for analyte in [self._analytes[lab.analyte]]
        ]

    def _highlights(self, note: str) -> list[dict[str, Any]]:
        """The whole note in pieces. `strength` compares their values per character."""
        from lib.notes.shap_n import explain

        pieces = explain(self.model.parts.notes, [note]).note_to_shap(0)
        texts, values = pieces.data.tolist(), pieces.values
        density = np.abs(values) / [len(text) for text in texts]
        strengths = np.sqrt(density / (density.max() or 1)).round(2)
        return [
            {"text": text, "shap": value, "strength": strength}
            for text, value, strength in zip(texts, values, strengths, strict=True)
        ]
