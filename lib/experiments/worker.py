"""What a worker process does with one fit."""

import os
import sys
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

import cloudpickle
import psutil
import sklearn
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from lib.errors import InputError
from lib.experiments.cache import Entry
from lib.experiments.fingerprint import code_digest

Finished = tuple[Entry, dict[str, bytes]]
# Loky replaces a worker that has grown. No fit is lost.
warnings.filterwarnings("ignore", "A worker stopped while some jobs")


class Job(NamedTuple):
    """A fit, but for its data, which many share. `code` is the sender's digest of `modules`."""

    entry: Entry
    function: Callable[..., dict[str, Any]]
    data_key: str
    arguments: tuple[Any, ...]
    config: dict[str, Any]  # scikit-learn's
    modules: set[str]
    code: str | None


def execute(job: Job, data: Any) -> Finished:
    if job.code and job.code != code_digest(job.modules):
        raise InputError(
            "A worker has other versions of riskbook or its libraries than this process. "
            "Restart the kernel, or install the same versions on the cluster."
        )
    with ExitStack() as stack:
        # One thread, so that results do not depend on the machine's cores.
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1))
        if threading.current_thread() is not threading.main_thread():
            # The limits stay: they are the whole process's, where other fits may still be running.
            stack.pop_all()
        stack.enter_context(sklearn.config_context(**job.config))
        # The book gives the sample size a section, and `fit` warns of it.
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "The cohort is small")
        parts = job.function(data, *job.arguments)
    return job.entry, {name: cloudpickle.dumps(part) for name, part in parts.items()}


def start_worker(parent: int) -> None:
    """Ends a worker whose build was killed, which would otherwise wait for ever with its data."""
    # Imported later, its memory would be taken for a leak, and loky would replace the worker.
    import torch  # noqa: F401

    # Its own lock is the system's, and is reported as leaked when a worker is ended.
    tqdm.set_lock(threading.RLock())

    def watch() -> None:
        # Not `os.getppid`, which on Windows goes on giving a dead parent's id.
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
