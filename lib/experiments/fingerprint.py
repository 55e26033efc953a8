"""Digests that are equal only when a fit would give the same result."""

import ast
import hashlib
import sys
import uuid
from dataclasses import is_dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator

LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "torch", "numba", "zuko")
_ROOT = Path(__file__).resolve().parents[2]
# Read once, at import: what is on disk later need not be what this process runs.
_SOURCES = {
    path: path.read_bytes()
    for pattern in ("*.py", "*.yml", "*.csv")
    for path in (_ROOT / "lib").rglob(pattern)
}
_THIS_PROCESS = uuid.uuid4().hex


@cache
def _imports(path: Path) -> set[Path]:
    """The `lib` modules that a module imports anywhere, and the data files that it names."""
    if path.suffix != ".py":
        return set()
    found = set()
    for node in ast.walk(ast.parse(_SOURCES[path])):
        if isinstance(node, ast.ImportFrom):
            found |= {
                _path(f"{node.module}{end}") for end in ["", *(f".{n.name}" for n in node.names)]
            }
        elif isinstance(node, ast.Import):
            found |= {_path(alias.name) for alias in node.names}
        elif isinstance(node, ast.Constant) and str(node.value).endswith((".yml", ".csv")):
            found.add(path.parent / str(node.value))
    return found & _SOURCES.keys()


def _path(module: str) -> Path:
    return _ROOT / f"{module.replace('.', '/')}.py"


def _closure(modules: set[str]) -> list[Path]:
    paths = set(map(_path, modules)) & _SOURCES.keys()
    while added := set().union(*map(_imports, paths)) - paths:
        paths |= added
    return sorted(paths)


@cache
def versions() -> dict[str, str]:
    """Of the libraries that fits depend on."""
    try:
        xgboost = version("xgboost-cpu")
    except ModuleNotFoundError:
        xgboost = version("xgboost")
    return {name: version(name) for name in LIBRARIES} | {"xgboost": xgboost}


def code_digest(modules: set[str]) -> str:
    """Of the libraries' versions, and of these `lib` modules and all that they import."""
    sources = [_SOURCES[path] for path in _closure(modules)]
    return hashlib.sha256(repr((versions(), sources)).encode()).hexdigest()


def edited(modules: set[str]) -> list[str]:
    """The files behind these modules that have changed since this process read them."""
    return [p.name for p in _closure(modules) if not p.exists() or p.read_bytes() != _SOURCES[p]]


class Fingerprint:
    """A digest of some values by their content, and the `lib` modules that they come from."""

    def __init__(self, *values: Any) -> None:
        self.modules: set[str] = set()
        self._hash = hashlib.sha256()
        self._add(values)

    def hexdigest(self) -> str:
        # After an edit it is unclear which code runs, so the result is for this process alone.
        private = _THIS_PROCESS if edited(self.modules) else ""
        code = code_digest(self.modules)
        return hashlib.sha256(f"{self._hash.hexdigest()}{code}{private}".encode()).hexdigest()

    def _add(self, value: Any) -> None:
        self._hash.update(f"<{type(value).__name__}>".encode())
        if value is None or isinstance(value, str | int | float | np.generic):
            self._hash.update(repr(value).encode())
        elif isinstance(value, list | tuple):
            for part in (len(value), *value):
                self._add(part)
        elif isinstance(value, dict | pd.DataFrame):
            self._add(list(value.items()))
        elif isinstance(value, pd.Series):
            if isinstance(value.dtype, pd.CategoricalDtype):
                self._add((list(value.cat.categories), value.cat.ordered))
            hashes = pd.util.hash_pandas_object(value, index=False)
            self._add((str(value.dtype), hashes.to_numpy()))
        elif isinstance(value, np.ndarray) and value.dtype != object:
            self._add((str(value.dtype), value.shape))
            self._hash.update(value.tobytes())
        elif isinstance(value, FrozenEstimator):
            self._add((type(value.estimator), vars(value.estimator)))
        elif isinstance(value, BaseEstimator):
            self._add((type(value), value.get_params(deep=False)))
        elif is_dataclass(value) and not isinstance(value, type):
            self._add(vars(value))
        else:
            # Code from a notebook is pickled with its content, and anything else by its name.
            self._hash.update(cloudpickle.dumps(value))
            for origin in getattr(value, "__mro__", [value]):
                self._add_module(getattr(origin, "__module__", None) or type(origin).__module__)

    def _add_module(self, name: str) -> None:
        package = name.partition(".")[0]
        if package == "lib":
            self.modules.add(name)
        elif file := getattr(sys.modules.get(name), "__file__", None):
            self._add(str(getattr(sys.modules[package], "__version__", "")))
            self._hash.update(Path(file).read_bytes())
