"""The cache must never serve a fit that running again would not give."""

import errno
import importlib
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import lib
from lib.errors import InputError
from lib.experiments.cache import Entry
from lib.experiments.fingerprint import Fingerprint
from lib.experiments.fitting import Inputs, PerOutcome, fit_and_predict
from lib.experiments.runner import Runner, Task


def test_an_edit_to_a_helper_behind_a_lambda_changes_the_fit(empty_cache, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)))
    inputs = Inputs({"development": X}, (X[[0]] > 0).astype(float), np.arange(400))
    accuracies = []
    for column in (0, 1):
        (tmp_path / "my_helper.py").write_text(f"def pick(X): return X[[{column}]]")
        importlib.invalidate_caches()
        importlib.reload(importlib.import_module("my_helper"))
        pick = FunctionTransformer(lambda X: importlib.import_module("my_helper").pick(X))
        model = PerOutcome(make_pipeline(pick, LogisticRegression()))
        task = Task(fit_and_predict, inputs, (model, np.arange(200), np.arange(200, 400)))
        risk = Runner(jobs=2).run([task, task])[0].read("outcome-0")["development"][0]
        accuracies.append(np.mean((risk > 0.5) == (X[0][200:] > 0)))
    assert accuracies[0] > 0.95
    assert accuracies[1] < 0.65


def test_a_frozen_pipelines_fit_and_the_output_type_are_part_of_the_key():
    def frozen(values):
        return FrozenEstimator(make_pipeline(StandardScaler()).fit(np.c_[values]))

    models = [frozen([1, 2]), frozen([1, 2]), frozen([1, 3])]
    models += [StandardScaler(), StandardScaler().set_output(transform="pandas")]
    prints = [Fingerprint(model) for model in models]
    assert [each.has_user_code for each in prints] == [False] * 5
    assert prints[0].hexdigest() == prints[1].hexdigest()
    assert len({each.hexdigest() for each in prints}) == 4


@pytest.mark.parametrize("file", ["stats/__init__.py", "registry/__init__.py"])
def test_a_packages_init_file_is_part_of_the_key(tmp_path, file):
    shutil.copytree(Path(lib.__file__).parent, tmp_path / "lib")
    script = f"""
import importlib
from lib.experiments import fingerprint
print(fingerprint.code_digest({{"lib.registry.spline_lr"}}))
print("# edited", file=open("lib/{file}", "a"), flush=True)
print(importlib.reload(fingerprint).code_digest({{"lib.registry.spline_lr"}}))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert len(set(done.stdout.split())) == 2, done.stderr


def test_a_full_disk_is_named_and_leaves_nothing_behind(empty_cache, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "writestr", full)
    with pytest.raises(InputError, match="No space left"):
        Entry.of("key").write({"part": b""})
    assert not list(empty_cache.iterdir())
