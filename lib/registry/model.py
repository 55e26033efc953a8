"""What every model of a table of variables shares: how it reads rows, and which it can score."""

from collections.abc import Iterable
from dataclasses import asdict
from multiprocessing import parent_process
from threading import current_thread, main_thread
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from lib.base.arrays import Array
from lib.base.estimator import RiskModel, Risks
from lib.errors import InputError
from lib.registry.schema import Rows, Schema, as_frame
from lib.stats import Z_95

# Gauss-Hermite quadrature: E f(Z) for a standard normal Z is about sum(WEIGHTS * f(NODES)).
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
WEIGHTS /= WEIGHTS.sum()


def progress(steps: Iterable[Any], what: str) -> Iterable[Any]:
    """A bar for work that lasts, on a terminal, and not from a build's workers."""
    in_worker = parent_process() is not None or current_thread() is not main_thread()
    return tqdm(steps, what, delay=2, disable=in_worker or None, leave=False)


def normal_risks(log_odds: Array, sd: Array, epistemic: Array) -> Risks:
    """Risks whose log-odds, at the real prevalence, are normal."""
    margin = Z_95 * sd
    return Risks(expit(log_odds), expit(log_odds - margin), expit(log_odds + margin), epistemic)


class RegistryModel(RiskModel):
    """A risk depends only on the patient's row and on which columns there are.

    A DataFrame's columns are matched by name and an array's by position. `Schema.read` says what
    a gap means. Subclasses write `_fit` and `_risks`.
    """

    schema_: Schema
    averages = True  # over the variables that were not collected
    learns_blanks = True  # as "not recorded"

    def fit(self, X: Any, y: Any, groups: ArrayLike | None = None) -> Self:
        data = as_frame(X)
        super().fit(data, y, groups)
        self._columns, self.n_features_in_ = list(data.columns), data.shape[1]
        if isinstance(X, pd.DataFrame) and X.columns.equals(data.columns):
            self.feature_names_in_ = np.array(self._columns, dtype=object)
        else:
            self.__dict__.pop("feature_names_in_", None)
        return self

    @property
    def _inputs(self) -> Schema:
        """An imputer may draw on more variables than the model that it serves."""
        return (getattr(self, "imputer_", None) or self).schema_

    @property
    def variables_(self) -> list[str]:
        return self._inputs.names

    @property
    def blank_rates_(self) -> dict[str, float]:
        """The variables whose blanks are read as "not recorded", and how often training had one."""
        rates = dict(zip(self.schema_.names, self.schema_.blank_rates or [], strict=False))
        return {name: rates[name] for name in self.schema_.telling_blanks if self.learns_blanks}

    def can_score(self, X: Any, withheld: Array | None = None) -> Array:
        """By row, whether the risk allows for what the row lacks.

        A model that cannot average over absent variables needs rows like its training rows.
        """
        check_is_fitted(self)
        data = self._frame(X)
        if self.averages:
            return np.ones(len(data if withheld is None else withheld), bool)
        if withheld is not None:
            withheld = withheld[:, pd.Index(self.variables_).get_indexer(self.schema_.names)]
        return self.schema_.has_usual_gaps(self.schema_.read(data, withheld))

    def predict_risk(self, X: Any, withheld: Array | None = None) -> Risks:
        """Risks with their intervals, for every outcome.

        `withheld` masks cells, by row and `variables_`, as if their columns were absent. With one
        row in `X`, it may have any number of rows: each is a version of that patient.
        """
        self._check_event()
        return self._predict(X, withheld)

    def log_odds(self, X: Any, withheld: Array | None = None) -> Array:
        """The log-odds of `predict_risk`'s risks."""
        self._check_event()
        return self._log_odds(X, withheld)

    def _predict(self, X: Any, withheld: Array | None = None) -> Risks:
        return self._risks(self._read(X, withheld))

    def _log_odds(self, X: Any, withheld: Array | None = None) -> Array:
        return self._risk_log_odds(self._read(X, withheld))

    def _risks(self, rows: Rows) -> Risks:
        raise NotImplementedError

    def _risk_log_odds(self, rows: Rows) -> Array:
        """A model whose intervals are costly overrides this, to do without them."""
        return logit(self._risks(rows).risk.astype(np.float64).clip(1e-12, 1 - 1e-12))

    def _read(self, X: Any, withheld: Array | None = None) -> Rows:
        mask = None if withheld is None else np.asarray(withheld, dtype=bool)
        return self._inputs.read(self._frame(X), mask)

    def _frame(self, X: Any) -> pd.DataFrame:
        data, columns = as_frame(X), getattr(self, "_columns", self.variables_)
        if not isinstance(X, pd.DataFrame):
            if data.shape[1] != len(columns):
                raise InputError(
                    f"X has {data.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{len(columns)} features as input. Pass a DataFrame to leave some out."
                )
            return data.set_axis(columns, axis="columns")
        if len(data.columns) and set(columns).isdisjoint(data.columns):
            raise InputError(f"None of the model's variables is present, such as {columns[0]!r}.")
        return data

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def state(self) -> dict[str, Any]:
        return super().state() | {"schema": asdict(self.schema_)}

    def restore(self, state: dict[str, Any]) -> Self:
        self.schema_ = Schema(**state["schema"])
        return super().restore(state)
