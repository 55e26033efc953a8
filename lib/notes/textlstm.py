"""TextLSTM's bidirectional LSTM and max pool, with next to no work spent on padding."""

import ctypes
import os
import platform
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from lib.base.arrays import Array
from lib.notes.encoding import Batch

# Measured on a CPU, in tokens' worth of work: starting a part, and each of its time steps.
PART_COST, STEP_COST = 400, 6
PART_TOKENS = 14_000  # a larger part takes more memory, and is no faster


@cache
def _keep_freed_memory() -> None:
    """Have glibc reuse the LSTM's large workspaces, in this whole process.

    By default it hands each back to the system, and faulting it in again takes a third of a step.
    oneDNN's cache of one plan for each shape must then be small: batches seldom repeat a shape,
    and old plans left among the workspaces break the heap into gigabytes of useless gaps.
    """
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")  # read at oneDNN's first use
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(mmap_threshold, 256 << 20)
        ctypes.CDLL(None).mallopt(trim_threshold, 512 << 20)


class TextLSTM(nn.Module):
    """Each direction is its own LSTM and meets padding only after the note has ended.

    Packed sequences would give the same result, but on a CPU they miss the fused LSTM kernel.
    """

    def __init__(self, size: int, hidden: int) -> None:
        super().__init__()
        self.forwards, self.backwards = nn.LSTM(size, hidden), nn.LSTM(size, hidden)
        self.features = 2 * hidden

    def forward(self, table: Tensor, batch: Batch) -> Tensor:
        """(notes, features)"""
        _keep_freed_memory()
        first, last = batch.offsets[:-1], batch.offsets.diff() - 1
        steps = torch.arange(int(last.max()) + 1, device=table.device)[:, None]
        padding = torch.where(steps > last, -torch.inf, 0.0)[..., None]
        steps = steps.minimum(last)
        halves = []
        for lstm, tokens in ((self.forwards, steps), (self.backwards, last - steps)):
            rows = batch.rows[first + tokens]
            states, _ = lstm(table.index_select(0, rows.flatten()).unflatten(0, rows.shape))
            halves.append((states + padding).max(dim=0).values)
        return torch.cat(halves, dim=1)


def similar_lengths(lengths: list[int]) -> list[Array]:
    """The positions of the notes, in the parts that are cheapest to pad and run on a CPU.

    >>> [part.tolist() for part in similar_lengths([300, 3000, 290, 310])]
    [[3, 0, 2], [1]]
    """
    order, lengths = np.argsort(lengths, kind="stable")[::-1], sorted(lengths, reverse=True)
    best = [(0, 0)]  # for each prefix, its cost and the start of its last part
    for end in range(1, len(lengths) + 1):
        cost, start = min(
            (best[i][0] + lengths[i] * (STEP_COST + end - i), i)
            for i in range(end)
            if i >= end - 2 or lengths[i] * (end - i) <= PART_TOKENS
        )
        best.append((cost + PART_COST, start))
    parts, end = [], len(lengths)
    while end:
        parts.append(order[best[end][1] : end])
        end = best[end][1]
    return parts
