from types import SimpleNamespace

import pandas as pd

from lib.data.cohort import Dataset
from lib.report.flow import flow_table


def cohort(*steps):
    return SimpleNamespace(flow=pd.DataFrame(steps, columns=["step", "rows", "patients"]))


SHARED = [("read", 504, 504), ("outcome", 404, 404)]
FEW_LATER = Dataset(
    cohort(*SHARED, ("before", 400, 400)), {"later": cohort(*SHARED, ("from", 4, 4))}
)


def test_a_small_later_cohort_cannot_be_had_from_the_shared_steps():
    table = flow_table(FEW_LATER)
    assert table["Rows"].tolist() == [504, "hidden", 400, "<11"]
    assert table["Removed"].tolist() == [0, "hidden", "<11", 0]


def test_few_repeat_operations_are_hidden():
    dataset = Dataset(cohort(("read", 500, 497)), {})
    assert flow_table(dataset)["Patients"].tolist() == ["hidden"]
    assert flow_table(dataset, patient_level=True)["Patients"].tolist() == [497]
