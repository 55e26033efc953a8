"""Simple imputation and MICE, as the registry paper's baselines use them."""

import warnings
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import PositiveInt
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge

from lib.base.arrays import Array
from lib.registry.coarse import coarse_mean, coarse_sd, place_knots
from lib.registry.schema import Rows, Schema

try:
    from sklearn.impute import IterativeImputer
except ImportError:  # before scikit-learn 1.10, where enabling it began to warn
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

_BLOCK = 8192  # rows imputed together: few enough to stay in the processor's cache


@dataclass(repr=False, eq=False)
class Imputer(TransformerMixin, BaseEstimator):
    """Fills in every variable seen in training, whether its cell is blank or its column absent.

    "simple" uses the mean of a number and the mode of anything else. "mice" is scikit-learn's
    `IterativeImputer` with ridge regressions, fitted on at most `max_rows` random rows. Only its
    chain of coefficients is kept, which is quick to apply and can be saved without pickle.
    """

    method: Literal["simple", "mice"] = "simple"
    rounds: PositiveInt = 10
    max_rows: PositiveInt = 20_000
    random_state: int = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        self.schema_ = Schema.learn(X)
        design = self.schema_.design(X)
        self.centre_ = np.array(list(map(coarse_mean, design.T)))
        self.low_, self.high_ = np.transpose([place_knots(c, 9)[0][[0, -1]] for c in design.T])
        self.low_, self.high_ = np.minimum(self.low_, 0), np.maximum(self.high_, 1)
        self.targets_, self.chain_ = np.zeros(0, int), np.zeros((0, design.shape[1] + 1))
        self.scale_ = np.array(list(map(coarse_sd, design.T))).clip(1e-6)
        if self.method == "mice":
            rows = np.random.default_rng(self.random_state).permutation(len(design))
            self._fit_chain((design[rows[: self.max_rows]] - self.centre_) / self.scale_)
            return self
        for j, (column, owner) in enumerate(zip(design.T, self.schema_.owners(), strict=True)):
            name, seen = self.schema_.names[owner], column[~np.isnan(column)]
            is_flag = name not in self.schema_.levels and np.isin(seen, [0, 1]).all()
            if is_flag or name in self.schema_.ordered:
                self.centre_[j] = np.bincount(seen.astype(int)).argmax()
        return self

    def _fit_chain(self, standard: Array) -> None:
        mice = IterativeImputer(
            # A ridge of 1% of the rows keeps the chain stable among near-duplicate variables.
            Ridge(alpha=len(standard) / 100, solver="cholesky", copy_X=False),
            max_iter=self.rounds,
            min_value=(self.low_ - self.centre_) / self.scale_,
            max_value=(self.high_ - self.centre_) / self.scale_,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the paper fixes the rounds
            mice.fit(np.vstack([standard, np.zeros(standard.shape[1])]))  # no column is empty
        steps = mice.imputation_sequence_
        self.targets_ = np.array([step.feat_idx for step in steps], dtype=int)
        self.chain_ = np.zeros((len(steps), standard.shape[1] + 1))
        for weights, step in zip(self.chain_, steps, strict=True):
            weights[step.neighbor_feat_idx] = step.estimator.coef_
            weights[-1] = step.estimator.intercept_

    def _fill(self, design: Array) -> Array:
        blank = np.isnan(design)
        standard = np.where(blank, 0, (design - self.centre_) / self.scale_)
        low, high = ((bound - self.centre_) / self.scale_ for bound in (self.low_, self.high_))
        gaps = [np.flatnonzero(column) for column in blank.T]
        for j, weights in zip(self.targets_, self.chain_, strict=True):
            guess = standard[gaps[j]] @ weights[:-1] + weights[-1]
            standard[gaps[j], j] = guess.clip(low[j], high[j])
        return np.where(blank, standard * self.scale_ + self.centre_, design).astype(np.float32)

    def transform(self, X: Any) -> pd.DataFrame:
        filled = self.fill(self.schema_.values(X))
        return filled.set_axis(X.index) if isinstance(X, pd.DataFrame) else filled

    def fill(self, values: Array) -> pd.DataFrame:
        schema = self.schema_
        design, owners = np.ascontiguousarray(schema.one_hot(values)), schema.owners()
        filled = np.vstack(list(map(self._fill, np.array_split(design, 1 + len(design) // _BLOCK))))
        columns = {}
        for j, name in enumerate(schema.names):
            block = filled[:, owners == j]
            columns[name] = block[:, 0]
            if name in schema.levels:
                levels, ordered = schema.levels[name], name in schema.ordered
                codes = block[:, 0].round().clip(0, len(levels) - 1) if ordered else block.argmax(1)
                columns[name] = pd.Categorical.from_codes(codes.astype(int), levels, ordered)
        return pd.DataFrame(columns)

    _ARRAYS = ("centre", "scale", "low", "high", "targets", "chain")

    def state(self) -> dict[str, Any]:
        return {"schema": asdict(self.schema_)} | {k: getattr(self, f"{k}_") for k in self._ARRAYS}

    def restore(self, state: dict[str, Any]) -> Self:
        self.schema_ = Schema(**state["schema"])
        self.__dict__.update({f"{key}_": state[key] for key in self._ARRAYS})
        return self


def filled_design(schema: Schema, imputer: Imputer | None, rows: Rows) -> Array:
    """The design of `schema`, from rows that were read by the imputer's, if there is one."""
    return schema.design(imputer.fill(rows.values)) if imputer else schema.one_hot(rows.values)


def partial_variables(data: pd.DataFrame, shared: list[str], keep: float = 0.5) -> list[str]:
    """The variables of the paper's partial data set, which has complete rows only.

    These are the `shared` ones, less the most often missing until `keep` of the rows are complete.
    """
    blank = data[shared].isna()
    order = blank.mean().sort_values(kind="stable").index
    complete = 1 - blank[order].cummax(axis="columns").mean()
    chosen = {order[0], *order[complete >= keep]}
    return [name for name in shared if name in chosen]
