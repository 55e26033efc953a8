"""TextLSTM's bidirectional LSTM and max pool, with next to no work spent on padding."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from lib.notes.encoding import Batch

# A time step costs about as much as this many more notes in the group would.
STEP_COST = 2


def similar_lengths(lengths: list[int]) -> Iterator[slice]:
    """Cut descending lengths into the groups that are cheapest to pad and run.

    >>> list(similar_lengths([3000, 310, 300, 290]))
    [slice(1, 4, None), slice(0, 1, None)]
    """
    best = [(0, 0)]  # for each prefix, its cost and the start of its last group
    for end in range(1, len(lengths) + 1):
        best.append(min((best[i][0] + lengths[i] * (STEP_COST + end - i), i) for i in range(end)))
    end = len(lengths)
    while end:
        yield slice(best[end][1], end)
        end = best[end][1]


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
        lengths, order = batch.offsets.diff().sort(descending=True, stable=True)
        pooled, notes = [], []
        for group in similar_lengths(lengths.tolist()):
            first, last = batch.offsets[order[group]], lengths[group] - 1
            steps = torch.arange(int(last[0]) + 1, device=table.device)[:, None]
            padding = torch.where(steps > last, -torch.inf, 0.0)[..., None]
            steps = steps.minimum(last)
            halves = []
            for lstm, tokens in ((self.forwards, steps), (self.backwards, last - steps)):
                rows = batch.rows[first + tokens]
                states, _ = lstm(table.index_select(0, rows.flatten()).unflatten(0, rows.shape))
                halves.append((states + padding).max(dim=0).values)
            pooled.append(torch.cat(halves, dim=1))
            notes.append(order[group])
        return torch.cat(pooled)[torch.cat(notes).argsort()]
