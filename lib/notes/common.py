"""What the note networks and their baselines share: their input, and how they validate."""

from typing import Any

import pandas as pd

from lib.base.arrays import Array
from lib.errors import InputError

VALIDATION_SHARE = 0.15


def as_texts(notes: Any) -> list[str]:
    """The notes of a sequence or of a DataFrame's "text" column. A missing note is blank."""
    if isinstance(notes, pd.DataFrame) and "text" in notes:
        notes = notes["text"]
    if not isinstance(notes, str | pd.DataFrame):
        texts = ["" if pd.isna(note) is True else note for note in notes]
        if all(isinstance(text, str) for text in texts):
            return texts
    raise InputError('Pass the notes as a list of strings, or a DataFrame with a "text" column.')


def only_outcome(labels: Array) -> Array:
    """The one column of `labels`."""
    if labels.shape[1] != 1:
        raise InputError("A note model predicts one outcome. Fit one model for each.")
    return labels[:, 0]
