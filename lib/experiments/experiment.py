"""Several models on the same splits, and the table of their held-out predictions."""

import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator

from lib.base.arrays import Array
from lib.base.estimator import RiskModel, Risks, number_groups
from lib.base.splits import assign_folds, hold_out
from lib.data.cohort import Cohort, Dataset
from lib.data.remainder import comparable
from lib.errors import InputError
from lib.experiments.cache import Entry
from lib.experiments.fitting import (
    Inputs,
    PerOutcome,
    RecalibratedScore,
    fit_and_predict,
    fit_imputer,
)
from lib.experiments.runner import Runner, Task

SCORE = "Existing score, recalibrated"


class Split(NamedTuple):
    """Positions of development rows. `test` may be empty, to score other cohorts alone."""

    train: Array
    test: Array


def cross_validation(cohort: Cohort, folds: int, repeats: int, seed: int) -> list[Split]:
    """Repeated stratified folds of patients."""
    labels, groups = cohort.outcomes.to_numpy(), number_groups(cohort.patients)
    assigned = [assign_folds(labels, groups, folds, seed + repeat) for repeat in range(repeats)]
    return [_split(fold_of == fold) for fold_of in assigned for fold in range(folds)]


def random_holdouts(cohort: Cohort, count: int, share: float, seed: int) -> list[Split]:
    """Stratified random holdouts of patients, which overlap."""
    labels, groups = cohort.outcomes.to_numpy(), number_groups(cohort.patients)
    return [_split(hold_out(labels, groups, share, seed + i)) for i in range(count)]


def _split(held: Array) -> Split:
    return Split(np.flatnonzero(~held), np.flatnonzero(held))


def seeded(model: Any, seed: int, split: int) -> Any:
    """A copy whose random states follow from the study's seed, the model's class and the split."""
    state = zlib.crc32(repr((seed, type(model).__name__, split)).encode()) // 2
    names = [name for name in model.get_params() if name.split("__")[-1] == "random_state"]
    return clone(model).set_params(**dict.fromkeys(names, state))


