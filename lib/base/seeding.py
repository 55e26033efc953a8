"""Starting a network's weights from a seed, whatever else the process is doing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

# Layers draw from one global generator, and a Dask worker may run fits in several threads.
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def torch_seed(seed: int) -> Iterator[None]:
    """Layers made inside follow from `seed`, and the global generator is left as it was."""
    with _ONE_AT_A_TIME, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
