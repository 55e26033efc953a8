"""Settings of `NoteModel` beyond the paper's.

The better-models chapter says how they were chosen.
"""

from functools import reduce
from operator import or_
from typing import Any

Settings = dict[str, Any]

# From the paper's TextCNN with AttnToNum to the improved one, in the order of the ablation.
CHANGES: dict[str, Settings] = {
    "+ lab reader": {"context": "reader"},
    "+ no clamp at 1": {"clamp": (0.01, 1000.0)},
    "+ small word vectors": {"word_scale": 0.01},
    "+ centred ScaleNum": {"centred": True},
    "+ residual connection": {"residual": True},
    "+ standardised values": {"standardise": True},
    "+ words learn fastest": {
        "learning_rate": 2e-4,
        "word_learning_rate": 0.02,
        "epochs": 50,
        "patience": 10,
    },
    "+ penalty on words": {"word_penalty": 0.1},
    "+ no rare words": {"min_patients": 11},
    "+ single words and pairs only": {"widths": (1, 2), "filters": 88},
}
IMPROVED: Settings = reduce(or_, CHANGES.values())
