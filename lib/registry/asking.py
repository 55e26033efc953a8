"""Which of a patient's unknown variables would narrow the interval most."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from lib.base.arrays import Array
from lib.registry.model import RegistryModel
from lib.registry.schema import Rows

# For each variable, some values that it may turn out to have, each with its weight.
Answers = Mapping[str, Mapping[Any, float]]

_VERSIONS_AT_ONCE = 20_000


class Asker:
    """For a fitted model that `averages` over the variables that it is not given."""

    def __init__(self, model: RegistryModel, answers: Answers) -> None:
        self.model, schema = model, model.schema_
        owners, values, chances = [], [], []
        for j, name in enumerate(schema.names):
            if given := answers.get(name):
                owners += [j] * len(given)
                values += schema.values(pd.DataFrame({name: list(given)}))[:, j].tolist()
                chances += [chance / sum(given.values()) for chance in given.values()]
        self._owners, self._values = np.array(owners, int), np.array(values)
        self._chances = np.array(chances)

    def narrowing(self, X: pd.DataFrame, withheld: Array | None = None) -> Array:
        """(rows, variables, outcomes): the expected fall in the interval's width, in log-odds.

        It is NaN for a variable that is known, or was asked and left blank. `withheld` is as in
        `predict_risk`. The value of a withheld cell is not looked at.
        """
        rows = self.model.schema_.read(X, withheld)
        count, variables = rows.values.shape
        falls = np.zeros((count, variables, len(self.model.outcomes_)))
        open_ = np.isnan(rows.values) & ~rows.blank & np.isin(range(variables), self._owners)
        step = max(1, _VERSIONS_AT_ONCE // (len(self._owners) + 1))
        for start in range(0, count, step):
            patient, answer = np.nonzero(open_[start : start + step, self._owners])
            patient, owner = patient + start, self._owners[answer]
            now = np.arange(start, min(start + step, count))
            versions, changed = rows.take(np.append(patient, now)), np.arange(len(patient))
            versions.values[changed, owner] = self._values[answer]
            versions.unknown[changed, owner] = False
            widths = self._widths(versions)
            fall = widths[len(patient) + patient - start] - widths[changed]
            np.add.at(falls, (patient, owner), fall * self._chances[answer, None])
        return np.where(open_[:, :, None], falls, np.nan)

    def _widths(self, rows: Rows) -> Array:
        risks = self.model._risks(rows)
        return logit(risks.upper.clip(1e-12, 1 - 1e-12)) - logit(risks.lower.clip(1e-12, 1 - 1e-12))

    def ask_next(
        self, X: pd.DataFrame, withheld: Array | None = None, outcome: int = 0, most: int = 3
    ) -> list[list[str]]:
        """For each row, up to `most` unknown variables: first the one that would narrow it most."""
        falls = self.narrowing(X, withheld)[:, :, outcome]
        names = self.model.variables_
        return [
            [names[j] for j in np.argsort(-fall, kind="stable")[:most] if not np.isnan(fall[j])]
            for fall in falls
        ]
