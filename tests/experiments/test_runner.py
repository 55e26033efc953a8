import operator
import os
import shutil
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lib
from lib.errors import InputError
from lib.experiments.fingerprint import Fingerprint
from lib.experiments.fitting import Inputs, fit_and_predict
from lib.experiments.pool import shared_pool
from lib.experiments.runner import Runner, Task
from lib.registry.uan import UAN

pytestmark = pytest.mark.xdist_group("runner")
KILLED = 9 if sys.platform == "win32" else -9


def stamp(data, factor):
    return {"value": data * factor, "stamp": uuid.uuid4()}


def stamps(tasks):
    return [entry.read("stamp") for entry in Runner(jobs=1).run(tasks)]


def fits(count=3):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 3)))
    tables = Inputs({"development": X}, (X[[0]] > 1).astype(float), np.arange(300))
    rows = np.arange(200), np.arange(200, 300)
    return [
        Task(fit_and_predict, tables, (UAN(epochs=3, random_state=i), *rows)) for i in range(count)
    ]


def risks(entries):
    return np.stack([entry.read("outcome-0")["development"] for entry in entries])


class Counted(int):
    sent = 0

    def __reduce__(self):
        Counted.sent += 1
        return int, (int(self),)


def test_a_build_is_sent_the_data_once_for_all_the_fits_that_wait(empty_cache):
    tables = [{"data": Counted(n)} for n in (1, 2)]
    tasks = [Task(operator.or_, data, ({"i": i},)) for data in tables for i in (3, 4)]
    with shared_pool(1):
        entries = Runner(jobs=3).run(tasks)
    found = [(each.read("data"), each.read("i")) for each in entries]
    assert found == [(1, 3), (1, 4), (2, 3), (2, 4)]
    assert Counted.sent == 2


def test_only_new_work_is_done(empty_cache):
    first = stamps([Task(stamp, 1, (2,)), Task(stamp, 1, (3,))])
    second = stamps([Task(stamp, 1, (3,)), Task(stamp, 2, (3,)), Task(stamp, 1, (4,))])
    assert second[0] == first[1]
    assert not {*second[1:]} & {*first}


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-30], lambda b: b[:40] + bytes([b[40] ^ 1]) + b[41:]]
)
def test_a_damaged_entry_is_recomputed(empty_cache, damage):
    tasks = [Task(stamp, 21, (2,))]
    (before,), (path,) = stamps(tasks), empty_cache.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert stamps(tasks)[0] != before
    assert Runner(jobs=1).run(tasks)[0].read("value") == 42


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has access lists in place of modes")
def test_the_cache_is_its_owners_alone(empty_cache):
    stamps([Task(stamp, 1, (1,))])
    assert [path.stat().st_mode & 0o077 for path in (empty_cache, *empty_cache.iterdir())] == [0, 0]


def test_equal_tables_share_a_fingerprint_and_any_change_alters_it():
    table = pd.DataFrame({"a": [1.0, np.nan], "b": pd.Categorical(["x", "y"])})
    changed = [
        table.assign(a=[1.0, 0]),
        table.iloc[::-1],
        table.rename(columns={"a": "c"}),
        table.assign(b=table["b"].cat.as_ordered()),
    ]
    rebuilt = pd.concat([table[["a"]], table[["b"]]], axis="columns").set_axis([7, 8])
    digests = [Fingerprint(each).hexdigest() for each in [rebuilt, table, *changed]]
    assert digests[0] == digests[1]
    assert len(set(digests)) == 5


def test_editing_a_models_source_changes_its_key_and_editing_a_plot_does_not(tmp_path):
    shutil.copytree(Path(lib.__file__).parent, tmp_path / "lib")
    script = """
import importlib, pathlib
from lib.experiments import fingerprint
from lib.registry.spline_lr import SplineLogistic
for file in ["report/style.py", "report/page.py", "registry/basis.py"]:
    path = pathlib.Path("lib", file)
    path.write_bytes(path.read_bytes() + b"# edited")
    print(fingerprint.Fingerprint(SplineLogistic()).hexdigest())
    print(importlib.reload(fingerprint).Fingerprint(SplineLogistic()).hexdigest())
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True
    )
    *plots, running_kernel, restarted_kernel = done.stdout.split()
    assert len(set(plots)) == 1
    assert len({plots[0], running_kernel, restarted_kernel}) == 3


def test_a_killed_run_resumes_without_repeating_a_fit(empty_cache):
    script = """
import os, sys
from lib.experiments.runner import Runner, Task
def step(data, i):
    if str(i) == sys.argv[1]:
        os.kill(os.getpid(), 9)
    print(i, flush=True)
    return {}
Runner(jobs=1).run([Task(step, None, (i,)) for i in range(4)])
"""
    runs = [subprocess.run([sys.executable, "-c", script, at], capture_output=True) for at in "2-"]
    assert [(run.returncode, run.stdout.split()) for run in runs] == [
        (KILLED, [b"0", b"1"]),
        (0, [b"2", b"3"]),
    ]


def test_workers_end_when_their_parent_is_killed(empty_cache):
    script = """
import os, time
from lib.experiments.runner import Runner, Task
def step(parent, i):
    os.kill(parent, 9)
    time.sleep(600)
Runner(jobs=2).run([Task(step, os.getpid(), (i,)) for i in range(2)])
"""
    # The workers share the output pipe, so this returns only when they have ended.
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert done.returncode == KILLED


def test_results_do_not_depend_on_workers_or_order(empty_cache):
    alone = risks(Runner(jobs=1).run(fits()))
    shutil.rmtree(empty_cache)
    np.testing.assert_array_equal(risks(Runner(jobs=2).run(fits()[::-1]))[::-1], alone)


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(empty_cache, tmp_path):
    distributed = pytest.importorskip("distributed")
    killed = str(tmp_path / "killed")

    def fit_or_die(tables, model, *rows):
        if model.random_state == 1 and not Path(killed).exists():
            Path(killed).touch()
            os.kill(os.getpid(), 9)
        return fit_and_predict(tables, model, *rows)

    local = risks(Runner(jobs=1).run(fits()))
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        tasks = [task._replace(function=fit_or_die) for task in fits()]
        remote = risks(Runner(scheduler=cluster.scheduler_address).run(tasks))
    assert Path(killed).exists()
    np.testing.assert_array_equal(remote, local)


def test_an_unreachable_scheduler_is_a_clear_error(empty_cache):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answered"):
            Runner(scheduler=address).run([Task(stamp, 1, (1,))])
