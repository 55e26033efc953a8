"""What the page shows of a note: its lab values, and the phrases that moved its risk."""

import re
from itertools import pairwise
from typing import Any

import numpy as np

from lib.notes.labs import Lab
from lib.notes.labs.analytes import Analyte
from lib.saved.explain import note_phrases
from lib.web.wording import odds_change

_BEFORE, _AFTER, _MAIN_PHRASES = 40, 20, 5
_BREAK = re.compile(r"\n|[.;](?:\s|$)")


def describe_lab(lab: Lab, analyte: Analyte, note: str) -> dict[str, Any]:
    label = (analyte.synonyms or [lab.analyte])[0]
    phrase = _phrase(note, lab.start, lab.end)
    return lab._asdict() | {"label": label, "standard_unit": analyte.unit, "phrase": phrase}


def _phrase(note: str, start: int, end: int) -> str:
    """The whole words around a value, within its sentence.

    >>> _phrase("Frail. Creatinine was 2.2 mg/dL. BUN 45.", 22, 25)
    'Creatinine was 2.2 mg/dL'
    """
    before, after = note[max(start - _BEFORE, 0) : start], note[end : end + _AFTER]
    if start > _BEFORE:
        before = "…" + re.sub(r"^\S*(?=\s)", "", before)
    if end + _AFTER < len(note):
        after = re.sub(r"(?<=\s)\S*$", "", after) + "…"
    # Without its last character, so that the point in ".8" is not taken for a full stop.
    opening = _BREAK.split(before + note[start])[-1][:-1]
    return " ".join((opening + note[start:end] + _BREAK.split(after)[0]).split())


def explain_note(model: Any, note: str, weight: float) -> dict[str, Any]:
    """`highlights` is the whole note in pieces, whose `strength` compares values per character.

    `phrases` are the main ones, with their values times the `weight` of the note in the risk.
    """
    phrases = note_phrases(model, [note])
    found = list(phrases[["start", "end", "text", "value"]].itertuples(index=False))
    values = np.zeros(len(note))
    for start, end, _, value in found:
        values[start:end] += value / max(end - start, 1)
    cuts = np.unique([0, *phrases["start"], *phrases["end"], len(note)]).tolist()
    strengths = np.sqrt(np.abs(values) / (np.abs(values).max() or 1)).round(2)
    highlights = [
        {"text": note[start:end], "shap": values[start:end].sum(), "strength": strengths[start]}
        for start, end in pairwise(cuts)
    ]
    main = sorted(found, key=lambda each: -abs(each.value))[:_MAIN_PHRASES]
    return {
        "highlights": highlights,
        "phrases": [
            {
                "phrase": f"“{' '.join(text.split())[:80]}”" if start < end else text,
                "effect": weight * value,
                "text": odds_change(weight * value),
            }
            for start, end, text, value in main
        ],
    }
