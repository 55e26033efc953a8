from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from lib.report.appraisal import Case, scored_counts


def case_with(with_score, with_outcome_too):
    """Of 300 patients, the first have the score, and a few of those may lack the outcome."""
    row = np.arange(300)
    label = pd.Series(row % 2).where((row < with_outcome_too) | (row >= with_score))
    cohort = SimpleNamespace(
        outcomes={"death": label}, score=pd.Series(row).where(row < with_score)
    )
    rows = pd.DataFrame({"model": "Blend", "row": row, "label": label, "risk": 0.5})
    rows = rows.head(with_outcome_too)
    return Case(("Blend", "External", "Death"), cohort, "death", rows, rows, None)


@pytest.mark.parametrize(
    ("with_score", "with_outcome_too", "shown"),
    [(115, 115, 115), (300, 300, 300), (115, 112, 120), (292, 292, "all but <11")],
)
def test_the_count_of_scored_rows_reveals_no_small_one(with_score, with_outcome_too, shown):
    cases = [case_with(with_score, with_outcome_too)]
    assert scored_counts(cases, patient_level=False)["Rows"].item() == shown
    assert scored_counts(cases, patient_level=True)["Rows"].item() == with_outcome_too
