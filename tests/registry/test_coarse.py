"""Nothing that a registry model stores gives away a value or a count of few patients."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from lib.registry.bayes_lr import BayesianLogistic
from lib.registry.boosting import BootstrapXGBoost
from lib.registry.coarse import coarse_mean, coarse_sd, place_knots
from lib.registry.factors import Factors
from lib.registry.imputation import Imputer
from lib.registry.spline_lr import RidgeLogistic, SplineLogistic
from lib.registry.uan import UAN

DRAWS = {
    "ages": lambda rng, n: rng.normal(65, 10, n).round(),
    "one decimal": lambda rng, n: rng.lognormal(0, 0.5, n).round(1),
    "all distinct": lambda rng, n: rng.lognormal(8, 2, n),
    "grades": lambda rng, n: rng.poisson(0.6, n),
    "mostly zero": lambda rng, n: rng.poisson(30, n) * (rng.random(n) < 0.1),
    "two values": lambda rng, n: np.where(rng.random(n) < 0.03, 7.5, 2),
    "huge": lambda rng, n: 1.6e9 + 128 * rng.integers(50, size=n),
}


def holders(column, values, patients=None):
    patients = np.arange(len(column)) if patients is None else patients
    return np.array([len(set(patients[column == np.float32(value)])) for value in values])


@pytest.mark.parametrize("kind", DRAWS)
@pytest.mark.parametrize("rows", [5, 15, 40, 300, 3000])
def test_no_knot_is_a_value_of_few_patients(kind, rows):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        patients = np.sort(rng.integers(rows, size=rows))
        column = DRAWS[kind](rng, rows).astype(np.float32)[patients]
        knots, scores = place_knots(column, 9, np.unique(patients, return_inverse=True)[1])
        assert (np.diff(knots) > 0).all()
        assert (np.diff(scores) >= 0).all()
        counts = holders(column, knots, patients)
        # Where nothing can be kept, the one knot is 0 whatever the values are.
        assert knots.tolist() == [0] or ((counts == 0) | (counts >= 11)).all()


def test_a_count_with_no_common_value_keeps_its_range():
    knots, _ = place_knots(np.arange(200, dtype=np.float32) % 50, 63)
    assert knots[0] < 5
    assert knots[-1] > 44


def test_knots_are_still_near_the_quantiles():
    column = np.random.default_rng(0).normal(65, 10, 5000).astype(np.float32)
    knots, scores = place_knots(column, 9)
    np.testing.assert_allclose(knots, 65 + 10 * scores, atol=1.5)
    assert len(knots) == 9


@pytest.mark.parametrize("summary", [coarse_mean, coarse_sd])
@pytest.mark.parametrize(("usual", "other"), [(0, 1), (1, 0), (0, 3), (2, 1)])
def test_many_counts_share_each_summary(summary, usual, other):
    found = [summary(np.where(np.arange(300) < n, other, usual)) for n in range(1, 100)]
    _, sharing = np.unique(np.round(found, 9), return_counts=True)
    assert sharing[1:-1].min() >= 10


def test_a_covariance_does_not_count_the_patients_with_two_flags():
    errors = []
    for both in range(1, 11):
        flags = np.zeros((400, 2))
        flags[:60, 0] = flags[60 - both : 140 - both, 1] = 1
        loadings = Factors.of(flags, np.full(2, 11 / 400)).loadings
        errors.append(400 * loadings[0] @ loadings[1] - both)
    assert 2 < np.abs(errors).mean() < 11


@pytest.fixture(scope="module")
def cohort():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({kind: DRAWS[kind](rng, 300) for kind in list(DRAWS)[:5]}, dtype=np.float32)
    X["redo"] = np.r_[1, 1, np.zeros(298)]
    X["operation"] = np.repeat(["CABG", "valve", "other"], [181, 115, 4])
    X.loc[[5, 6, 7], "grades"] = np.nan
    return X, rng.random(300) < 0.1 + 0.5 * (X["ages"] > 70)


def numbers_in(state):
    if hasattr(state, "state"):
        state = state.state()
    if isinstance(state, dict):
        state = list(state.values())
    if isinstance(state, list):
        return np.concatenate([[], *map(numbers_in, state)])
    return np.ravel(state) if np.asarray(state).dtype.kind == "f" else []


@pytest.mark.parametrize(
    "model",
    [
        SplineLogistic(),
        RidgeLogistic(),
        BayesianLogistic(),
        Imputer(),
        Imputer("mice", rounds=1),
        UAN(epochs=1),
    ],
    ids=repr,
)
def test_no_stored_number_is_a_small_count_or_a_single_patients_value(cohort, model):
    X, y = cohort
    stored = numbers_in(clone(model).fit(X, y))
    for rows in (300, 297):  # with and without the blanks
        for count in (2, 3, 4, 181):  # the last is hidden, as it would give the 4 away
            assert not np.isclose(stored * rows, count, rtol=1e-6).any()
    assert not np.isin(X["all distinct"], stored.astype(np.float32)).any()


def test_trees_split_only_at_knots(cohort):
    X, y = cohort
    model = BootstrapXGBoost(members=2, rounds=5, min_child_weight=0).fit(X, y)
    splits = pd.concat(booster.trees_to_dataframe() for booster in model.boosters_[0])
    ages = splits.loc[splits["Feature"] == "f0", "Split"]
    counts = holders(X["ages"].to_numpy(), ages)
    assert len(ages) > 5
    assert ((counts == 0) | (counts >= 11)).all()
