"""What is wrong or doubtful in a form's entries, field by field."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from lib.data.entries import parse_entries
from lib.data.filters import passes_typed
from lib.data.study import Filter
from lib.data.table import column_key
from lib.data.values import Unreadable, split_measurement, to_numbers, unit_key
from lib.notes.labs import Lab
from lib.notes.labs.analytes import load_analytes
from lib.saved import SavedModel
from lib.saved.card import VariableCard
from lib.saved.inclusion import for_new_patients, in_words
from lib.saved.note_labs import NoteLabs

# A value in the first unit, times the factor and plus the offset, is the value in the second.
_CONVERSIONS = [
    ("lb", "kg", 0.4536, 0),
    ("m", "cm", 100, 0),
    ("inches", "cm", 2.54, 0),
    ("°C", "°F", 1.8, 32),
    ("g/dL", "g/L", 10, 0),
    ("kPa", "mmHg", 7.501, 0),
    ("fraction", "%", 100, 0),
]
_BY_NAME = {"glucose": ("mmol/L", "mg/dL", 18.02, 0), "bilirubin": ("mg/dL", "µmol/L", 17.1, 0)}
_MOST_CONFLICTS = 3


@dataclass
class Form:
    """`errors` withhold the risk, and those in `confirm` only until confirmed. `questions` do not.

    `entries` has each value as the page shows it. `warnings` are the questions in full.
    """

    row: pd.DataFrame
    entries: dict[str, str]
    errors: dict[str, str]
    confirm: list[str] = field(default_factory=list)
    questions: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def question(self, at_fields: dict[str, str], warning: str) -> None:
        self.warnings.append(warning)
        self.questions = at_fields | self.questions


class Fields:
    def __init__(self, model: SavedModel) -> None:
        self.card, self.conflicts = model.card, model.conflicts
        self.variables, self.labs = model.card.variables, NoteLabs(model.card)
        self.analytes = load_analytes(self.card.analytes)
        self._names = {column_key(name): name for name in self.variables}

    def label(self, name: str) -> str:
        known = self._names.get(column_key(name))
        return (self.variables[known].label or known) if known else name

    def read(self, given: Mapping[str, Any], confirmed: Collection[str]) -> Form:
        row, errors = parse_entries(given, self.variables)
        values = dict(zip(row.columns, row.to_numpy()[0], strict=True))
        entries = {name: _shown(value, self.variables[name]) for name, value in values.items()}
        form = Form(row, entries, errors)
        for name in errors.keys() & self.variables.keys():
            errors[name] += self._other_unit(name, given[name])
        for name, value in values.items():
            if self.variables[name].type == "number":
                self._check_number(form, name, value, name in confirmed)
                self._check_unit(form, name, str(given[name]).strip())
        for name, wanted in self.card.filters:
            if self.fails(row, name, wanted):
                whose = in_words(self.label(name), wanted)
                errors[self._names[column_key(name)]] = (
                    f"This model is only for patients whose {whose}."
                )
        found = self.conflicts.find(row, self.variables) if self.conflicts else {}
        for pair in list(found)[:_MOST_CONFLICTS]:
            first, second = (f"{self.label(name)} ({entries[name]})" for name in pair)
            form.question(
                {pair[0]: f"Does not fit {second}.", pair[1]: f"Does not fit {first}."},
                f"{first} and {second} were almost never seen together. Check both.",
            )
        return form

    def fails(self, row: pd.DataFrame, name: str, wanted: Filter | None) -> bool:
        """Whether an entry shows that the patient is outside a filter of `include`."""
        known = self._names.get(column_key(name))
        if not (wanted and known and known in row.columns):
            return False
        return passes_typed(row[known], for_new_patients(wanted), self.variables[known])[0] == 0

    def compare_with_note(self, form: Form, labs: list[Lab]) -> None:
        values = {
            name: form.row[name].iat[0] for name in self.labs.measured if name in form.entries
        }
        for name, lab in self.labs.disagreements(values, labs):
            written = f"{lab.value} {lab.unit}"
            form.question(
                {name: f"The note says {written}."},
                f"{self.label(name)} is {form.entries[name]} in the form, but {written} in the "
                "note. Check both.",
            )

    def _check_number(self, form: Form, name: str, value: float, confirmed: bool) -> None:
        variable = self.variables[name]
        low, high = variable.usual or (-math.inf, math.inf)
        if variable.seen and value not in variable.seen:
            form.errors[name] = "Training had only {:g} and {:g}.".format(*variable.seen)
        elif not low <= value <= high:
            far = f"{self.label(name)} {form.entries[name]} is far beyond the training data"
            if confirmed:
                warning = f"{far}, so the risk is less sure than it looks."
                form.question({name: "Far beyond the training data."}, warning)
            else:
                form.errors[name] = f"{far}.{self._other_unit(name, value)} Correct or confirm it."
                form.confirm.append(name)

    def _check_unit(self, form: Form, name: str, entry: str) -> None:
        if not self.variables[name].unit and (unit := split_measurement(entry)[2]):
            form.question(
                {name: f"Is the model's unit {unit}?"},
                f"{self.label(name)} was entered in {unit}, and the model does not say its unit.",
            )

    def _other_unit(self, name: str, entry: Any) -> str:
        """A sentence about the common unit in which this entry would be the most ordinary."""
        variable = self.variables[name]
        _, number, written = split_measurement(str(entry).strip())
        try:
            value = to_numbers([number])[0]
        except Unreadable:
            return ""
        if not (variable.usual and variable.quartiles):
            return ""
        (low, high), median = variable.usual, variable.quartiles[1]
        converted = {unit: value * factor + offset for unit, factor, offset in self._units(name)}
        fitting = [unit for unit, ours in converted.items() if low <= ours <= high]
        fitting = [unit for unit in fitting if unit_key(written) in ("", unit_key(unit))]
        if not fitting:
            return ""
        unit = min(fitting, key=lambda unit: abs(converted[unit] - median))
        ours = _shown(float(f"{converted[unit]:.3g}"), variable)
        return f" If it is {value:g} {'as a ' * (unit == 'fraction')}{unit}, enter {ours}."

    def _units(self, name: str) -> list[tuple[str, float, float]]:
        """Other units, each with the factor and offset that give the variable's own."""
        if measured := self.labs.measured.get(name):
            analyte = self.analytes[measured.analyte]
            # Of the many that the lab reader knows, these are the ones that laboratories use.
            common = [analyte.unit, *analyte.unitless, *(["mmol/L"] * (not analyte.unitless))]
            return [
                (u, analyte.units[u] / measured.factor, 0) for u in common if u in analyte.units
            ]
        own = unit_key(self.variables[name].unit or "")
        units: list[tuple[str, float, float]] = []
        named = [each for word, each in _BY_NAME.items() if word in self.label(name).lower()]
        for first, second, factor, offset in [*_CONVERSIONS, *named]:
            if unit_key(second) == own:
                units.append((first, factor, offset))
            if unit_key(first) == own:
                units.append((second, 1 / factor, -offset / factor))
        return units


def _shown(value: Any, variable: VariableCard) -> str:
    if variable.type == "binary":
        return "Yes" if value else "No"
    if variable.levels:
        return str(value)
    return f"{value:g}" + ("%" if variable.unit == "%" else f" {variable.unit or ''}".rstrip())
