"""Write a tiny invented study, and saved models with their predictions.

    python tests/saved/make_fixtures.py

The models pin the current format: once it is released, they must keep loading without being made
again. Between them and the earlier formats' models, there is one of each class.
"""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from lib.saved.fit import fit_model
from lib.saved.folder import FORMAT

STUDY = Path(__file__).parent / "study"
SAVED = Path(__file__).parent / f"format-{FORMAT}"
MODELS = ["combined", "registry-blend", "uan-distilled", "xgboost", "tfidf-tuned"]


def invent(rows=240):
    """Twelve operations, all on one patient, carry a name and a category that must not be saved."""
    rng = np.random.default_rng(0)
    age, creatinine = rng.integers(40, 90, rows), rng.lognormal(4.5, 0.4, rows).round()
    frail = rng.random(rows) < 0.4
    log_odds = 0.06 * (age - 65) + 2 * np.log(creatinine / 90) + 1.5 * frail - 1.8
    table = pd.DataFrame(
        {
            "id": [f"OP{7000 + row}" for row in range(rows)],
            "mrn": [f"MRN{880000 + max(row, 11)}" for row in range(rows)],
            "age": age,
            "creatinine": np.where(rng.random(rows) < 0.1, -1, creatinine).astype(int),
            "male": rng.choice(["yes", "no"], rows),
            "operation": ["Zyxoplasty"] * 12 + rng.choice(["CABG", "Valve"], rows - 12).tolist(),
            "icu_hours": rng.integers(10, 90, rows),
            "death": (rng.random(rows) < expit(log_odds)).astype(int),
            "aki": (rng.random(rows) < expit(log_odds + 0.5)).astype(int),
        }
    )
    table["note"] = [
        f"{'Mr Quillfeather' if row < 12 else 'Patient'} is {'frail' if frail[row] else 'active'}."
        f" Creatinine {creatinine[row] / 88.4:.2f}. BUN {rng.integers(8, 50)}."
        for row in range(rows)
    ]
    return table


def main():
    invent().to_csv(STUDY / "patients.csv", index=False)
    warnings.simplefilter("ignore", UserWarning)
    expected = []
    for name in MODELS:
        model = fit_model(STUDY / "study.yml", SAVED / name, name)
        expected.append(model.predict(STUDY / "new.csv").assign(model=name))
    pd.concat(expected).to_csv(SAVED / "expected.csv", index=False, float_format="%.6g")


if __name__ == "__main__":
    main()
