"""Bayesian logistic regression by mean-field variational inference."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.special import expit, logit
from sklearn.base import clone
from torch.nn.functional import softplus

from lib.base.arrays import Array
from lib.base.estimator import Risks
from lib.registry.coarse import coarse_mean, coarse_sd
from lib.registry.imputation import Imputer, filled_design, partial_variables
from lib.registry.model import NODES, WEIGHTS, normal_risks
from lib.registry.rebalancing import RebalancedModel, rebalance
from lib.registry.schema import Rows, Schema


def fit_posterior(
    design: Array, label: Array, counts: Array, device: str = "cpu"
) -> tuple[Array, Array]:
    """Means and SDs of independent normal coefficients, under a standard normal prior.

    It maximises the ELBO itself, where the authors scale its KL term. A row's log-odds are normal
    under this family, so quadrature replaces sampling and L-BFGS can run to convergence.
    """
    x, y, count, nodes, weights = (
        torch.tensor(array, dtype=torch.float64, device=device)
        for array in (design, label, counts, NODES, WEIGHTS)
    )
    squares, sign = x**2, (1 - 2 * y)[:, None]
    # Whitening by a bound on the curvature lets L-BFGS converge in a few steps.
    curvature = x.T @ (x * count[:, None]) / 4 + torch.eye(x.shape[1], device=device)
    whiten = torch.linalg.cholesky(curvature.inverse())
    white = x.new_zeros(x.shape[1], requires_grad=True)
    log_sd = (-curvature.diagonal().log() / 2).requires_grad_()
    optimiser = torch.optim.LBFGS(
        [white, log_sd], max_iter=200, tolerance_change=1e-4, line_search_fn="strong_wolfe"
    )

    def negative_elbo() -> torch.Tensor:
        optimiser.zero_grad()
        mean, variance = whiten @ white, (2 * log_sd).exp()
        log_odds = (x @ mean)[:, None] + (squares @ variance).sqrt()[:, None] * nodes
        kl = ((mean**2 + variance - 1) / 2 - log_sd).sum()
        loss = count @ (softplus(sign * log_odds) @ weights) + kl
        loss.backward()
        return loss

    optimiser.step(negative_elbo)
    return (whiten @ white).numpy(force=True), log_sd.exp().numpy(force=True)


@dataclass(repr=False, eq=False)
class BayesianLogistic(RebalancedModel):
    """The registry paper's logistic regression: one for each outcome, on rebalanced rows.

    It uses `variables` (all, if None). With an `imputer` it trains on every row. Without one it
    trains on the partial data set, and a value missing at prediction is taken at its mean, so
    that it scores the same patients as the other models.
    """

    variables: list[str] | None = None
    imputer: Imputer | None = None
    device: str = "cpu"
    random_state: int = 0

    averages = learns_blanks = False

    def _fit(self, X: pd.DataFrame, labels: Array, groups: Array) -> None:
        self.imputer_ = self.imputer and clone(self.imputer).fit(X, None)
        data = self.imputer_.transform(X) if self.imputer_ else X
        names = [name for name in self.variables or data.columns if name in data]
        self.schema_ = Schema.learn(X[partial_variables(data, names)], groups)
        design = self.schema_.design(data)
        complete = np.flatnonzero(~np.isnan(design).any(axis=1))
        self.centre_ = np.array(list(map(coarse_mean, design[complete].T)))
        self.scale_ = np.array(list(map(coarse_sd, design[complete].T)))
        # Flags keep their scale: standardising a rare one would all but switch its prior off.
        self.scale_[(self.scale_ == 0) | np.isin(design[complete], [0, 1]).all(axis=0)] = 1
        rng = np.random.default_rng(self.random_state)
        posteriors = []
        for label in labels.T:
            rows, counts = rebalance(label, complete, rng)
            x = self._standardise(design[rows])
            posteriors.append(fit_posterior(x, label[rows], counts, self.device))
        self.mean_, self.sd_ = np.stack(posteriors, axis=-1)

    def _standardise(self, design: Array) -> Array:
        standard = np.nan_to_num((design - self.centre_) / self.scale_)
        return np.column_stack([np.ones(len(design)), standard])

    def _risks(self, rows: Rows) -> Risks:
        x = self._standardise(filled_design(self.schema_, self.imputer_, rows))
        log_odds, sd = x @ self.mean_, np.sqrt(x**2 @ self.sd_**2)
        rebalanced = expit(log_odds[..., None] + sd[..., None] * NODES)
        variance = (rebalanced - (rebalanced @ WEIGHTS)[..., None]) ** 2 @ WEIGHTS
        return normal_risks(log_odds + logit(self.prevalence_), sd, 1 / variance.clip(1e-30))

    _ARRAYS = ("centre", "scale", "mean", "sd")

    def _state(self) -> dict[str, Any]:
        arrays = {key: getattr(self, f"{key}_") for key in self._ARRAYS}
        return {"imputer": self.imputer_, **arrays}

    def _restore(self, state: dict[str, Any]) -> None:
        self.imputer_ = state["imputer"]
        self.__dict__.update({f"{key}_": state[key] for key in self._ARRAYS})
