"""Settings of `NoteModel` beyond the paper's."""

from typing import Any

# Those of `textcnn-reader`: what it changes in the paper's TextCNN with AttnToNum.
IMPROVED: dict[str, Any] = {
    # Lab values: found by the reader, not clamped at 1, and on one scale for every analyte.
    "context": "reader",
    "clamp": (0.01, 1000.0),
    "standardise": True,
    "centred": True,
    "residual": True,
    # Words: they start near zero, learn fastest, and go back to zero if they are of no use.
    "word_scale": 0.01,
    "word_learning_rate": 0.02,
    "word_penalty": 0.1,
    "min_patients": 11,
    # Single words and pairs only.
    "widths": (1, 2),
    "filters": 88,
    "learning_rate": 2e-4,
    "epochs": 50,
    "patience": 10,
}
