from types import SimpleNamespace

import pytest

from lib.report.registry_results import reported_cohort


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
