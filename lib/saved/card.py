"""What a saved model says about itself: its data, outcomes and inputs. Nothing about a patient."""

import hashlib
from typing import Any

from pydantic import BaseModel

from lib.data.study import Filter, Outcome, Score, Timing, Variable
from lib.data.table import column_key
from lib.saved.recalibration import Recalibration

INTENDED_USE = "For research, not for patient care."
MOCK_WARNING = "This model was trained on mock data: its risks say nothing about a real patient."

# A filter for each column of an `include`, or None where only the column's name was saved.
SavedFilters = dict[str, Filter | None]


class VariableCard(Variable):
    """A variable, with rounded summaries of a number. They are None where few patients have it.

    Beyond `usual`, a value is far from the training data. A column that lies beyond `plausible` is
    in another unit. `seen` holds the values of a number that had only two, and so is really a
    code. `shares` are those of the levels of anything else.
    """

    quartiles: list[float] | None = None
    usual: tuple[float, float] | None = None
    plausible: tuple[float, float] | None = None
    seen: list[float] | None = None
    shares: dict[str, float] | None = None

    @property
    def answers(self) -> dict[Any, float]:
        """A few values that a patient is likely to have, each with its rough weight."""
        if self.type == "number":
            return dict.fromkeys(self.seen or (self.quartiles or [])[::2], 1.0)
        shares = self.shares or dict.fromkeys(self.levels or ["no", "yes"], 1.0)
        common = [
            level
            for level in sorted(shares, key=lambda level: -shares[level])[:4]
            if shares[level] >= 0.02
        ]
        return {level if self.levels else float(level == "yes"): shares[level] for level in common}


class OutcomeCard(BaseModel):
    label: str
    definition: str | None
    events: str  # as shown
    include: SavedFilters = {}
    recalibration: Recalibration | None = None


class TableCard(BaseModel):
    """How the study read one of its tables. `outcomes` has every one that it defined."""

    id: str | None
    patient: str | None = None
    date: str | None = None
    missing: list[str] = []
    include: SavedFilters = {}
    outcomes: list[Outcome] = []
    subgroups: dict[str, list[float]] = {}
    score: Score | None = None
    score_variable: Variable = Variable()


class NotesCard(TableCard):
    text: str
    note_date: str | None


class Card(BaseModel):
    """`registry` or `notes` is None if the model does not use that table.

    `study_columns` has the `column_digest` of each column that the study knew.
    """

    model: str
    label: str
    riskbook: str
    intended_use: str
    data: str
    credit: str | None
    mock: bool
    patient_level: bool = False
    rows: str
    predict_at: Timing
    outcomes: dict[str, OutcomeCard]
    registry: TableCard | None
    notes: NotesCard | None
    variables: dict[str, VariableCard]
    study_columns: list[str] = []
    examples: dict[str, dict[str, str]]
    analytes: dict[str, Any]

    @property
    def tables(self) -> list[TableCard]:
        return [table for table in (self.registry, self.notes) if table]

    @property
    def filters(self) -> list[tuple[str, Filter | None]]:
        """The study's `include`: a patient must pass that of each table."""
        pairs = [pair for table in self.tables for pair in table.include.items()]
        return [pair for place, pair in enumerate(pairs) if pair not in pairs[:place]]


def column_digest(name: str) -> str:
    """Enough to know a column again, without listing what else a hospital records."""
    return hashlib.sha256(column_key(name).encode()).hexdigest()[:8]


def from_format_1(card: dict[str, Any]) -> dict[str, Any]:
    """Format 1 named the columns of `include`, and did not say how to read an outcome."""
    table = "notes" if card["notes"] else "registry"
    known = [*card["outcomes"], *card["variables"], *card["restricted_by"]]
    return card | {
        table: card[table] | {"include": dict.fromkeys(card["restricted_by"])},
        "variables": {n: v | {"usual": v["plausible"]} for n, v in card["variables"].items()},
        "study_columns": sorted(set(map(column_digest, known))),
    }
