"""TextLSTM's bidirectional LSTM and max pool, with no work spent on padding on a CPU.

There, each row of the table is multiplied by the input weights once, however often its word occurs.
The notes then advance together, longest first, so those still running are always the first few.
Gates are in `nn.LSTM`'s order: input, forget, candidate and output.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.utils import gen_batches
from torch import Tensor, nn

from lib.base.arrays import Array
from lib.notes.encoding import Batch, Note
from lib.notes.lanes import (
    LANES,
    compiled,
    empty,
    if_equal,
    if_greater,
    load,
    multiply,
    padded,
    sigmoid,
    store,
    suits,
    tanh,
    whole,
    zeros,
)

PART_TOKENS = 48_000  # training keeps 4.6 kB for each, at the paper's size
BLOCK_ROWS = 64


class _Route(NamedTuple):
    """How one direction reads a batch whose notes are ordered from the longest."""

    rows: Array  # (tokens,) each token's row of the table
    first: Array  # (notes,) the token at which each note starts
    stride: int  # 1 or -1
    running: Array  # (steps,) how many notes have not yet ended


class _Trace(NamedTuple):
    """What each step leaves. Step t reads its state at row `places[t]`, and writes at the next."""

    places: Array  # (steps + 1,)
    gates: Array  # (4, rows, units)
    cells: Array  # (rows, units)
    states: Array  # (rows, units)


@compiled
def _run(
    products: Array, weights: Array, route: _Route, trace: _Trace, best: Array, winners: Array
) -> None:
    """Fills `trace`, each unit's highest state in `best`, and the step of that in `winners`."""
    places, gates, cells, states = trace
    for step, notes in enumerate(route.running):
        before, now = places[step], places[step + 1]
        previous = states[before : before + notes, : weights.shape[1]]
        for gate in range(4):
            multiply(previous, weights[gate], gates[gate, now : now + notes], False)
        for note in range(notes):
            row, at = route.rows[route.first[note] + step * route.stride], now + note
            for unit in range(0, cells.shape[1], LANES):
                for gate in range(4):
                    total = load(gates, (gate, at, unit)) + load(products, (row, gate, unit))
                    store(gates, (gate, at, unit), tanh(total) if gate == 2 else sigmoid(total))
            for unit in range(0, cells.shape[1], LANES):
                cell = load(gates, (1, at, unit)) * load(cells, (before + note, unit))
                cell += load(gates, (0, at, unit)) * load(gates, (2, at, unit))
                state = load(gates, (3, at, unit)) * tanh(cell)
                store(cells, (at, unit), cell)
                store(states, (at, unit), state)
                top, winner = load(best, (note, unit)), load(winners, (note, unit))
                store(winners, (note, unit), if_greater(state, top, step, winner))
                store(best, (note, unit), if_greater(top, state, top, state))


@compiled
def _run_back(
    weights: Array,
    route: _Route,
    trace: _Trace,
    winners: Array,
    of_best: Array,
    scratch: Array,
    of_products: Array,
    of_weights: Array,
) -> None:
    """Adds to `of_products` and `of_weights`, where `of_x` is the gradient with respect to x."""
    places, gates, cells, states = trace
    of_gates, of_cells, of_states = scratch[:4], scratch[4], scratch[5]
    hidden = weights.shape[1]
    for step in range(len(route.running) - 1, -1, -1):
        notes, before, now = route.running[step], places[step], places[step + 1]
        for note in range(notes):
            row, at = route.rows[route.first[note] + step * route.stride], now + note
            for unit in range(0, cells.shape[1], LANES):
                here = note, unit
                i, f = load(gates, (0, at, unit)), load(gates, (1, at, unit))
                g, o = load(gates, (2, at, unit)), load(gates, (3, at, unit))
                squashed = tanh(load(cells, (at, unit)))
                of_state = load(of_states, here)
                of_state += if_equal(load(winners, here), step, load(of_best, here), 0)
                of_cell = load(of_cells, here) + of_state * o * (1 - squashed * squashed)
                store(of_cells, here, of_cell * f)
                of_totals = (
                    of_cell * g * i * (1 - i),
                    of_cell * load(cells, (before + note, unit)) * f * (1 - f),
                    of_cell * i * (1 - g * g),
                    of_state * squashed * o * (1 - o),
                )
                for gate in range(4):
                    store(of_gates, (gate, note, unit), of_totals[gate])
                    word = row, gate, unit
                    store(of_products, word, load(of_products, word) + of_totals[gate])
        previous = states[before : before + notes, :hidden]
        for gate in range(4):
            multiply(of_gates[gate, :notes, :hidden], weights[gate], of_states, gate > 0)
            multiply(previous.T, of_gates[gate], of_weights[gate], True)


