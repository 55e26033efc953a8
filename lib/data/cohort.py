"""Typed rows, ready for models, with an account of what was left out."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.data.study import TIMINGS, Timing, Variable


@dataclass(frozen=True)
class Cohort:
    """One group of patients. Everything with a row for each of them shares one RangeIndex.

    data: predictors, as floats or Categoricals, with NaN for "not recorded". A variable that was
        not collected is not a column. For notes, the one column is "text".
    outcomes: 0, 1 or NaN. The first is the headline outcome.
    patients: the key that splits keep together. Identical notes share one.
    components: the columns of `any_of` outcomes.
    truth: the true risks, where the data are invented.
    flow: step, rows, patients. The rows read, then those left after each exclusion.
    set_missing: variable, reason, values. How many values were set to missing, or pooled.
    set_aside: the outcomes that are blanked, for privacy, in the rows that lack the score.
    """

    data: pd.DataFrame
    outcomes: pd.DataFrame
    ids: pd.Series
    patients: pd.Series
    variables: dict[str, Variable]
    outcome_labels: dict[str, str]
    components: pd.DataFrame
    subgroups: pd.DataFrame
    score: pd.Series | None
    truth: pd.DataFrame | None
    flow: pd.DataFrame
    set_missing: pd.DataFrame
    set_aside: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: ArrayLike) -> Cohort:
        """The rows at these positions, or under this mask. The accounts stay as they are."""
        names = ["data", "outcomes", "ids", "patients", "components", "subgroups", "score", "truth"]
        taken: dict[str, Any] = {
            name: part.iloc[np.asarray(rows)].reset_index(drop=True)
            for name in names
            if (part := getattr(self, name)) is not None
        }
        return replace(self, **taken)

    def known_at(self, timing: Timing) -> list[str]:
        """The variables known by then. One with no timing is known before surgery."""
        known = (None, *TIMINGS[: TIMINGS.index(timing) + 1])
        return [name for name, variable in self.variables.items() if variable.timing in known]


@dataclass(frozen=True)
class Dataset:
    """The development cohort, and the validation cohorts among "external" and "later".

    `remarks` are for `check`.
    """

    development: Cohort
    validation: dict[str, Cohort]
    remarks: list[str] = field(default_factory=list)

    def only(self, variables: list[str]) -> Dataset:
        """The same patients, with just these predictors."""

        def narrow(cohort: Cohort) -> Cohort:
            kept = {name: each for name, each in cohort.variables.items() if name in variables}
            return replace(cohort, data=cohort.data.filter(variables), variables=kept)

        validation = {name: narrow(cohort) for name, cohort in self.validation.items()}
        return Dataset(narrow(self.development), validation)
