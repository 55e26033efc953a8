"""A saved model, and its risks for a table of new patients."""

import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.base.estimator import Risks
from lib.data.read import Rows
from lib.data.study import Variable
from lib.data.table import column_key
from lib.saved import folder
from lib.saved.card import MOCK_WARNING, Card
from lib.saved.conflicts import Conflicts
from lib.saved.explain import explain_rows
from lib.saved.parts import Parts, parts_of
from lib.saved.rows import NewRows, Reading, read_rows
from lib.saved.screening import screen


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)


@dataclass(frozen=True)
class SavedModel:
    """The fitted scikit-learn `estimator`, and the `card` that describes it.

    `conflicts` is None for a model of notes, or of format 1. `checksum` covers both of its files.
    """

    estimator: Any
    card: Card
    conflicts: Conflicts | None = None
    checksum: str = ""

    @property
    def parts(self) -> Parts:
        return parts_of(self.estimator, bool(self.card.notes))

    def predict(
        self,
        table: Rows,
        notes: Rows | None = None,
        *,
        columns: Path | str | None = None,
        explain: bool = False,
        accept: Collection[str] = (),
        tell: Callable[[str], None] = _warn,
    ) -> pd.DataFrame:
        """What `riskbook predict` prints: a row for each of the table's rows and each outcome.

        A row that the model cannot honestly score has no risk. `tell` is given each message.
        """
        rows = self.read(table, notes, columns=columns, accept=accept)
        updates = [
            f"{name}: {outcome.recalibration.in_words()}"
            for name, outcome in self.card.outcomes.items()
            if outcome.recalibration
        ]
        for message in [MOCK_WARNING] * self.card.mock + updates + rows.found.messages:
            tell(message)
        return self.score(rows, explain)

    def read(
        self,
        table: Rows,
        notes: Rows | None = None,
        *,
        columns: Path | str | None = None,
        accept: Collection[str] = (),
        also: Mapping[str, Variable] | None = None,
    ) -> NewRows:
        """The patients, with the messages about them and the reasons that any get no risk.

        `also` has other columns that the caller will need, for the draft of a columns map.
        """
        reading = Reading(columns, set(map(column_key, accept)), also or {})
        rows = read_rows(self.card, table, notes, reading)
        return screen(self.card, self.parts, self.conflicts, rows, reading.accepted)

    def score(self, rows: NewRows, explain: bool = False) -> pd.DataFrame:
        outcomes, scored = pd.Series(self.estimator.outcomes_), rows.scored
        data = rows.data if scored.all() else rows.data[scored].reset_index(drop=True)
        shown = np.column_stack([scored & ~rows.outside.get(name, np.False_) for name in outcomes])
        columns: dict[str, Array] = {}
        risks = self.predict_risk(data) if len(data) else None
        for name in ("risk", "lower", "upper"):
            columns[name] = np.full(shown.shape, np.nan)
            columns[name][shown] = getattr(risks, name)[shown[scored]] if risks else np.nan
        reasons = explain_rows(self.parts, data, self.effect_weights(data)) if explain else {}
        for name, texts in reasons.items():
            columns[name] = np.full(shown.shape, "", dtype=object)
            columns[name][shown] = np.array(texts, dtype=object)[shown[scored].ravel()]
        places, kinds = np.divmod(np.arange(shown.size), len(outcomes))
        keys = {"id": rows.ids.array.take(places), "outcome": outcomes.array.take(kinds)}
        return pd.DataFrame(keys | {name: values.ravel() for name, values in columns.items()})

    def predict_risk(self, data: pd.DataFrame) -> Risks:
        """The estimator's risks, after any recalibration. Every row is scored."""
        risks = self.estimator.predict_risk(data)
        bounds = np.array(risks[:3], dtype=float)
        for place, outcome in enumerate(self.card.outcomes.values()):
            if outcome.recalibration:
                bounds[..., place] = outcome.recalibration.apply(bounds[..., place])
        return Risks(bounds[0], bounds[1], bounds[2], risks.epistemic)

    @property
    def baselines(self) -> list[float]:
        """Each outcome's rate in training, or among the patients that it was recalibrated to."""
        outcomes = zip(
            self.card.outcomes.values(), self.estimator.prevalence_.tolist(), strict=True
        )
        return [each.recalibration.rate if each.recalibration else rate for each, rate in outcomes]

    @property
    def slopes(self) -> Array:
        """By outcome, how far the log-odds move with the estimator's own."""
        updates = [outcome.recalibration for outcome in self.card.outcomes.values()]
        return np.array([update.slope if update else 1.0 for update in updates])

    def effect_weights(self, data: pd.DataFrame) -> Array:
        """(rows, 2, outcomes): how far they move with the note model's, and with the registry's."""
        combined = self.card.registry and self.card.notes
        weights = self.estimator.source_weights(data) if combined else np.ones((len(data), 2))
        return weights[:, :, None] * self.slopes


def load_model(path: Path | str) -> SavedModel:
    """Read a folder that `riskbook fit` wrote. This runs no code from it."""
    return SavedModel(*folder.read(Path(path).expanduser()))
