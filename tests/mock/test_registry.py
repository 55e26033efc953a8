import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from lib.mock.patients import VARIABLES, egfr
from lib.mock.registry import SHARED, simulate_external, simulate_registry, true_risks

TARGETS = [
    ("death_30d", 0.024, 0.88),
    ("icu_readmission", 0.033, 0.68),
    ("reintubation", 0.024, 0.83),
    ("return_to_theatre", 0.076, 0.78),
    ("kidney_injury", 0.05, 0.83),
    ("new_dialysis", 0.022, 0.92),
    ("new_arrhythmia", 0.29, 0.60),
    ("sternal_infection", 0.006, 0.73),
]


@pytest.fixture(scope="module")
def complete():
    return simulate_registry(40_000, seed=1, complete=True)


def expected_auc(risk):
    """Each patient counts as an event and as a non-event, weighted by the risk."""
    labels = np.repeat([1, 0], len(risk))
    return roc_auc_score(labels, np.tile(risk, 2), sample_weight=np.append(risk, 1 - risk))


@pytest.mark.parametrize(("outcome", "rate", "auc"), TARGETS)
def test_outcomes_meet_their_targets_and_follow_the_true_risks(complete, outcome, rate, auc):
    table, risks = complete
    risk = risks[outcome]
    assert risk.mean() == pytest.approx(rate, rel=0.05)
    assert expected_auc(risk) == pytest.approx(auc, abs=0.01)
    for rows in (risk <= risk.quantile(0.8), risk > risk.quantile(0.8)):
        assert abs(table[outcome][rows].sum() - risk[rows].sum()) < 4 * risk[rows].sum() ** 0.5


def test_no_one_variable_gives_an_outcome_away(complete):
    table = complete[0]
    values = table[list(VARIABLES)].apply(lambda c: c.cat.codes if c.dtype == "category" else c)
    ranks = values.rank(pct=True)
    for outcome, *_ in TARGETS:
        event = table[outcome] == 1
        # The Mann-Whitney form of the AUC, less one half.
        assert (ranks[event].mean() - ranks[~event].mean()).abs().max() < 0.45


def test_variables_agree_with_each_other(complete):
    table = complete[0]
    assert len(VARIABLES) == 41
    assert table.notna().all(axis=None)
    derived = egfr(table["creatinine"], table["age"], table["male"] == 1)
    np.testing.assert_allclose(table["egfr"], derived, atol=0.5)
    valves = table.filter(like="_valve").any(axis=1)
    assert valves.equals(table["operation"].isin(["Valve", "CABG and valve"]))
    bands = pd.cut(table["ejection_fraction"], [0, 29, 45, 60, 99], labels=False)
    assert (3 - bands == table["ejection_fraction_band"].cat.codes).all()
    for rule in [
        "current_smoker <= ever_smoked",
        "admitted_with_heart_failure <= heart_failure",
        "diabetes == 1 or diabetes_control == 'None'",
        "cross_clamp_minutes < bypass_minutes",
        "ventilation_hours < icu_hours",
        "lowest_haemoglobin < haemoglobin",
    ]:
        assert table.eval(rule).all(), rule
    patients = table.groupby("patient_id")
    assert patients.ngroups == 0.98 * len(table)
    assert patients["male"].nunique().max() == 1


@pytest.mark.parametrize(
    ("mg_dl", "age", "male", "expected"), [(1.0, 50, True, 92), (2.0, 70, False, 26)]
)
def test_egfr_matches_worked_examples(mg_dl, age, male, expected):
    assert egfr(88.4 * mg_dl, age, male) == pytest.approx(expected, abs=0.5)


def test_true_risks_depend_on_the_rows_variables_alone(complete):
    table, risks = complete
    rows = table[list(VARIABLES)].iloc[50:10:-1].astype({"urgency": str, "operation": str})
    pd.testing.assert_frame_equal(true_risks(rows), risks.loc[rows.index])
    assert true_risks(rows.assign(urgency=None)).isna().all(axis=None)


def test_mortality_is_j_shaped_in_age(complete):
    rows = complete[0].head(100)
    young, middle, old = (true_risks(rows.assign(age=age))["death_30d"] for age in (20, 40, 85))
    assert ((middle < young) & (young < old)).all()


def test_recording_adds_outliers_and_informative_gaps(complete):
    table, risks = simulate_registry(40_000, seed=1)
    pd.testing.assert_frame_equal(risks, complete[1])
    gap = table["ejection_fraction"].isna()
    assert risks["death_30d"][gap].mean() > 1.2 * risks["death_30d"][~gap].mean()
    for name, variable in VARIABLES.items():
        if "range" in variable:
            table[name] = table[name].where(table[name].between(*variable["range"]))
            assert table[name].dropna().equals(complete[0][name][table[name].notna()])
    assert table[SHARED].notna().all(axis=1).mean() == pytest.approx(0.974, abs=0.006)


def test_external_cohort_is_shifted(complete):
    external, risks = simulate_external(seed=1)
    assert external.shape == (7_343, 2 + 14 + 1)
    for table, shares in [(complete[0], [0.17, 0.57]), (external, [0.52, 0.16])]:
        np.testing.assert_allclose(table[["arrhythmia", "ever_smoked"]].mean(), shares, atol=0.02)
    assert 0.78 <= expected_auc(risks["death_30d"]) <= 0.80
