"""What a worker does: one fit on training rows, and its predictions for held-out ones."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from lib.base.arrays import Array
from lib.base.estimator import RiskModel, Risks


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
