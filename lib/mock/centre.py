"""The high-risk centre whose patients have both a registry row and a consult note."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, ndtri

from lib.mock.patients import UMOL_PER_MG_DL, Site, draw_patients, from_percentiles
from lib.mock.risks import OUTCOMES, true_risks

PATIENTS, EVENTS, DEATH_ONLY, DEATH_AND_MORBIDITY = 1_738, 567, 13, 39
_SITE = Site(
    "N",
    recurring=0,
    illness_shift=0.3,
    isolated_cabg=True,
    creatinine=(35, 54, 72, 90, 114, 178, 315, 620, 1250),
)
_BUN = (3, 8.5, 13, 16.5, 22.5, 34, 46, 67, 140)
# The registry's outcomes that are also part of the composite, under the notes table's names.
_IN_COMPOSITE = {
    "death_30d": "death",
    "new_dialysis": "renal_failure",
    "return_to_theatre": "reoperation",
    "sternal_infection": "deep_sternal_infection",
}


@dataclass(frozen=True)
class Centre:
    """Four tables, row for row."""

    registry: pd.DataFrame  # complete, with outcomes
    facts: pd.DataFrame  # what the note is written from
    outcomes: pd.DataFrame  # the composite and its components
    truth: pd.DataFrame  # see `composite_truth`


def simulate_centre(seed: int) -> Centre:
    """The cohort, with outcomes redrawn until the count of events is the published one."""
    rng = np.random.default_rng([seed, 2])
    registry, facts = draw_consults(PATIENTS, rng)
    truth = composite_truth(registry, facts)
    risk = truth["morbidity_or_death"].to_numpy()
    luck = rng.random(PATIENTS)
    while (luck < risk).sum() != EVENTS:
        luck = rng.random(PATIENTS)
    event = luck < risk

    cut = 0.75 * risk
    ventilated = luck < cut
    hours = registry["ventilation_hours"]
    corrected = np.where(
        ventilated, hours.where(hours > 24, hours + 24), hours.where(hours <= 24, hours % 18 + 6)
    )
    registry["icu_hours"] += corrected - hours
    registry["ventilation_hours"] = corrected

    # Rescaled so that it is uniform again, whatever the ventilation time reveals about it.
    luck = np.where(ventilated, luck / cut, (luck - cut) / (1 - cut))
    registry[OUTCOMES] = _registry_outcomes(true_risks(registry), luck, rng)
    outcomes = _components(registry, event, ventilated, rng)
    return Centre(registry, facts, outcomes, truth)


def draw_consults(rows: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Registry variables, and the facts of each consult in the note's units."""
    registry = draw_patients(rows, _SITE, rng)

    def chance(log_odds: float | pd.Series) -> np.ndarray:
        return rng.random(rows) < expit(np.asarray(log_odds))

    kidney = ndtri(registry["creatinine"].rank().to_numpy() / (rows + 1))
    old = (registry["age"] - 66) / 12
    acute = registry["urgency"] > "Elective"
    lung = registry["lung_disease"]
    pending = chance(-2.35)
    flags = ["diabetes", "dialysis", "heart_failure", "peripheral_vascular_disease", "shock"]
    flags += ["arrhythmia", "hypertension", "high_cholesterol", "ever_smoked", "current_smoker"]
    facts = (
        registry[flags]
        .astype(bool)
        .assign(
            age=registry["age"],
            ejection_fraction=registry["ejection_fraction"],
            haemoglobin=registry["haemoglobin"] / 10,
            creatinine=(registry["creatinine"] / UMOL_PER_MG_DL).round(1),
            creatinine_umol=registry["creatinine"],
            bun=from_percentiles(0.66 * kidney + 0.75 * rng.standard_normal(rows), _BUN).round(),
            female=registry["male"] == 0,
            insulin=registry["diabetes_control"] == "Insulin",
            lung_disease=lung > "None",
            past_stroke=registry["cerebrovascular_disease"] == "Stroke",
            redo=registry["procedure_number"] > 1,
            urgent=registry["urgency"] == "Urgent",
            emergency=registry["urgency"] > "Urgent",
            frailty=chance(-1.7 + 0.7 * old),
            recent_infarct=chance(-2.2 + 2.2 * acute),
            home_oxygen=(lung > "None") & chance(-2.5 + lung.cat.codes),
            cirrhosis=chance(-3.2),
            labs_pending=pending,
            states_bun=~pending & chance(4.2),
            states_creatinine=~pending & chance(3.3),
            states_haemoglobin=~pending & chance(2.2),
            states_ejection_fraction=chance(2.7),
        )
    )
    return registry, facts


