from pathlib import Path

import pandas as pd
import pytest
import yaml

from lib.saved import load_model
from lib.saved.fit import fit_model

HERE = Path(__file__).parent
STUDY = HERE / "study"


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


@pytest.fixture
def fit(tmp_path):
    """Fit the tiny study, with some keys or its table replaced, into `tmp_path / "model"`."""

    def fit(model=None, epochs=None, registry=(), table=None, **keys):
        study = yaml.safe_load((STUDY / "study.yml").read_bytes()) | keys
        study["registry"] = None if registry is None else study["registry"] | dict(registry)
        if table is not None:
            table.to_csv(tmp_path / "training.csv", index=False)
            for section in filter(None, [study["registry"], study["notes"]]):
                section["path"] = str(tmp_path / "training.csv")
        (tmp_path / "study.yml").write_text(yaml.safe_dump(study, sort_keys=False))
        return fit_model(tmp_path / "study.yml", tmp_path / "model", model, epochs, STUDY)

    return fit


@pytest.fixture
def patients():
    """The tiny study's table."""
    return pd.read_csv(STUDY / "patients.csv")
