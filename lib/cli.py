"""The `riskbook` command. Its imports are lazy, so that each command loads only what it uses."""

import atexit
import contextlib
import errno
import gc
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option
lazy import pandas as pd

from lib.errors import BuildError, InputError
lazy from lib.builder.book import build as build_book
lazy from lib.builder.book import copy_sources
lazy from lib.builder.validate import validate_model
lazy from lib.catalogue import check_models
lazy from lib.data.draft import draft_study
lazy from lib.data.read import read_table
lazy from lib.data.study import load_study
lazy from lib.data.summary import summarise
lazy from lib.devices import check_device
lazy from lib.mock.write import write_mock
lazy from lib.notes.labs import Lab, LabReader
lazy from lib.profiles import PROFILES
lazy from lib.saved import load_model
lazy from lib.saved.fit import fit_model
lazy from lib.saved.folder import files_of
lazy from lib.saved.output import check_out, print_csv, write_out
lazy from lib.web.server import serve as serve_models

app = typer.Typer(
    help="A study of risk after cardiac surgery, on mock data or your own.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables, which hold patient data
)

StudyFile = Annotated[Path | None, Argument(help="A study file. Default: the mock study.")]
TableFile = Annotated[Path, Argument(help="A CSV, Excel, Parquet, Stata, SPSS or SAS file.")]
DataDir = Annotated[
    Path | None, Option(help="The base for relative paths. Default: the study file's folder.")
]
Device = Annotated[str, Option(help="Where torch models train: cpu or cuda.")]
ModelDir = Annotated[Path, Argument(help="A folder made by `riskbook fit`.")]
NotesFile = Annotated[
    Path | None, Option(help="For the combined model: a table of notes, joined by id.")
]
ColumnsMap = Annotated[
    Path | None, Option(help="A YAML file that maps the table's names, units and codes to ours.")
]
Accepted = Annotated[
    list[str] | None, Option(help="A column to take as it is, though it is doubted.")
]
OutFile = Annotated[Path | None, Option(help="Write to this file, not to standard output.")]


def _absolute(path: Path | None) -> str:
    return str(path.expanduser().resolve()) if path else ""


def _seen_from(folder: Path, path: Path) -> Path:
    path = path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(path, folder))
    except ValueError:  # on Windows, no relative path leads to another drive
        return path


def _tell(message: str) -> None:
    print(message, file=sys.stderr)


def _use_one_thread() -> None:
    """Before torch is imported. Results then do not depend on the number of cores."""
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


@app.command()
def build(
    study: StudyFile = None,
    profile: Annotated[str, Option(help="smoke, standard or paper.")] = "standard",
    out: Annotated[Path | None, Option(help="Default: build/<study>-<profile>.")] = None,
    data_dir: DataDir = None,
    jobs: Annotated[int, Option(min=0, help="Fits run at once. 0 is one for each core.")] = 0,
    device: Device = "cpu",
    scheduler: Annotated[
        str, Option(help="Send fits, and patient data, to this Dask cluster.")
    ] = "",
    source: Annotated[Path | None, Option(help="A folder made by `riskbook copy`.")] = None,
    chapters: Annotated[
        list[str] | None,
        Option(help="Only these chapters, by number or a word of the file name: brief,1,12."),
    ] = None,
) -> None:
    """Execute the chapters and render the book."""
    if not scheduler:
        check_device(device)
    paths = {"study": _absolute(study), "data_dir": _absolute(data_dir)}
    options = {"profile": profile, "jobs": jobs, "device": device, "scheduler": scheduler}
    print(build_book(paths | options, out, source, chapters or []))


@app.command(context_settings={"allow_extra_args": True})
def init(
    context: typer.Context,
    table: TableFile,
    outcome: Annotated[list[str], Option(help="One or more outcome columns, the headline first.")],
    text: Annotated[str | None, Option(help="The column that holds notes.")] = None,
    out: OutFile = None,
) -> None:
    """Print a draft study file for a table."""
    check_out(out, [table])
    folder = Path()
    if out:
        out, table = out.expanduser(), table.expanduser()
        if out.is_file() and out.stat().st_size:
            raise InputError(f"{out} exists, and may hold your edits. Delete it, or change --out.")
        # A study file's paths start from its own folder.
        folder = out.parent.resolve()
        table = table if table.is_absolute() else _seen_from(folder, table)
    with contextlib.chdir(folder):
        draft = draft_study(table, outcome + context.args, text)
    write_out([draft.encode()], out)


@app.command()
def check(study: StudyFile = None, data_dir: DataDir = None) -> None:
    """Validate a study, and summarise its rows, events and missing values."""
    loaded = load_study(study, data_dir)
    check_models(loaded, PROFILES["standard"])
    print(summarise(loaded))


