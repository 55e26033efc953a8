"""Time what users wait for, in this checkout and in one of another release, in the same run.

    git worktree add ../old 9765ce0
    python benchmarks/against_release.py ../old [--book]

Both run in this environment, each with its own default models and its own empty cache. Short tasks
take turns, and the median of each is given.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import pandas as pd

HERE = Path(__file__).resolve().parents[1]
EPOCH = """
import time, numpy as np, torch
from lib.notes.model import NoteModel
from lib.workspace import Workspace
torch.set_num_threads(1)
notes = Workspace().notes.development.take(np.arange(1477))
def seconds(epochs):
    start = time.perf_counter()
    NoteModel(epochs=epochs).fit(notes.data, notes.outcomes)
    return time.perf_counter() - start
seconds(1)
print((seconds(31) - seconds(1)) / 30)
"""


class Release:
    def __init__(self, checkout, folder):
        self.checkout, self.folder = checkout.resolve(), folder
        folder.mkdir()

    def python(self, code, *arguments):
        places = {"PYTHONPATH": str(self.checkout), "RISKBOOK_CACHE": str(self.folder)}
        command = [sys.executable, "-c", code, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | places, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()[-2000:]
        return done.stdout

    def seconds(self, *arguments):
        start = time.perf_counter()
        self.python("from lib.cli import main; main()", *arguments)
        return time.perf_counter() - start

    def rebuild(self, chapter):
        """After a line is added to the chapter's last cell of code."""
        (path,) = self.folder.glob(f"source/notebooks/{chapter}_*.ipynb")
        notebook = nbformat.read(path, as_version=4)
        [cell for cell in notebook.cells if cell.cell_type == "code"][-1].source += "\nedited = 1"
        nbformat.write(notebook, path)
        return self.seconds("build", "--source", "source")


def compare(title, releases, measure, runs=1):
    timings = [[measure(release) for release in releases] for _ in range(runs)]
    old, new = map(statistics.median, zip(*timings, strict=True))
    print(f"{title:38}{old:9.3f} s there{new:9.3f} s here{new / old:7.2f} of the time", flush=True)


def commands(releases, folder):
    mock = HERE / "data_mock"
    pd.read_csv(mock / "registry.csv.gz", nrows=1).to_csv(folder / "one.csv", index=False)
    # Each copy gets its own first line, so that no note is recognised as read before.
    texts = pd.read_csv(mock / "notes.csv.gz")["note"].sample(10_000, replace=True, random_state=0)
    texts = [f"Consult {i}.\n{text}" for i, text in enumerate(texts)]
    pd.DataFrame({"note": texts}).to_csv(folder / "notes.csv", index_label="operation_id")
    for release in releases:
        names = release.python("from lib.catalogue import RECOMMENDED as R; print(*R.values())")
        study = release.checkout / "data_mock/study.yml"
        for name, out in zip(names.decode().split(), ["form", "note"], strict=False):
            release.seconds("fit", study, "--model", name, "--out", out)
    compare(
        "predict, one patient", releases, lambda r: r.seconds("predict", "form", "../one.csv"), 5
    )
    compare(
        "predict, 10,000 notes", releases, lambda r: r.seconds("predict", "note", "../notes.csv"), 3
    )
    compare("A TextCNN epoch on the mock notes", releases, lambda r: float(r.python(EPOCH)), 3)


def book(releases):
    for release in releases:
        release.seconds("copy", "source")
    compare("The book from nothing", releases, lambda r: r.seconds("build", "--source", "source"))
    for chapter in "05", "08":  # a light one, and the heaviest
        compare(f"After an edit to chapter {chapter}", releases, lambda r, c=chapter: r.rebuild(c))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--book", action="store_true", help="time the book, not the commands")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        releases = [Release(options.checkout, folder / "old"), Release(HERE, folder / "new")]
        book(releases) if options.book else commands(releases, folder)
