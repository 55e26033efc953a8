from math import nan

import pandas as pd
import pytest

from lib.report.estimates import enough_patients, with_interval


@pytest.mark.parametrize(
    ("figures", "text"),
    [((0.8, 0.75, 0.85), "0.800 (0.750 to 0.850)"), ((1, nan, nan), "1.000"), ((nan, 0, 1), "–")],
)
def test_an_interval_shows_what_is_known(figures, text):
    assert with_interval(*figures) == text


@pytest.mark.parametrize(
    ("events", "others", "enough"),
    [(11, 11, True), (10, 50, False), (50, 10, False), (0, 50, False), (0, 0, False)],
)
def test_a_patient_counts_once_however_often_scored(events, others, enough):
    rows = pd.DataFrame({"label": [1] * events + [0] * others, "patient": range(events + others)})
    assert enough_patients(pd.concat([rows] * 3)) is enough
