"""Consult notes, written from each patient's facts with the phrases of `phrases.yml`."""

import re
from datetime import date, timedelta
from random import Random
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from lib.mock.patients import UMOL_PER_MG_DL, read_packaged

_PHRASES = read_packaged("phrases.yml")
FACTOR_WORDS: dict[str, list[str]] = _PHRASES["words"]
EXAMPLE_NOTES: dict[str, str] = read_packaged("example_notes.yml")

_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_NUMBER = re.compile(r"<(\d+)-(\d+)>")
_NORMAL_RANGES = {"bun": (8, 20), "creatinine": (0.8, 1.3), "haemoglobin": (12, 17)}
_BUN_PER_MMOL_L = 2.8

Facts = dict[str, Any]


def write_notes(facts: pd.DataFrame, seed: int) -> list[str]:
    """One note for each row of `Centre.facts`."""
    random = Random(seed)
    # Evenly spaced quantiles, so that every seed has a handful of very long notes.
    spread = ndtri((np.arange(len(facts)) + 0.5) / len(facts))
    entries = np.exp(2.7 * spread - 2.7).clip(max=130).astype(int).tolist()
    random.shuffle(entries)
    rows = facts.to_dict("records")
    return [_note(row, count, random) for row, count in zip(rows, entries, strict=True)]


def _note(patient: Facts, entries: int, random: Random) -> str:
    seen = date(2015, 1, 1) + timedelta(random.randrange(3000))
    facts = patient | _lab_values(patient) | _when(seen, random)
    he, him, his = ("she", "her", "her") if patient["female"] else ("he", "him", "his")
    facts |= {
        "He": he.title(),
        "he": he,
        "him": him,
        "his": his,
        "person": random.choice(["woman", "female"] if patient["female"] else ["man", "male"]),
        "age": round(patient["age"]),
        "ejection_fraction": round(patient["ejection_fraction"]),
        "elective": not (patient["urgent"] or patient["emergency"]),
        "renal_panel": _renal_panel(patient, facts, random),
    }
    bullet = random.choice(["- ", "* ", "• ", "", ""])
    sections = []
    for section in _PHRASES["sections"]:
        if "list" in section:
            items = _lines(section["list"], facts, random) or ["None"]
            random.shuffle(items)
            body = "\n".join(bullet + item for item in items) if bullet else "; ".join(items) + "."
        else:
            body = " ".join(_lines(section["lines"], facts, random))
        sections.append(f"{_say(section['heading'], facts, random)}:\n{body}")

    if entries:
        copied = _PHRASES["copied_forward"]
        visits = [
            " ".join(_lines(copied["lines"], _when(seen - timedelta(3 * ago), random), random))
            for ago in range(entries, 0, -1)
        ]
        heading = _say(copied["heading"], facts, random)
        sections.insert(random.choice([2, len(sections)]), "\n".join([f"{heading}:", *visits]))
    return "\n\n".join(sections)


def _renal_panel(patient: Facts, facts: Facts, random: Random) -> str:
    forms = _PHRASES["labs"]
    stated = [name for name in ("bun", "creatinine") if patient[f"states_{name}"]]
    if not stated:
        return ""
    style = random.choices(["usual", "other", "paired"], [80, 14, 6 * (len(stated) == 2)])[0]
    phrase = forms[style] if style == "paired" else ", ".join(forms[style][n] for n in stated)
    panel = _say(f"{phrase}.", facts, random)
    if random.random() < 0.08:
        drift = random.lognormvariate(0, 0.12)
        earlier = patient | {name: patient[name] * drift for name in ("bun", "creatinine_umol")}
        phrase = ", ".join(forms["usual"][name] for name in stated)
        panel += _say(f" {forms['earlier']} {phrase}.", _lab_values(earlier), random)
    return panel


def _lab_values(patient: Facts) -> Facts:
    values = {
        "bun": round(patient["bun"]),
        "creatinine": round(patient["creatinine_umol"] / UMOL_PER_MG_DL, 1),
        "haemoglobin": patient["haemoglobin"],
    }
    flags = {
        f"{name}_flag": " (L)" if values[name] < low else " (H)" if values[name] > high else ""
        for name, (low, high) in _NORMAL_RANGES.items()
    }
    other_forms = {
        "bun_mmol": round(values["bun"] / _BUN_PER_MMOL_L, 1),
        "creatinine_bare": str(values["creatinine"]).lstrip("0"),
        "creatinine_umol": round(patient["creatinine_umol"]),
        "haemoglobin_g_l": round(10 * values["haemoglobin"]),
    }
    return values | flags | other_forms


def _when(day: date, random: Random) -> Facts:
    return {"date": f"{day:%m/%d/%Y}", "time": f"{random.randint(6, 19)}:{random.randrange(60):02}"}


def _lines(lines: list[Facts], facts: Facts, random: Random) -> list[str]:
    said = (
        _say(line["say"], facts, random)
        for line in lines
        if ("if" not in line or facts[line["if"]])
        and not ("unless" in line and facts[line["unless"]])
        and random.random() < line.get("chance", 1)
    )
    return [text for text in said if text]


def _say(phrase: str, facts: Facts, random: Random) -> str:
    while "[" in phrase:
        phrase = _CHOICE.sub(lambda match: random.choice(match[1].split("|")), phrase)
    phrase = _NUMBER.sub(lambda match: str(random.randint(int(match[1]), int(match[2]))), phrase)
    return phrase.format_map(facts)
