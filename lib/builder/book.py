"""`riskbook build`: check the study, execute the chapters, render them and publish the result."""

import json
import shutil
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from nbformat import NotebookNode

from lib.builder.chapters import execute_all, reusable
from lib.builder.contents import contents
from lib.builder.first_page import write_summaries
from lib.builder.folder import OutputFolder
from lib.builder.notebooks import Said, write_download, write_page, write_prose
from lib.builder.render import Renderer
from lib.builder.reuse import Executed, Shelf, file_digest, files_of
from lib.data.checks import require_sound
from lib.errors import InputError
from lib.experiments.cluster import connect
from lib.experiments.fingerprint import versions
from lib.paths import SOURCES
from lib.workspace import FEATURES, Workspace

_EDITABLE = ("_config.yml", "_toc.yml", "book", "notebooks")


def copy_sources(folder: Path) -> None:
    """The book's pages and notebooks, for a user to edit and build with `--source`."""
    if taken := [name for name in _EDITABLE if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]} exists already. Copy into a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in _EDITABLE:
        copy = shutil.copytree if (SOURCES / name).is_dir() else shutil.copy
        copy(SOURCES / name, folder / name)


def build(
    parameters: dict[str, Any],
    out: Path | None = None,
    source: Path | None = None,
    chosen: Sequence[str] = (),
) -> Path:
    """Build the book and return its first page. `parameters` are those of a notebook.

    `chosen` picks chapters by their numbers or words of their file names. By default, all.
    """
    start = time.perf_counter()
    source = source or SOURCES
    if absent := [name for name in _EDITABLE if not (source / name).exists()]:
        raise InputError(
            f"{source} has no {absent[0]}. Give --source a folder from `riskbook copy`."
        )
    work = Workspace(parameters["study"], parameters["profile"], parameters["data_dir"])
    if parameters["scheduler"]:
        connect(parameters["scheduler"]).close()
    shelf = Shelf(work.study, parameters)
    toc, chapters = contents(source, _checked_features(work, shelf), chosen)
    record = _record(work, parameters)
    folder = OutputFolder(out or Path("build", f"{work.study.name}-{work.profile.name}"))
    pages = folder.stage / "pages"
    with folder.claimed(), closing(Renderer(pages)) as renderer:
        shutil.copytree(source / "book", pages / "book")
        (pages / "notebooks").mkdir()
        _configure(source, pages, toc, work.provenance())
        reused = reusable(chapters, shelf)
        waiting = {name: notebook for name, notebook in chapters.items() if name not in reused}
        said = _write_drafts(chapters, reused, pages)
        if reused and waiting:
            renderer.draft()
        executed, seconds = execute_all(waiting, shelf, folder.stage / "running", parameters)
        renderer.wait_for_draft()
        new = {name: pages / f"{name}.ipynb" for name in waiting}
        for name, path in new.items():
            said[name] = write_page(chapters[name], executed[name].notebook, path)
        for name in chapters:
            for export, content in (reused | executed)[name].exports.items():
                (folder.stage / export).parent.mkdir(parents=True, exist_ok=True)
                (folder.stage / export).write_bytes(content)
        summaries = write_summaries(pages / "book", chapters, said)
        html = renderer.finish([*new.values(), *summaries]).rename(folder.stage / "html")
        for name in chapters:
            write_download(source / f"{name}.ipynb", html / f"{name}.ipynb")
        for exports in (folder.stage / "tables", folder.stage / "figures"):
            if exports.exists():
                shutil.copytree(exports, html / exports.name)
        record["reused"] = list(reused)
        record["seconds"] = seconds | {"total": round(time.perf_counter() - start, 1)}
        (folder.stage / "run.json").write_text(json.dumps(record, indent=2), encoding="utf-8")
        folder.publish()
    return folder.path / "html" / "index.html"


def _checked_features(work: Workspace, shelf: Shelf) -> set[str]:
    """What the study has, once it has passed its checks: now, or as it is in an earlier build."""
    if (features := shelf.find("features")) is None:
        work.loaded.update(require_sound(work.study))
        features = set(filter(work.has, FEATURES))
        work.loaded.clear()
        shelf.keep("features", features)
    return features


def _write_drafts(
    chapters: dict[str, NotebookNode], reused: dict[str, Executed], pages: Path
) -> dict[str, list[Said]]:
    """The pages of reused chapters, and the prose of the others. Gives what the former said."""
    said = {}
    for name, notebook in chapters.items():
        if name in reused:
            said[name] = write_page(notebook, reused[name].notebook, pages / f"{name}.ipynb")
        else:
            write_prose(notebook, pages / f"{name}.ipynb")
    write_summaries(pages / "book", {}, {})
    return said


def _configure(source: Path, pages: Path, toc: dict[str, Any], provenance: str) -> None:
    config = yaml.safe_load((source / "_config.yml").read_bytes())
    config["html"]["announcement"] = f'<span class="tex2jax_ignore">{escape(provenance)}</span>'
    # On paper, every sheet says whose data these are.
    text = "".join(each if each.isalnum() else f"\\{ord(each):06x} " for each in provenance)
    with (pages / "book/_static/riskbook.css").open("a", encoding="utf-8") as style:
        style.write(f'\n@page {{ @top-center {{ content: "{text}"; font: 8pt sans-serif; }} }}\n')
    for name, content in {"_config.yml": config, "_toc.yml": toc}.items():
        (pages / name).write_text(yaml.safe_dump(content), encoding="utf-8")


def _record(work: Workspace, parameters: dict[str, Any]) -> dict[str, Any]:
    """What is needed to repeat the build. It holds no local path."""
    inputs = {
        key: {"file": path.name, "sha256": file_digest(path)}
        for key, path in files_of(work.study).items()
    }
    tools = {name: version(name) for name in ("riskbook", "shap", "papermill", "jupyter-book")}
    return {
        "title": work.study.title,
        "seed": work.study.seed,
        "profile": asdict(work.profile),
        "models": work.study.models,
        "options": {key: parameters[key] for key in ("jobs", "device")},
        "inputs": inputs,
        "versions": {"python": sys.version.split()[0]} | tools | versions(),
    }
