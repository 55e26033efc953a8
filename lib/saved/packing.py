"""An estimator as JSON values and named arrays, and back. No pickle, and no name is imported."""

from pkgutil import resolve_name
from typing import Any

import numpy as np

# The names are part of the saved format. A class may move, but its name here must stay.
CLASSES = {
    "uan": "lib.registry.uan:UAN",
    "distilled-uan": "lib.registry.distilled:DistilledUAN",
    "bayesian-logistic": "lib.registry.bayes_lr:BayesianLogistic",
    "bootstrap-xgboost": "lib.registry.boosting:BootstrapXGBoost",
    "spline-logistic": "lib.registry.spline_lr:SplineLogistic",
    "ridge-logistic": "lib.registry.spline_lr:RidgeLogistic",
    "registry-blend": "lib.registry.blend:RegistryBlend",
    "imputer": "lib.registry.imputation:Imputer",
    "note-network": "lib.notes.model:NoteModel",
    "lab-regression": "lib.notes.baselines:LabRegression",
    "tfidf-regression": "lib.notes.baselines:TfidfRegression",
    "tuned-tfidf-regression": "lib.notes.baselines:TunedTfidfRegression",
    "note-blend": "lib.notes.blend.model:NoteBlend",
    "combined": "lib.combined:CombinedModel",
}
_NAMES = {path: name for name, path in CLASSES.items()}


def pack(value: Any, arrays: dict[str, Any], path: str = "model", fitted: bool = True) -> Any:
    """`value` as JSON, with its arrays moved to `arrays`.

    Every object in the result says what it is, so no variable's name can be taken for a tag.

    >>> pack({"array": [np.zeros(2), np.float32(1)]}, {})
    {'dict': {'array': [{'array': 'model/array/0'}, 1.0]}}
    """
    if isinstance(value, np.ndarray):
        arrays[path] = np.array(value, order="C")
        return {"array": path}
    if isinstance(value, dict):
        return {"dict": {k: pack(v, arrays, f"{path}/{k}", fitted) for k, v in value.items()}}
    if isinstance(value, list | tuple):
        return [pack(each, arrays, f"{path}/{i}", fitted) for i, each in enumerate(value)]
    if hasattr(value, "get_params"):
        settings = value.get_params(deep=False)
        settings.pop("device", None)
        return {
            "class": _NAMES[f"{type(value).__module__}:{type(value).__name__}"],
            "settings": pack(settings, arrays, f"{path}/settings", fitted=False),
            "state": pack(value.state(), arrays, path) if fitted else None,
        }
    return value.item() if isinstance(value, np.generic) else value


def unpack(value: Any, arrays: dict[str, Any]) -> Any:
    """The inverse of `pack`. Models come back on the CPU."""
    if isinstance(value, list):
        return [unpack(each, arrays) for each in value]
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    if "dict" in value:
        return {key: unpack(each, arrays) for key, each in value["dict"].items()}
    model = resolve_name(CLASSES[value["class"]])(**unpack(value["settings"], arrays))
    return model.restore(unpack(value["state"], arrays)) if value["state"] else model
