"""The true risks: logistic in the terms below, with the fixed coefficients of `effects.csv`."""

import numpy as np
import pandas as pd
from scipy.special import expit

from lib.mock.patients import FOLDER

EFFECTS = pd.read_csv(FOLDER / "effects.csv", index_col="term")
OUTCOMES = [name for name in EFFECTS if name != "external_death_30d"]


def true_risks(table: pd.DataFrame) -> pd.DataFrame:
    """Each outcome's risk, from the 41 variables alone; NaN where one that matters is missing.

    Kidney function acts through both `creatinine` and `egfr`: change them together.
    """
    return expit(_terms(table) @ EFFECTS[OUTCOMES])


def external_risks(table: pd.DataFrame) -> pd.DataFrame:
    """Mortality at the external hospital, which depends only on the 14 variables it collects."""
    return expit(_terms(table) @ EFFECTS["external_death_30d"]).to_frame("death_30d")


def _terms(table: pd.DataFrame) -> pd.DataFrame:
    def score(name: str, **points: float) -> pd.Series:
        column = table[name]
        return sum(column.eq(level) * value for level, value in points.items()) + np.where(
            column.isna(), np.nan, 0.0
        )

    age = table["age"]
    old = ((age - 40).clip(lower=0) / 35) ** 2
    low_egfr = np.logaddexp(0, (75 - table["egfr"]) / 10) / 3
    urgency = score("urgency", Urgent=0.35, Emergency=1, Salvage=1.8)
    weak_heart = (55 - table["ejection_fraction"]).clip(lower=0) / 20
    obese = (table["bmi"] - 28).clip(0, 20) / 10
    derived = {
        "intercept": 1.0,
        "old": old,
        "young": (40 - age).clip(lower=0) / 20,
        "obese": obese,
        "underweight": (22 - table["bmi"]).clip(lower=0) / 4,
        "low_egfr": low_egfr,
        "log_creatinine": np.log(table["creatinine"] / 88).clip(0, 1.3),
        "weak_heart": weak_heart,
        "anaemia": (130 - table["haemoglobin"]).clip(lower=0) / 20,
        "redo": table["procedure_number"].clip(upper=3) - 1,
        "insulin": score("diabetes_control", Insulin=1),
        "past_stroke": score("cerebrovascular_disease", Coma=2, Stroke=1, TIA=0.4, Carotid=0.4),
        "lung": score("lung_disease", Mild=0.3, Moderate=0.7, Severe=1.3),
        "active_endocarditis": score("endocarditis", Active=1),
        "breathless": score("nyha_class", III=0.5, IV=1),
        "urgency": urgency,
        "complex_operation": score("operation", Valve=0.3, Other=1, **{"CABG and valve": 0.8}),
        "long_bypass": np.log(table["bypass_minutes"] / 100).clip(lower=-0.2),
        "haemodilution": (80 - table["lowest_haemoglobin"]).clip(lower=0) / 15,
        "long_icu_stay": np.log(table["icu_hours"] / 40).clip(lower=0),
        "long_ventilation": np.log(table["ventilation_hours"] / 12).clip(lower=0),
        "bleeding": np.log(table["drain_output"].clip(lower=250) / 250),
        "old_x_low_egfr": old * low_egfr,
        "urgency_x_weak_heart": urgency * weak_heart,
        "diabetes_x_obese": table["diabetes"] * obese,
    }
    # Any other term is a yes/no variable, as it stands.
    return table.assign(**derived)[EFFECTS.index].astype(float)