def composite_truth(registry: pd.DataFrame, facts: pd.DataFrame) -> pd.DataFrame:
    """The composite's true risk, then the parts that sum to its log-odds.

    There is one column per factor that notes state: NaN if this note leaves the value out.
    `unstated` holds the intercept, those values, and what only the registry records.
    """
    parts = pd.DataFrame(
        {
            "bun": 2.6 * np.log(facts["bun"].clip(15, 45) / 16),
            "creatinine": 2.4 * np.log(facts["creatinine"].clip(0.9, 3.5)),
            "ejection_fraction": 0.025 * (55 - facts["ejection_fraction"]).clip(lower=0),
            "haemoglobin": 0.15 * (13 - facts["haemoglobin"]).clip(lower=0),
            "age": 0.015 * (facts["age"] - 65),
        }
    )
    effects = pd.Series(
        {
            "labs_pending": 1.8,
            "frailty": 1.1,
            "recent_infarct": 0.5,
            "home_oxygen": 0.9,
            "cirrhosis": 1.2,
            "urgent": 0.3,
            "emergency": 1.1,
            "shock": 1.5,
            "redo": 0.7,
            "heart_failure": 0.4,
            "lung_disease": 0.5,
            "peripheral_vascular_disease": 0.4,
            "past_stroke": 0.4,
            "insulin": 0.3,
            "female": 0.3,
            # Stated but inert, as controls for a method that claims to find what matters.
            "hypertension": 0.0,
            "high_cholesterol": 0.0,
        }
    )
    parts = parts.join(facts[effects.index] * effects)
    log_odds = (
        parts.sum(axis=1)
        + 0.09 * (registry["bmi"] - 28).clip(0, 20)
        + 0.3 * registry["nyha_class"].cat.codes
    )
    # The expected count is then the published one, so redrawing until it is met ends quickly.
    log_odds += brentq(lambda shift: expit(log_odds + shift).mean() - EVENTS / PATIENTS, -20, 20)
    for name in ("bun", "creatinine", "ejection_fraction", "haemoglobin"):
        parts[name] = parts[name].where(facts[f"states_{name}"])
    parts["unstated"] = log_odds - parts.sum(axis=1)
    return expit(log_odds).to_frame("morbidity_or_death").join(parts)


def _registry_outcomes(
    risks: pd.DataFrame, luck: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """Independent draws from `risks`, with the composite's outcomes falling where `luck` is low."""
    drawn = rng.random(risks.shape) < risks
    shared = list(_IN_COMPOSITE)
    at_least_one = 1 - (1 - risks[shared].to_numpy()).cumprod(axis=1)
    first = (luck[:, None] >= at_least_one).sum(axis=1, keepdims=True)
    position = np.arange(len(shared))
    drawn[shared] = (position == first) | ((position > first) & drawn[shared])
    return drawn.astype(float)


def _components(
    registry: pd.DataFrame, event: np.ndarray, ventilated: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """Components that give the published counts and otherwise follow the registry."""
    table = registry[list(_IN_COMPOSITE)].rename(columns=_IN_COMPOSITE) == 1
    table["renal_failure"] |= registry["kidney_injury"] == 1
    table["stroke"] = rng.random(PATIENTS) < 0.04
    table["prolonged_ventilation"] = ventilated
    died = table.pop("death")
    table[~event] = False

    ill = table.any(axis=1)
    priority = 2 * died + true_risks(registry)["death_30d"] * rng.random(PATIENTS)
    death_only = (priority - ill)[event & ~ventilated].nlargest(DEATH_ONLY).index
    death_too = priority[event].drop(death_only).nlargest(DEATH_AND_MORBIDITY).index

    unexplained = event & ~ill
    renal = (registry["dialysis"] == 0) & (rng.random(PATIENTS) < registry["creatinine"] / 200)
    table["renal_failure"] |= unexplained & renal
    table["stroke"] |= unexplained & ~renal
    table.loc[death_only] = False
    table["death"] = table.index.isin(death_only.union(death_too))
    return table.assign(morbidity_or_death=event).astype(int)
