"""Training on equal numbers of events and non-events, and undoing its effect on risks."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import clone

from lib.base.arrays import Array
from lib.base.estimator import Risks, number_groups
from lib.base.recalibration import fit_near, shift_to
from lib.base.splits import hold_out
from lib.registry.model import RegistryModel
from lib.registry.schema import Rows


def rebalance(label: Array, rows: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Undersample the larger class of `rows` and oversample the smaller, to their geometric mean.

    Returns the distinct rows that were drawn and how often. Unknown labels are never drawn.
    """
    classes = [rows[label[rows] == value] for value in (0, 1)]
    size = round(np.sqrt(len(classes[0]) * len(classes[1])))
    drawn = np.concatenate([np.resize(rng.permutation(members), size) for members in classes])
    return np.unique(drawn, return_counts=True)


def correct(log_odds: Array, prevalence: Array) -> Array:
    """The risk at the real prevalence, from log-odds learned at a prevalence of one half.

    >>> correct(np.array(0.0), np.array(0.024)).round(3).item()
    0.024
    """
    return expit(log_odds + logit(prevalence))


class RebalancedModel(RegistryModel):
    """A model trained on rebalanced rows, whose `_risks` corrects for the prevalence.

    That correction is exact only for a model that does not overfit the repeated events. Where the
    risks will be used, and not just compared with the paper's, call `recalibrate` after `fit`.
    """

    line_: Array  # the slope and intercept for each outcome's log-odds

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        super().fit(X, y, groups)
        self.line_ = np.array([[1.0], [0.0]])
        return self

    def recalibrate(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn a line from a copy that is fitted on three quarters of the training patients."""
        X = self._frame(X)
        if not isinstance(y, pd.DataFrame):
            y = pd.DataFrame(np.asarray(y) == self.classes_[1], columns=self.outcomes_)
        labels = y.to_numpy(dtype=float, na_value=np.nan)
        groups = np.arange(len(X)) if groups is None else number_groups(groups)
        held = hold_out(labels, groups, 0.25)
        copy = clone(self).fit(X[~held], pd.DataFrame(labels[~held]), groups[~held])
        lines = []
        for risk, label, prevalence in zip(
            copy.predict_risk(X[held]).risk.T, labels[held].T, self.prevalence_, strict=True
        ):
            known = ~np.isnan(label)
            log_odds = logit(risk[known].clip(1e-7, 1 - 1e-7))
            design = np.column_stack([log_odds - logit(prevalence), np.ones(known.sum())])
            slope = fit_near(design, label[known], [1, logit(prevalence)], 0.5)[0]
            lines.append([slope, shift_to(slope * log_odds, prevalence)])
        self.line_ = np.transpose(lines)
        return self

    def _predict(self, X: Any, withheld: Array | None = None) -> Risks:
        rows = self._read(X, withheld)
        *risks, epistemic = self._risks(rows)
        return Risks._make([*expit(self._on_line(rows, logit(np.array(risks)))), epistemic])

    def _log_odds(self, X: Any, withheld: Array | None = None) -> Array:
        rows = self._read(X, withheld)
        return self._on_line(rows, self._risk_log_odds(rows))

    def _on_line(self, rows: Rows, log_odds: Array) -> Array:
        slope, intercept = self.line_
        empty = np.isnan(rows.values).all(axis=1, keepdims=True)  # keeps its prior
        return np.where(empty, log_odds, slope * log_odds + intercept)

    def state(self) -> dict[str, Any]:
        return super().state() | {"calibration": self.line_}

    def restore(self, state: dict[str, Any]) -> Self:
        self.line_ = state["calibration"]
        return super().restore(state)
