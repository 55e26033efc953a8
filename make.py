"""Sets up `.venv` if needed and runs tasks in it, on any system: python make.py TASK...

book  builds the mock book, and prints the path of its first page
test  runs the tests
lint  checks the style and the types
lab   opens the notebooks in JupyterLab
app   serves the risk calculator, on mock models
pin   gives each library that has no line in constraints.txt its newest version (needs uv)
"""

import argparse
import hashlib
import os
import platform
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if sys.platform == "win32" else "bin")
CONSTRAINTS = ROOT / "constraints.txt"
PINNED_PYTHON = "3.15"
PINNED_SYSTEMS = ["x86_64-manylinux_2_28", "x86_64-pc-windows-msvc", "aarch64-apple-darwin"]
CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def run(program, *arguments):
    """Runs a program of `.venv`. If it fails, so does this script."""
    subprocess.run([BIN / program, *arguments], cwd=ROOT, check=True)


def succeeds(program, *arguments):
    return subprocess.run([BIN / program, *arguments], capture_output=True).returncode == 0


def set_up(torch_index):
    wanted = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()
    digest, installed = hashlib.sha256(wanted).digest(), VENV / "installed"
    if installed.exists() and installed.read_bytes() == digest:
        return
    print("Installing into .venv, which takes a few minutes.", file=sys.stderr)
    if Path(sys.prefix).resolve() != VENV:  # Windows cannot replace a Python that is running
        subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
    install = ["pip", "install", "--quiet"]
    if sysconfig.get_python_version() == PINNED_PYTHON:
        install += ["--constraint", CONSTRAINTS]
    else:
        print("This Python is newer than constraints.txt: taking the newest.", file=sys.stderr)
    torch = [*install, "--no-deps", "torch"]
    if torch_index:
        run(*torch, "--index-url", torch_index)
    elif sys.platform == "linux" and not succeeds(*torch, "--no-index"):
        # With no wheel on disk, the default build would bring gigabytes of CUDA.
        found = succeeds(*torch, "--index-url", CPU_INDEX)
        if not found:  # as where only a mirror is in reach
            print("Found no CPU build of torch: taking the default one.", file=sys.stderr)
    # The tests compare against it. It is pure Python and runs here, but its metadata stops at 3.13.
    run(*install, "--no-deps", "--ignore-requires-python", "dcurves")
    run(*install, "--editable", ".[dev]")
    if sys.platform == "darwin" and not succeeds("python", "-c", "import xgboost"):
        sys.exit("XGBoost needs OpenMP. Run `brew install libomp`, then this command again.")
    installed.write_bytes(digest)


def book():
    run("riskbook", "build")


def test():
    run("pytest", "-n", "2", "--dist", "loadgroup")


def lint():
    run("ruff", "check", ".")
    run("ruff", "format", "--check", ".")
    run("mypy")
    notebooks = [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("reports/*.ipynb")]
    run("nbstripout", "--verify", "--keep-id", *notebooks)


def lab():
    run("jupyter", "lab", "notebooks")


def app():
    folders = [ROOT / "build/models" / n for n in ("registry-blend", "note-blend", "combined")]
    for folder in folders:
        if not folder.exists():
            run("riskbook", "fit", "data_mock/study.yml", "--model", folder.name, "--out", folder)
    run("riskbook", "serve", *folders)


def pin():
    """Resolves for each system in turn, each held to the versions chosen so far."""
    resolve = "uv pip compile pyproject.toml --extra dev --constraint - --no-annotate --no-header"
    kept, needed = CONSTRAINTS.read_text("utf-8").split(), set()
    for system in PINNED_SYSTEMS:
        target = ["--python-version", PINNED_PYTHON, "--python-platform", system]
        needed.update(
            subprocess.check_output(
                [sys.executable, "-m", *resolve.split(), *target, "--no-python-downloads"],
                input="\n".join([*kept, *needed]),
                cwd=ROOT,
                encoding="utf-8",
                env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"},  # torch's oldest
            ).split()
        )
    # Each build of torch names its own CUDA libraries.
    lines = [line for line in sorted(needed) if not line.startswith(("nvidia-", "cuda-", "triton"))]
    CONSTRAINTS.write_text("\n".join(lines) + "\n", "utf-8", newline="\n")


def main(arguments):
    tasks = {task.__name__: task for task in (book, test, lint, lab, app, pin)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tasks", nargs="+", choices=tasks, metavar="TASK")
    parser.add_argument(
        "--torch-index",
        default=os.environ.get("TORCH_INDEX"),
        metavar="URL",
        help="where a new .venv gets torch, for a GPU",
    )
    options = parser.parse_args(arguments)
    if sys.version_info < (3, 15):  # noqa: UP036  (it is for those who have an older one)
        sys.exit(f"riskbook needs Python 3.15 or later, and this is {platform.python_version()}.")
    if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
        sys.exit("PyTorch has no build for an Intel Mac's Python. See book/install.md.")
    try:
        for name in options.tasks:
            if name != "pin":
                set_up(options.torch_index)
            tasks[name]()
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)


if __name__ == "__main__":
    # Ctrl+C is the task's to answer. Otherwise it would be killed before it had tidied up.
    signal.signal(signal.SIGINT, lambda *_: None)
    main(sys.argv[1:])
