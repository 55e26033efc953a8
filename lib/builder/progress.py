"""A build's one line of progress, with the time left."""

import re
import sys
import time
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from tqdm import tqdm

from lib.experiments.runner import REPORT

_REPORT = re.compile(REPORT.format(r"(\w+)", r"(\d+)", r"(\d+)"))
_FITS = re.compile(r"chapter\.(run|held_out)\(")
_FITTING_CELL = 40  # takes about as long as this many others


def _weight(cell: NotebookNode) -> int:
    """In ordinary cells. One that is far from the usual has a `cost` in its metadata."""
    usual = _FITTING_CELL if _FITS.search(cell.source) else 1
    return cell.metadata.get("cost", usual) if cell.cell_type == "code" else 0


class ChapterProgress:
    """Follows a running chapter through its cells, and through its error stream."""

    def __init__(self, notebook: NotebookNode) -> None:
        self.total = sum(map(_weight, notebook.cells))
        self.done, self.doing, self.finished = 0.0, "", False
        self._before = self._cell = 0

    def start_cell(self, cell: NotebookNode, **_: Any) -> None:
        self._before, self._cell = self._before + self._cell, _weight(cell)
        self.done, self.doing = min(self._before, self.total), "running"

    def write(self, text: str) -> None:
        for title, done, total in _REPORT.findall(text):
            self.doing = f"{title.lower()} {done}/{total}"
            if title == "Fitting":
                self.done = max(self.done, self._before + self._cell * int(done) / int(total))
        if rest := _REPORT.sub("", text):
            tqdm.write(rest, sys.stderr, end="")

    def flush(self) -> None:
        """papermill calls this on what it takes for a file."""

    def finish(self) -> None:
        self.done, self.doing, self.finished = self.total, "", True


class Progress:
    """Redrawn on a terminal. Elsewhere, as in a log, it is printed when a chapter ends."""

    def __init__(self, chapters: dict[str, NotebookNode]) -> None:
        self.chapters = {name: ChapterProgress(notebook) for name, notebook in chapters.items()}
        self._start, self._printed = time.monotonic(), 0
        self._bar = tqdm(bar_format="{desc}", disable=None, leave=False, dynamic_ncols=True)

    def show(self) -> None:
        finished = sum(each.finished for each in self.chapters.values())
        line = f"{finished}/{len(self.chapters)} chapters, {self._times()}"
        for name, each in self.chapters.items():
            line += f" | {Path(name).name}: {each.doing}" if each.doing else ""
        self._bar.set_description_str(line)
        if self._bar.disable and finished > self._printed:
            print(line, file=sys.stderr)
        self._printed = finished

    def _times(self) -> str:
        spent, chapters = time.monotonic() - self._start, self.chapters.values()
        share = sum(each.done for each in chapters) / sum(each.total for each in chapters)
        if not 0.02 < share < 1:
            return f"{_duration(spent)} so far"
        return f"{_duration(spent)} so far, about {_duration(spent * (1 - share) / share)} left"

    def close(self) -> None:
        self._bar.close()


def _duration(seconds: float) -> str:
    """
    >>> _duration(41.6), _duration(400)
    ('42 s', '7 min')
    """
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
