"""Word vectors, ScaleNum and AttnToNum (Del Gaizo et al. 2024)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from lib.base.arrays import Array
from lib.notes.encoding import Batch, Note

# An analyte that hardly varies in training must not turn a new value into a huge score.
LEAST_SPREAD = 0.1


class ScaleNum(nn.Module):
    """The sum of `scales` curves sigmoid(a log x + b), with x clamped and a and b learned vectors.

    Beyond the paper: `centred` subtracts a half from each curve, and `norms` standardises log x.
    It holds a mean and an SD for each vocabulary id, up to the last analyte's tag.
    """

    norms: Tensor | None

    def __init__(
        self, size: int, scales: int, clamp: Sequence[float], centred: bool, norms: Tensor | None
    ) -> None:
        super().__init__()
        self.slope = nn.Parameter(torch.empty(scales, size).uniform_(-1, 1))
        self.shift = nn.Parameter(torch.empty(scales, size).uniform_(-1, 1))
        self.low, self.high = clamp
        self.centre = scales / 2 if centred else 0.0
        self.register_buffer("norms", norms)

    def logs(self, values: Tensor) -> Tensor:
        return values.clamp(self.low, self.high).log()

    def forward(self, values: Tensor, analytes: Tensor) -> Tensor:
        """(values, size)"""
        logs = self.logs(values)
        if self.norms is not None:
            logs = (logs - self.norms[analytes, 0]) / self.norms[analytes, 1]
        curves = torch.addcmul(self.shift, logs[:, None, None], self.slope).sigmoid()
        return curves.sum(dim=1) - self.centre if self.centre else curves.sum(dim=1)

    def learn_norms(self, notes: Sequence[Note], patients: Array, min_patients: int) -> None:
        """Set the norms of the analytes that enough patients report to hide any one of them."""
        if self.norms is None:
            return
        batch = Batch.of(notes)
        logs, tags = self.logs(batch.values), batch.words[batch.tags]
        owners = torch.from_numpy(patients.repeat([len(note.values) for note in notes]))
        for tag in tags.unique():
            if len(owners[tags == tag].unique()) >= min_patients:
                spread, mean = torch.std_mean(logs[tags == tag], correction=0)
                self.norms[tag] = torch.stack([mean, spread.clamp(min=LEAST_SPREAD)])


class WindowAttention(nn.Module):
    """Multi-head attention from a number to the tokens of its window, itself included."""

    steps: Tensor
    in_head: Tensor

    def __init__(self, size: int, heads: int, window: Sequence[int], residual: bool) -> None:
        super().__init__()
        self.query, self.output = nn.Linear(size, size), nn.Linear(size, size)
        self.key_and_value = nn.Linear(size, 2 * size)
        self.heads, self.residual = heads, residual
        self.before, self.after = window
        steps = torch.arange(-self.before, self.after + 1)[:, None]
        self.register_buffer("steps", steps, persistent=False)
        # (size, heads). A product with it is faster than a sum over each head's few numbers.
        in_head = torch.eye(heads).repeat_interleave(size // heads, dim=0)
        self.register_buffer("in_head", in_head, persistent=False)

    def forward(self, table: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """The new vectors (values, size) and the weights (values, window, heads)."""
        wanted = batch.positions + self.steps  # (window, values)
        inside = wanted.clamp(batch.firsts, batch.lasts)
        vectors = nn.functional.embedding(batch.rows.take(inside), table)
        numbers = vectors[self.before]
        key, value = self.key_and_value(vectors).chunk(2, dim=2)
        scores = (self.query(numbers) * key) @ self.in_head
        outside = torch.where(inside == wanted, 0, -torch.inf)[..., None]
        # As in the authors' code, the scale is the root of the window's size, not of the head's.
        weights = outside.add(scores, alpha=len(wanted) ** -0.5).softmax(dim=0)
        attended = self.output((weights @ self.in_head.T * value).sum(dim=0))
        return attended + numbers if self.residual else attended, weights.transpose(0, 1)


class Vectors(NamedTuple):
    """A batch's table of vectors before and after attention, and the attention weights."""

    scaled: Tensor
    final: Tensor
    weights: Tensor | None


class Embedding(nn.Module):
    """Gives a batch its table of vectors. `tagged` adds its analyte's vector to each value."""

    def __init__(
        self,
        words: nn.Embedding,
        scalenum: nn.Module | None,
        attention: WindowAttention | None,
        tagged: bool,
    ) -> None:
        super().__init__()
        self.words, self.scalenum, self.attention = words, scalenum, attention
        self.tagged = tagged

    def forward(self, batch: Batch) -> Vectors:
        words = self.words.weight.index_select(0, batch.words)
        if self.scalenum is None:
            return Vectors(words, words, None)
        numbers = self.scalenum(batch.values, batch.words.take(batch.tags))
        if self.tagged:
            # On a GPU, `index_select` would add up a repeated row's gradients in any order.
            numbers = numbers + nn.functional.embedding(batch.tags, words)
        scaled = torch.cat([words, numbers])
        if self.attention is None:
            return Vectors(scaled, scaled, None)
        attended, weights = self.attention(scaled, batch)
        return Vectors(scaled, torch.cat([words, attended]), weights)
