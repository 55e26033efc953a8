"""`riskbook fit`: train one model on all of a study's development rows, and describe it."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lib import __version__
from lib.catalogue import RECOMMENDED, Source, check_models, listing, make_model
from lib.data.checks import require_sound
from lib.data.cohort import Cohort
from lib.data.new_rows import Descriptions, describe_variables, parse_fields
from lib.data.study import Study
from lib.data.table import column_key
from lib.devices import check_device
from lib.errors import InputError
from lib.experiments.experiment import seeded
from lib.privacy import MIN_PATIENTS, show_share
from lib.registry.rebalancing import RebalancedModel
from lib.saved import folder
from lib.saved.card import INTENDED_USE, Card, NoteColumns, OutcomeCard, RegistryColumns
from lib.saved.model import SavedModel, load_model, parts_of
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
    check_models(work.study, work.profile)
    work.loaded.update(require_sound(work.study))
    name = model or _recommended(work)
    source = listing(name).source
    for section in ("registry", "notes"):
        if source in (section, "linked") and not work.has(section):
            raise InputError(
                f"The model {name} needs a `{section}` section, which {study or 'the study'} "
                "lacks. Choose another --model, or leave it out."
            )
    cohort = getattr(work, "registry_in_time" if source == "registry" else source).development
    if not work.study.patient_level:
        cohort = without_small_counts(cohort, source == "linked", tell or warnings.warn)
    estimator = _untrained(name, work, epochs, device)
    examples = _given_examples(work) if source != "notes" else {}
    if tell:
        tell(f"Training {name} on {len(cohort):,} rows.")

    estimator.fit(cohort.data, cohort.outcomes, cohort.patients)
    if isinstance(estimator, RebalancedModel):
        estimator.recalibrate(cohort.data, cohort.outcomes, cohort.patients)

    variables = _variables_used(estimator, cohort)
    card = _card(name, source, work.study, cohort, variables, _examples(examples, variables))
    folder.write(out, estimator, card)
    return load_model(out)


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
        overrides |= {"epochs": epochs, "patience": None, "keep_best": False}
    estimator = make_model(name, work.study, work.profile, **overrides)
    settings = estimator.get_params()
    if epochs is not None and not any(key.split("__")[-1] == "epochs" for key in settings):
        raise InputError(f"The model {name} is not trained in epochs. Leave out --epochs.")
    if not work.study.patient_level:
        # A study file may ask for more patients than this, but not for fewer.
        floors = [key for key in settings if key.split("__")[-1] == "min_patients"]
        estimator.set_params(**{key: max(settings[key], MIN_PATIENTS) for key in floors})
    return seeded(estimator, work.study.seed, 0)


def _variables_used(estimator: Any, cohort: Cohort) -> dict[str, dict[str, Any]]:
    """Without the variables and categories that the model never saw, and so would ignore."""
    if not cohort.variables:
        return {}
    registry = parts_of(estimator, has_notes=False).registry
    schema = (getattr(registry, "imputer_", None) or registry).schema_
    used = {name: each for name, each in describe_variables(cohort).items() if name in schema.names}
    for name, seen in schema.levels.items():
        used[name]["levels"] = [level for level in used[name]["levels"] if level in seen]
    return used


def _given_examples(work: Workspace) -> dict[str, dict[str, Any]]:
    assert work.study.registry
    given = work.study.registry.example_patients
    variables = describe_variables(work.registry.development) if given else {}
    names = {column_key(name): name for name in variables}
    examples = {
        title: {names.get(column_key(key), key): value for key, value in values.items()}
        for title, values in given.items()
    }
    for title, values in examples.items():
        if errors := parse_fields(values, variables)[1]:
            name = min(errors)
            raise InputError(
                f"The study file, key `registry.example_patients.{title}.{name}`: {errors[name]}"
            )
    return examples


def _examples(given: Descriptions, variables: Descriptions) -> dict[str, dict[str, str]]:
    """The study's invented patients, or ones made of quartiles, as a form would hold them."""
    given = given or {
        title: {name: each["quartiles"][i] for name, each in variables.items() if each["quartiles"]}
        for i, title in enumerate(["Lower quartiles", "Medians", "Upper quartiles"])
    }

    def as_field(name: str, value: Any) -> str:
        if variables[name]["type"] == "binary":
            return "yes" if value else "no"
        return value if isinstance(value, str) else f"{value:.12g}"

    rows = {title: parse_fields(values, variables)[0] for title, values in given.items()}
    return {
        title: {name: as_field(name, row[name][0]) for name in row}
        for title, row in rows.items()
        if not row.empty
    }


def _card(
    name: str,
    source: Source,
    study: Study,
    cohort: Cohort,
    variables: dict[str, dict[str, Any]],
    examples: dict[str, dict[str, str]],
) -> Card:
    registry = study.registry if source != "notes" else None
    notes = study.notes if source != "registry" else None
    section = notes or registry
    assert section
    definitions = {outcome.name: outcome.definition for outcome in section.outcomes}
    outcomes = {
        outcome: OutcomeCard(
            label=cohort.outcome_labels[outcome],
            definition=definitions[outcome],
            events=show_share(int(labels.sum()), int(labels.count()), patient_level=True),
        )
        for outcome, labels in cohort.outcomes.items()
    }
    return Card(
        model=name,
        label=listing(name).label,
        riskbook=__version__,
        intended_use=INTENDED_USE,
        data=study.title,
        credit=study.credit,
        mock=study.mock,
        rows=f"{len(cohort):,}",
        # Only the columns: the values that a filter keeps could be ids or names.
        restricted_by=list(section.include),
        predict_at=study.predict_at,
        outcomes=outcomes,
        registry=RegistryColumns(**registry.model_dump()) if registry else None,
        notes=NoteColumns(**notes.model_dump()) if notes else None,
        variables=variables,
        examples=examples,
        analytes=study.analytes if notes else {},
    )
