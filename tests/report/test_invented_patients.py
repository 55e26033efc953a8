from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from lib.data.study import Variable
from lib.errors import InputError
from lib.report.invented_patients import given_patients, made_up_patients


@pytest.fixture
def cohort():
    rng = np.random.default_rng(0)
    egfr, shock = rng.uniform(0, 100, 4000), 1.0 * (rng.random(4000) < 0.3)
    died = 1.0 * (rng.random(4000) < 0.6 - egfr / 200 + shock / 10)
    kind = pd.Categorical(["rare"] * 5 + ["usual"] * 3995)
    died[:5] = 1
    return SimpleNamespace(
        data=pd.DataFrame({"kind": kind, "shock": shock, "egfr": egfr}),
        outcomes=pd.DataFrame({"died": died}),
        variables={
            "kind": Variable(type="category", levels=["rare", "usual"]),
            "shock": Variable(type="binary"),
            "egfr": Variable(type="number"),
        },
    )


def test_made_up_patients_follow_the_risk_and_avoid_rare_levels(cohort):
    patients = made_up_patients(cohort)
    assert list(patients) == ["egfr", "shock", "kind"]
    assert patients["egfr"].tolist() == pytest.approx([85, 50, 15], abs=2)
    assert patients["egfr"].map(float.is_integer).all()
    assert patients["shock"].tolist() == [0, 0, 1]
    assert patients["kind"].tolist() == ["usual"] * 3


def test_given_patients_are_typed_as_the_cohort(cohort):
    patients = given_patients(cohort, {"A": {"Shock": True, "kind": "USUAL"}, "B": {"egfr": 40}})
    assert patients.loc["A", ["shock", "kind"]].tolist() == [1, "usual"]
    assert patients.loc["B"].dropna().to_dict() == {"egfr": 40}


@pytest.mark.parametrize(
    ("entry", "words"),
    [({"age": 1}, "not a variable"), ({"egfr": "low"}, "not a number"), ({"kind": "x"}, "usual")],
)
def test_a_mistaken_example_is_refused(cohort, entry, words):
    with pytest.raises(InputError, match=words):
        given_patients(cohort, {"A": entry})