class Experiment:
    """Fits each model on each split, or finds the fit in the cache.

    A model is a `RiskModel` or any scikit-learn classifier. `splits` is one list for all models,
    or a list for each. The study's existing score, if it has one, joins as one more model, for
    the patients who have it. `score_scale` is that of `RecalibratedScore`. If `private`, its
    predictions are given only for the rows that are `comparable`.
    """

    def __init__(
        self,
        models: Mapping[str, BaseEstimator],
        dataset: Dataset,
        splits: Sequence[Split] | Mapping[str, Sequence[Split]],
        runner: Runner | None = None,
        seed: int = 0,
        score_scale: str = "points",
        private: bool = False,
    ) -> None:
        runner, self.private = runner or Runner(), private
        self.cohorts = {"development": dataset.development, **dataset.validation}
        self.outcomes = list(dataset.development.outcomes.columns)
        self.splits = {n: splits[n] if isinstance(splits, Mapping) else splits for n in models}
        tables = self._tables(lambda cohort: cohort.data)
        plan = {name: (tables, model) for name, model in models.items()}
        if dataset.development.score is not None:
            self.splits[SCORE] = max(self.splits.values(), key=len)
            scores = self._tables(lambda c: None if c.score is None else c.score.to_frame("score"))
            plan[SCORE] = scores, RecalibratedScore(score_scale)
        tasks = {}
        for name, (data, model) in plan.items():
            model = model if isinstance(model, RiskModel) else PerOutcome(model)
            for i, split in enumerate(self.splits[name]):
                tasks[name, i] = Task(fit_and_predict, data, (seeded(model, seed, i), *split))
        _share_imputers(list(tasks.values()), runner, seed)
        # Split by split: a costly model, which has fewer splits, is then not left to the end.
        order = sorted(tasks, key=lambda key: key[1])
        entries = dict(zip(order, runner.run([tasks[key] for key in order]), strict=True))
        self._entries: dict[tuple[str, int], Entry] = {key: entries[key] for key in tasks}

    def _tables(self, predictors: Callable[[Cohort], pd.DataFrame | None]) -> Inputs:
        data = {name: predictors(cohort) for name, cohort in self.cohorts.items()}
        development = self.cohorts["development"]
        present = {name: frame for name, frame in data.items() if frame is not None}
        return Inputs(present, development.outcomes, number_groups(development.patients))

    def _compared(self, cohort: Cohort, outcome: str) -> Array:
        """The rows on which the score is judged."""
        if cohort.score is None:
            return np.zeros(len(cohort), bool)
        if not self.private:
            return cohort.score.notna().to_numpy()
        return comparable(cohort.patients, cohort.outcomes[outcome], cohort.score)

    @cached_property
    def _identities(self) -> dict[str, pd.Categorical]:
        """Each row's id and patient, for the cohorts end to end."""
        found = {}
        for column, source in {"id": "ids", "patient": "patients"}.items():
            values = pd.concat([getattr(cohort, source) for cohort in self.cohorts.values()])
            found[column] = pd.Categorical.from_codes(*values.factorize())
        return found

    def model(self, name: str, split: int = 0) -> Any:
        """The fitted model."""
        return self._entries[name, split].read("model")

    def predictions(
        self,
        outcome: str | None = None,
        cohort: str | None = None,
        models: Collection[str] | None = None,
    ) -> pd.DataFrame:
        """The held-out predictions of one outcome, by default the headline one.

        They are for every cohort and model, unless `cohort` or `models` names some. "internal" also
        means development.

        The columns are model, cohort, split, id, patient, outcome, label, risk, lower, upper,
        epistemic, prevalence (of the training rows), `row`, the position in the cohort, and the
        split's `held_out_share`. Rows with no label, or no existing score, are left out.
        """
        cohort = "development" if cohort == "internal" else cohort
        outcome = outcome or self.outcomes[0]
        k = self.outcomes.index(outcome)
        cohorts = {name: c for name, c in self.cohorts.items() if outcome in c.outcomes}
        if cohort and cohort not in cohorts:
            raise InputError(f"The cohorts with {outcome!r} are: {', '.join(cohorts)}.")
        cohorts = {cohort: cohorts[cohort]} if cohort else cohorts
        entries = {key: e for key, e in self._entries.items() if models is None or key[0] in models}
        if not entries:
            raise InputError(f"The models are: {', '.join(self.splits)}.")
        compared = {}
        if models is None or SCORE in models:
            compared = {name: self._compared(each, outcome) for name, each in cohorts.items()}
        labels_of = {name: each.outcomes[outcome].to_numpy() for name, each in cohorts.items()}
        parts, no_test_rows = [], {"development": np.zeros((len(Risks._fields), 0), np.float32)}
        for (name, split), entry in entries.items():
            prevalence = np.float32(entry.read("prevalence")[k])
            train, test = self.splits[name][split]
            for scored, risks in (no_test_rows | entry.read(f"outcome-{k}")).items():
                if scored not in cohorts:
                    continue
                labels = labels_of[scored]
                rows = test if scored == "development" else np.arange(len(labels))
                known = ~np.isnan(labels[rows])
                if name == SCORE:
                    known &= ~np.isnan(risks[0]) & compared[scored][rows]
                columns = {
                    "model": np.int16(list(self.splits).index(name)),
                    "cohort": np.int8(list(cohorts).index(scored)),
                    "split": np.int16(split),
                    "row": rows[known].astype(np.int32),
                    "label": labels[rows[known]].astype(np.int8),
                    **dict(zip(Risks._fields, risks[:, known], strict=True)),
                    "prevalence": prevalence,
                    "held_out_share": np.float32(len(test) / (len(train) + len(test))),
                }
                parts.append(np.broadcast_arrays(*columns.values()))
        joined = map(np.concatenate, zip(*parts, strict=True))
        table = pd.DataFrame(dict(zip(columns, joined, strict=True)), copy=False)
        sizes = pd.Series({name: len(each) for name, each in self.cohorts.items()})
        starts = (sizes.cumsum() - sizes)[list(cohorts)].to_numpy()
        position = starts[table["cohort"]] + table["row"].to_numpy()
        for at, (column, values) in enumerate(self._identities.items(), 3):
            table.insert(at, column, values[position])
        table.insert(5, "outcome", pd.Categorical.from_codes(np.zeros(len(table), int), [outcome]))
        table["model"] = pd.Categorical.from_codes(table["model"], list(self.splits))
        table["cohort"] = pd.Categorical.from_codes(table["cohort"], list(cohorts))
        return table


def _share_imputers(tasks: list[Task], runner: Runner, seed: int) -> None:
    """Fit each distinct imputer once on each split's training rows, and hand it to its models."""
    users = [(t.data, *t.arguments[:2]) for t in tasks if getattr(t.arguments[0], "imputer", None)]
    fits = [Task(fit_imputer, data, (seeded(m.imputer, seed, 0), rows)) for data, m, rows in users]
    for (_, model, _), entry in zip(users, runner.run(fits, "Imputers"), strict=True):
        model.imputer = FrozenEstimator(entry.read("model"))
