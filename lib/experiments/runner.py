"""The one way to run fits: cached, in parallel, here or on a Dask cluster."""

import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain, starmap
from typing import Any, NamedTuple

import cloudpickle
import psutil
import sklearn
from filelock import FileLock
from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from lib.errors import InputError
from lib.experiments.cache import Entry
from lib.experiments.cluster import connect
from lib.experiments.fingerprint import Fingerprint, code_digest, edited

Finished = tuple[int, dict[str, bytes]]


class Task(NamedTuple):
    """`function(data, *arguments)`, which returns its result as named parts."""

    function: Callable[..., dict[str, Any]]
    data: Any
    arguments: tuple[Any, ...]


def _execute(
    index: int, call: tuple[Any, ...], data: Any, modules: set[str], code: str | None
) -> Finished:
    if code and code != code_digest(modules):
        raise InputError(
            "A worker has other versions of riskbook or its libraries than this process. "
            "Restart the kernel, or install the same versions on the cluster."
        )
    function, arguments, config = call
    with ExitStack() as stack:
        # One thread, so that results do not depend on the machine's cores.
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1))
        if threading.current_thread() is not threading.main_thread():
            # The limits stay: they are the whole process's, where other fits may still be running.
            stack.pop_all()
        stack.enter_context(sklearn.config_context(**config))
        # The book gives the sample size a section, and `fit` warns of it.
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "The cohort is small")
        parts = function(data, *arguments)
    return index, {name: cloudpickle.dumps(part) for name, part in parts.items()}


def _start_worker(parent: int) -> None:
    """Ends a worker whose build was killed, which would otherwise wait for ever with its data."""
    # Imported later, its memory would be taken for a leak, and loky would replace the worker.
    import torch  # noqa: F401

    def watch() -> None:
        # Not `os.getppid`, which on Windows goes on giving a dead parent's id.
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@dataclass(frozen=True)
class Runner:
    """`jobs` local workers (0 for one on each core), or the cluster at `scheduler`."""

    jobs: int = 0
    scheduler: str = ""

    def run(self, tasks: list[Task], title: str = "Fitting") -> list[Entry]:
        """Each task's cache entry, after running those that have none.

        A task whose arguments hold the user's own code is always run.
        """
        distinct = {id(task.data): task.data for task in tasks}
        data_keys = {key: Fingerprint(data).hexdigest() for key, data in distinct.items()}
        config = sklearn.get_config()
        arguments = [Fingerprint(task.arguments) for task in tasks]
        prints = [
            Fingerprint(task.function, data_keys[id(task.data)], given.hexdigest(), config)
            for task, given in zip(tasks, arguments, strict=True)
        ]
        entries = [
            Entry.single_use() if given.has_user_code else Entry.of(each.hexdigest())
            for each, given in zip(prints, arguments, strict=True)
        ]
        missing = {entry: i for i, entry in enumerate(entries) if not entry.is_whole()}
        if not missing:
            return entries
        # The chapters of one build run side by side, and take turns at the workers.
        turn = os.environ.get("RISKBOOK_TURN")
        with FileLock(turn) if turn else nullcontext():
            calls = []
            for i in (i for entry, i in missing.items() if not entry.is_whole()):
                task, modules = tasks[i], prints[i].modules | arguments[i].modules
                if changed := edited(modules):
                    warnings.warn(f"Restart the kernel to use the new {changed[0]}.", stacklevel=2)
                code = None if changed else code_digest(modules)
                calls.append((i, (task.function, task.arguments, config), task.data, modules, code))
            if self.scheduler:
                finished = self._on_cluster(calls)
            else:
                # A worker may hold an older copy of the user's modules than this process does.
                own = [call for call in calls if arguments[call[0]].has_user_code]
                others = [call for call in calls if not arguments[call[0]].has_user_code]
                finished = chain(self._on_workers(others), starmap(_execute, own))
            bar = tqdm(
                finished,
                title,
                len(calls),
                unit="fit",
                smoothing=0,
                mininterval=1,
                disable=not calls,
            )
            for i, parts in bar:
                entries[i].write(parts)
        return entries

    def _on_workers(self, calls: list[tuple[Any, ...]]) -> Iterator[Finished]:
        jobs = (self.jobs or cpu_count()) if len(calls) > 1 else 1
        # Loky replaces a worker that has grown. No fit is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        with parallel_config(
            "loky", inner_max_num_threads=1, initializer=_start_worker, initargs=(os.getpid(),)
        ):
            # No memory mapping: it would write patient data to a shared temporary folder.
            workers = Parallel(jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
            return workers(delayed(_execute)(*call) for call in calls)

    def _on_cluster(self, calls: list[tuple[Any, ...]]) -> Iterator[Finished]:
        with connect(self.scheduler) as client:
            from distributed import as_completed

            if not client.nthreads():
                print(f"Waiting for a worker to join {self.scheduler}", file=sys.stderr)
            # Data goes in as a task, so each worker fetches it once and it outlives any worker.
            distinct = {id(call[2]): call[2] for call in calls}
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                sent = {
                    key: client.submit(cloudpickle.loads, cloudpickle.dumps(data), pure=False)
                    for key, data in distinct.items()
                }
            futures = as_completed(
                [
                    client.submit(_execute, *c[:2], sent[id(c[2])], *c[3:], pure=False)
                    for c in calls
                ],
                loop=client.loop,
            )
            for future in futures:
                yield future.result()
