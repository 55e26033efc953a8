from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from lib.data.study import Variable
from lib.report.invented_patients import invented_patients, made_up_patients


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
            "kind": Variable(type="ordered", levels=["rare", "usual"]),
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


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("lead", Variable(type="category", levels=["Ash", "Birch"])),
        ("surgeon", Variable(type="ordered", levels=["Ash", "Birch"])),
        ("by_consultant_ash", Variable(type="binary")),
    ],
)
def test_no_made_up_patient_is_given_a_surgeon(cohort, name, variable):
    died = cohort.outcomes["died"]
    levels = variable.levels
    cohort.data[name] = pd.Categorical.from_codes(died.astype(int), levels) if levels else died
    cohort.variables[name] = variable
    assert list(made_up_patients(cohort)) == ["egfr", "shock", "kind"]


def test_the_study_files_patients_are_used_without_their_surgeon(cohort):
    cohort.variables["lead"] = Variable(type="category", levels=["Dr Ash", "Dr Birch"])
    patients = invented_patients(cohort, {"High risk": {"lead": "Dr Ash", "egfr": 40}})
    assert patients.to_dict("index") == {"High risk": {"egfr": 40}}
