"""`riskbook fit`: train one model on all of a study's development rows, and describe it."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from lib.catalogue import RECOMMENDED, listing, made_private, make_model
from lib.data.cohort import Cohort
from lib.data.entries import example_patients
from lib.devices import check_device
from lib.errors import InputError
from lib.experiments.experiment import seeded
from lib.registry.rebalancing import RebalancedModel
from lib.saved import folder
from lib.saved.card import VariableCard
from lib.saved.conflicts import Conflicts
from lib.saved.describe import describe_variables, make_card
from lib.saved.model import SavedModel, load_model
from lib.saved.parts import parts_of
from lib.saved.small_counts import without_small_counts
from lib.workspace import Workspace


def fit_model(
    study: Path | str,
    out: Path | str,
    model: str | None = None,
    epochs: int | None = None,
    data_dir: Path | str = "",
    device: str = "cpu",
    tell: Callable[[str], None] | None = None,
) -> SavedModel:
    """Train the named model, or the recommended one, and save it in the folder `out`."""
    out = Path(out).expanduser()
    folder.check_target(out)
    check_device(device)
    if model:
        listing(model)
    work = Workspace(study, "standard", data_dir)
    name = model or _recommended(work)
    if epochs and not model and name == RECOMMENDED["notes"]:
        name = "textcnn-reader"  # the best model of notes that has epochs
    source = listing(name).source
    for section in ("registry", "notes"):
        if source in (section, "linked") and not work.has(section):
            raise InputError(
                f"The model {name} needs a `{section}` section, which {study or 'the study'} "
                "lacks. Choose another --model, or leave it out."
            )
    dataset = getattr(work, "registry_in_time" if source == "registry" else source)
    cohort = dataset.development
    if not work.study.patient_level:
        cohort = without_small_counts(dataset, source == "linked", tell or warnings.warn)
    estimator = _untrained(name, work, epochs, device)
    examples = pd.DataFrame()
    if work.study.registry and source != "notes":
        given = work.study.registry.example_patients
        examples = example_patients(given, work.registry.development.variables)
    if tell:
        tell(f"Training {name} on {len(cohort):,} rows.")

    with warnings.catch_warnings():
        if tell:
            warnings.showwarning = lambda message, *_, **__: tell(str(message))
        _train(estimator, cohort, has_notes=source != "registry")
    variables = _variables_used(estimator, cohort)
    conflicts = Conflicts.learn(cohort.data, cohort.patients, variables) if variables else None
    card = make_card(name, work, cohort, variables, examples)
    if tell and (unsaved := [column for column, wanted in card.filters if wanted is None]):
        tell(
            "Saved without its values, which are rare or seem to be ids or people, so `predict` "
            f"cannot apply it: `include` for {', '.join(unsaved)}. If they are only taken for "
            "people, give the column a `label` that ends in 'type'."
        )
    folder.write(out, estimator, card, conflicts)
    return load_model(out)


def _train(estimator: Any, cohort: Cohort, has_notes: bool) -> None:
    estimator.fit(cohort.data, cohort.outcomes, cohort.patients)
    if isinstance(estimator, RebalancedModel):
        estimator.recalibrate(cohort.data, cohort.outcomes, cohort.patients)
    notes = parts_of(estimator, has_notes).notes
    if notes and notes.familiarity_ is None:
        notes.learn_familiarity(cohort.data["text"], cohort.patients)


def _recommended(work: Workspace) -> str:
    if work.has("linked"):
        return RECOMMENDED["linked"]
    if work.has("registry") and work.has("notes"):
        raise InputError(
            "The study's registry and notes share too few ids for the combined model. Choose one: "
            f"--model {RECOMMENDED['registry']} for the registry, or "
            f"--model {RECOMMENDED['notes']} for the notes."
        )
    return RECOMMENDED["registry" if work.has("registry") else "notes"]


def _untrained(name: str, work: Workspace, epochs: int | None, device: str) -> Any:
    overrides: dict[str, Any] = {"device": device, "recalibrate": True}
    if epochs is not None:
        overrides |= {"epochs": epochs, "patience": None, "keep_best": False, "network": True}
    estimator = make_model(name, work.study, work.profile, **overrides)
    settings = estimator.get_params()
    if epochs is not None and not any(key.split("__")[-1] == "epochs" for key in settings):
        raise InputError(f"The model {name} is not trained in epochs. Leave out --epochs.")
    if not work.study.patient_level:
        made_private(estimator)
    return seeded(estimator, work.study.seed, 0)


def _variables_used(estimator: Any, cohort: Cohort) -> dict[str, VariableCard]:
    """Without the variables and categories that the model never saw, and so would ignore."""
    if not cohort.variables:
        return {}
    registry = parts_of(estimator, has_notes=False).registry
    schema = (getattr(registry, "imputer_", None) or registry).schema_
    used = {name: each for name, each in describe_variables(cohort).items() if name in schema.names}
    for name, seen in schema.levels.items():
        levels = [level for level in used[name].levels or [] if level in seen]
        used[name] = used[name].model_copy(update={"levels": levels})
    return used
