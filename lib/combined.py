"""One risk from a note and the registry together, or from whichever of them there is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from lib.base.arrays import Array
from lib.base.estimator import RiskModel, Risks
from lib.base.recalibration import fit_near
from lib.base.sources import sources_of
from lib.base.stacking import covariance, prior_for_sources, with_constant
from lib.errors import InputError
from lib.registry.model import normal_risks
from lib.stats import Z_95

PRIOR_SDS = [0.3, 0.3, 0.5]  # of the two weights and the constant


@dataclass(repr=False, eq=False)
class CombinedModel(RiskModel):
    """A weighted sum of two models' log-odds. `X` has a "text" column beside the variables.

    The parts are a `NoteBlend` or a `NoteModel`, and a `RegistryBlend` or a `DistilledUAN`. The
    weights are fitted on their held-out predictions, and a source that adds nothing gets none. A
    row with one source gets that source's model. With both, the interval adds the parts' variances
    to that of the weights; a `NoteModel` has none, so then only rows without a note get one.
    """

    notes_model: Any
    registry_model: Any

    def _fit(self, X: pd.DataFrame, labels: Array, groups: Array) -> None:
        text, variables, has_note, has_variables = sources_of(X)
        y = pd.DataFrame(labels, columns=self.outcomes_)
        self.notes_ = clone(self.notes_model).fit(text[has_note], y[has_note], groups[has_note])
        self.registry_ = clone(self.registry_model).fit(
            variables[has_variables], y[has_variables], groups[has_variables]
        )
        held_out = np.full((len(X), 2), np.nan)
        held_out[has_note, 0] = _held_out(self.notes_, has_note.sum())
        held_out[has_variables, 1] = _held_out(self.registry_, has_variables.sum())
        both = np.isfinite(held_out).all(axis=1) & ~np.isnan(labels[:, 0])
        evidence = held_out[both] - self._usual
        design, prior = with_constant(evidence), [*prior_for_sources(evidence), self._usual]
        self.weights_ = fit_near(design, labels[both, 0], prior, PRIOR_SDS, floor=0)
        self.covariance_ = covariance(design, design @ self.weights_, PRIOR_SDS)

    @property
    def _usual(self) -> float:
        return float(logit(self.prevalence_[0]))

    def source_weights(self, X: pd.DataFrame) -> Array:
        """(rows, 2): how far a row's log-odds move with the note model's and the registry's."""
        check_is_fitted(self)
        *_, has_note, has_variables = sources_of(X)
        alone = np.column_stack([has_note, ~has_note])
        return np.where((has_note & has_variables)[:, None], self.weights_[:2], alone)

    def contributions(self, X: pd.DataFrame) -> pd.DataFrame:
        """Each row's log-odds in three terms: `base`, and what its `note` and `variables` add."""
        weights = self.source_weights(X)
        text, variables, has_note, has_variables = sources_of(X)
        log_odds = np.zeros((len(X), 2))
        if has_note.any():
            log_odds[has_note, 0] = self.notes_.log_odds(text[has_note])[:, 0]
        log_odds[:, 1] = self.registry_.log_odds(variables)[:, 0]
        note, form = (weights * (log_odds - self._usual)).T
        base = np.where(has_note & has_variables, self.weights_[2], self._usual)
        return pd.DataFrame({"base": base, "note": note, "variables": form}, X.index)

    def _log_odds(self, X: pd.DataFrame) -> Array:
        return self.contributions(X).to_numpy().sum(axis=1, keepdims=True)

    def _predict(self, X: pd.DataFrame) -> Risks:
        text, variables, has_note, has_variables = sources_of(X)
        risks = np.array(self.registry_.predict_risk(variables), dtype=float)
        if not has_note.any():
            return Risks(*risks)
        form = risks.copy()
        risks[:, has_note] = self.notes_.predict_risk(text[has_note])
        both = has_note & has_variables
        risks[:, both, 0] = self._together(np.dstack([risks[:3, both], form[:3, both]]))
        return Risks(*risks)

    def _together(self, parts: Array) -> Risks:
        """`parts` is (3, rows, 2): the risk and its two limits, from the note and from the form."""
        log_odds, lower, upper = logit(parts.clip(1e-12, 1 - 1e-12))
        design = with_constant(log_odds - self._usual)
        variance = ((upper - lower) / (2 * Z_95)) ** 2 @ self.weights_[:2] ** 2
        variance += (design @ self.covariance_ * design).sum(axis=1)
        return normal_risks(design @ self.weights_, np.sqrt(variance), 1 / variance)

    def _state(self) -> dict[str, Any]:
        parts = {"notes": self.notes_, "registry": self.registry_}
        return parts | {"weights": self.weights_, "covariance": self.covariance_}

    def _restore(self, state: dict[str, Any]) -> None:
        self.notes_, self.registry_ = state["notes"], state["registry"]
        self.weights_ = state["weights"]
        self.covariance_ = state.get("covariance", np.full((3, 3), np.nan))  # format 1 has none


def _held_out(part: Any, rows: int) -> Array:
    """A fitted part's log-odds for training rows that it did not see, and NaN for the others."""
    if hasattr(part, "validation_"):
        risks = part.validation_.set_index("row")["risk"].reindex(range(rows))
        return logit(risks.to_numpy())
    for name in ("held_out_log_odds_", "teacher_log_odds_"):
        if hasattr(part, name):
            return getattr(part, name)[:, 0]
    raise InputError(
        f"A {type(part).__name__} keeps no held-out predictions, so it cannot be combined. Use "
        "NoteBlend or NoteModel for the notes, and RegistryBlend or DistilledUAN for the variables."
    )
