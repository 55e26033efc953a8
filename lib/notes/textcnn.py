"""TextCNN's convolution and max pool, computed exactly without running a convolution.

A tap is one position of one filter. With every table row multiplied by every tap once, a window's
score is a sum of looked-up products. Only the window that wins the pool has a gradient, so the
backward pass touches one window for each note and filter.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn

from lib.estimator import Array
from lib.notes.encoding import Batch


@numba.njit(cache=True, nogil=True)
def _scan(products: Array, rows: Array, offsets: Array, widths: Array) -> tuple[Array, Array]:
    filters = products.shape[2]
    best = np.full((len(offsets) - 1, len(widths), filters), -np.inf, products.dtype)
    starts = np.zeros(best.shape, np.int32)
    score = np.empty(filters, products.dtype)
    for note in range(len(offsets) - 1):
        tap = 0
        for layer, width in enumerate(widths):
            top, where = best[note, layer], starts[note, layer]
            for start in range(offsets[note], offsets[note + 1] - width + 1):
                row = rows[start]
                for f in range(filters):
                    score[f] = products[row, tap, f]
                for step in range(1, width):
                    row = rows[start + step]
                    for f in range(filters):
                        score[f] += products[row, tap + step, f]
                at = np.int32(start)
                for f in range(filters):
                    wins = score[f] > top[f]
                    where[f] = at if wins else where[f]
                    top[f] = score[f] if wins else top[f]
            tap += width
    return best, starts


def search_with_numba(products: Tensor, batch: Batch, widths: list[int]) -> tuple[Tensor, Tensor]:
    """The best score and its first window's start, each (notes, layers, filters).

    `products` is (table rows, sum of widths, filters).
    """
    best, starts = _scan(
        products.numpy(), batch.rows.numpy(), batch.offsets.numpy(), np.array(widths)
    )
    return torch.from_numpy(best), torch.from_numpy(starts).long()


def search_with_torch(products: Tensor, batch: Batch, widths: list[int]) -> tuple[Tensor, Tensor]:
    """As `search_with_numba`, on any device."""
    lengths = batch.offsets.diff()
    steps = torch.arange(int(lengths.max()), device=products.device)
    rows = batch.rows[(batch.offsets[:-1, None] + steps).clamp(max=len(batch.rows) - 1)]
    found = []
    for width, taps in zip(widths, products.split(widths, dim=1), strict=True):
        windows = rows.unfold(1, width, 1)
        scores = torch.stack([taps[windows[..., step], step] for step in range(width)]).sum(dim=0)
        overrun = steps[: windows.shape[1]] + width > lengths[:, None]
        found.append(scores.masked_fill_(overrun[..., None], -torch.inf).max(dim=1))
    best, starts = (torch.stack(part, dim=1) for part in zip(*found, strict=True))
    return best, starts + batch.offsets[:-1, None, None]


SEARCHES = {"cpu": search_with_numba}


class _BestWindows(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, table: Tensor, taps: Tensor, batch: Batch, widths: list[int]
    ) -> tuple[Tensor, Tensor]:
        products = (table @ taps.flatten(0, 1).T).unflatten(1, taps.shape[:2])
        best, starts = SEARCHES.get(table.device.type, search_with_torch)(products, batch, widths)
        ctx.save_for_backward(table, taps, starts, batch.rows)
        ctx.widths = widths
        return best, starts

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None, None]:
        table, taps, starts, rows = ctx.saved_tensors
        places = [(layer, step) for layer, width in enumerate(ctx.widths) for step in range(width)]
        layer, step = torch.tensor(places, device=table.device).T
        # Both are (taps, notes): the table row under each tap, and the gradient that reaches it.
        under = rows.take(starts.permute(1, 2, 0)[layer] + step[:, None, None]).flatten(0, 1)
        weights = gradients[0].permute(1, 2, 0)[layer].flatten(0, 1)
        of_taps = nn.functional.embedding_bag(
            under, table.detach(), mode="sum", per_sample_weights=weights
        )
        # The same sum the other way round, with one bag for each table row.
        by_row, order = under.flatten().int().sort(stable=True)
        counts = by_row.bincount(minlength=len(table))
        of_table = nn.functional.embedding_bag(
            order // under.shape[1],
            taps.detach().flatten(0, 1),
            counts.cumsum(0) - counts,
            mode="sum",
            per_sample_weights=weights.take(order),
        )
        return of_table, of_taps.view_as(taps), None, None


class TextCNN(nn.Module):
    """`filters` filters of each width, each max-pooled over the note with no activation."""

    def __init__(self, size: int, filters: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Conv1d(size, filters, width) for width in widths)
        self.widths = list(widths)
        self.features = filters * len(widths)

    def forward(self, table: Tensor, batch: Batch) -> Tensor:
        return self.winners(table, batch)[0]

    def winners(self, table: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each filter's activation, and the token at which its window starts: (notes, features)."""
        layers: Any = self.layers
        taps = torch.cat([layer.weight.permute(2, 0, 1) for layer in layers]).contiguous()
        best, starts = _BestWindows.apply(table, taps, batch, self.widths)
        bias = torch.cat([layer.bias for layer in layers])
        return best.flatten(1) + bias, starts.flatten(1) - batch.offsets[:-1, None]
