"""AdamW with gradient clipping, for small networks whose steps are mostly overhead."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn
from torch.optim.adam import adam

# Its usual settings, which the function has no defaults for.
_USUAL: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False}
_USUAL |= {"maximize": False, "decoupled_weight_decay": True, "fused": True}


@contextmanager
def denormals_flushed() -> Iterator[None]:
    """Fading gradients and Adam's moments become denormal, which many CPUs are slow on."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


class FlatAdam:
    """Lays the weights end to end, and the gradients too, so that a step is a few calls.

    Each of `groups` has its own learning rate. `torch.optim.AdamW` gives the same steps, but takes
    a second to import the compiler, and passes over every tensor to clip, to step and to clear.
    """

    def __init__(
        self, groups: Iterable[Iterable[torch.Tensor]], clip_norm: float, weight_decay: float = 0
    ) -> None:
        self.clip_norm, self.weight_decay = clip_norm, weight_decay
        members = [[p for p in group if p.requires_grad] for group in groups]
        self.parameters = [p for group in members for p in group]
        self.weights = nn.utils.parameters_to_vector(self.parameters).detach()
        nn.utils.vector_to_parameters(self.weights, self.parameters)
        self.gradient = torch.zeros_like(self.weights)
        pieces = self.gradient.split([p.numel() for p in self.parameters])
        for parameter, piece in zip(self.parameters, pieces, strict=True):
            parameter.grad = piece.view_as(parameter)
        sizes = [sum(p.numel() for p in group) for group in members]
        self._states: list[dict[str, Any]] = [
            {
                "params": [weights],
                "grads": [gradient],
                "exp_avgs": [torch.zeros_like(weights)],
                "exp_avg_sqs": [torch.zeros_like(weights)],
                "max_exp_avg_sqs": [],
                "state_steps": [weights.new_zeros(())],
            }
            for weights, gradient in zip(
                self.weights.split(sizes), self.gradient.split(sizes), strict=True
            )
        ]

    def step(self, *rates: float, rows: int = 1) -> None:
        """Spend the gradient, which is a sum over `rows` rows, and clear it."""
        norm = self.gradient.dot(self.gradient).sqrt()
        divisor = ((norm + 1e-6 * rows) / self.clip_norm).clamp(min=rows)
        for state, rate in zip(self._states, rates, strict=True):
            adam(**state, lr=rate, weight_decay=self.weight_decay, grad_scale=divisor, **_USUAL)
        self.gradient.zero_()

    def release(self) -> None:
        """Give each parameter its own memory again, without which a pickle holds all for each."""
        for parameter in self.parameters:
            parameter.data, parameter.grad = parameter.data.clone(), None
