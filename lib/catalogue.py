"""Every model by name: its label, its class and its settings."""

from fnmatch import fnmatch
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from lib.base.settings import validated
from lib.data.study import Study
from lib.errors import InputError
from lib.notes.recipes import IMPROVED
from lib.privacy import MIN_PATIENTS
from lib.profiles import Profile

Source = Literal["registry", "notes", "linked"]


class Listing(NamedTuple):
    label: str
    source: Source
    estimator: str  # imported on use, since torch and XGBoost are slow to load
    settings: dict[str, Any]
    imputation: str | None = None


IMPUTER = "lib.registry.imputation:Imputer"
_UAN, _NOTE = "lib.registry.uan:UAN", "lib.notes.model:NoteModel"
_LABS = "lib.notes.baselines:LabRegression"
ARCHITECTURES = {"textcnn": "TextCNN", "textlstm": "TextLSTM"}
EMBEDDINGS = {"basic": "Basic", "rooc": "ROOC", "scalenum": "ScaleNum", "attntonum": "AttnToNum"}

MODELS = {
    "uan-gvi": Listing("UAN-GVI", "registry", _UAN, {"uncertainty": "gvi"}),
    "uan-pn": Listing("UAN-PN", "registry", _UAN, {"uncertainty": "pn"}),
    **{
        name + ending: Listing(label + remark, "registry", estimator, {}, imputation)
        for name, label, estimator in [
            ("bayes-lr", "Bayesian LR", "lib.registry.bayes_lr:BayesianLogistic"),
            ("xgboost", "XGBoost", "lib.registry.boosting:BootstrapXGBoost"),
        ]
        for ending, remark, imputation in [
            ("", "", None),
            ("-simple", " + simple", "simple"),
            ("-mice", " + MICE", "mice"),
        ]
    },
    "spline-lr": Listing("Spline LR", "registry", "lib.registry.spline_lr:SplineLogistic", {}),
    "registry-blend": Listing("Registry blend", "registry", "lib.registry.blend:RegistryBlend", {}),
    "ridge-lr": Listing("Ridge LR", "registry", "lib.registry.spline_lr:RidgeLogistic", {}),
    "uan-distilled": Listing(
        "Distilled UAN", "registry", "lib.registry.distilled:DistilledUAN", {}
    ),
    **{
        f"{a}-{e}": Listing(
            f"{first} {second}", "notes", _NOTE, {"architecture": a, "embedding": e}
        )
        for a, first in ARCHITECTURES.items()
        for e, second in EMBEDDINGS.items()
    },
    "labs-lr": Listing("Lab values LR", "notes", _LABS, {"context": "window"}),
    "tfidf-lr": Listing("TF-IDF LR", "notes", "lib.notes.baselines:TfidfRegression", {}),
    "tfidf-tuned": Listing(
        "Tuned TF-IDF LR", "notes", "lib.notes.baselines:TunedTfidfRegression", {}
    ),
    "reader-lr": Listing("Lab reader LR", "notes", _LABS, {"context": "reader"}),
    "textcnn-reader": Listing(
        "Improved AttnToNum", "notes", _NOTE, IMPROVED | {"recalibrate": True}
    ),
    "note-blend": Listing("Note blend", "notes", "lib.notes.blend.model:NoteBlend", {}),
    "combined": Listing("Combined", "linked", "lib.combined:CombinedModel", {}),
}
REGISTRY_PAPER = tuple(MODELS)[:8]
TEXTCNN, TEXTLSTM = (tuple(f"{a}-{e}" for e in EMBEDDINGS) for a in ARCHITECTURES)
NOTE_BASELINES = ("labs-lr", "tfidf-lr")
RECOMMENDED = {"registry": "registry-blend", "notes": "note-blend", "linked": "combined"}
# A part of the combined model is the network instead, if the study file sets what only that has.
_NETWORKS = {"registry": "uan-distilled", "notes": "textcnn-reader"}


def listing(name: str) -> Listing:
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. Use one of: {', '.join(MODELS)}.")
    return MODELS[name]


def make_model(name: str, study: Study, profile: Profile, **overrides: Any) -> Any:
    """The unfitted model, with the profile's settings and then the study file's.

    Each of `overrides`, such as `device`, is set on every part of the model that has it.
    """
    entry = listing(name)
    settings = dict(entry.settings)
    if entry.imputation:
        settings["imputer"] = resolve_name(IMPUTER)(entry.imputation)
    chosen: dict[str, Any] = {}
    for pattern, given in study.models.items():
        chosen |= given if fnmatch(name, pattern) else {}
    if entry.source == "linked":
        for source in ("notes", "registry"):
            settings[f"{source}_model"] = _part(source, chosen, study, profile)
    model = resolve_name(entry.estimator)(**settings)
    for pattern, budget in profile.settings.items():
        if fnmatch(name, pattern):
            model.set_params(**budget)
    known = model.get_params()
    if unknown := [key for key in chosen if key not in known]:
        raise InputError(
            f"The study file's `models` gives {name} the unknown setting `{unknown[0]}`. "
            f"Its settings are: {', '.join(known)}."
        )
    overrides = {"analytes": study.analytes or None} | overrides
    shared = {key: overrides[end] for key in known if (end := key.split("__")[-1]) in overrides}
    try:
        model = validated(model.set_params(**chosen | shared))
    except InputError as error:
        raise InputError(f"In the study file's `models`, for {name}: {error}") from None
    # The book then judges a default model as `fit` will save it.
    return (
        made_private(model) if name in RECOMMENDED.values() and not study.patient_level else model
    )


def made_private(model: Any) -> Any:
    """The model, set to keep nothing of few patients. It may have been asked for more already."""
    floors = {key: n for key, n in model.get_params().items() if key.endswith("min_patients")}
    return model.set_params(**{key: max(n, MIN_PATIENTS) for key, n in floors.items()})


def _part(source: str, chosen: dict[str, Any], study: Study, profile: Profile) -> Any:
    part, prefix = make_model(RECOMMENDED[source], study, profile), f"{source}_model__"
    asked = {key.removeprefix(prefix) for key in chosen if key.startswith(prefix)}
    return (
        part if asked <= set(part.get_params()) else make_model(_NETWORKS[source], study, profile)
    )


def check_models(study: Study, profile: Profile) -> None:
    """Refuse a mistake under the study file's `models` before any work is done."""
    for pattern in study.models:
        for name in [name for name in MODELS if fnmatch(name, pattern)] or [pattern]:
            make_model(name, study, profile)
