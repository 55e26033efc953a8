"""The one way to run fits: cached, in parallel, here or on a Dask cluster."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, starmap
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple

import cloudpickle
import sklearn
from filelock import FileLock
from joblib import Parallel, cpu_count, delayed, parallel_config
from tqdm import tqdm

from lib.experiments.cache import Entry
from lib.experiments.cluster import connect
from lib.experiments.fingerprint import Fingerprint, code_digest, edited
from lib.experiments.pool import fit_in_pool, in_a_build
from lib.experiments.worker import Finished, Job, execute, start_worker
from lib.paths import cache_folder

Work = list[tuple[Job, Any]]  # each with its data
# How a chapter tells its build how far it has got: a title, and the fits done and to do.
REPORT = "riskbook-progress {} {} {}\n"


class Task(NamedTuple):
    """`function(data, *arguments)`, which returns its result as named parts."""

    function: Callable[..., dict[str, Any]]
    data: Any
    arguments: tuple[Any, ...]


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
        own: Work = []
        others: Work = []
        for entry, i in missing.items():
            task, modules = tasks[i], prints[i].modules | arguments[i].modules
            if changed := edited(modules):
                warnings.warn(f"Restart the kernel to use the new {changed[0]}.", stacklevel=2)
            code = None if changed else code_digest(modules)
            data_key = data_keys[id(task.data)]
            job = Job(entry, task.function, data_key, task.arguments, config, modules, code)
            # A local worker may hold an older copy of the user's modules than this process does.
            is_own = arguments[i].has_user_code and not self.scheduler
            (own if is_own else others).append((job, task.data))
        if missing:
            steps = chain(self._elsewhere(others), _stored(starmap(execute, own)))
            _follow(steps, title, len(missing))
        return entries

    def _elsewhere(self, work: Work) -> Iterator[None]:
        """Yields as each fit reaches the cache."""
        jobs = self.jobs or cpu_count()
        if self.scheduler:
            # Chapters that run side by side often want the same fits, so they take turns.
            with FileLock(cache_folder() / "cluster.lock"):
                left = [(job, data) for job, data in work if not job.entry.is_whole()]
                yield from _stored(self._on_cluster(left))
        elif in_a_build():
            with ThreadPool(jobs + 1) as senders:
                yield from senders.imap_unordered(lambda each: fit_in_pool(*each), work)
        else:
            yield from _stored(_on_workers(work, jobs if len(work) > 1 else 1))

    def _on_cluster(self, work: Work) -> Iterator[Finished]:
        with connect(self.scheduler) as client:
            from distributed import as_completed

            if not client.nthreads():
                print(f"Waiting for a worker to join {self.scheduler}", file=sys.stderr)
            # Data goes in as a task, so each worker fetches it once and it outlives any worker.
            distinct = {id(data): data for _, data in work}
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                sent = {
                    key: client.submit(cloudpickle.loads, cloudpickle.dumps(data), pure=False)
                    for key, data in distinct.items()
                }
            futures = [
                client.submit(partial(execute, job), sent[id(data)], pure=False)
                for job, data in work
            ]
            for future in as_completed(futures, loop=client.loop):
                yield future.result()


def _on_workers(work: Work, jobs: int) -> Iterator[Finished]:
    with parallel_config(
        "loky", inner_max_num_threads=1, initializer=start_worker, initargs=(os.getpid(),)
    ):
        # No memory mapping: it would write patient data to a shared temporary folder.
        workers = Parallel(jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        return workers(delayed(execute)(*each) for each in work)


def _stored(finished: Iterable[Finished]) -> Iterator[None]:
    for entry, parts in finished:
        entry.write(parts)
        yield


def _follow(steps: Iterator[None], title: str, total: int) -> None:
    """Wait for every step, and show how far they have got."""
    if not in_a_build():
        steps = iter(tqdm(steps, title, total, unit="fit", smoothing=0, mininterval=1))
    for done, _ in enumerate(chain([None], steps)):
        if in_a_build():
            print(REPORT.format(title, done, total), end="", file=sys.stderr, flush=True)
