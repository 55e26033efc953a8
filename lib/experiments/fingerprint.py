"""Digests that are equal only when a fit would give the same result."""

import ast
import hashlib
import io
import sys
import sysconfig
import uuid
from dataclasses import is_dataclass
from functools import cache
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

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
    package = ".".join(path.parent.relative_to(_ROOT).parts)
    found = set()
    for node in ast.walk(ast.parse(_SOURCES[path])):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            found |= _files({f"{module}.{alias.name}" for alias in node.names})
        elif isinstance(node, ast.Import):
            found |= _files({alias.name for alias in node.names})
        elif isinstance(node, ast.Constant) and str(node.value).endswith((".yml", ".csv")):
            found.add(path.parent / str(node.value))
    return found & _SOURCES.keys()


def _files(names: set[str]) -> set[Path]:
    """The `lib` files that importing these names runs: each module, and the packages above it."""
    files = set()
    for name in names:
        place = _ROOT
        for part in name.split("."):
            place /= part
            files |= {place / "__init__.py", place.with_name(f"{part}.py")}
    return files & _SOURCES.keys()


def _closure(modules: set[str]) -> list[Path]:
    paths = _files(modules)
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


class _Pickler(cloudpickle.Pickler):
    """Notes the module of every class, function and object that it meets, at any depth."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, FunctionType):
            self.modules.add(value.__module__ or "__main__")
        else:
            kind = value if isinstance(value, type) else type(value)
            self.modules.update(base.__module__ for base in kind.__mro__)
        return super().reducer_override(value)


def _is_installed(name: str) -> bool:
    """Whether a module is Python's or a library's, and so changes only with its version."""
    if name.partition(".")[0] in sys.stdlib_module_names:
        file = getattr(sys.modules.get(name), "__file__", None)
        library = Path(sysconfig.get_path("stdlib")).resolve()  # Homebrew's is behind a link
        return not file or Path(file).resolve().is_relative_to(library)
    file = getattr(sys.modules.get(name.partition(".")[0]), "__file__", None) or ""
    return name != "__main__" and bool({"site-packages", "dist-packages"} & {*Path(file).parts})


class Fingerprint:
    """A digest of some values by their content, and the `lib` modules that they come from.

    `has_user_code` says that a value holds code from a notebook or a module of the user's. No
    digest can vouch for that, since it may import or read anything.
    """

    def __init__(self, *values: Any) -> None:
        self.modules: set[str] = set()
        self.has_user_code = False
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
        elif isinstance(value, BaseEstimator) or is_dataclass(type(value)):
            # Not just the parameters: `set_output` and a frozen estimator's fit are attributes.
            self._add((type(value), vars(value)))
        else:
            pickled = io.BytesIO()
            pickler = _Pickler(pickled)
            pickler.dump(value)
            self._hash.update(pickled.getvalue())
            for name in sorted(pickler.modules):
                self._add_module(name)

    def _add_module(self, name: str) -> None:
        package = name.partition(".")[0]
        if package == "lib":
            self.modules.add(name)
        elif _is_installed(name):
            self._add(str(getattr(sys.modules.get(package), "__version__", "")))
        else:
            self.has_user_code = True
