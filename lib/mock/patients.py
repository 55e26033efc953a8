"""Invented patients: the registry's 41 variables, with no gaps and no outcomes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from numpy.typing import ArrayLike
from scipy.special import expit, ndtri

FOLDER = Path(__file__).parent
UMOL_PER_MG_DL = 88.4


def read_packaged(name: str) -> dict[str, Any]:
    """One of the YAML files beside this module."""
    return yaml.safe_load((FOLDER / name).read_text(encoding="utf-8"))


VARIABLES = read_packaged("study.yml")["registry"]["variables"]


@dataclass(frozen=True)
class Site:
    """How one hospital's patients differ. Shifts are on the log-odds scale."""

    prefix: str
    recurring: float = 0.02
    arrhythmia_shift: float = 0.0
    smoking_shift: float = 0.0
    illness_shift: float = 0.0
    isolated_cabg: bool = False
    # µmol/L, at the percentiles of `from_percentiles`
    creatinine: tuple[float, ...] = (35, 57, 73, 86, 103, 128, 155, 330, 1100)


def from_percentiles(z: np.ndarray, values: tuple[float, ...]) -> np.ndarray:
    """Map standard normal scores to a distribution given by nine of its percentiles."""
    percentiles = np.array([0.01, 5, 25, 50, 75, 90, 95, 98.5, 99.99])
    return np.exp(np.interp(z, ndtri(percentiles / 100), np.log(values)))


def egfr(creatinine: ArrayLike, age: ArrayLike, male: ArrayLike) -> np.ndarray:
    """The 2021 CKD-EPI equation, for creatinine in µmol/L."""
    ratio = np.asarray(creatinine) / UMOL_PER_MG_DL / np.where(male, 0.9, 0.7)
    power = np.where(ratio > 1, -1.2, np.where(male, -0.302, -0.241))
    return 142 * ratio**power * 0.9938 ** np.asarray(age) * np.where(male, 1, 1.012)


class _Dice:
    """Draws one value per row; rows with the same entry in `owner` get the same luck."""

    def __init__(self, rng: np.random.Generator, owner: np.ndarray) -> None:
        self.rng, self.owner = rng, owner

    def normal(self, mean: ArrayLike = 0.0, sd: float = 1.0) -> np.ndarray:
        return mean + sd * self.rng.standard_normal(len(self.owner))[self.owner]

    def flag(self, log_odds: ArrayLike) -> np.ndarray:
        return self.rng.random(len(self.owner))[self.owner] < expit(log_odds)

    def grade(self, score: np.ndarray, cuts: list[float]) -> np.ndarray:
        return np.digitize(self.normal(score), cuts)

    def choice(self, shares: list[float]) -> np.ndarray:
        return self.rng.choice(len(shares), len(self.owner), p=shares)[self.owner]


def draw_patients(rows: int, site: Site, rng: np.random.Generator) -> pd.DataFrame:
    """One row per operation: two ids, then the variables. Yes/no variables are 0.0 or 1.0."""
    people = rows - int(site.recurring * rows)
    person = np.append(np.arange(people), rng.choice(people, rows - people, replace=False))
    order = rng.permutation(rows)
    person, returned = person[order], order >= people

    columns = _history(_Dice(rng, person), site, returned)
    today = _Dice(rng, np.arange(rows))
    columns |= _presentation(today, site, columns)
    columns |= _course(today, columns)

    table = {
        "operation_id": site.prefix + pd.Series(np.arange(rows) + 1).astype(str),
        "patient_id": f"P{site.prefix}" + pd.Series(person + 1).astype(str),
    }
    for name, variable in VARIABLES.items():
        if "levels" in variable:
            kind = pd.CategoricalDtype(variable["levels"], variable["type"] == "ordered")
            table[name] = pd.Categorical.from_codes(columns[name], dtype=kind)
        else:
            values = np.round(columns[name].astype(float), 1 if name == "bmi" else 0)
            table[name] = values.clip(*variable.get("range", (0, 1)))
    return pd.DataFrame(table)


