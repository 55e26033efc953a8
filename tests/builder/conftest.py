import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def run():
    """Run an installed command, as a user would."""

    def command(name, *arguments, status=0, **options):
        program = Path(sys.executable).with_name(name)
        done = subprocess.run([program, *arguments], capture_output=True, text=True, **options)
        assert done.returncode == status, done.stderr[-3000:]
        return done

    return command
