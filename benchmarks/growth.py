"""What ten times the rows, the columns or the note length multiply each command's time by.

    python benchmarks/growth.py

The tables are random, and owe nothing to the mock study. Times are the processor's, without
start-up. A command whose work is linear grows tenfold at most.
"""

import contextlib
import io
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

import lib.registry.distilled  # noqa: F401  (torch, which only some fits load)
from lib.cli import app

ROWS, COLUMNS, WORDS = 1000, 20, 100
rng = np.random.default_rng(0)
VOCABULARY = np.array(["".join(rng.choice(list("aeioubdklmnprst"), 7)) for _ in range(5000)])


def registry(rows=ROWS, columns=COLUMNS):
    values = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1)) / 2
    died = rng.random(rows) < expit(values[:, :5].sum(axis=1) / 3 - 2)
    table = pd.DataFrame(50 + 8 * values).round(1).mask(rng.random(values.shape) < 0.05)
    return table.add_prefix("x").assign(died=died.astype(int))


def notes(rows=ROWS, words=WORDS):
    shares = 1 / np.arange(1, len(VOCABULARY) + 1)
    creatinine, texts = rng.lognormal(0.2, 0.4, rows), []
    for value in creatinine:
        sentences = round(words / 10 * rng.lognormal(0, 0.3))
        drawn = rng.choice(VOCABULARY, (sentences, 9), p=shares / shares.sum())
        lines = [f"{' '.join(sentence)} {rng.integers(99)}." for sentence in drawn]
        texts.append(" ".join([*lines, f"Creatinine {value:.1f}"]))
    return pd.DataFrame({"note": texts, "died": (rng.random(rows) < creatinine / 6).astype(int)})


def seconds(make, **size):
    table = make(**size)
    text = "--text note" if "note" in table else ""
    commands = {
        "init": f"init old.csv --outcome died {text} --out study.yml",
        "check": "check study.yml",
        "fit": "fit study.yml --out model",
        "predict": "predict model new.csv",
        "predict --explain": "predict model new.csv --explain",
        "validate": "validate model new.csv",
    }
    times, quiet = {}, io.TextIOWrapper(io.BytesIO(), "utf-8")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        table.to_csv(Path("old.csv"), index_label="id")
        make(**size).to_csv(Path("new.csv"), index_label="id")
        for name, command in commands.items():
            start = time.process_time()
            with contextlib.redirect_stdout(quiet), contextlib.redirect_stderr(quiet):
                app(command.split(), standalone_mode=False)
            times[name] = time.process_time() - start
    return pd.Series(times)


if __name__ == "__main__":
    for make, sizes in {registry: {"columns": COLUMNS}, notes: {"words": WORDS}}.items():
        seconds(make)  # loads the libraries
        with threadpool_limits(1):
            table = pd.DataFrame({"seconds": seconds(make)})
            for name, size in ({"rows": ROWS} | sizes).items():
                table[f"10 x {name}"] = seconds(make, **{name: 10 * size}) / table["seconds"]
        print(make.__name__, table.round(2), sep="\n", flush=True)
