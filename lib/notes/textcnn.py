"""TextCNN's convolution and max pool, computed exactly without running a convolution.

A tap is one position of one filter. With every table row multiplied by every tap once, a window's
score is a sum of looked-up products. Only the window that wins the pool has a gradient, so the
backward pass touches one window for each note and filter.

Filters are ordered from the widest, and taps by step: every filter's first tap, then the second
tap of those that have one, and so on. `sizes[step]` counts the taps of a step.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn

from lib.base.arrays import Array
from lib.notes.encoding import Batch


@numba.njit(cache=True, nogil=True)
def _scan(
    products: Array, rows: Array, offsets: Array, sizes: Array, lanes: Array
) -> tuple[Array, Array]:
    # Unsigned indices and arithmetic in place of branches let the inner loops be vectorised.
    filters = lanes[0]
    best = np.full((len(offsets) - 1, filters), -np.inf, products.dtype)
    starts = np.zeros(best.shape, np.int32)
    score = np.empty(filters, products.dtype)
    for note in range(len(offsets) - 1):
        top, where, end = best[note], starts[note], offsets[note + 1]
        for start in range(offsets[note], end):
            row, tap = np.uint64(rows[start]), np.uint64(filters)
            for f in range(filters):
                score[f] = products[row, f]
            for step in range(1, len(sizes)):
                if start + step == end:
                    score[: sizes[step]] = -np.inf
                    break
                row = np.uint64(rows[start + step])
                for f in range(lanes[step]):
                    score[f] += products[row, tap + np.uint64(f)]
                tap += np.uint64(lanes[step])
            at = np.int32(start - offsets[note])
            for f in range(filters):
                where[f] = max(where[f], np.int32(at * (score[f] > top[f])))
                top[f] = max(score[f], top[f])
    return best, starts


def search_with_numba(
    table: Tensor, taps: Tensor, batch: Batch, sizes: list[int]
) -> tuple[Tensor, Tensor]:
    """The best score and the start of the first window that has it, each (notes, filters)."""
    # Taps of zero fill each step to whole vector registers, so that no loop has a scalar tail.
    padded = [nn.functional.pad(step, (0, 0, 0, -len(step) % 8)) for step in taps.split(sizes)]
    lanes = np.array([len(step) for step in padded])
    # NumPy asks for huge pages, which spares thousands of page faults at every step.
    products = np.empty((len(table), lanes.sum()), table.detach().numpy().dtype)
    torch.mm(table, torch.cat(padded).T, out=torch.from_numpy(products))
    found = _scan(products, batch.rows.numpy(), batch.offsets.numpy(), np.array(sizes), lanes)
    best, starts = (torch.from_numpy(each[:, : sizes[0]]) for each in found)
    return best, starts.long()


def search_with_torch(
    table: Tensor, taps: Tensor, batch: Batch, sizes: list[int]
) -> tuple[Tensor, Tensor]:
    """As `search_with_numba`, on any device."""
    # One more row, with which no window can win, stands for whatever follows a note's end.
    products = nn.functional.pad(table @ taps.T, (0, 0, 0, 1), value=-torch.inf)
    longest = int(batch.offsets.diff().max())
    tokens = batch.offsets[:-1, None] + torch.arange(longest + len(sizes), device=products.device)
    rows = batch.rows[tokens.clamp(max=len(batch.rows) - 1)]
    rows.masked_fill_(tokens >= batch.offsets[1:, None], len(products) - 1)
    scores = products.new_zeros(len(rows), longest, sizes[0])
    for step, columns in enumerate(products.split(sizes, dim=1)):
        scores[..., : sizes[step]] += columns[rows[:, step : step + longest]]
    best, starts = scores.max(dim=1)
    return best, starts


SEARCHES = {"cpu": search_with_numba}


class _BestWindows(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, table: Tensor, taps: Tensor, batch: Batch, sizes: list[int]
    ) -> tuple[Tensor, Tensor]:
        search = SEARCHES.get(table.device.type, search_with_torch)
        best, starts = search(table, taps, batch, sizes)
        ctx.save_for_backward(table, taps, starts)
        ctx.batch, ctx.sizes = batch, sizes
        return best, starts

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None, None]:
        table, taps, starts = (tensor.detach() for tensor in ctx.saved_tensors)
        first = starts.T + ctx.batch.offsets[:-1]
        # Both are (taps, notes): the table row under each tap, and the gradient that reaches it.
        under = ctx.batch.rows.take(torch.cat([first[:n] + k for k, n in enumerate(ctx.sizes)]))
        weights = torch.cat([gradients[0].T[:n] for n in ctx.sizes])
        of_taps = nn.functional.embedding_bag(under, table, mode="sum", per_sample_weights=weights)
        tap = torch.arange(len(taps), device=taps.device)[:, None].expand_as(under)
        of_products = torch.sparse_coo_tensor(
            torch.stack([under, tap]).flatten(1),
            weights.flatten(),
            (len(table), len(taps)),
            check_invariants=False,
        )
        return of_products @ taps, of_taps, None, None


class TextCNN(nn.Module):
    """`filters` filters of each width, each max-pooled over the note with no activation."""

    def __init__(self, size: int, filters: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.widths = np.repeat(sorted(widths, reverse=True), filters)
        self.features = len(self.widths)
        self.sizes = [int(np.sum(self.widths > step)) for step in range(max(widths))]
        # The same starting distribution as nn.Conv1d's.
        bound = torch.tensor(size * self.widths, dtype=torch.float32).rsqrt()
        of_taps = torch.cat([bound[:n] for n in self.sizes])[:, None]
        self.taps = nn.Parameter(torch.empty(len(of_taps), size).uniform_(-1, 1) * of_taps)
        self.bias = nn.Parameter(torch.empty(self.features).uniform_(-1, 1) * bound)

    def kernels(self) -> list[tuple[Tensor, Tensor]]:
        """Each width's weights (filters, size, width) and biases, as `nn.Conv1d` has them."""
        steps, kernels = self.taps.split(self.sizes), []
        for width in np.unique(self.widths)[::-1]:
            filters = np.flatnonzero(self.widths == width)
            weights = torch.stack([taps[filters] for taps in steps[:width]], dim=2)
            kernels.append((weights, self.bias[filters]))
        return kernels

    def forward(self, table: Tensor, batch: Batch) -> Tensor:
        return self.winners(table, batch)[0]

    def winners(self, table: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each filter's activation, and the token at which its window starts: (notes, features)."""
        best, starts = _BestWindows.apply(table, self.taps, batch, self.sizes)
        return best + self.bias, starts
