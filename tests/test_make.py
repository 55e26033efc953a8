"""The set-up script, with its commands recorded and not run, and the versions that it pins."""

import importlib.util
import re
import subprocess
import sys
import tomllib
from types import SimpleNamespace

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lib.paths import SOURCES

PINS = (SOURCES / "constraints.txt").read_text("utf-8").splitlines()


@pytest.fixture
def make(tmp_path, monkeypatch):
    """`make(system, *arguments)` gives the commands run. Those that hold `failing` fail."""
    spec = importlib.util.spec_from_file_location("make", SOURCES / "make.py")
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    script.VENV, script.CONSTRAINTS = tmp_path, tmp_path / "constraints.txt"
    script.CONSTRAINTS.touch()
    monkeypatch.delenv("TORCH_INDEX", raising=False)

    def make(system, *arguments, failing="--no-index", python="3.15", machine="arm64"):
        commands = []

        def record(command, check=False, **_):
            commands.append(" ".join(map(str, command)))
            done = subprocess.CompletedProcess(command, 3 * (failing in commands[-1]))
            if check:
                done.check_returncode()
            return done

        script.sys = SimpleNamespace(**vars(sys) | {"platform": system})
        script.platform = SimpleNamespace(machine=lambda: machine)
        script.sysconfig = SimpleNamespace(get_python_version=lambda: python)
        with monkeypatch.context() as patch:
            patch.setattr(subprocess, "run", record)
            script.main(arguments)
        return commands

    return make


@pytest.mark.parametrize(
    ("system", "options", "failing", "indexes"),
    [
        ("linux", [], "--no-index", ["cpu"]),
        ("linux", [], "nothing", []),
        ("win32", [], "nothing", []),
        ("darwin", [], "nothing", []),
        ("win32", ["--torch-index", "wheels/cu130"], "nothing", ["cu130"]),
    ],
)
def test_torch_has_cuda_only_if_asked_and_all_is_pinned(make, system, options, failing, indexes):
    commands = make(system, "book", *options, failing=failing)
    assert re.findall(r"--index-url \S*/(\w+)", "\n".join(commands)) == indexes
    assert all("--constraint" in each for each in commands if "pip install" in each)
    assert commands[-1].endswith("riskbook build")


def test_where_the_cpu_build_is_out_of_reach_the_default_one_is_installed(make, capsys):
    commands = make("linux", "book", failing="torch")
    assert "--editable" in commands[-2] and commands[-1].endswith("riskbook build")
    assert "taking the default one" in capsys.readouterr().err


def test_it_installs_again_only_after_a_failure_or_a_change(make, tmp_path):
    with pytest.raises(SystemExit, match="3"):
        make("linux", "book", failing="--editable")
    assert len(make("linux", "book")) > 1
    assert len(make("linux", "book")) == 1
    (tmp_path / "constraints.txt").write_bytes(b"numpy==9\n")
    assert len(make("linux", "book")) > 1


def test_a_python_too_new_for_the_pins_does_without_them(make):
    assert "--constraint" not in "".join(make("win32", "test", python="3.99"))


def test_a_mac_is_told_what_it_lacks(make):
    with pytest.raises(SystemExit, match="brew install libomp"):
        make("darwin", "book", failing="import xgboost")
    with pytest.raises(SystemExit, match="Intel"):
        make("darwin", "book", machine="x86_64")


def test_every_dependency_is_pinned_within_its_range_and_conda_agrees():
    assert [pin for pin in PINS if not re.fullmatch(r"[a-z0-9-]+==[\w.]+", pin)] == []
    pinned = dict(pin.split("==") for pin in PINS)
    project = tomllib.loads((SOURCES / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    for wanted in map(Requirement, [*project["dependencies"], *extras["cluster"], *extras["dev"]]):
        if wanted.name != "riskbook":
            version = pinned.get(canonicalize_name(wanted.name))
            assert version and version in wanted.specifier, f"{wanted}: run `python make.py pin`"
    conda = yaml.safe_load((SOURCES / "environment.yml").read_bytes())["dependencies"]
    assert f"python={project['requires-python'].removeprefix('>=')}" in conda
