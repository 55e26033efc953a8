"""The UAN's two ways to a Beta distribution over the risk, and its loss."""

import math

import torch
import zuko
from torch import Tensor, nn
from torch.nn.functional import softplus

LATENT = 4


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
        log_density = torch.stack([flow().log_prob(latent) for flow in self.flows], dim=-1)
        return 1 + (self.log_budget + log_density).clamp(max=20).exp()


def beta_loss(counts: Tensor, label: Tensor, kl_weight: float) -> Tensor:
    """For each row, E[cross-entropy] under Beta(α, β) + `kl_weight` × KL(Beta(1, 1) ‖ Beta(α, β)).

    The first term is ψ(α + β) - ψ(α) for an event, and the second ln B(α, β) + α + β - 2.
    """
    alpha, beta = counts.unbind(-1)
    total = alpha + beta
    cross_entropy = total.digamma() - torch.where(label > 0, alpha, beta).digamma()
    kl = alpha.lgamma() + beta.lgamma() - total.lgamma() + total - 2
    return cross_entropy + kl_weight * kl
