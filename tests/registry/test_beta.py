import numpy as np
import pytest
import torch
from scipy import stats

from lib.registry.beta import LATENT, PosteriorHead, beta_loss


@pytest.mark.parametrize(("alpha", "beta"), [(1, 1), (1.5, 7), (30, 2), (200, 300)])
@pytest.mark.parametrize("label", [0, 1])
def test_loss_equals_monte_carlo(alpha, beta, label):
    rng = np.random.default_rng(0)
    risk = rng.beta(alpha, beta, 200_000)
    cross_entropy = -np.log(risk if label else 1 - risk).mean()
    kl = -stats.beta.logpdf(rng.random(200_000), alpha, beta).mean()
    counts, label = torch.tensor([alpha, beta], dtype=torch.float64), torch.tensor(label)
    assert beta_loss(counts, label, 0).item() == pytest.approx(cross_entropy, rel=0.01)
    assert (beta_loss(counts, label, 1) - beta_loss(counts, label, 0)).item() == pytest.approx(
        kl, rel=0.01
    )


def test_each_flow_spends_exactly_its_budget():
    torch.manual_seed(0)
    proposal = torch.distributions.Normal(0, 2)
    latent = proposal.sample((100_000, LATENT))
    evidence = PosteriorHead(budget=1000)(latent).detach() - 1
    integral = (evidence / proposal.log_prob(latent).sum(1, keepdim=True).exp()).mean(0)
    assert integral.tolist() == pytest.approx([1000, 1000], rel=0.05)


def test_both_flows_at_once_give_zukos_densities():
    torch.manual_seed(0)
    head, latent = PosteriorHead(), 3 * torch.randn(50, LATENT)
    expected = torch.stack([flow().log_prob(latent) for flow in head.flows], dim=1)
    torch.testing.assert_close(head.log_densities(latent), expected, rtol=1e-5, atol=1e-4)
