"""Time each command, start-up included, on mock tables of the given sizes. It needs Linux.

    python benchmarks/commands.py [REGISTRY_ROWS [NOTES]]

The baseline, timed in the same run, is a Python process that reads the same table with pandas.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from lib.paths import MOCK_STUDY

RISKBOOK = Path(sys.executable).with_name("riskbook")


def measure(*command):
    """Seconds, and peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


def report(table, title, *arguments):
    baseline, _ = measure(sys.executable, "-c", f"import pandas; pandas.read_csv({str(table)!r})")
    seconds, memory = measure(RISKBOOK, *arguments)
    ratio = seconds / baseline
    print(f"{title:46}{seconds:7.1f} s{memory:6.1f} GB{ratio:7.1f} times the baseline", flush=True)


def main(rows=100_000, notes=10_000):
    small = MOCK_STUDY.with_name("registry.csv.gz")
    large, study = Path("large/registry.csv.gz"), "large/study.yml"
    report(small, "--help", "--help")
    report(small, "check, mock study", "check")
    measure(RISKBOOK, "mock", "--out", "large", "--seed", "1", "--rows", str(rows))
    report(large, f"init, {rows:,} rows", "init", large, "--outcome", "death_30d")
    report(large, f"check, {rows:,} rows", "check", study)
    report(large, f"fit, {rows:,} rows", "fit", study, "--model", "registry-blend", "--out", "form")
    report(large, f"predict, {rows:,} rows", "predict", "form", large)
    report(small, "predict --explain, 20,000 rows", "predict", "form", small, "--explain")

    # Each copy gets its own first line, so that no note is recognised as read before.
    texts = pd.read_csv("large/notes.csv.gz").sample(notes, replace=True, random_state=0)["note"]
    texts = [f"Consult {i}.\n{text}" for i, text in enumerate(texts)]
    pd.DataFrame({"note": texts}).to_csv("notes.csv", index_label="operation_id")
    fit = ["fit", MOCK_STUDY, "--model", "note-blend", "--out", "note"]
    report(MOCK_STUDY.with_name("notes.csv.gz"), "fit, 1,738 notes", *fit)
    report("notes.csv", f"predict, {notes:,} notes", "predict", "note", "notes.csv")
    explain = ["predict", "note", "notes.csv", "--explain"]
    report("notes.csv", f"predict --explain, {notes:,} notes", *explain)
    labs = ["labs", "notes.csv", "--id", "operation_id", "--text", "note"]
    report("notes.csv", f"labs, {notes:,} notes", *labs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(*map(int, sys.argv[1:]))
