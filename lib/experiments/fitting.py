"""What a worker does: one fit on training rows, and its predictions for held-out ones."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PowerTransformer

from lib.base.arrays import Array
from lib.base.estimator import RiskModel, Risks
from lib.base.recalibration import fit_near


class Inputs(NamedTuple):
    """Predictors by cohort, and the development cohort's labels and patients."""

    data: dict[str, pd.DataFrame]
    outcomes: pd.DataFrame
    groups: Array


class PerOutcome(RiskModel):
    """Any scikit-learn classifier, fitted once for each outcome on the rows where it is known.

    It is given the DataFrame of variables or, for notes, the strings.
    """

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    def _fit(self, X: pd.DataFrame, labels: Array, groups: Array) -> None:
        self.dtypes_ = X.dtypes.to_dict()
        self.estimators_ = [
            clone(self.estimator).fit(self._inputs(X[~np.isnan(y)]), y[~np.isnan(y)].astype(int))
            for y in labels.T
        ]

    def _inputs(self, X: pd.DataFrame) -> Any:
        data = X.reindex(columns=list(self.dtypes_)).astype(self.dtypes_)
        return data["text"] if list(data.columns) == ["text"] else data

    def _predict(self, X: pd.DataFrame) -> Risks:
        risks = [each.predict_proba(self._inputs(X))[:, 1] for each in self.estimators_]
        return Risks.without_interval(np.column_stack(risks))


def as_risk(score: Array, scale: str) -> Array:
    """A score in per cent as a probability, and any other as it is."""
    return score / 100 if scale == "percent" else score


class RecalibratedScore(RiskModel):
    """An existing score, mapped to each outcome's risk by a curve that keeps its order.

    `scale` is "percent", "probability" or "points". A patient with no score gets no risk. A risk's
    order is never reversed; that of points may be, since more can mean better.
    """

    def __init__(self, scale: str = "points") -> None:
        self.scale = scale

    def _fit(self, X: pd.DataFrame, labels: Array, groups: Array) -> None:
        if self.scale == "points":
            self.symmetric_ = PowerTransformer().fit(X.to_numpy())
        line = self._line(X)
        self.weights_ = np.full((2, labels.shape[1]), np.nan)
        for k, label in enumerate(labels.T):
            known = ~np.isnan(line[:, 0] + label)
            if len(set(label[known])) < 2:
                continue
            if self.scale == "points":
                fit = LogisticRegression(alpha=0.01).fit(line[known, :1], label[known])
                self.weights_[:, k] = fit.coef_.item(), fit.intercept_.item()
            else:
                self.weights_[:, k] = fit_near(line[known], label[known], [1, 0], sd=10)

    def _line(self, X: pd.DataFrame) -> Array:
        if self.scale == "points":
            score = self.symmetric_.transform(X.to_numpy())
        else:
            score = logit(as_risk(X.to_numpy(), self.scale).clip(1e-5, 1 - 1e-5))
        return np.column_stack([score, np.ones(len(X))])

    def _predict(self, X: pd.DataFrame) -> Risks:
        return Risks.without_interval(expit(self._line(X) @ self.weights_))


def fit_imputer(tables: Inputs, imputer: BaseEstimator, train: Array) -> dict[str, Any]:
    return {"model": clone(imputer).fit(tables.data["development"].iloc[train])}


def fit_and_predict(tables: Inputs, model: RiskModel, train: Array, test: Array) -> dict[str, Any]:
    """The model, its training prevalence, and by outcome each cohort's (4, rows) of `Risks`."""
    data = tables.data["development"]
    model = clone(model).fit(data.iloc[train], tables.outcomes.iloc[train], tables.groups[train])
    risks = {
        cohort: np.array(model.predict_risk(rows), dtype=np.float32)
        for cohort, rows in (tables.data | {"development": data.iloc[test]}).items()
        if len(rows)
    }
    by_outcome = {
        f"outcome-{k}": {cohort: each[..., k] for cohort, each in risks.items()}
        for k in range(len(model.outcomes_))
    }
    return {"model": model, "prevalence": model.prevalence_, **by_outcome}
