"""One risk from a note and the registry together, or from whichever of them there is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import clone

from lib.base.arrays import Array
from lib.base.estimator import RiskModel, Risks
from lib.base.recalibration import fit_near
from lib.base.sources import sources_of
from lib.notes.model import NoteModel
from lib.registry.distilled import DistilledUAN


@dataclass(repr=False, eq=False)
class CombinedModel(RiskModel):
    """A weighted sum of two models' log-odds. `X` has a "text" column beside the variables.

    The weights are fitted on predictions that neither part was trained on: the note model's for
    its validation rows, and the registry teacher's out-of-fold ones. A row with one source gets
    that source's model. Only the registry model has intervals, so only such rows get one.
    """

    notes_model: NoteModel
    registry_model: DistilledUAN

    def _fit(self, X: pd.DataFrame, labels: Array, groups: Array) -> None:
        text, variables, has_note, has_variables = sources_of(X)
        y = pd.DataFrame(labels, columns=self.outcomes_)
        self.notes_ = clone(self.notes_model).fit(text[has_note], y[has_note], groups[has_note])
        self.registry_ = clone(self.registry_model).fit(
            variables[has_variables], y[has_variables], groups[has_variables]
        )
        held_out = np.full((len(X), 2), np.nan)
        validation = self.notes_.validation_
        held_out[np.flatnonzero(has_note)[validation["row"]], 0] = logit(validation["risk"])
        held_out[has_variables, 1] = self.registry_.teacher_log_odds_[:, 0]
        both = np.isfinite(held_out).all(axis=1)
        # The prior is between averaging the sources' evidence and adding it.
        self.weights_ = fit_near(self._design(held_out[both]), labels[both, 0], self._prior(), 0.3)

    def _prior(self) -> list[float]:
        return [0.7, 0.7, logit(self.prevalence_[0])]

    def _design(self, log_odds: Array) -> Array:
        return np.column_stack([log_odds - logit(self.prevalence_[0]), np.ones(len(log_odds))])

    def _predict(self, X: pd.DataFrame) -> Risks:
        text, variables, has_note, has_variables = sources_of(X)
        risks = np.array(self.registry_.predict_risk(variables))
        if has_note.any():
            note = self.notes_.decision_function(text[has_note])
            pair = np.column_stack([note, logit(risks[0, has_note, 0])])
            together = self._design(pair) @ self.weights_
            risks[:, has_note] = np.nan
            risks[0, has_note, 0] = expit(np.where(has_variables[has_note], together, note))
        return Risks(*risks)

    def _state(self) -> dict[str, Any]:
        return {"notes": self.notes_, "registry": self.registry_, "weights": self.weights_}

    def _restore(self, state: dict[str, Any]) -> None:
        self.notes_, self.registry_ = state["notes"], state["registry"]
        self.weights_ = state["weights"]
