"""The analytes that the lab reader knows: the shipped ones, extended by a study file."""

from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    StringConstraints,
    ValidationError,
    model_validator,
)

from lib.errors import InputError


def _ascending(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] >= limits[1]:
        raise ValueError("write [lowest, highest]")
    return limits


def _wordlike(name: str) -> str:
    if not any(character.isalpha() for character in name):
        raise ValueError("a name needs at least one letter")
    return name


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Name = Annotated[Text, AfterValidator(_wordlike)]
Limits = Annotated[tuple[FiniteFloat, FiniteFloat], AfterValidator(_ascending)]


class Form(BaseModel):
    """Names whose numbers share a scale. `analytes.yml` explains the keys."""

    model_config = ConfigDict(extra="forbid")

    synonyms: list[Name] = []
    units: dict[Text, Annotated[FiniteFloat, Field(gt=0)]] = {}
    unitless: dict[Text, Limits] = {}


class Analyte(Form):
    unit: Text
    range: Limits
    pairs: list[Name] = []
    exclude: list[Name] = []
    ambiguous: list[Name] = []
    unlikely: list[Name] = []
    other_sites: list[Name] = []
    own_sites: list[Name] = []
    forms: list[Form] = []

    @model_validator(mode="after")
    def _check_units(self) -> Self:
        if self.units.setdefault(self.unit, 1) != 1:
            raise ValueError(f"{self.unit!r} is the standard unit, so its factor must be 1")
        forms: list[Form] = [self, *self.forms]
        for form in forms:
            for unit in form.unitless:
                if unit not in form.units:
                    raise ValueError(f"`unitless` names {unit!r}, so give its factor under `units`")
        return self


def load_analytes(extra: dict[str, Any] | None) -> dict[str, Analyte]:
    """Lists and tables in `extra` add to a shipped analyte's; its `range` replaces the old one."""
    entries = yaml.safe_load(Path(__file__).with_name("analytes.yml").read_text(encoding="utf-8"))
    for name, keys in (extra or {}).items():
        if not isinstance(name, str) or not isinstance(keys, dict):
            raise InputError(
                f"analytes.{name}: give the analyte a name and keys, as in "
                "`sodium: {synonyms: [Na], unit: mmol/L, range: [100, 180]}`."
            )
        entry = entries.setdefault(name, {"synonyms": [name.replace("_", " ")]})
        if "unit" in entry and keys.get("unit", entry["unit"]) != entry["unit"]:
            raise InputError(
                f"analytes.{name}.unit: the standard unit is {entry['unit']} and cannot change. "
                "Add yours under `units`, with its factor."
            )
        for key, value in keys.items():
            if isinstance(value, list) and key != "range":
                entry[key] = [*entry.get(key, []), *value]
            elif isinstance(value, dict) and isinstance(entry.get(key), dict):
                entry[key] |= value
            else:
                entry[key] = value
    return {name: _validate(name, entry) for name, entry in entries.items()}


def _validate(name: str, entry: dict[str, Any]) -> Analyte:
    try:
        return Analyte.model_validate(entry)
    except ValidationError as error:
        # A misspelt key also leaves a required one missing; the misspelling is the one to name.
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        place = ".".join(["analytes", name, *(p for p in problem["loc"] if isinstance(p, str))])
        advice = {
            "extra_forbidden": f"unknown key. Use {', '.join(Analyte.model_fields)}",
            "missing": "a new analyte needs `unit` and `range: [lowest, highest]`",
        }.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        raise InputError(f"{place}: {advice}.") from None
