"""Write the mock study to a folder."""

import gzip
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from lib.mock.patients import FOLDER
from lib.mock.registry import simulate_external, simulate_registry


def write_mock(out: Path, seed: int = 0, rows: int = 20_000) -> Path:
    out.mkdir(parents=True, exist_ok=True)
    registry, risks = simulate_registry(rows, seed)
    external, external_risks = simulate_external(seed)
    ids = pd.concat([registry, external])["operation_id"]
    truth = pd.concat([risks, external_risks]).round(6)
    truth.insert(0, "operation_id", ids.to_numpy())
    for name, table in {"registry": registry, "external": external, "true_risks": truth}.items():
        with gzip.GzipFile(out / f"{name}.csv.gz", "wb", compresslevel=4, mtime=0) as file:
            pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), file)
    return Path(shutil.copyfile(FOLDER / "study.yml", out / "study.yml"))
