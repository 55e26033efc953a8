from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import expit

from lib.saved.fit import fit_model
from lib.web.server import load_models

SAVED = Path(__file__).parent.parent / "saved" / "format-1"


def invent(rows=900):
    """Age raises the risk most, and exercise lowers it. The band and insulin follow from others."""
    rng = np.random.default_rng(0)
    age, ef = rng.integers(40, 90, rows), rng.integers(15, 75, rows)
    diabetes, exercise, dialysis = (rng.random(rows) < share for share in (0.4, 0.5, 0.1))
    creatinine = rng.lognormal(4.5, 0.3, rows).round()
    log_odds = 0.1 * (age - 65) - 1.2 * exercise + np.log(creatinine / 90) - 0.6
    table = {
        "id": range(rows),
        "age": age,
        "creatinine": creatinine,
        "weight": rng.normal(80, 10, rows).round(),
        "ef": ef,
        "band": np.where(ef > 50, "Good", "Poor"),
        "diabetes": 1 * diabetes,
        "insulin": 1 * (diabetes & (rng.random(rows) < 0.5)),
        "exercise": 1 * exercise,
        "dialysis": 1 * dialysis,
        "urgency": rng.choice(["Elective", "Urgent", "Salvage"], rows, p=[0.6, 0.35, 0.05]),
        "death": 1 * (rng.random(rows) < expit(log_odds)),
        "new_dialysis": 1 * (rng.random(rows) < expit(3 * np.log(creatinine / 90) - 1)),
    }
    table |= {f"noise{n}": rng.normal(50, 10, rows).round() for n in range(4)}
    table["note"] = [
        f"Patient is {'active' if active else 'frail'} and was seen today. "
        f"Creatinine {value / 88.4:.1f}."
        for active, value in zip(exercise, creatinine, strict=True)
    ]
    return pd.DataFrame(table)


STUDY = """
title: Invented clinic
mock: true
registry:
  path: table.csv
  id: id
  exclude: [note]
  include: {urgency: [Elective, Urgent]}
  outcomes:
    - {name: death, label: Death}
    - {name: new_dialysis, label: New dialysis, include: {dialysis: "no"}}
  variables:
    age: {label: Age, unit: years}
    creatinine: {label: Creatinine, unit: µmol/L, range: [10, 2000]}
    weight: {label: Weight, unit: kg}
    ef: {label: Ejection fraction, unit: "%"}
    band: {label: Band}
    diabetes: {label: Diabetes}
    insulin: {label: Insulin}
    exercise: {label: Exercise}
    dialysis: {label: On dialysis}
    urgency: {label: Urgency}
  example_patients:
    Older: {age: 84, exercise: "no"}
notes: {path: table.csv, id: id, text: note, outcome: {name: death, label: Death}}
"""


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """Those of format 1, and `form`, `both` and `wide`, which are fitted as they would be today."""
    folder = tmp_path_factory.mktemp("models")
    invent().to_csv(folder / "table.csv", index=False)
    study = yaml.safe_load(STUDY) | {"models": {"registry-blend": {"network": False}}}
    (folder / "study.yml").write_text(yaml.safe_dump(study, sort_keys=False))
    fit_model(folder / "study.yml", folder / "form", "spline-lr")
    fit_model(folder / "study.yml", folder / "both", "combined")

    rng = np.random.default_rng(0)
    names = [f"Measurement number {n}, highest" for n in range(114)]
    wide = pd.DataFrame(rng.normal(50, 10, (200, 114)).round(1), columns=names)
    outcomes = [f"complication_{n}" for n in range(8)]
    wide[outcomes] = 1 * (wide[names[:8]] + rng.normal(0, 15, (200, 8)) > 55)
    wide.to_csv(folder / "table.csv", index=False)
    study = {"registry": {"path": "table.csv", "outcomes": outcomes}}
    (folder / "study.yml").write_text(yaml.safe_dump(study))
    fit_model(folder / "study.yml", folder / "wide", "ridge-lr")

    old = ["uan-distilled", "textcnn-reader", "combined", "xgboost", "textlstm-basic"]
    return load_models(
        [*(SAVED / name for name in old), *(folder / n for n in ("form", "both", "wide"))]
    )
