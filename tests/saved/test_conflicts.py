import numpy as np
import pandas as pd
import pytest

from lib.data.study import Variable, load_study
from lib.paths import SOURCES
from lib.saved.conflicts import Conflicts
from tests.loading import load_unchecked

VARIABLES = {
    "creatinine": Variable(type="number"),
    "egfr": Variable(type="number"),
    "age": Variable(type="number"),
    "diabetes": Variable(type="binary"),
    "control": Variable(type="category", levels=["None", "Oral", "Insulin"]),
}


def invent(rows, seed):
    rng = np.random.default_rng(seed)
    creatinine, diabetes = rng.lognormal(4.5, 0.4, rows).round(), rng.random(rows) < 0.3
    control = np.where(diabetes, rng.integers(0, 3, rows), 0)
    data = {
        "creatinine": creatinine,
        "egfr": (7000 / creatinine * rng.lognormal(0, 0.15, rows)).round(),
        "age": rng.integers(40, 90, rows).astype(float),
        "diabetes": 1.0 * diabetes,
        "control": pd.Categorical.from_codes(control, VARIABLES["control"].levels),
    }
    return pd.DataFrame(data).mask(rng.random((rows, 5)) < 0.1)


def learn(data, variables=VARIABLES):
    return Conflicts.learn(data, pd.Series(range(len(data))), variables)


def share_questioned(conflicts, data, variables=VARIABLES):
    return np.any([np.zeros(len(data)), *conflicts.find(data, variables).values()], axis=0).mean()


def test_it_finds_the_planted_ties_and_no_other():
    conflicts, new = learn(invent(2000, 0)), invent(4, 1).assign(age=89.0)
    new[["creatinine", "egfr", "diabetes"]] = [
        [600, 110, 1],
        [600, 12, 0],
        [40, 20, 1],
        [90, 80, np.nan],
    ]
    new.loc[:, "control"] = "Insulin"
    found = {pair: rows.tolist() for pair, rows in conflicts.find(new, VARIABLES).items()}
    assert found == {
        ("creatinine", "egfr"): [True, False, True, False],
        ("diabetes", "control"): [False, True, False, False],
    }
    assert "age" not in {conflicts.names[owner] for owner in conflicts.owners}


@pytest.mark.parametrize("rows", [30, 200, 1000, 5000])
def test_few_new_patients_are_questioned(rows):
    assert share_questioned(learn(invent(rows, 0)), invent(5000, 1)) < 0.02


def test_each_saved_condition_has_enough_patients_and_no_patients_value():
    data = invent(400, 0)
    conflicts = learn(data)
    assert len(conflicts.pairs)
    for owner, low, high in zip(conflicts.owners, conflicts.lows, conflicts.highs, strict=True):
        column = data[conflicts.names[owner]].dropna()
        values = column.cat.codes if column.dtype == "category" else column
        assert 11 <= values.between(low, high).sum() <= len(values) - 11
        assert not values.isin([low, high]).any()


def test_under_2_percent_of_real_held_out_patients_are_questioned(public_data):
    study = load_study(SOURCES / "examples/physionet2012.yml", public_data / "physionet2012")
    dataset = load_unchecked(study)
    training, variables = dataset.development, dataset.development.variables
    conflicts = Conflicts.learn(training.data, training.patients, variables)
    assert 0 < share_questioned(conflicts, dataset.validation["external"].data, variables) < 0.02
    impossible = pd.DataFrame({"GCS_lowest": [15.0], "GCS_highest": [5.0]})
    assert conflicts.find(impossible, variables)
