"""What a saved model says about itself: its data, outcomes and inputs. Nothing about a patient."""

from typing import Any

from pydantic import BaseModel

from lib.data.study import Timing

INTENDED_USE = "For research, not for patient care."
MOCK_WARNING = "This model was trained on mock data: its risks say nothing about a real patient."


class OutcomeCard(BaseModel):
    label: str
    definition: str | None
    events: str  # as shown


class RegistryColumns(BaseModel):
    id: str | None
    missing: list[str]


class NoteColumns(BaseModel):
    id: str | None
    text: str
    date: str | None
    note_date: str | None


class Card(BaseModel):
    """`registry` and `notes` say how the study read each table. None: the model does not use it."""

    model: str
    label: str
    riskbook: str
    intended_use: str
    data: str
    credit: str | None
    mock: bool
    rows: str
    restricted_by: list[str]
    predict_at: Timing
    outcomes: dict[str, OutcomeCard]
    registry: RegistryColumns | None
    notes: NoteColumns | None
    variables: dict[str, dict[str, Any]]
    examples: dict[str, dict[str, str]]
    analytes: dict[str, Any]
