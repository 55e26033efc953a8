"""Which chapters a build runs, and the table of contents that lists them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from nbformat import NotebookNode

from lib.builder.notebooks import select_parts
from lib.errors import InputError

BRIEF = "notebooks/00_in_brief"


def contents(
    source: Path, features: set[str], chosen: Sequence[str] = ()
) -> tuple[dict[str, Any], dict[str, NotebookNode]]:
    """The table of contents and its notebooks, less those not chosen or that the study lacks.

    A book on real patients opens with the study in brief, which changes places with the first page.
    """
    toc = yaml.safe_load((source / "_toc.yml").read_bytes())
    entries = [entry for part in toc["parts"] for entry in part["chapters"]]
    for entry in entries:
        entry["file"] = entry["file"].removesuffix(".ipynb")
    names = [entry["file"] for entry in entries if entry["file"].startswith("notebooks/")]
    notebooks = {
        name: select_parts(source / f"{name}.ipynb", features) for name in _picked(names, chosen)
    }
    chapters = {name: notebook for name, notebook in notebooks.items() if notebook}
    if chosen and not chapters:
        raise InputError("The study lacks the data for those --chapters. Choose others.")
    left_out = set(names) - chapters.keys()
    for part in toc["parts"]:
        part["chapters"] = [entry for entry in part["chapters"] if entry["file"] not in left_out]
    if BRIEF in chapters and "mock" not in features:
        brief = next(entry for entry in entries if entry["file"] == BRIEF)
        toc["root"], brief["file"] = BRIEF, toc["root"]
    return toc | {"parts": [part for part in toc["parts"] if part["chapters"]]}, chapters


def _picked(names: list[str], chosen: Sequence[str]) -> list[str]:
    """
    >>> _picked(["notebooks/01_data", "notebooks/08_uan", "notebooks/11_better"], ["uan,1"])
    ['notebooks/01_data', 'notebooks/08_uan']
    """
    picked = set()
    for word in re.findall(r"[^\s,]+", " ".join(chosen).lower()):
        wanted = f"_{Path(word).stem.lstrip('0')}_"
        if not (found := [name for name in names if wanted in f"_{Path(name).name.lstrip('0')}_"]):
            known = ", ".join(Path(name).name for name in names)
            raise InputError(f"--chapters names {word!r}, and the chapters are: {known}.")
        picked.update(found)
    return [name for name in names if name in picked or not chosen]
