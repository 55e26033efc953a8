"""Write the mock study to a folder."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from lib.errors import InputError
from lib.mock.centre import PATIENTS, simulate_centre
from lib.mock.notes import write_notes
from lib.mock.patients import FOLDER
from lib.mock.registry import record, simulate_external, simulate_registry, true_risks


def write_mock(out: Path, seed: int = 0, rows: int = 20_000) -> Path:
    """Write the study file and its tables, and return the study file's path.

    `rows` is the size of the registry. The notes and external cohorts depend on `seed` alone.
    """
    if rows <= PATIENTS:
        raise InputError(f"rows is {rows}: ask for more than the {PATIENTS:,} that have notes.")
    if seed < 0:
        raise InputError(f"seed is {seed}: use a whole number of 0 or more.")
    tables = {out / f"{name}.csv.gz": table for name, table in _tables(seed, rows).items()}
    study = out / "study.yml"
    ours = study.exists() and study.read_bytes() == (FOLDER / "study.yml").read_bytes()
    if not ours and (taken := [path for path in (study, *tables) if path.exists()]):
        raise InputError(f"{taken[0]} would be replaced. Move it, or choose another --out.")
    out.mkdir(parents=True, exist_ok=True)
    for path, table in tables.items():
        with gzip.GzipFile(path, "wb", compresslevel=4, mtime=0) as file:
            pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), file)
    return shutil.copyfile(FOLDER / "study.yml", study)


def _tables(seed: int, rows: int) -> dict[str, pd.DataFrame]:
    centre = simulate_centre(seed)
    others, other_risks = simulate_registry(rows - PATIENTS, seed)
    external, external_risks = simulate_external(seed)
    recorded = record(centre.registry, np.random.default_rng([seed, 3]))
    truths = [
        _with_ids(others, other_risks),
        _with_ids(recorded, true_risks(centre.registry)),
        _with_ids(external, external_risks),
    ]
    notes = recorded[["operation_id", "patient_id"]].assign(
        sex=np.where(centre.facts["female"], "Female", "Male"),
        note=write_notes(centre.facts, seed),
    )
    return {
        "registry": pd.concat([others, recorded]),
        "external": external,
        "true_risks": pd.concat(truths),
        "notes": notes.join(centre.outcomes),
        "note_true_risks": _with_ids(recorded, centre.truth),
    }


def _with_ids(table: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    return table[["operation_id"]].join(truth.round(7))
