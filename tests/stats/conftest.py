import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def simulate(rng):
    """Calibrated predictions whose true AUC is Φ(1 / √2), with a rival that is just as good.

    A patient's rows share a label and half of their noise.
    """

    def rows(patients=400, operations=1):
        patient = np.arange(patients).repeat(operations)
        label = (rng.random(patients) < 0.3).astype(int)[patient]
        noise = (rng.normal(size=patients)[patient] + rng.normal(size=(2, len(patient)))) / 2**0.5
        risk, rival = expit(logit(0.3) + label - 0.5 + noise)
        columns = {"patient": patient, "label": label, "risk": risk, "rival": rival}
        return pd.DataFrame({"split": 0, "prevalence": 0.3, **columns})

    return rows


@pytest.fixture
def designs(rng, simulate):
    """The ways in which one patient comes to have several rows."""

    def holdouts():
        rows = simulate()
        return pd.concat(rows.sample(frac=0.4, random_state=rng).assign(split=s) for s in range(6))

    def refits():
        rows = simulate(operations=4)
        return rows.assign(split=rows.index % 4)

    return {"operations": lambda: simulate(operations=3), "holdouts": holdouts, "refits": refits}


@pytest.fixture(params=["empty", "no events", "only events", "missing risks"])
def unusable(request, simulate):
    """Rows that give no figures. Warnings are errors while they are in use."""
    rows = simulate(50).assign(lower=np.nan, upper=np.nan, epistemic=np.nan)
    rows["patient"] = rows["patient"].astype(str).astype("category")
    with warnings.catch_warnings(action="error"):
        yield {
            "empty": rows[:0],
            "no events": rows[rows["label"] == 0],
            "only events": rows[rows["label"] == 1],
            "missing risks": rows.assign(risk=np.nan),
        }[request.param]
