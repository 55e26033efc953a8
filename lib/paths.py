"""Where the book's sources and the cache are."""

import os
import tempfile
import uuid
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the book inside the package; a checkout has it beside the package.
SOURCES = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
MOCK_STUDY = SOURCES / "data_mock" / "study.yml"


def cache_folder() -> Path:
    """The cache, which holds patient data and so is closed to everyone but its owner."""
    root = Path(os.environ.get("RISKBOOK_CACHE") or platformdirs.user_cache_dir())
    # A folder of our own, so that the permissions of the user's folder are left alone.
    folder = root / "riskbook"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    return folder


def socket_path() -> Path:
    """A new place for a socket file."""
    name = f"riskbook-{uuid.uuid4().hex[:12]}"
    path = Path(tempfile.gettempdir(), name)
    # macOS allows 103 bytes, and Jupyter adds each socket's number.
    return path if len(bytes(path)) <= 100 else Path("/tmp", name)
