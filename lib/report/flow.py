"""Where every row of a study's tables went."""

import pandas as pd

from lib.data.cohort import Cohort, Dataset
from lib.privacy import FEW, HIDDEN, MIN_PATIENTS, show_flow


def named_cohorts(dataset: Dataset) -> dict[str, Cohort]:
    """The cohorts under the names that a page gives them."""
    validation = {name.capitalize(): cohort for name, cohort in dataset.validation.items()}
    return {"Development": dataset.development, **validation}


def flow_table(dataset: Dataset, patient_level: bool = False) -> pd.DataFrame:
    """The rows and patients left, and the rows removed, by cohort and step.

    The later cohort has only its last step. It shares the others with the development cohort, and
    a second account of them could show a size that the first hides.
    """
    tables = {}
    for name, cohort in named_cohorts(dataset).items():
        flow = cohort.flow.tail(1) if name == "Later" else cohort.flow
        shown = show_flow(flow, patient_level)
        if not patient_level:
            repeats = (flow["rows"] - flow["patients"]).between(1, MIN_PATIENTS - 1)
            shown["patients"] = shown["patients"].mask(repeats, HIDDEN)
        tables[name] = shown.set_index("step")
    table = pd.concat(tables, names=["Cohort", "Step"]).rename(columns=str.capitalize)
    return table.map(lambda text: text if text in (FEW, HIDDEN) else int(text.replace(",", "")))
