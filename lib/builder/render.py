"""Jupyter Book, in processes of its own that get on with their work while the chapters run."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from lib.builder.notebooks import collector_as_here
from lib.errors import BuildError

_LOAD = """
import sys
sys.modules["rfc3987_syntax"] = None  # as in lib.builder
import jupyter_book.sphinx, myst_nb.sphinx_ext, sphinx.builders.html, sphinx_book_theme
import sphinxcontrib.bibtex
from jupyter_book.cli.main import main
"""
_WAIT = "sys.stdin.read() or sys.exit()  # there is no word if the build was killed\n"


class Renderer:
    """Turns the folder `pages` into HTML. It loads at once, and reads the pages when asked.

    After a `draft`, `finish` renders only the files that are marked as `changed`.
    """

    def __init__(self, pages: Path) -> None:
        self._pages = pages
        self._final = self._start(_WAIT, subprocess.PIPE)
        self._draft: subprocess.Popen[str] | None = None

    def _start(self, first: str, stream: int) -> subprocess.Popen[str]:
        code = f"{collector_as_here()}{_LOAD}{first}main()"
        options = ["--warningiserror", "--keep-going", "-q"]
        return subprocess.Popen(
            [sys.executable, "-c", code, "build", *options, self._pages],
            stdin=stream,
            stdout=subprocess.DEVNULL,
            stderr=stream,
            encoding="utf-8",
            env=os.environ | {"NO_COLOR": "1", "PYTHONUTF8": "1"},
        )

    def draft(self) -> None:
        """Start on the pages as they are. Their prose must be final: other pages link to it."""
        self._draft = self._start("", subprocess.DEVNULL)

    def wait_for_draft(self) -> None:
        """A draft with warnings is thrown away, so that `finish` gives those that still hold."""
        if self._draft and self._draft.wait():
            with suppress(FileNotFoundError):
                shutil.rmtree(self._pages / "_build")

    def finish(self, changed: Iterable[Path]) -> Path:
        """The folder of HTML."""
        # Sphinx compares these times with its own clock, and a file server's may be behind.
        soon = time.time() + 60
        for path in changed:
            os.utime(path, (soon, soon))
        html = self._pages / "_build" / "html"
        search = html / "searchindex.js"
        drafted = _search_index(search) if search.exists() else None
        _, errors = self._final.communicate("go")
        if self._final.returncode:
            raise BuildError(f"Jupyter Book could not render the pages:\n{errors}")
        if drafted:
            _restore_entries(search, drafted)
        return html

    def close(self) -> None:
        for process in filter(None, [self._draft, self._final]):
            with process:
                process.kill()


def _search_index(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes().removeprefix(b"Search.setIndex(").removesuffix(b")"))


def _restore_entries(path: Path, drafted: dict[str, Any]) -> None:
    """Sphinx's search forgets the index entries, such as "Table 6", of pages left as they were."""
    index = _search_index(path)
    entries = index["indexentries"]
    known = {page for places in entries.values() for page, *_ in places}
    for entry, places in drafted["indexentries"].items():
        lost = [place for place in places if place[0] not in known]
        entries[entry] = sorted(entries.get(entry, []) + lost)
    path.write_text(f"Search.setIndex({json.dumps(index)})", encoding="utf-8")
