"""How often 95% intervals hold the true risk, over many simulated cohorts.

    python benchmarks/registry_intervals.py [COHORTS]

Every cohort has a truth of its own: a strength, a few or many variables that matter, and for some
kinds thresholds, U-shapes and interactions. None is the mock generator's. Coverage is over 500
new patients, with all the variables and with half of them.
"""

import math
import sys
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from lib.base.recalibration import shift_to
from lib.registry.blend import RegistryBlend, SmallCohortWarning
from lib.registry.spline_lr import SplineLogistic


class Kind(NamedTuple):
    rows: int
    prevalence: float
    numbers: int
    categories: int
    bent: bool
    share_of_cohorts: float = 1.0  # fewer of a kind that is slow to fit


KINDS = {
    "150 rows, 12 events": Kind(150, 0.08, 8, 2, bent=False),
    "400 rows, bent": Kind(400, 0.1, 12, 4, bent=True),
    "500 rows, 200 columns": Kind(500, 0.15, 200, 0, bent=False),
    "800 rows, only categories": Kind(800, 0.1, 0, 12, bent=True),
    "3,000 rows, straight": Kind(3000, 0.1, 15, 3, bent=False),
    "3,000 rows, bent": Kind(3000, 0.1, 15, 3, bent=True),
    "1,000 rows, 2,000 columns": Kind(1000, 0.15, 2000, 0, bent=False, share_of_cohorts=0.2),
}
NEW = 500


def simulate(kind, seed):
    """Variables, labels and true risks, of the training rows followed by the new ones."""
    rng = np.random.default_rng(seed)
    rows, variables = kind.rows + NEW, kind.numbers + kind.categories
    shared = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, variables)) * rng.uniform(0, 0.6)
    hidden = shared + rng.normal(size=(rows, variables))
    hidden /= hidden.std(axis=0)
    shapes = [lambda z: z, lambda z: z > 0.7, np.abs, np.tanh] if kind.bent else [lambda z: z]
    X, effects = {}, []
    for j, z in enumerate(hidden.T):
        if j < kind.numbers:
            X[f"x{j}"] = np.exp(z / 2) if j % 3 == 0 else z
            effect = shapes[rng.integers(len(shapes))](z)
        else:
            codes = np.digitize(z, np.sort(rng.uniform(-1.3, 1.3, rng.integers(1, 6))))
            X[f"x{j}"] = pd.Categorical(codes)
            effect = rng.normal(size=6)[codes]
        effects.append((effect - effect.mean()) / effect.std())
    if kind.bent:
        effects += [effects[j] * effects[-1 - j] / 2 for j in range(2)]
    matters = rng.random(len(effects)) < rng.uniform(0.1, 1)
    matters[rng.integers(variables)] = True
    log_odds = np.transpose(effects) @ (rng.normal(size=len(effects)) * matters)
    log_odds *= rng.uniform(0.5, 1.6) / log_odds.std()
    truth = expit(log_odds + shift_to(log_odds, kind.prevalence))
    return pd.DataFrame(X), (rng.random(rows) < truth).astype(int), truth


def coverage(model, kind, seed):
    X, y, truth = simulate(kind, seed)
    model.fit(X[:-NEW], y[:-NEW])
    found = {}
    for name, new in {"all": X[-NEW:], "half": X.iloc[-NEW:, ::2]}.items():
        _, lower, upper, _ = (each[:, 0] for each in model.predict_risk(new))
        found[name] = ((lower <= truth[-NEW:]) & (truth[-NEW:] <= upper)).mean()
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore", SmallCohortWarning)
    cohorts = int(sys.argv[1]) if sys.argv[1:] else 20
    with threadpool_limits(1):
        for name, kind in KINDS.items():
            for model in (RegistryBlend(), SplineLogistic()):
                seeds = range(math.ceil(cohorts * kind.share_of_cohorts))
                found = pd.DataFrame([coverage(model, kind, seed) for seed in seeds])
                print(
                    f"{name:28}{type(model).__name__:16}all variables {found['all'].mean():.1%} "
                    f"(cohorts' tenth percentile {found['all'].quantile(0.1):.0%}), "
                    f"half {found['half'].mean():.1%}",
                    flush=True,
                )
