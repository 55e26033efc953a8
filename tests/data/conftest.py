import numpy as np
import pandas as pd
import pytest

from lib.data.study import Study


@pytest.fixture
def frame():
    """300 invented operations, on one patient each, with nothing wrong."""
    rng = np.random.default_rng(0)
    rows = 300
    return pd.DataFrame(
        {
            "id": [f"{number:04}" for number in range(rows)],
            "age": rng.integers(40, 90, rows),
            "creatinine": rng.lognormal(4.5, 0.3, rows).round(1),
            "male": rng.choice(["yes", "no"], rows),
            "operation": rng.choice(["CABG", "None", "Valve"], rows),
            "death": (rng.random(rows) < 0.2).astype(int),
        }
    )


@pytest.fixture
def save(tmp_path):
    def save(table, name="table.csv"):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return tmp_path / name

    return save


@pytest.fixture
def study_of(save):
    """A study of a table, with its section's keys. It is of notes if `text` is given."""

    def study_of(table, external=None, patient_level=False, **keys):
        keys = {"path": save(table), "id": "id", **keys}
        if external is not None:
            keys["external"] = save(external, "external.csv")
        if "text" in keys:
            return Study(notes={"outcome": "death", **keys}, patient_level=patient_level)
        return Study(registry={"outcomes": ["death"], **keys}, patient_level=patient_level)

    return study_of
