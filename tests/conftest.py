import os
import subprocess
import sys
from pathlib import Path

import pytest

# The suite runs one process on each core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """Tests never read or fill the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RISKBOOK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RISKBOOK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "riskbook"


@pytest.fixture
def link():
    """`link(path, target)` makes a symbolic link, or skips the rest of the test."""

    def link(path, target):
        try:
            path.symlink_to(target, target.is_dir())
        except OSError:
            pytest.skip("Windows gives symbolic links only to administrators and developers")

    return link


@pytest.fixture(scope="session")
def public_data():
    if not os.environ.get("RISKBOOK_PUBLIC_DATA"):
        pytest.skip("RISKBOOK_PUBLIC_DATA does not name the folder of public cohorts")
    return Path(os.environ["RISKBOOK_PUBLIC_DATA"])


@pytest.fixture(scope="session")
def run():
    """Run an installed command, as a user would."""

    def command(name, *arguments, status=0, **options):
        program = Path(sys.executable).with_name(name)
        options |= {"capture_output": True, "encoding": "utf-8", "errors": "replace"}
        done = subprocess.run([program, *arguments], **options)
        assert done.returncode == status, done.stderr[-3000:]
        return done

    return command
