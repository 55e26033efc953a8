import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


@pytest.fixture(scope="session")
def simulate():
    """Patients, two outcomes (one with gaps) and the true risks, with a U-shape in age."""

    def draw(rows, seed, blanks=0.1):
        rng = np.random.default_rng(seed)
        age, lab = rng.normal(size=(2, rows))
        flag, kind, grade = rng.integers([[2], [3], [3]], size=(3, rows))
        truth = expit(
            np.column_stack([-3 + 0.5 * age**2 + lab + 0.7 * flag, -2 + (kind == 1) * 1.5])
        )
        y = pd.DataFrame(rng.random((rows, 2)) < truth, columns=["death", "aki"]).astype(float)
        y.loc[rng.random(rows) < 0.2, "aki"] = np.nan
        X = pd.DataFrame(
            {
                "age": 65 + 10 * age,
                "lab": np.exp(lab),
                "twin": lab + 0.3 * rng.normal(size=rows),
                "flag": flag.astype(float),
                "kind": pd.Categorical.from_codes(kind, ["CABG", "None", "valve"]),
                "grade": pd.Categorical.from_codes(grade, ["low", "middle", "high"], ordered=True),
            }
        )
        return X.mask(rng.random(X.shape) < blanks), y, truth

    return draw