@app.command()
def fit(
    study: Annotated[Path, Argument(help="A study file.")],
    out: Annotated[Path, Option(help="A new or empty folder, or a saved model to replace.")],
    model: Annotated[str | None, Option(help="Default: the one recommended for the data.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="Train exactly this many epochs.")] = None,
    data_dir: DataDir = None,
    device: Device = "cpu",
) -> None:
    """Train a model on all of a study's development rows, and save it."""
    _use_one_thread()
    fit_model(study, out, model, epochs, _absolute(data_dir), device, _tell)
    print(out)


@app.command()
def predict(
    model_dir: ModelDir,
    table: TableFile,
    notes: NotesFile = None,
    columns: ColumnsMap = None,
    explain: Annotated[
        bool, Option("--explain", help="Add each row's main variables or phrases.")
    ] = False,
    accept: Accepted = None,
    out: OutFile = None,
) -> None:
    """Print new patients' risks as CSV: id,outcome,risk,lower,upper."""
    check_out(out, [table, notes, columns, *files_of(model_dir.expanduser())])
    risks = load_model(model_dir).predict(
        table, notes, columns=columns, explain=explain, accept=accept or [], tell=_tell
    )
    print_csv(risks.round(6), out)


@app.command()
def validate(
    model_dir: ModelDir,
    table: TableFile,
    columns: ColumnsMap = None,
    out: Annotated[Path | None, Option(help="Write a report into this folder.")] = None,
    recalibrate: Annotated[
        Path | None, Option(help="Save an updated model in this folder.")
    ] = None,
    notes: NotesFile = None,
    accept: Accepted = None,
) -> None:
    """Print how well a saved model does on a table with outcomes, as CSV."""
    _use_one_thread()
    measures = validate_model(
        model_dir,
        table,
        out=out,
        recalibrate=recalibrate,
        columns=columns,
        notes=notes,
        accept=accept or [],
        tell=_tell,
    )
    print_csv(measures.round(6))


@app.command()
def labs(
    table: TableFile,
    id: Annotated[str, Option(help="The column that holds ids.")] = "id",
    text: Annotated[str, Option(help="The column that holds notes.")] = "text",
    study: Annotated[Path | None, Option(help="A study file whose `analytes` to add.")] = None,
    out: OutFile = None,
) -> None:
    """Print the lab values in notes as CSV: id,start,analyte,value,unit,standard_value."""
    check_out(out, [table, study])
    reader = LabReader(load_study(study).analytes if study else None)
    rows = read_table(table, [id, text], notes=text)
    rows.require("--id", [id])
    rows.require("--text", [text])
    for remark in rows.remarks:
        _tell(f"{rows.path}: {remark}")
    notes = zip(rows.ids(id, unique=False), rows.text(text), strict=True)
    found = [(key, *lab) for key, note in notes for lab in reader.read(note)]
    print_csv(pd.DataFrame(found, columns=["id", *Lab._fields]).drop(columns="end"), out)


@app.command()
def serve(
    model_dirs: Annotated[list[Path], Argument(help="Folders made by `riskbook fit`.")],
    port: Annotated[int, Option(min=0, max=65535, help="0 is any free port.")] = 8000,
) -> None:
    """Serve the risk calculator on 127.0.0.1."""
    _use_one_thread()
    serve_models(model_dirs, port)


@app.command()
def mock(
    out: Annotated[Path, Option(help="A new folder, or one that holds a mock study.")] = Path(
        "data_mock"
    ),
    seed: Annotated[int, Option(min=0)] = 0,
    rows: Annotated[int, Option(help="Operations in the registry.")] = 20_000,
) -> None:
    """Generate the mock study."""
    print(write_mock(out, seed, rows))


@app.command()
def copy(folder: Annotated[Path, Argument(help="A new folder.")]) -> None:
    """Copy out the notebooks and pages, to edit them and build with --source."""
    copy_sources(folder)
    print(folder)


def main() -> None:
    # At its usual pace, the collector takes a fifth of the time that libraries take to import.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)  # its last pass is as slow, and frees nothing of use
    # What is printed is often redirected to a file, which must not depend on the locale.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except (InputError, BuildError) as error:
        _tell(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        _tell(f"Error: {_system_problem(error)}")
        if sys.stdout is sys.__stdout__:
            # Python would try again to write what is left, and fail aloud.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(2)


def _system_problem(error: OSError) -> str:
    place = f"{error.filename}: " if error.filename else ""
    problem = f"{place}{error.strerror or error}."
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{problem} The output is not complete. Make room, and run the command again."
    return problem
