import numpy as np
import pandas as pd
import pytest

from lib.data.cohort import Cohort
from lib.data.study import Score
from lib.report.appraisal import Case, counts, who_is_compared


def case_with(labels, scores):
    row = np.arange(len(labels))
    parts = {"outcomes": pd.DataFrame({"death": labels}), "score": pd.Series(scores)}
    parts |= {"ids": pd.Series(row), "patients": pd.Series(row)}
    cohort = Cohort(**dict.fromkeys(Cohort.__annotations__) | parts)
    rows = pd.DataFrame({"row": row, "label": labels}).dropna()
    rows = rows.assign(model="Blend", cohort="external", split=0)
    score = Score(column="euro", scale="percent")
    return Case(("Blend", "External", "Death"), cohort, "death", rows, rows, score)


@pytest.mark.parametrize(("known", "shown"), [(115, 115), (300, 300), (292, "all but <11")])
def test_the_count_of_rows_reveals_no_small_one(known, shown):
    case = case_with(np.where(np.arange(300) < known, 1, np.nan), np.ones(300))
    assert counts(case, patient_level=False)["Rows"] == shown
    assert counts(case, patient_level=True)["Rows"] == known


def test_the_page_says_who_is_left_out_of_the_comparison():
    row = np.arange(1000)
    scores = np.where(row < 100, np.nan, 5)
    assert who_is_compared([case_with(1 * (row % 2 == 0), scores)]) == ["", ""]
    thinned, withheld = who_is_compared([case_with(1 * (row % 20 == 0), scores)])
    assert "at random: “Death” in the external cohort stands on" in thinned and not withheld
    thinned, withheld = who_is_compared([case_with(1 * (row % 50 == 0), scores)])
    assert "expects 45.0 events in those who have it, and the whole cohort had 20" in withheld
    assert not thinned
