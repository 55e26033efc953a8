"""What every notebook starts with: the study, its models, a way to fit them, and the page."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from lib.catalogue import listing, make_model
from lib.data.checks import rarer_class
from lib.data.cohort import Cohort, Dataset
from lib.data.remainder import without_few_unscored
from lib.data.study import Score
from lib.errors import InputError
from lib.experiments.experiment import SCORE, Experiment, Split, cross_validation, random_holdouts
from lib.experiments.fitting import as_risk
from lib.experiments.runner import Runner
from lib.privacy import MIN_PATIENTS
from lib.report.appraisal import as_published, recalibrated_name
from lib.report.page import Page
from lib.report.parts import skip_cells
from lib.report.style import use_style
from lib.workspace import Workspace

PUBLISHED = yaml.safe_load(Path(__file__).with_name("published.yml").read_bytes())
HOLDOUT_SHARE = 0.15
# Held-out predictions enough for a result to owe little to the luck of the folds.
STEADY = 12_000


class Chapter(Workspace, Page):
    """Takes the notebook's parameters, which are the options of `riskbook build`."""

    def __init__(
        self,
        study: str = "",
        profile: str = "standard",
        data_dir: str = "",
        out: str = "",
        jobs: int = 0,
        device: str = "cpu",
        scheduler: str = "",
    ) -> None:
        Workspace.__init__(self, study, profile, data_dir)
        Page.__init__(self, out, mock=self.study.mock)
        self.device, self.runner = device, Runner(jobs, scheduler)
        use_style()
        skip_cells(False)
        self.say(self.provenance())

    def needs(self, *features: str) -> None:
        """Alone in a cell, this starts a part that is left out unless the study `has` them all."""
        skip_cells(not all(map(self.has, features)))

    def models(self, *names: str, **settings: Any) -> dict[str, Any]:
        """Unfitted models by label. Each of `settings` goes to the models that have it."""
        overrides = {"device": self.device} | settings
        models = {
            listing(name).label: make_model(name, self.study, self.profile, **overrides)
            for name in names
        }
        known = {key.split("__")[-1] for model in models.values() for key in model.get_params()}
        if unknown := [key for key in settings if key not in known]:
            raise InputError(
                f"None of these models has the setting `{unknown[0]}`: {', '.join(names)}. "
                f"Their settings are: {', '.join(sorted(known))}."
            )
        return models

    def folds(self, scoring: int = 0) -> list[Split]:
        """The registry paper's repeated cross-validation, grouped by patient.

        With `scoring`, it is repeated until that many rows are scored, up to the profile's limit.
        """
        cohort, profile = self.registry.development, self.profile
        repeats = min(math.ceil(scoring / len(cohort)), profile.most_repeats) or profile.repeats
        return cross_validation(cohort, profile.folds, repeats, self.study.seed)

    def holdouts(self, dataset: Dataset | None = None) -> list[Split]:
        """The notes paper's random holdouts, of the notes unless another data set is given."""
        cohort = (dataset or self.notes).development
        return random_holdouts(cohort, self.profile.note_splits, HOLDOUT_SHARE, self.study.seed)

    def whole(self, dataset: Dataset) -> list[Split]:
        """One split that trains on every development row, to score the validation cohorts."""
        return [Split(np.arange(len(dataset.development)), np.arange(0))]

    def run(
        self,
        models: Mapping[str, Any],
        dataset: Dataset,
        splits: Sequence[Split] | Mapping[str, Sequence[Split]],
    ) -> Experiment:
        """Fit each model on each split. `splits` may also give each model's label its own."""
        score = self.score_of(dataset)
        scale = score.scale if score else "points"
        private = not self.study.patient_level
        return Experiment(models, dataset, splits, self.runner, self.study.seed, scale, private)

    def score_of(self, dataset: Dataset) -> Score | None:
        """What the study file says of this data set's existing score, if it has one."""
        column = getattr(dataset.development.score, "name", None)
        scores = [each.score for each in (self.study.registry, self.study.notes) if each]
        return next((score for score in scores if score and score.column == column), None)

    def held_out(
        self, models: Mapping[str, Any], dataset: Dataset, splits: Sequence[Split]
    ) -> pd.DataFrame:
        """Every outcome's predictions, for models as they would be put to use.

        The development cohort's come from `splits`, and the others' from one fit on all its rows.
        An existing score goes by its label: recalibrated and, if it is a risk, as published.
        """
        runs = [self.run(models, Dataset(dataset.development, {}), splits)]
        if dataset.validation:
            runs.append(self.run(models, dataset, self.whole(dataset)))
        parts = [run.predictions(outcome) for outcome in runs[0].outcomes for run in runs]
        names = dict.fromkeys(["model", "cohort", "outcome"], str)
        table = pd.concat([part.astype(names) for part in parts], ignore_index=True)
        if score := self.score_of(dataset):
            versions = [table.replace({"model": {SCORE: recalibrated_name(score.label)}})]
            for name, rows in table[table["model"] == SCORE].groupby("cohort", sort=False):
                if score.scale != "points":
                    written = np.asarray(runs[-1].cohorts[name].score)[rows["row"]]
                    risk = as_risk(written, score.scale)
                    versions.append(rows.assign(model=as_published(score.label), risk=risk))
            table = pd.concat(versions, ignore_index=True)
        return table

    def _prepared(self, dataset: Dataset, section: str) -> Dataset:
        if not self.study.patient_level:
            dataset = _without_rare_outcomes(without_few_unscored(dataset))
        return super()._prepared(dataset, section)


def _without_rare_outcomes(dataset: Dataset) -> Dataset:
    """An outcome's AUC and sensitivity are fractions of its count, and so would reveal it."""

    def common(cohort: Cohort, names: list[str]) -> Cohort:
        kept = [name for name in names if rarer_class(cohort, name) >= MIN_PATIENTS]
        return replace(
            cohort,
            outcomes=cohort.outcomes[kept],
            outcome_labels={name: cohort.outcome_labels[name] for name in kept},
            truth=None if cohort.truth is None else cohort.truth[kept],
        )

    development = common(dataset.development, list(dataset.development.outcomes))
    if development.outcomes.empty:
        raise InputError(
            f"Fewer than {MIN_PATIENTS} patients are with, or without, each outcome, and a book "
            "would reveal how many. Add rows, or use a composite made with `any_of`."
        )
    validation = {
        name: common(cohort, [each for each in development.outcomes if each in cohort.outcomes])
        for name, cohort in dataset.validation.items()
    }
    validation = {name: each for name, each in validation.items() if not each.outcomes.empty}
    return replace(dataset, development=development, validation=validation)
