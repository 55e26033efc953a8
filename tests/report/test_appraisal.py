import numpy as np
import pandas as pd
import pytest

from lib.data.cohort import Cohort
from lib.data.study import Score
from lib.report.appraisal import Case, counts, who_is_compared


def case_with(labels, scores, set_aside=()):
    row = np.arange(len(labels))
    parts = {"outcomes": pd.DataFrame({"death": labels}), "score": pd.Series(scores)}
    parts |= {"ids": pd.Series(row), "patients": pd.Series(row), "set_aside": set_aside}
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
    assert not any(who_is_compared([case_with(1 * (row % 2 == 0), scores)]))
    thinned, *rest = who_is_compared([case_with(1 * (row % 20 == 0), scores)])
    assert "at random: “Death” in the external cohort stands on" in thinned and not any(rest)
    thinned, withheld, _ = who_is_compared([case_with(1 * (row % 50 == 0), scores)])
    assert withheld.endswith("on one side: “Death” in the external cohort.") and not thinned
    blanked = case_with(np.where(row < 100, np.nan, row % 2), scores, set_aside=("death",))
    assert "taken as not recorded: “Death”" in who_is_compared([blanked])[2]