class _BestStates(torch.autograd.Function):
    """One direction's pooled states, from `products` (table rows, 4, units) and `weight_hh`."""

    @staticmethod
    def forward(ctx: Any, products: Tensor, recurrent: Tensor, route: _Route, keep: bool) -> Tensor:
        notes, hidden, units = len(route.first), recurrent.shape[1], products.shape[2]
        weights = recurrent.detach().numpy().reshape(4, hidden, hidden)
        # With no backward pass to come, every step writes over the one before.
        places = np.cumsum([0, notes, *route.running[:-1]]) * keep
        memory = empty(6, places[-1] + notes, units)
        trace = _Trace(places, memory[:4], memory[4], memory[5])
        trace.cells[:notes] = trace.states[:notes] = 0
        best, winners = padded(np.full((notes, hidden), -np.inf)), padded(np.zeros((notes, hidden)))
        _run(products.detach().numpy(), padded(weights.mT), route, trace, best, winners)
        ctx.save_for_backward(recurrent, torch.from_numpy(memory))
        ctx.route, ctx.places, ctx.winners, ctx.shape = route, places, winners, products.shape
        return torch.from_numpy(best[:, :hidden])

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None, None]:
        recurrent, memory = (tensor.detach().numpy() for tensor in ctx.saved_tensors)
        notes, hidden = gradients[0].shape
        weights = padded(recurrent.reshape(4, hidden, hidden))
        trace = _Trace(ctx.places, memory[:4], memory[4], memory[5])
        sums = zeros(6, notes, whole(hidden)), zeros(*ctx.shape), zeros(*weights.shape)
        _run_back(weights, ctx.route, trace, ctx.winners, padded(gradients[0].numpy()), *sums)
        of_products, of_weights = map(torch.from_numpy, sums[1:])
        return of_products, of_weights[..., :hidden].mT.flatten(0, 1), None, None


class _Product(torch.autograd.Function):
    """`a @ b`, for a tall `a` and a `b` of whole lanes, in blocks of rows that fit the cache."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor) -> Tensor:
        ctx.save_for_backward(a, b)
        left, right, out = a.numpy(), padded(b.numpy()), empty(len(a), b.shape[1])
        for rows in gen_batches(len(a), BLOCK_ROWS):
            multiply(left[rows], right, out[rows], False)
        return torch.from_numpy(out)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        a, b = (tensor.numpy() for tensor in ctx.saved_tensors)
        of_out, turned = gradients[0].contiguous().numpy(), padded(b.T)
        of_a, of_b = empty(len(a), whole(len(b))), zeros(*b.shape)
        for rows in gen_batches(len(a), BLOCK_ROWS):
            multiply(of_out[rows], turned, of_a[rows], False)
            multiply(a[rows].T, of_out[rows], of_b, True)
        return torch.from_numpy(of_a[:, : len(b)]), torch.from_numpy(of_b)


def _products(lstm: nn.LSTM, table: Tensor) -> Tensor:
    """What each row of the table adds to the gates, biases included: (rows, 4, whole lanes)."""
    weights, _, input_bias, state_bias = lstm.parameters()
    both = torch.column_stack([weights, input_bias + state_bias]).unflatten(0, (4, -1))
    both = nn.functional.pad(both, (0, 0, 0, whole(lstm.hidden_size) - lstm.hidden_size))
    with_ones = nn.functional.pad(table, (0, 1), value=1)
    return _Product.apply(with_ones, both.flatten(0, 1).T).unflatten(1, (4, -1))


class TextLSTM(nn.Module):
    """Each direction is its own LSTM, and each unit is max-pooled over the note."""

    def __init__(self, size: int, hidden: int) -> None:
        super().__init__()
        self.forwards, self.backwards = nn.LSTM(size, hidden), nn.LSTM(size, hidden)
        self.features = 2 * hidden

    def forward(self, table: Tensor, batch: Batch) -> Tensor:
        """(notes, features)"""
        pool = self._with_numba if suits(table) else self._with_torch
        return torch.cat(pool(table, batch), dim=1)

    def _with_numba(self, table: Tensor, batch: Batch) -> list[Tensor]:
        rows, offsets = batch.rows.numpy(), batch.offsets.numpy()
        lengths = np.diff(offsets)
        order = np.argsort(-lengths, kind="stable")
        running = len(lengths) - np.bincount(lengths).cumsum()[:-1]
        halves = []
        for lstm, route in (
            (self.forwards, _Route(rows, offsets[order], 1, running)),
            (self.backwards, _Route(rows, offsets[order + 1] - 1, -1, running)),
        ):
            products, keep = _products(lstm, table), torch.is_grad_enabled()
            best = _BestStates.apply(products, lstm.weight_hh_l0, route, keep)
            halves.append(best[order.argsort()])
        return halves

    def _with_torch(self, table: Tensor, batch: Batch) -> list[Tensor]:
        """On any device. Each direction meets padding only after the note has ended."""
        first, last = batch.offsets[:-1], batch.offsets.diff() - 1
        steps = torch.arange(int(last.max()) + 1, device=table.device)[:, None]
        padding = torch.where(steps > last, -torch.inf, 0.0)[..., None]
        steps = steps.minimum(last)
        halves = []
        for lstm, tokens in ((self.forwards, steps), (self.backwards, last - steps)):
            states, _ = lstm(nn.functional.embedding(batch.rows[first + tokens], table))
            halves.append((states + padding).max(dim=0).values)
        return halves


def similar_lengths(notes: Sequence[Note]) -> list[Array]:
    """The positions of the notes, in parts of about equal size that bound the memory in use."""
    lengths = np.array([len(note.ids) for note in notes])
    order = np.argsort(lengths, kind="stable")
    ends = lengths[order].cumsum()
    part = (ends - 1) * -(-ends[-1] // PART_TOKENS) // ends[-1]
    return [order[part == each] for each in np.unique(part)]
