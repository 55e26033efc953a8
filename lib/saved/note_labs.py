"""Lab values that a patient has twice: as a variable, and in the note."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from lib.notes.labs import Lab, LabReader
from lib.saved.card import Card

DIFFERENT = 1.5  # times: more than a repeat of the test would differ by


class Measured(NamedTuple):
    """A variable times `factor` is this analyte in its standard unit."""

    analyte: str
    factor: float


class NoteLabs:
    def __init__(self, card: Card) -> None:
        self.reader = LabReader(card.analytes)
        self.measured: dict[str, Measured] = {}
        for name, variable in card.variables.items():
            median = (variable.quartiles or [0, 0])[1]
            if median <= 0 or variable.timing not in (None, "before"):
                continue
            # The reader knows each test's names and units, so it is asked what the variable is.
            for title in (variable.label or name, name):
                words = re.sub(r"[_()\[\]]", " ", title)
                if found := self.reader.read(f"{words}: {median:g} {variable.unit or ''}"):
                    self.measured[name] = Measured(
                        found[-1].analyte, found[-1].standard_value / median
                    )
                    break

    def disagreements(
        self, values: Mapping[Any, Any], labs: Iterable[Lab]
    ) -> Iterator[tuple[str, Lab]]:
        """Each variable that is far from all the note's values of its test, with the last one."""
        for name, (analyte, factor) in self.measured.items():
            same = [lab for lab in labs if lab.analyte == analyte]
            value = values.get(name, 0) * factor
            ratios = [value / lab.standard_value for lab in same if lab.standard_value]
            if value > 0 and ratios and not any(1 / DIFFERENT < r < DIFFERENT for r in ratios):
                yield name, same[-1]
