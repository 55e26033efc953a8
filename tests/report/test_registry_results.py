from types import SimpleNamespace

import pandas as pd
import pytest

from lib.report.registry_results import count_scored, reported_cohort


@pytest.mark.parametrize(
    ("validation", "expected"),
    [
        ({}, "development"),
        ({"later": ["death"], "external": ["death"]}, "external"),
        ({"later": ["death"], "external": ["stroke"]}, "later"),
        ({"external": ["stroke"]}, "development"),
    ],
)
def test_the_reported_cohort_has_the_headline_outcome(validation, expected):
    collected = {"development": ["death", "stroke"], **validation}
    cohorts = {name: SimpleNamespace(outcomes=names) for name, names in collected.items()}
    results = SimpleNamespace(cohorts=cohorts, outcomes=["death", "stroke"])
    assert reported_cohort(results) == expected


class Scored(SimpleNamespace):
    def __len__(self):
        return len(self.patients)


@pytest.mark.parametrize(
    ("with_score", "with_outcome_too", "shown"),
    [(115, 115, 115), (300, 300, 300), (115, 112, 120), (292, 292, "all but <11")],
)
def test_the_count_of_scored_patients_reveals_no_small_one(with_score, with_outcome_too, shown):
    patients = pd.Series(range(300))
    cohort = Scored(patients=patients, score=patients.where(patients < with_score))
    results = SimpleNamespace(cohorts={"external": cohort})
    rows = pd.DataFrame({"cohort": "external", "patient": range(with_outcome_too)})
    assert count_scored(rows, results, patient_level=False) == shown
    assert count_scored(rows, results, patient_level=True) == with_outcome_too
