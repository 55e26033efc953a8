"""One set of workers for all the chapters of a build, each of which has a process of its own."""

import os
import pickle
import secrets
import sys
import threading
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Listener
from typing import Any
from weakref import WeakValueDictionary

import cloudpickle
from joblib.externals.loky import ProcessPoolExecutor

from lib.experiments.cache import Entry
from lib.experiments.worker import Finished, Job, execute, start_worker
from lib.paths import socket_path

# The environment variables by which a chapter finds the pool, and shows that it may use it.
ADDRESS, KEY = "RISKBOOK_POOL", "RISKBOOK_POOL_KEY"

_SEND_DATA = "send the data"


@dataclass
class _Data:
    """One copy for all the waiting fits that use it. A large registry's is tens of megabytes."""

    pickled: bytes = b""
    lock: threading.Lock = field(default_factory=threading.Lock)


@contextmanager
def shared_pool(jobs: int) -> Iterator[None]:
    """Processes that are started inside this can call `fit_in_pool`. Workers start on first use."""
    key, closed = secrets.token_hex(), threading.Event()
    locks: dict[Entry, threading.Lock] = defaultdict(threading.Lock)
    in_use: WeakValueDictionary[str, _Data] = WeakValueDictionary()
    workers = ProcessPoolExecutor(jobs, initializer=start_worker, initargs=(os.getpid(),))
    address = None if sys.platform == "win32" else str(socket_path())
    listener = Listener(address, backlog=4 * jobs, authkey=key.encode())

    def answer(connection: Any) -> None:
        with suppress(EOFError, OSError), connection:  # a chapter may be stopped
            entry, data_key, job = connection.recv()
            data = in_use.setdefault(data_key, _Data())
            with data.lock:
                if not data.pickled:
                    connection.send(_SEND_DATA)
                    data.pickled = connection.recv_bytes()
            try:
                with locks[entry]:  # two chapters often ask for the same fit at once
                    if not entry.is_whole():
                        entry.write(workers.submit(_execute, job, data.pickled).result()[1])
                connection.send(None)
            except Exception as error:
                error.add_note("".join(traceback.format_exception(error)))
                connection.send(error)

    def serve() -> None:
        while not closed.is_set():
            with suppress(EOFError, OSError, AuthenticationError):
                threading.Thread(target=answer, args=(listener.accept(),), daemon=True).start()

    threading.Thread(target=serve, daemon=True).start()
    os.environ.update({ADDRESS: listener.address, KEY: key})
    try:
        yield
    finally:
        del os.environ[ADDRESS], os.environ[KEY]
        closed.set()
        workers.shutdown(kill_workers=True)
        listener.close()


def _execute(job: bytes, data: bytes) -> Finished:
    """Only a worker unpickles a fit, so that the build itself need not import torch."""
    return execute(pickle.loads(job), pickle.loads(data))


def in_a_build() -> bool:
    return ADDRESS in os.environ


def fit_in_pool(job: Job, data: Any) -> None:
    """Returns when the job's entry is in the cache."""
    with Client(os.environ[ADDRESS], authkey=os.environ[KEY].encode()) as connection:
        connection.send((job.entry, job.data_key, cloudpickle.dumps(job)))
        while (reply := connection.recv()) == _SEND_DATA:
            connection.send_bytes(cloudpickle.dumps(data))
        if reply:
            raise reply
