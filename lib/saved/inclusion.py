"""Whom a model is for: its study's `include`, as it is saved and as new patients meet it."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.filters import among, passes
from lib.data.names import mask_names
from lib.data.people import looks_like_people
from lib.data.selection import Selection, read_whole, select
from lib.data.study import Filter, Notes, Registry, Study, Variable, variable_named
from lib.data.suspects.names import named_like_id
from lib.data.table import Table, column_key
from lib.data.variables import labelled
from lib.privacy import MIN_PATIENTS
from lib.saved.card import Card, SavedFilters
from lib.saved.findings import Findings, some_ids


class FilterSaver:
    """A private study's filters are saved without anything that could be an id or a name."""

    def __init__(self, study: Study, section: Registry | Notes) -> None:
        self.study, self.section = study, section

    @cached_property
    def _rows(self) -> Selection:
        return select(self.section)["development"]

    def saved(self, filters: Mapping[str, Filter]) -> SavedFilters:
        return {name: self._saved(name, wanted) for name, wanted in filters.items()}

    def _saved(self, name: str, wanted: Filter) -> Filter | None:
        keys = [column_key(key) for key in (self.section.id, self.section.patient) if key]
        if column_key(name) in keys:  # no other table's ids mean the same, public or not
            return None
        private = not self.study.patient_level
        if not wanted.values:
            long = any(isinstance(end, float) and end >= 1e4 for end in (wanted.min, wanted.max))
            return None if private and long and named_like_id(name) else wanted
        variable = self.section.variable(name)
        labels = labelled(wanted.values, variable)
        if private:
            labels = self._common(name, labels, variable)
            if not labels or self._are_people(name, labels, variable):
                return None
        codes = [
            code for code, label in (variable.codes or {}).items() if among([label], labels)[0]
        ]
        return Filter(values=list(dict.fromkeys([*labels, *codes])))

    def _are_people(self, name: str, labels: list[str], variable: Variable) -> bool:
        masked = mask_names(pd.Series(labels), self.study.names).tolist()
        # A rare surname is known by the values that the filter leaves out.
        others = read_whole(self.section.path, self.section, external=False).column(name).values
        columns = [variable.model_copy(update={"levels": each}) for each in (labels, list(others))]
        return masked != labels or any(looks_like_people(name, each) for each in columns)

    def _common(self, name: str, labels: list[str], variable: Variable) -> list[str]:
        """The values that enough patients have to be shown."""
        column = self._rows.table.column(name, keep=labels)
        patients = self._rows.patients.groupby(column.codes).nunique().drop(-1, errors="ignore")
        common = [column.values[code] for code in patients.index[patients >= MIN_PATIENTS]]
        found = among(labels, labelled(common, variable))
        return [label for label, is_common in zip(labels, found, strict=True) if is_common]


def for_new_patients(wanted: Filter) -> Filter:
    """Without the last date of the study's patients, since a model is made for those who follow."""
    if isinstance(wanted.max, datetime.date):
        return Filter(min=wanted.min or datetime.date.min)
    return wanted


def in_words(name: str, wanted: Filter | None) -> str:
    """
    >>> in_words("urgency", Filter(values=["Elective", "Urgent"])), in_words("age", Filter(min=18))
    ('urgency is Elective or Urgent', 'age is 18 or more')
    """
    if wanted is None:
        return f"{name} has certain values"
    if wanted.values:
        return f"{name} is {' or '.join(wanted.values)}"
    low, high = (f"{end:g}" if isinstance(end, float) else end for end in (wanted.min, wanted.max))
    if low and high:
        return f"{name} is from {low} to {high}"
    return f"{name} is {low} or more" if low else f"{name} is {high} or less"


@dataclass
class Inclusion:
    """The filters, each applied in whichever of `tables` has its column. A blank cell fails."""

    card: Card
    ids: pd.Series
    tables: list[Table | None]
    accepted: set[str]
    found: Findings

    def outside_study(self) -> Array:
        outside = np.zeros(len(self.ids), bool)
        for name, wanted in self.card.filters:
            if (rows := self._failing(name, wanted, "The model")).any():
                reason = f"the model is only for patients whose {in_words(name, wanted)}"
                self.found.no_risk[f"{reason} (--accept {name} overrules this)"] = rows
                outside |= rows
        return outside

    def outside_outcomes(self) -> dict[str, Array]:
        outside: dict[str, Array] = {}
        for outcome, described in self.card.outcomes.items():
            subject = f"The risk of {outcome!r}"
            for name, wanted in described.include.items():
                if (rows := self._failing(name, wanted, subject)).any():
                    outside[outcome] = rows | outside.get(outcome, False)
                    self.found.messages.append(
                        f"{subject} is only for patients whose {in_words(name, wanted)}, and is "
                        f"left blank for the others: {some_ids(self.ids[rows])}."
                    )
        return outside

    def _failing(self, name: str, wanted: Filter | None, subject: str) -> Array:
        if column_key(name) in self.accepted:
            return np.zeros(len(self.ids), bool)
        table = next((each for each in self.tables if each is not None and name in each), None)
        if wanted is None or table is None:
            why = f"there is no column {name!r}" if wanted else "the model does not hold them"
            self.found.messages.append(
                f"{subject} is only for patients whose {in_words(name, wanted)}. This is not "
                f"checked, as {why}. Leave out any other patients yourself."
            )
            return np.zeros(len(self.ids), bool)
        variable = variable_named(self.card.variables, name)
        passed = passes(table, name, for_new_patients(wanted), variable)
        # A patient with no row in the table of notes, numbered 0, has no cell there to fail by.
        return (passed != 1) & (table.cells.index > 0)
