"""A study under a profile: its cohorts, loaded and checked when first asked for."""

import tempfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from filelock import FileLock

from lib.catalogue import check_models
from lib.data.checks import require_sound
from lib.data.cohort import Cohort, Dataset
from lib.data.link import link
from lib.data.study import load_study
from lib.errors import InputError
from lib.paths import MOCK_STUDY, cache_folder
from lib.profiles import get_profile
lazy from lib.experiments.fingerprint import Fingerprint
lazy from lib.mock.write import write_mock

FEATURES = ("registry", "notes", "linked", "mock")


def check_features(names: list[str]) -> None:
    if unknown := [name for name in names if name not in FEATURES]:
        raise InputError(f"A part of a chapter can need {', '.join(FEATURES)}: not {unknown[0]!r}.")


class Workspace:
    def __init__(
        self, study: Path | str = "", profile: str = "standard", data_dir: Path | str = ""
    ):
        self.profile = get_profile(profile)
        is_default = Path(study or MOCK_STUDY).resolve() == MOCK_STUDY
        if is_default and self.profile.mock_rows and not data_dir:
            data_dir = _generated_mock(self.profile.mock_rows)
        self.study = load_study(study, data_dir)
        check_models(self.study, self.profile)
        self.loaded: dict[str, Dataset] = {}

    def provenance(self) -> str:
        """Which data and profile a page comes from."""
        text = f"Data: {self.study.title}. Profile: {self.profile.name}."
        if self.study.mock:
            text += (
                " Every patient is invented: results are neither the papers' nor clinical evidence."
            )
        if self.profile.sample:
            text += " This is a test build on a sample of the rows, and its numbers mean nothing."
        return text

    def has(self, feature: str) -> bool:
        """Whether the study has a "registry", "notes", the two "linked" by id, or is "mock"."""
        check_features([feature])
        if feature == "linked":
            return self.has("registry") and self.has("notes") and self._linked is not None
        return bool(getattr(self.study, feature))

    def _whole(self, section: str) -> Dataset:
        if section not in self.loaded:
            if not self.has(section):
                raise InputError(f"The study file has no `{section}` section. Add one.")
            other = "notes" if section == "registry" else "registry"
            self.loaded |= require_sound(self.study.model_copy(update={other: None}))
            pa.default_memory_pool().release_unused()  # the file's text, many times its cohorts
        return self.loaded[section]

    @cached_property
    def _linked(self) -> Dataset | None:
        return link(self.study, self._whole("notes"), self._whole("registry"))

    @cached_property
    def registry(self) -> Dataset:
        return self._prepared(self._whole("registry"), "registry")

    @cached_property
    def registry_in_time(self) -> Dataset:
        """The registry with just the variables that are known at the study's `predict_at`."""
        known = self.registry.development.known_at(self.study.predict_at)
        if not known:
            raise InputError("No variable is known at `predict_at`. Check each one's `timing`.")
        return self.registry.only(known)

    @cached_property
    def notes(self) -> Dataset:
        return self._prepared(self._whole("notes"), "notes")

    @cached_property
    def linked(self) -> Dataset:
        """The notes, with their registry variables known at `predict_at` beside the text."""
        if self._linked is None:
            raise InputError(
                "Too few notes have a row in the registry. Give both sections of the study file "
                "an `id` column that holds the same ids."
            )
        return self._prepared(self._linked, "notes")

    def _prepared(self, dataset: Dataset, section: str) -> Dataset:
        """The rows that the profile uses."""
        if not self.profile.sample:
            return dataset
        size = self.profile.sample[section]
        validation = {name: _sample(cohort, size) for name, cohort in dataset.validation.items()}
        return replace(
            dataset, development=_sample(dataset.development, size), validation=validation
        )


def _sample(cohort: Cohort, size: int) -> Cohort:
    """Random rows, and enough of each outcome's two classes for every fold."""
    order = np.random.default_rng(0).permutation(len(cohort))
    labels = cohort.outcomes.to_numpy()[order]
    enough = [order[column == value][:20] for column in labels.T for value in (0, 1)]
    return cohort.take(np.unique(np.concatenate([order[:size], *enough])))


def _generated_mock(rows: int) -> Path:
    folder = cache_folder() / f"mock-{Fingerprint(write_mock, rows).hexdigest()[:16]}"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            unfinished = Path(tempfile.mkdtemp(dir=folder.parent))
            write_mock(unfinished, rows=rows)
            unfinished.rename(folder)
    return folder
