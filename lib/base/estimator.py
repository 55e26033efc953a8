"""The scikit-learn interface that every model shares."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from lib.base.arrays import Array
from lib.errors import InputError

# Pairs of labels that leave no doubt that the second is the event.
_EVENT_SECOND = [("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("n", "y")]


class Risks(NamedTuple):
    """Predictions at the real prevalence, each of shape (rows, outcomes).

    `lower` and `upper` bound a 95% interval. `epistemic` is higher where the model is surer of
    its own estimate. These three are NaN for a model that does not give them.
    """

    risk: Array
    lower: Array
    upper: Array
    epistemic: Array

    @classmethod
    def without_interval(cls, risk: Array) -> Risks:
        return cls(risk, *np.full((3, *risk.shape), np.nan))


class RiskModel(ClassifierMixin, BaseEstimator):
    """A classifier of one or more yes/no outcomes that owns its preprocessing.

    A 1-D `y` behaves as in scikit-learn. A DataFrame `y` holds one 0/1 column for each outcome,
    with NaN where it is unknown, and `predict_proba` then has one column for each outcome.
    `predict_risk` and `log_odds` refuse labels that do not say which is the event, such as "died"
    and "survived".

    Subclasses write `_fit` and `_predict`, and `_state` and `_restore` so that they can be saved.
    """

    def fit(self, X: Any, y: Any, groups: ArrayLike | None = None) -> Self:
        """Train. Rows that share a value of `groups` stay together in every inner split."""
        self.several_outcomes_ = isinstance(y, pd.DataFrame)
        if self.several_outcomes_:
            self.outcomes_ = [str(name) for name in y.columns]
            self.classes_ = np.array([0, 1])
            labels = _several_outcomes(y)
        else:
            self.outcomes_ = [str(getattr(y, "name", None) or "outcome")]
            self.classes_, labels = _one_outcome(y)
        check_consistent_length(X, labels, groups)
        for name, column in zip(self.outcomes_, labels.T, strict=True):
            if set(np.unique(column[~np.isnan(column)])) != {0, 1}:
                raise InputError(
                    f"Outcome {name!r} needs exactly two values, 0 and 1, in the training rows. "
                    "Only binary classification is supported, and one class is too few."
                )
        self.prevalence_: Array = np.asarray(np.nanmean(labels, axis=0, dtype=np.float64))
        patients = np.arange(len(labels)) if groups is None else number_groups(groups)
        self._fit(X, labels, patients)
        return self

    def predict_risk(self, X: Any) -> Risks:
        """Risks with their intervals, for every outcome."""
        self._check_event()
        return self._predict(X)

    def log_odds(self, X: Any) -> Array:
        """The risks' log-odds, for every outcome."""
        self._check_event()
        return self._log_odds(X)

    def _check_event(self) -> None:
        check_is_fitted(self)
        first, second = self.classes_.tolist()
        if tuple(str(c).lower().removesuffix(".0") for c in (first, second)) not in _EVENT_SECOND:
            raise InputError(
                f"The labels {first!r} and {second!r} do not say which is the event, so there is "
                f"no risk. Fit on `y == {first!r}` or `y == {second!r}`, or use predict_proba."
            )

    def _log_odds(self, X: Any) -> Array:
        """A model whose intervals are costly overrides this, to do without them."""
        return logit(self._predict(X).risk.astype(np.float64).clip(1e-12, 1 - 1e-12))

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        risk = self._predict(X).risk.astype(np.float64)
        return risk if self.several_outcomes_ else np.hstack([1 - risk, risk])

    def predict(self, X: Any) -> Array:
        likely = (self.predict_proba(X) >= 0.5).astype(int)
        return self.classes_[likely if self.several_outcomes_ else likely[:, 1]]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def state(self) -> dict[str, Any]:
        """What was learned, as nested dicts and lists of JSON values, arrays and fitted models.

        It holds nothing about any one patient.
        """
        check_is_fitted(self)
        return {
            "outcomes": self.outcomes_,
            "classes": self.classes_.tolist(),
            "several_outcomes": self.several_outcomes_,
            "prevalence": self.prevalence_,
            **self._state(),
        }

    def restore(self, state: dict[str, Any]) -> Self:
        """Become the fitted model whose `state()` this is, on the CPU."""
        self.outcomes_ = state["outcomes"]
        self.classes_ = np.array(state["classes"])
        self.several_outcomes_ = state["several_outcomes"]
        self.prevalence_ = state["prevalence"]
        self._restore(state)
        return self

    def _fit(self, X: Any, labels: Array, groups: Array) -> None:
        """`labels` is (rows, outcomes) of 0, 1 and NaN; `groups` numbers the patients from 0."""
        raise NotImplementedError

    def _predict(self, X: Any) -> Risks:
        raise NotImplementedError

    def _state(self) -> dict[str, Any]:
        raise NotImplementedError

    def _restore(self, state: dict[str, Any]) -> None:
        raise NotImplementedError


def _several_outcomes(y: pd.DataFrame) -> Array:
    try:
        return y.to_numpy(dtype=np.float32, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"A DataFrame y holds 1 for the event, 0 or NaN: {error}.") from error


def _one_outcome(y: Any) -> tuple[Array, Array]:
    """The classes, and a column of each row's place among them."""
    if y is None:
        raise InputError("This model requires y to be passed, but the target y is None.")
    y = np.asarray(y)
    if y.shape[1:] not in [(), (1,)] or pd.isna(y).any():
        raise InputError("For several outcomes, or unknown ones, pass y as a DataFrame.")
    y = column_or_1d(y, warn=True)
    if y.dtype == object:
        y = pd.Series(y).infer_objects().to_numpy()
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    return classes, codes.astype(np.float32)[:, None]


def number_groups(groups: ArrayLike) -> Array:
    """Number groups from 0 in order of first appearance."""
    return pd.factorize(pd.Series(groups), use_na_sentinel=False)[0]
