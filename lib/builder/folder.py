"""The output folder: one build at a time, and never a loss of files that riskbook did not write."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from lib.errors import InputError

RESULTS = ("html", "tables", "figures", "run.json")


class OutputFolder:
    """Work happens under `.riskbook/`, which only its owner can read."""

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self._private = self.path / ".riskbook"
        self._manifest = self._private / "written.json"
        self.stage = self._private / "stage"
        self._handover = self.path / ".riskbook-unfinished"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Wait for any other build, then give an empty stage. A failed build's stage stays."""
        self._private.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(self._private / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            print(f"Waiting for another build into {self.path}", file=sys.stderr)
            lock.acquire()
        try:
            self._refuse_to_replace(["run.json", "html/index.html"])
            self._refuse_if_open()
            shutil.rmtree(self.stage, ignore_errors=True)
            self.stage.mkdir(exist_ok=True)
            yield
            shutil.rmtree(self.stage, ignore_errors=True)  # a virus scanner may hold a file
        finally:
            shutil.rmtree(self._handover, ignore_errors=True)
            lock.release()

    def publish(self) -> None:
        """Move the stage's results into place, and remove those of the last build alone."""
        paths = [
            p for name in RESULTS for p in (self.stage / name, *(self.stage / name).rglob("*"))
        ]
        new = [path.relative_to(self.stage).as_posix() for path in paths if path.is_file()]
        self._refuse_to_replace(new)
        # Copied, since on Windows a file that is moved out of a private folder stays private.
        self._handover.mkdir(exist_ok=True)
        for number, name in enumerate(new):
            shutil.copyfile(self.stage / name, self._handover / str(number))
        self._refuse_if_open()
        old = self._written()
        # Recorded first, so that a build killed from here on leaves no file unaccounted for.
        self._record([*old, *new])
        for number, name in enumerate(new):
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self._handover / str(number)).replace(self.path / name)
        for name in old.difference(new):
            (self.path / name).unlink(missing_ok=True)
        self._record(new)

    def _written(self) -> set[str]:
        return set(json.loads(self._manifest.read_bytes())) if self._manifest.exists() else set()

    def _record(self, names: list[str]) -> None:
        unfinished = self.stage / self._manifest.name
        unfinished.write_text(json.dumps(names), encoding="utf-8")
        unfinished.replace(self._manifest)

    def _refuse_if_open(self) -> None:
        """Windows cannot replace a table that Excel has open, which would leave half a new book."""
        for path in (self.path / name for name in self._written()):
            try:
                with suppress(FileNotFoundError, NotADirectoryError):
                    path.rename(path)
            except PermissionError:
                raise InputError(
                    f"{path} is open in another program, or is not yours to replace. Close it, or "
                    "choose another --out."
                ) from None

    def _refuse_to_replace(self, names: list[str]) -> None:
        written = self._written()
        for name in names:
            if name not in written and (self.path / name).exists():
                raise InputError(
                    f"{self.path / name} was not written by riskbook, and the build would replace "
                    "it. Move it, or choose another --out."
                )
