"""One file for each finished fit, whose parts can be read separately."""

import atexit
import pickle
import uuid
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lib.errors import InputError
from lib.paths import cache_folder


@dataclass(frozen=True)
class Entry:
    """A zip archive of pickles. Its checksums reveal damage."""

    path: Path

    @classmethod
    def of(cls, key: str) -> Entry:
        return cls(cache_folder() / f"{key}.zip")

    @classmethod
    def single_use(cls) -> Entry:
        """One that no other fit will find, and that goes when this process ends."""
        entry = cls.of(uuid.uuid4().hex)
        atexit.register(entry.path.unlink, missing_ok=True)
        return entry

    def is_whole(self) -> bool:
        try:
            with zipfile.ZipFile(self.path) as archive:
                return len(archive.namelist()) == int(archive.comment) and not archive.testzip()
        except Exception:  # damage takes many forms, and the answer to each is to fit again
            return False

    def write(self, parts: dict[str, bytes]) -> None:
        """All or nothing, whenever the process is killed."""
        unfinished = self.path.with_suffix(f".{uuid.uuid4().hex}.partial")
        try:
            unfinished.touch(mode=0o600)
            with zipfile.ZipFile(unfinished, "w") as archive:
                archive.comment = b"%d" % len(parts)
                for name, pickled in parts.items():
                    archive.writestr(name, pickled)
            unfinished.replace(self.path)
        except OSError as error:
            if isinstance(error, PermissionError) and self.is_whole():
                return  # another build has just written it, and Windows replaces no open file
            raise InputError(
                f"The cache in {self.path.parent} cannot be written: {error.strerror}. Free some "
                "space, or set RISKBOOK_CACHE to another folder."
            ) from None
        finally:
            unfinished.unlink(missing_ok=True)

    def read(self, part: str) -> Any:
        with zipfile.ZipFile(self.path) as archive:
            return pickle.loads(archive.read(part))
