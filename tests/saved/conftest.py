from pathlib import Path

import pandas as pd
import pytest

from lib.saved import load_model

HERE = Path(__file__).parent


@pytest.fixture
def saved():
    """A format-1 model, by name."""
    return lambda name: load_model(HERE / "format-1" / name)


@pytest.fixture
def new():
    """Three new patients, with variables and notes, as text."""
    return pd.read_csv(HERE / "study" / "new.csv", dtype=str)


@pytest.fixture
def predict(saved, tmp_path):
    """The predictions for tables that are saved as files, and the messages as one text."""

    def predict(model, table, notes=None, **options):
        paths, messages = [tmp_path / "table.csv", None], []
        table.to_csv(paths[0], index=False)
        if notes is not None:
            paths[1] = tmp_path / "notes.csv"
            notes.to_csv(paths[1], index=False)
        model = saved(model) if isinstance(model, str) else model
        return model.predict(*paths, tell=messages.append, **options), "\n".join(messages)

    return predict
