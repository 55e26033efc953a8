"""TextCNN's convolution and max pool, computed exactly without running a convolution.

A tap is one position of one filter. With every table row multiplied by every tap once, a window's
score is a sum of looked-up products. Only the window that wins the pool has a gradient, so the
backward pass touches one window for each note and filter.

Filters are ordered from the widest, and taps by step: every filter's first tap, then the second
tap of those that have one, and so on. `sizes[step]` counts the taps of a step.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lib.base.arrays import Array
from lib.notes.encoding import Batch
from lib.notes.lanes import (
    LANES,
    compiled,
    empty,
    if_greater,
    load,
    multiply,
    padded,
    spread,
    store,
    suits,
    whole,
    zeros,
)


class _Layout(NamedTuple):
    """A batch's `rows` and `offsets`, and the filters' `sizes`."""

    rows: Array
    offsets: Array
    sizes: Array


@compiled
def _search(
    table: Array, taps: Array, layout: _Layout, scratch: Array, best: Array, starts: Array
) -> None:
    """Fills in each filter's best score, and the start of the first window that has it.

    It takes `LANES` filters at a time, so that their products stay in the processor's cache.
    """
    rows, offsets, sizes = layout
    weights, products = scratch[0, : table.shape[1]], scratch[1:]
    past_the_end = np.uint64(len(table))  # a row of products with which no window can win
    for first in range(0, sizes[0], LANES):
        tap, width = first, 0
        while width < len(sizes) and sizes[width] > first:
            store(products, (width, past_the_end, 0), spread(0))
            for k in range(len(weights)):
                store(weights, (k, 0), spread(0))
            for lane in range(min(LANES, sizes[width] - first)):
                products[width, past_the_end, lane] = -np.inf
                for k, weight in enumerate(taps[tap + lane]):
                    weights[k, lane] = weight
            multiply(table, weights, products[width], False)
            tap, width = tap + sizes[width], width + 1
        for note in range(len(offsets) - 1):
            tokens = rows[offsets[note] : offsets[note + 1]]
            top, where = spread(-np.inf), spread(0)
            for start in range(len(tokens)):
                score = load(products, (0, tokens[start], 0))
                for step in range(1, width):
                    at = np.uint64(start + step)  # unsigned, which spares a test for negative
                    row = np.uint64(tokens[at]) if start + step < len(tokens) else past_the_end
                    score += load(products, (step, row, 0))
                where = if_greater(score, top, start, where)
                top = if_greater(top, score, top, score)
            store(best, (note, first), top)
            store(starts, (note, first), where)


@compiled
def _send_back(
    table: Array,
    taps: Array,
    layout: _Layout,
    starts: Array,
    of_best: Array,
    of_table: Array,
    of_taps: Array,
) -> None:
    """Fills `of_taps` and adds to `of_table`, where `of_x` is the gradient with respect to x."""
    rows, offsets, sizes = layout
    windows, slopes = np.empty(len(starts), np.uint64), np.empty(len(starts), np.float32)
    for f in range(sizes[0]):
        reached, tap = 0, f
        for note in range(len(starts)):
            windows[reached], slopes[reached] = offsets[note] + starts[note, f], of_best[note, f]
            reached += of_best[note, f] != 0  # dropout leaves many with no gradient
        for step in range(len(sizes)):
            if f >= sizes[step]:
                break
            for k in range(0, table.shape[1], LANES):
                weights, total = load(taps, (tap, k)), spread(0)
                for i in range(reached):
                    word, slope = (rows[windows[i] + np.uint64(step)], k), spread(slopes[i])
                    total += slope * load(table, word)
                    store(of_table, word, load(of_table, word) + slope * weights)
                store(of_taps, (tap, k), total)
            tap += sizes[step]


class _BestWindows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, taps: Tensor, layout: _Layout) -> tuple[Tensor, Tensor]:
        _, offsets, sizes = layout
        if (offsets[1:] - offsets[:-1]).min() < len(sizes):
            raise ValueError("A note is shorter than the widest filter.")
        ctx.save_for_backward(table, taps)
        found = empty(2, len(offsets) - 1, whole(sizes[0]))
        scratch = empty(1 + len(sizes), max(table.shape) + 1, LANES)
        _search(table.numpy(), taps.numpy(), layout, scratch, *found)
        best, starts = found[..., : sizes[0]]
        ctx.layout, ctx.starts = layout, starts.astype(np.int64)
        return torch.from_numpy(best), torch.from_numpy(ctx.starts)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        table, taps = (padded(tensor.numpy()) for tensor in ctx.saved_tensors)
        of_best, sums = gradients[0].contiguous().numpy(), (zeros(*table.shape), empty(*taps.shape))
        _send_back(table, taps, ctx.layout, ctx.starts, of_best, *sums)
        size = ctx.saved_tensors[0].shape[1]
        return torch.from_numpy(sums[0][:, :size]), torch.from_numpy(sums[1][:, :size]), None


def _search_with_torch(
    table: Tensor, taps: Tensor, batch: Batch, sizes: list[int]
) -> tuple[Tensor, Tensor]:
    """As `_BestWindows`, on any device."""
    with torch.no_grad():
        # One more row, with which no window can win, stands for whatever follows a note's end.
        products = nn.functional.pad(table @ taps.T, (0, 0, 0, 1), value=-torch.inf)
        longest = int(batch.offsets.diff().max())
        tokens = batch.offsets[:-1, None] + torch.arange(longest + len(sizes), device=table.device)
        rows = batch.rows[tokens.clamp(max=len(batch.rows) - 1)]
        rows.masked_fill_(tokens >= batch.offsets[1:, None], len(table))
        scores = products.new_zeros(len(rows), longest, sizes[0])
        for step, columns in enumerate(products.split(sizes, dim=1)):
            scores[..., : sizes[step]] += columns[rows[:, step : step + longest]]
        starts = scores.argmax(dim=1)
    # The winners are scored again, this time for their gradients.
    best = table.new_zeros(starts.shape)
    for step, weights in enumerate(taps.split(sizes)):
        under = nn.functional.embedding(rows.gather(1, starts[:, : sizes[step]] + step), table)
        best[:, : sizes[step]] += (under * weights).sum(dim=2)
    return best, starts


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
        if suits(table):
            layout = _Layout(batch.rows.numpy(), batch.offsets.numpy(), np.array(self.sizes))
            best, starts = _BestWindows.apply(table, self.taps, layout)
        else:
            best, starts = _search_with_torch(table, self.taps, batch, self.sizes)
        return best + self.bias, starts
