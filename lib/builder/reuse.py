"""Executed chapters, kept in the cache for as long as running them would give the same."""

import ast
import hashlib
import pickle
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

import lib
from lib.builder.notebooks import sets_parameters
from lib.data.study import Study
from lib.experiments.cache import Entry
from lib.paths import MOCK_STUDY

# Packages that compute or draw. They reach outside only by the functions or file names below.
_SELF_CONTAINED = re.compile(
    r"(lib|numpy|pandas|scipy|sklearn|statsmodels|torch|xgboost|shap|matplotlib|seaborn|adjustText"
    r"|collections|copy|dataclasses|functools|html|itertools|math|re|tempfile|textwrap|typing"
    r"|warnings)\b"
)
_OUTSIDE = re.compile(
    r"open|(read|fetch|load)_(?!analytes)\w+|load|loadtxt|loadmat|genfromtxt|fromfile|imread"
    r"|memmap|ExcelFile|HDFStore|Workspace|get_ipython|now|today"
)
_FILE_NAME = re.compile(r"[^\s]*\w\.[A-Za-z]\w{1,7}|(\w+:[/\\]|[~.]*/\w|\\\\\w).*")
_OWN_DATA = "Chapter(study, profile, data_dir, out, jobs, device, scheduler)"


def reaches_outside(notebook: NotebookNode) -> str | None:
    """What in the code may depend on more than the study, `lib` and the installed libraries."""
    for cell in notebook.cells:
        if cell.cell_type != "code":
            continue
        try:
            nodes = ast.walk(ast.parse(cell.source))
        except SyntaxError:
            return "a magic or shell command"
        for node in nodes:
            # A build replaces the paths that the first cell gives.
            if found := _calls_out(node) or (not sets_parameters(cell) and _names_data(node)):
                return f"`{found}`"
    return None


def _calls_out(node: ast.AST) -> str | None:
    match node:
        case ast.Import(names):
            modules = [alias.name for alias in names]
        case ast.ImportFrom(module):
            modules = [module or "."]
        case ast.Name(name) | ast.Attribute(_, name) | ast.alias(name):
            return name if _OUTSIDE.fullmatch(name) else None
        case _:
            return None
    return next((name for name in modules if not _SELF_CONTAINED.match(name)), None)


def _names_data(node: ast.AST) -> str | None:
    match node:
        case ast.Constant(str(text)) if _FILE_NAME.fullmatch(text):
            return text
        case ast.Name("study" | "data_dir" as name, ast.Store()):
            return name
        case ast.Call(ast.Name("Chapter")) if ast.unparse(node) != _OWN_DATA:
            return ast.unparse(node)
    return None


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_of(study: Study) -> dict[str, Path]:
    """The files that a study names, by their keys."""
    return {
        f"{name}.{key}": value
        for name in ("registry", "notes")
        for key, value in getattr(study, name) or []
        if isinstance(value, Path)
    }


@dataclass
class Executed:
    """A chapter as it ran, and its exports by their paths in the book."""

    notebook: NotebookNode
    exports: dict[str, bytes]


class Shelf:
    """The latest result of each step of a build, for one study under one profile."""

    def __init__(self, study: Study, parameters: dict[str, Any]) -> None:
        self._choices = [parameters[name] for name in ("study", "data_dir", "profile", "device")]
        package = Path(lib.__file__).parent
        code = sorted(p for kind in ("py", "yml", "csv") for p in package.rglob(f"*.{kind}"))
        self._files = [Path(parameters["study"] or MOCK_STUDY), *files_of(study).values(), *code]
        self._stamps = self._stamps_now()
        installed = [each.name for folder in sys.path for each in Path(folder).glob("*.dist-info")]
        digests = [path.is_file() and file_digest(path) for path in self._files]
        self._world = [sys.version, sorted(installed), digests]

    def _stamps_now(self) -> list[int | None]:
        return [path.stat().st_mtime_ns if path.exists() else None for path in self._files]

    def _entry(self, name: str) -> Entry:
        return Entry.of(f"build-{_digest(name, self._choices)}")

    def find(self, name: str, code: Sequence[str] = ()) -> Any:
        """What was kept under this name, unless anything that it came from has changed."""
        entry = self._entry(name)
        if entry.is_whole() and entry.read("key") == _digest(code, self._world):
            return entry.read("value")
        return None

    def keep(self, name: str, value: Any, code: Sequence[str] = ()) -> None:
        # After an edit during the build, it is unclear which version was read.
        if self._stamps == self._stamps_now():
            parts = {"key": _digest(code, self._world), "value": value}
            self._entry(name).write({part: pickle.dumps(each) for part, each in parts.items()})


def code_of(notebook: NotebookNode) -> list[str]:
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


def _digest(*values: Any) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()
