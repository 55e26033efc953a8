"""The mock registry and the external cohort, as a hospital would record them."""

import numpy as np
import pandas as pd

from lib.mock.patients import Site, draw_patients
from lib.mock.risks import OUTCOMES, external_risks, true_risks

__all__ = ["SHARED", "record", "simulate_external", "simulate_registry", "true_risks"]

SHARED = [
    *("age", "male", "bmi", "insurance", "arrhythmia", "ever_smoked", "diabetes"),
    *("high_cholesterol", "hypertension", "peripheral_vascular_disease", "heart_failure"),
    *("creatinine", "operation", "icu_hours"),
]
_EXTERNAL = Site("E", recurring=0.081, arrhythmia_shift=1.76, smoking_shift=-2.03)
# The share left blank in elective cases; variables in one key go missing together.
_GAPS: dict[tuple[str, ...], float] = {
    **{(name,): 0.0007 for name in SHARED if name not in ("age", "male", "creatinine", "bmi")},
    ("bmi",): 0.003,
    ("creatinine", "egfr"): 0.003,
    ("ejection_fraction",): 0.14,
    ("ejection_fraction", "ejection_fraction_band"): 0.02,
    ("haemoglobin", "lowest_haemoglobin"): 0.1,
    ("cross_clamp_minutes", "bypass_minutes"): 0.03,
    ("nyha_class",): 0.04,
    ("current_smoker",): 0.03,
    ("indigenous",): 0.02,
    ("lung_disease",): 0.01,
    ("ventilation_hours",): 0.02,
    ("drain_output",): 0.06,
}
# Slips of the keyboard or of the unit, all outside the study file's ranges.
_OUTLIERS = {"bmi": 280, "creatinine": 1.1, "haemoglobin": 13.5, "icu_hours": -24}
_UNKNOWN_OUTCOMES = {"icu_readmission": 0.02, "reintubation": 0.02, "sternal_infection": 0.01}


def simulate_registry(
    rows: int, seed: int, complete: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table of ids, 41 variables and 8 outcomes, and the true risks row for row.

    With `complete`, the same patients come with no gaps or outliers.
    """
    rng = np.random.default_rng([seed, 0])
    table = draw_patients(rows, Site("R"), rng)
    risks = true_risks(table)
    table[OUTCOMES] = (rng.random(risks.shape) < risks).astype(float)
    return table if complete else record(table, rng), risks


def simulate_external(seed: int, rows: int = 7_343) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Another hospital's table (14 variables and mortality), and its true risks."""
    rng = np.random.default_rng([seed, 1])
    table = draw_patients(rows, _EXTERNAL, rng)
    risks = external_risks(table)
    table["death_30d"] = (rng.random(rows) < risks["death_30d"]).astype(float)
    return table[["operation_id", "patient_id", *SHARED, "death_30d"]], risks


def record(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """A copy with outliers and gaps. Gaps in variables are commoner the more urgent the case."""
    table = table.copy()
    haste = np.array([1, 1.3, 3.5, 5])[table["urgency"].cat.codes]
    for name, value in _OUTLIERS.items():
        table.loc[rng.random(len(table)) < 0.002, name] = value
    for names, share in _GAPS.items():
        table.loc[rng.random(len(table)) < share * haste, list(names)] = np.nan
    for name, share in _UNKNOWN_OUTCOMES.items():
        table.loc[rng.random(len(table)) < share, name] = np.nan
    return table
