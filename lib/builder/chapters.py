"""Getting every chapter's outputs: from the last build where that is sound, else by running it."""

import os
import sys
import time
from contextlib import closing, suppress
from multiprocessing import TimeoutError
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from joblib import cpu_count
from nbformat import NotebookNode

from lib.builder.notebooks import execute
from lib.builder.progress import Progress
from lib.builder.reuse import Executed, Shelf, code_of, reaches_outside
from lib.experiments.pool import shared_pool


def reusable(chapters: dict[str, NotebookNode], shelf: Shelf) -> dict[str, Executed]:
    """The chapters that need not run again."""
    found = {name: shelf.find(name, code_of(notebook)) for name, notebook in chapters.items()}
    reused = {name: kept for name, kept in found.items() if kept}
    if reused:
        print(f"Reusing {len(reused)} of {len(chapters)} chapters.", file=sys.stderr)
    return reused


def execute_all(
    waiting: dict[str, NotebookNode], shelf: Shelf, folder: Path, parameters: dict[str, Any]
) -> tuple[dict[str, Executed], dict[str, float]]:
    """The executed chapters, and the seconds of each. They work under `folder`."""
    outside = {name: reaches_outside(notebook) for name, notebook in waiting.items()}
    for name, cause in outside.items():
        if cause:
            print(f"{Path(name).name} runs in every build, since it has {cause}.", file=sys.stderr)
    executed: dict[str, Executed] = {}
    seconds: dict[str, float] = {}

    def run(name: str) -> None:
        start, own, follower = time.perf_counter(), folder / name, progress.chapters[name]
        (own / "exports").mkdir(parents=True)
        ran = execute(
            waiting[name],
            own / f"{own.name}.ipynb",
            parameters | {"out": str(own / "exports")},
            stderr_file=follower,
            on_cell_start=follower.start_cell,
        )
        executed[name] = Executed(ran, _files_under(own / "exports"))
        if not outside[name]:
            shelf.keep(name, executed[name], code_of(waiting[name]))
        seconds[name] = round(time.perf_counter() - start, 1)
        follower.finish()

    # Kernels inherit this. Their own arithmetic is small, and threads would only fight the fits.
    os.environ.update(OMP_NUM_THREADS="1")
    jobs = parameters["jobs"] or cpu_count()
    # Two chapters at a time: one draws its figures while the other waits for its fits.
    with (
        closing(Progress(waiting)) as progress,
        shared_pool(jobs),
        ThreadPool(min(2, jobs)) as threads,
    ):
        results, ended = threads.imap_unordered(run, waiting), 0
        while ended < len(waiting):
            with suppress(TimeoutError):
                results.next(timeout=1)
                ended += 1
            progress.show()
    return executed, dict(sorted(seconds.items()))


def _files_under(folder: Path) -> dict[str, bytes]:
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
