"""The UAN's two ways to a Beta distribution over the risk, and its loss."""

import math
from typing import Any

import torch
import zuko
from torch import Tensor, nn
from torch.nn.functional import softplus, softsign

LATENT = 4
_LOG_SCALE_LIMIT = math.log(1000)  # zuko's


class VariationalHead(nn.Module):
    """GVI: (..., 2) -> (α, β), each 1 plus a softplus."""

    def forward(self, decoded: Tensor) -> Tensor:
        # The factor lets a decoder with small weights reach the tens of counts that fit best.
        return 1 + 10 * softplus(decoded)


class PosteriorHead(nn.Module):
    """PN: (..., 4) -> (α, β), each 1 plus `budget` times the density under its class's flow."""

    def __init__(self, budget: float = 100_000) -> None:
        super().__init__()
        self.flows = nn.ModuleList(
            zuko.flows.MAF(LATENT, transforms=3, hidden_features=[32]) for _ in range(2)
        )
        self.log_budget = math.log(budget)

    def forward(self, latent: Tensor) -> Tensor:
        log_density = self.log_densities(latent.reshape(-1, LATENT)).view(*latent.shape[:-1], 2)
        return 1 + (self.log_budget + log_density).clamp(max=20).exp()

    def log_densities(self, latent: Tensor) -> Tensor:
        """(rows, 2): each `flow().log_prob(latent)`, with far fewer calls for the two at once."""
        z, log_scales = latent.T.expand(2, -1, -1), []  # (flows, LATENT, rows)
        flows: Any = self.flows
        for steps in zip(*(flow.transform.transforms for flow in flows), strict=True):
            hidden = _masked_linear([step.hyper[0] for step in steps], z).relu()
            output = _masked_linear([step.hyper[2] for step in steps], hidden)
            shift, scale = output.unflatten(1, (LATENT, 2)).unbind(2)
            log_scales.append(softsign(scale / _LOG_SCALE_LIMIT) * _LOG_SCALE_LIMIT)
            z = torch.addcmul(shift, z, log_scales[-1].exp())
        return sum(log_scales, -0.5 * (z * z + math.log(2 * math.pi))).sum(1).T


def _masked_linear(layers: list[Any], inputs: Tensor) -> Tensor:
    """Each layer on its own (features, rows) of `inputs`. The layers have the same mask."""
    weights = torch.stack([layer.weight for layer in layers]) * layers[0].mask
    return torch.baddbmm(torch.stack([layer.bias for layer in layers])[..., None], weights, inputs)


def beta_loss(counts: Tensor, label: Tensor, kl_weight: float) -> Tensor:
    """For each row, E[cross-entropy] under Beta(α, β) + `kl_weight` × KL(Beta(1, 1) ‖ Beta(α, β)).

    The first term is ψ(α + β) - ψ(α) for an event, and the second ln B(α, β) + α + β - 2.
    """
    alpha, beta = counts.unbind(-1)
    total = alpha + beta
    cross_entropy = total.digamma() - torch.where(label > 0, alpha, beta).digamma()
    kl = alpha.lgamma() + beta.lgamma() - total.lgamma() + total - 2
    return cross_entropy + kl_weight * kl
