"""What every notebook starts with: the study, its models, a way to fit them, and the page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from lib.catalogue import listing, make_model
from lib.data.cohort import Dataset
from lib.data.table import column_key
from lib.experiments.experiment import Experiment, Split, cross_validation, random_holdouts
from lib.experiments.runner import Runner
from lib.report.page import Page
from lib.report.parts import skip_cells
from lib.report.style import use_style
from lib.workspace import Workspace

PUBLISHED = yaml.safe_load(Path(__file__).with_name("published.yml").read_bytes())
HOLDOUT_SHARE = 0.15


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
        Page.__init__(self, out)
        self.device, self.runner = device, Runner(jobs, scheduler)
        use_style()
        skip_cells(False)
        self.say(self.provenance())

    def needs(self, *features: str) -> None:
        """Alone in a cell, this starts a part that is left out unless the study `has` them all."""
        skip_cells(not all(map(self.has, features)))

    def models(self, *names: str, **settings: Any) -> dict[str, Any]:
        """Unfitted models by label. Each of `settings` goes to the models that have it."""
        settings = {"device": self.device} | settings
        models = {
            listing(n).label: make_model(n, self.study, self.profile, **settings) for n in names
        }
        for name, model in zip(names, models.values(), strict=True):
            if name.startswith("bayes-lr") and model.variables is None:
                model.set_params(variables=self.shared_variables())
        return models

    def shared_variables(self) -> list[str]:
        """The registry variables that the external cohort also has; all, if there is none."""
        development = self.registry.development
        external = self.registry.validation.get("external", development)
        return [name for name in development.data if name in external.data]

    def variable_sets(self) -> dict[str, list[str]]:
        """What other sites might collect: the study file's sets, and the external cohort's."""
        section, names = self.study.registry, self.registry.development.data.columns
        sets = {"External cohort's": self.shared_variables()}
        for label, given in section.variable_sets.items() if section else []:
            sets[label] = [name for name in names if column_key(name) in map(column_key, given)]
        return sets

    def folds(self) -> list[Split]:
        """The registry paper's repeated cross-validation, grouped by patient."""
        profile = self.profile
        return cross_validation(
            self.registry.development, profile.folds, profile.repeats, self.study.seed
        )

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
        """Fit each model on each split. A TextLSTM takes only the profile's first `lstm_splits`."""
        if not isinstance(splits, Mapping):
            slow = [n for n, m in models.items() if getattr(m, "architecture", "") == "textlstm"]
            splits = dict.fromkeys(models, splits) | dict.fromkeys(
                slow, splits[: self.profile.lstm_splits]
            )
        return Experiment(models, dataset, splits, self.runner, self.study.seed)