def _history(dice: _Dice, site: Site, returned: np.ndarray) -> dict[str, np.ndarray]:
    """What stays with a person from one operation to the next. Categories are level numbers."""
    youngest = 38 if site.isolated_cabg else 18
    age = from_percentiles(dice.normal(), (youngest, youngest / 2 + 33, 58, 67, 75, 80, 83, 87, 95))
    indigenous = dice.flag(-3.8 - 0.05 * (age - 66))
    age = np.round(age + 2 * returned)
    old = (age - 66) / 12
    male = dice.flag(1.0)
    vascular = dice.normal(0.3 * old + 0.6 * indigenous + site.illness_shift)
    bmi = np.exp(dice.normal(3.33 + 0.02 * vascular, 0.17))
    diabetes = dice.flag(-1.1 + 0.6 * vascular + 0.08 * (bmi - 28))
    smoked = dice.flag(-0.12 + 0.6 * male + 0.3 * vascular + site.smoking_shift)
    kidney = (dice.normal(0.3 * old + 0.3 * vascular + 0.5 * male, 0.9) - 0.365) / 1.06
    kidney -= 0.3 * site.illness_shift
    creatinine = np.round(from_percentiles(kidney, site.creatinine))
    number = 1 + returned + dice.choice([0.95, 0.045, 0.005])
    insurance = dice.choice([0.27, 0.02, 0.67, 0.01, 0.01, 0.02])
    return {
        "age": age,
        "male": male,
        "indigenous": indigenous,
        "bmi": bmi,
        "insurance": insurance,
        "procedure_number": number,
        "previous_procedure": (number > 1) | dice.flag(-1.9 + 0.3 * vascular),
        "arrhythmia": dice.flag(-1.66 + 0.5 * old + site.arrhythmia_shift),
        "ever_smoked": smoked,
        "current_smoker": smoked & dice.flag(-1.2 - 0.7 * old),
        "diabetes": diabetes,
        "diabetes_control": diabetes * dice.grade(0.3 * kidney, [-1.8, -0.9, 0.7]),
        "high_cholesterol": dice.flag(0.8 + 0.7 * vascular),
        "hypertension": dice.flag(1.1 + 0.7 * vascular + 0.3 * old + 0.05 * (bmi - 28)),
        "cerebrovascular_disease": dice.flag(-2.3 + 0.6 * vascular)
        * (1 + dice.choice([0.01, 0.47, 0.32, 0.2])),
        "peripheral_vascular_disease": dice.flag(-2.9 + 0.8 * vascular + 0.5 * smoked),
        "lung_disease": dice.grade(0.6 * smoked + 0.1 * old, [1.5, 2.2, 2.8]),
        "creatinine": creatinine,
        "egfr": egfr(creatinine, age, male),
        "dialysis": dice.flag(7 * np.log(creatinine / 430)),
        "renal_transplant": dice.flag(-5.8 + 0.9 * kidney),
    }


def _presentation(dice: _Dice, site: Site, known: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The state of the heart at this admission, and the operation planned."""
    young = np.clip((55 - known["age"]) / 15, 0, None)
    coronary = site.isolated_cabg | dice.flag(
        0.2 + 0.7 * known["male"] + 0.6 * known["diabetes"] - 1.2 * young
    )
    valve = dice.flag(np.where(coronary, -1.7 + 0.06 * (known["age"] - 66), 1.2))
    valve &= not site.isolated_cabg
    main_valve = dice.choice([0.66, 0.3, 0.025, 0.015])
    endocarditis = valve & dice.flag(-3.1 + young)
    kidney = np.log(known["creatinine"] / 88).clip(-0.5, 1.2)
    weak = dice.normal(0.5 * kidney + 0.3 * known["arrhythmia"] + site.illness_shift)
    fraction = np.round(from_percentiles(-weak, (10, 29, 48, 57, 62, 67, 70, 74, 80)))
    failure = dice.flag(-2.1 + weak + 0.8 * valve)
    urgency = dice.grade(0.2 * weak + 0.3 * ~valve + endocarditis, [0.75, 2.05, 3.05])
    haemoglobin = 130 + 12 * known["male"] - 0.15 * (known["age"] - 66) - 16 * kidney.clip(0)
    return {
        "operation": np.select([coronary & valve, coronary, valve], [2, 0, 1], 3),
        "aortic_valve": valve & (main_valve == 0),
        "mitral_valve": valve & ((main_valve == 1) | dice.flag(-2.6)),
        "tricuspid_valve": valve & ((main_valve == 2) | dice.flag(-3.2 + (main_valve == 1))),
        "pulmonary_valve": valve & (main_valve == 3),
        "endocarditis": endocarditis * (1 + dice.flag(-0.6)),
        "ejection_fraction": fraction,
        "ejection_fraction_band": np.digitize(fraction, [61, 46, 30]),
        "heart_failure": failure,
        "admitted_with_heart_failure": failure & dice.flag(-0.8 + 0.9 * urgency),
        "nyha_class": dice.grade(0.25 * weak + failure + 0.3 * valve, [0, 1.1, 2.3]),
        "urgency": urgency,
        "shock": (urgency > 0) & dice.flag(-6.6 + 2.3 * urgency + 0.6 * weak),
        "haemoglobin": dice.normal(haemoglobin - 4 * urgency - 12 * endocarditis, 15),
    }


def _course(dice: _Dice, known: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """What is measured during and after the operation."""
    redo = known["procedure_number"] > 1
    complexity = np.array([0, 0.2, 0.55, 0.3])[known["operation"]] + 0.15 * redo
    clamp = 62 * np.exp(dice.normal(complexity, 0.35))
    bypass = clamp + 27 * np.exp(dice.normal(0.3 * redo, 0.4))
    long_run = np.log(bypass / 105)
    unwell = dice.normal(
        0.5 * long_run
        + 0.25 * known["urgency"]
        + 0.8 * known["shock"]
        + 0.3 * known["heart_failure"]
        + 0.008 * (known["age"] - 66)
        - 0.005 * (known["egfr"] - 75)
        - 0.2,
        0.9,
    )
    ventilation = from_percentiles(
        dice.normal(0.8 * unwell, 0.6), (2, 4, 7, 10, 16, 24, 45, 130, 700)
    )
    stay = from_percentiles(dice.normal(0.8 * unwell, 0.6), (4, 11, 17, 30, 55, 95, 135, 240, 900))
    return {
        "cross_clamp_minutes": clamp,
        "bypass_minutes": bypass,
        "lowest_haemoglobin": known["haemoglobin"] * expit(dice.normal(0.7 - 0.2 * long_run, 0.3)),
        "ventilation_hours": ventilation,
        "icu_hours": ventilation + stay,
        "drain_output": 250 * np.exp(dice.normal(0.3 * long_run + 0.1 * unwell, 0.6)),
    }
