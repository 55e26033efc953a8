import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import expit

from lib.builder.validate import validate_model
from lib.saved.fit import fit_model

REGISTRY = {
    "path": "training.csv",
    "id": "id",
    "patient": "mrn",
    "date": "day",
    "outcomes": [
        {"name": "status", "label": "Death <b>$x$</b>", "positive": "dead", "negative": "alive"},
        {"name": "harm", "label": "Any harm", "any_of": ["stroke", "bleed"]},
        {"name": "leak", "label": "Valve leak", "include": {"operation": "valve"}},
    ],
    "score": {"column": "euro", "label": "Euro", "scale": "percent"},
    "subgroups": ["operation", {"age": [70]}],
    "variables": {"age": {"label": "Age", "unit": "years"}, "euro": {"missing": [-1]}},
}


def invent(rows, seed, intercept=0.0, slope=1.0, older=0):
    """Patients whose log-odds of death are `intercept + slope × those in training`."""
    random = np.random.default_rng(seed)
    age = random.normal(66 + older, 9, rows).round()
    urea, diabetes = random.normal(7, 1.5, rows).round(1), random.random(rows) < 0.3
    log_odds = -1.5 + 0.08 * (age - 66) + 0.4 * (urea - 7) + 0.6 * diabetes
    dead = random.random(rows) < expit(intercept + slope * log_odds)
    euro = (100 * expit(-1 + 0.08 * (age - 66) + random.normal(0, 0.5, rows))).round(2)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 730, rows), "D")
    return pd.DataFrame(
        {
            "id": [f"OP{seed}x{n:05}" for n in range(rows)],
            "mrn": [f"MRN{seed}x{n:05}" for n in range(rows)],
            "day": days.strftime("%Y-%m-%d"),
            "age": age,
            "urea": urea,
            "diabetes": diabetes.astype(int),
            "operation": random.choice(["bypass", "valve"], rows),
            "euro": np.where(random.random(rows) < 0.2, -1, euro),
            "status": np.where(dead, "dead", "alive"),
            **{
                name: (random.random(rows) < expit(log_odds / 2 - 1.3)).astype(int)
                for name in ("stroke", "bleed", "leak")
            },
        }
    )


@pytest.fixture(scope="session")
def cohort():
    return invent


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    """The folder of a regression on invented patients, with some of the study's keys replaced."""

    def fit(**keys):
        folder = tmp_path_factory.mktemp("study")
        invent(3000, 0).to_csv(folder / "training.csv", index=False)
        study = {"title": "Invented <i>unit</i>", "patient_level": True}
        (folder / "study.yml").write_text(yaml.safe_dump(study | {"registry": REGISTRY | keys}))
        fit_model(folder / "study.yml", folder / "model", "spline-lr")
        return folder / "model"

    return fit


@pytest.fixture(scope="session")
def model_dir(fitted):
    return fitted()


@pytest.fixture
def validated(model_dir):
    """The measures, by outcome, model and measure, and the messages as one text."""

    def run(table, model=model_dir, **options):
        messages = []
        measures = validate_model(model, table, tell=messages.append, **options)
        return measures.set_index(["outcome", "model", "measure"]).sort_index(), "\n".join(messages)

    return run
