"""How much work a build does: `smoke` for tests, `standard` by default, `paper` to reproduce."""

from dataclasses import dataclass
from typing import Any

from lib.errors import InputError


@dataclass(frozen=True)
class Profile:
    """`settings` maps a pattern of model names to settings that replace the papers'."""

    name: str
    folds: int  # of the registry
    repeats: int  # of those folds
    most_repeats: int  # where a small cohort needs more
    note_splits: int
    lstm_splits: int
    linked_splits: int  # of the notes that have registry rows
    extra_splits: int  # for experiments that are not the papers', where every split is costly
    training_sets: int  # generated, of each size, to check intervals
    training_sizes: tuple[int, int]
    subsets: int  # of the variables, of each size
    simulations: int  # of cohorts, where no model is fitted
    settings: dict[str, dict[str, Any]]
    mock_rows: int | None = None  # generate a mock registry of this size, for the committed one
    sample: dict[str, int] | None = None  # use about this many rows of each table


PROFILES = {
    "smoke": Profile(
        name="smoke",
        folds=2,
        repeats=1,
        most_repeats=1,
        note_splits=2,
        lstm_splits=2,
        linked_splits=2,
        extra_splits=2,
        training_sets=1,
        training_sizes=(500, 1000),
        subsets=1,
        simulations=10,
        sample={"registry": 1200, "notes": 160},
        settings={
            "uan-*": {"epochs": 1, "rows_per_epoch": 4096},
            "uan-distilled": {"teacher_folds": 2, "teacher_learning_rate": 1.0},
            "registry-blend": {
                "epochs": 1,
                "rows_per_epoch": 4096,
                "folds": 2,
                "teacher_learning_rate": 1.0,
            },
            "xgboost*": {"members": 2, "rounds": 3},
            "*-mice": {"imputer__rounds": 1},
            "note-blend": {"folds": 2},
            "tfidf-tuned": {"folds": 2},
            "text*": {"epochs": 1},
        },
    ),
    "standard": Profile(
        name="standard",
        folds=5,
        repeats=1,
        most_repeats=10,
        note_splits=10,
        lstm_splits=2,
        linked_splits=5,
        extra_splits=3,
        training_sets=3,
        training_sizes=(4000, 16_000),
        subsets=3,
        simulations=400,
        settings={
            # The paper's schedule takes over two minutes a fit.
            "textlstm-*": {"learning_rate": 3e-3, "batch_size": 32, "epochs": 10, "patience": 3},
            "uan-gvi": {"epochs": 30, "patience": 6},
            "uan-pn": {"epochs": 30, "patience": 6},
            "xgboost*": {"members": 10},
            "*-mice": {"imputer__max_rows": 5000},
        },
    ),
    "paper": Profile(
        name="paper",
        folds=5,
        repeats=4,
        most_repeats=20,
        note_splits=10,
        lstm_splits=10,
        linked_splits=10,
        extra_splits=5,
        training_sets=20,
        training_sizes=(4000, 16_000),
        subsets=20,
        simulations=2000,
        mock_rows=153_932,
        settings={},
    ),
}


def get_profile(name: str) -> Profile:
    if name not in PROFILES:
        raise InputError(f"There is no profile {name!r}. Use one of: {', '.join(PROFILES)}.")
    return PROFILES[name]
