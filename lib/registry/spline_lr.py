"""Penalised logistic regressions, with splines and without, for any subset of the variables."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import PositiveInt
from scipy.special import expit

from lib.base.arrays import Array, blocks
from lib.base.estimator import Risks
from lib.privacy import MIN_PATIENTS
from lib.registry.basis import MISSING, SplineBasis
from lib.registry.coarse import grain
from lib.registry.factors import Averager, Factors
from lib.registry.model import NODES, WEIGHTS, RegistryModel, normal_risks, progress
from lib.registry.penalties import SAMPLE, Fit, doubted, evened, fit_ridge
from lib.registry.schema import FEW_BLANKS, Rows, Schema


def mean_log_odds(mean: Array, variance: Array) -> Array:
    """The log-odds of the mean risk, where the log-odds are normal."""
    spread = mean[..., None] + np.sqrt(variance)[..., None] * NODES
    return np.log(expit(spread) @ WEIGHTS) - np.log(expit(-spread) @ WEIGHTS)


def averaged_risks(mean: Array, unseen: Array, unlearned: Array) -> Risks:
    """The risk is averaged over the `unseen` variance alone, and its interval allows for both."""
    variance = unseen + unlearned
    risks = normal_risks(mean, np.sqrt(variance), 1 / variance)
    return risks._replace(risk=expit(mean_log_odds(mean, unseen)))


@dataclass(repr=False, eq=False)
class SplineLogistic(RegistryModel):
    """Penalised logistic regression on splines, not rebalanced, with Laplace intervals.

    The risk is averaged over the variables that were not collected, given those that were. The
    interval says where it would lie if all were known. It uses `variables` (all, if None), and
    stores nothing that tells apart fewer than `min_patients`.
    """

    variables: list[str] | None = None
    min_patients: PositiveInt = MIN_PATIENTS

    _straight = False

    def _fit(self, X: pd.DataFrame, labels: Array, groups: Array) -> None:
        data = X if self.variables is None else X[self.variables]
        self.schema_ = schema = Schema.learn(data, groups, self.min_patients)
        rows, owners = schema.read(data), schema.owners()
        # A category needs one flag for its blanks, not one for each level.
        flagged = np.isin(schema.names, schema.telling_blanks)[owners] & (
            np.diff(owners, prepend=-1) > 0
        )
        self.basis_ = SplineBasis.learn(
            schema.one_hot(rows.values), flagged, groups, self.min_patients, self._straight
        )
        terms, kinds = self._terms(rows), self.basis_.kinds
        sample = terms[:: 1 + len(terms) // SAMPLE]
        steps = self.min_patients * np.array(list(map(grain, sample.T))) ** 2 / len(sample)
        self._set_covariance(_term_covariance(sample, steps))
        self.averager_.fill(terms, rows.unknown, terms[:0])
        self.fits_, self.precisions_, by_outcome = [], [], []
        for label in progress(labels.T, "Fitting a regression"):
            known = ~np.isnan(label)
            design = terms if known.all() else terms[known]
            weights, fit = self.regress(design, label[known])
            by_outcome.append(weights)
            self.fits_.append(fit)
            self.precisions_.append(_precision(design, weights, doubted(fit, kinds), steps))
        self.weights_ = np.stack(by_outcome)

    def regress(self, terms: Array, label: Array, start: Fit | None = None) -> tuple[Array, Fit]:
        """One outcome's weights, and the fit that they come from."""
        fit = fit_ridge(terms, label, self.basis_.kinds, self.basis_.columns, start)
        return fit.weights, fit

    def _set_covariance(self, covariance: Factors) -> None:
        owners = np.append(self.schema_.owners(), -1)[self.basis_.columns]
        self.averager_ = Averager(covariance, owners, len(self.schema_.names))

    def _terms(self, rows: Rows) -> Array:
        unknown = rows.unknown[:, self.schema_.owners()]
        return self.basis_.terms(self.schema_.one_hot(rows.values), unknown)

    def expected_terms(self, rows: Rows) -> tuple[Array, Array]:
        """Terms with the unknown ones filled in, and the variance left in the log-odds."""
        terms = self._terms(rows)
        if not self.averages:
            return terms, np.zeros((len(terms), len(self.weights_)))
        return terms, self.averager_.fill(terms, rows.unknown, self.weights_)

    def posterior(self, rows: Rows, intervals: bool = True) -> Array:
        """The log-odds' mean, their variance over the unknown variables, and over the weights.

        Each is (rows, outcomes). The last is left at zero without `intervals`.
        """
        moments = np.zeros((3, len(rows.values), len(self.weights_)))
        for part in blocks(len(rows.values), 8192):
            terms, moments[1, part] = self.expected_terms(rows.take(part))
            moments[0, part] = terms @ self.weights_.T
            for k, precision in enumerate(self.precisions_ if intervals else []):
                moments[2, part, k] = precision.inverse_form(terms)
        if intervals and self.averages:
            moments[2] += rows.unknown @ self._unlearned_by_variable()
        return moments

    def _unlearned_by_variable(self) -> Array:
        """(variables, outcomes): an unknown variable's weights are in doubt, as its value is."""
        averager, variables = self.averager_, len(self.schema_.names)
        shares = [each.mean_inverse_form(averager.covariance) for each in self.precisions_]
        sums = [np.bincount(averager.owners[1:], each[1:], variables) for each in shares]
        return np.transpose(sums).clip(0)

    def _risk_log_odds(self, rows: Rows) -> Array:
        return mean_log_odds(*self.posterior(rows, intervals=False)[:2])

    def _risks(self, rows: Rows) -> Risks:
        return averaged_risks(*self.posterior(rows))

    def _state(self) -> dict[str, Any]:
        return {
            "basis": asdict(self.basis_),
            "weights": self.weights_,
            "precisions": list(map(asdict, self.precisions_)),
            "term_covariance": asdict(self.averager_.covariance) if self.averages else None,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.basis_, self.weights_ = SplineBasis(**state["basis"]), state["weights"]
        if "covariances" in state:
            state = self._from_format_1(state)
        self.precisions_ = [Factors(**each) for each in state["precisions"]]
        self.averages = state["term_covariance"] is not None
        if self.averages:
            self._set_covariance(Factors(**state["term_covariance"]))

    def _from_format_1(self, state: dict[str, Any]) -> dict[str, Any]:
        """It has no covariance of the terms, but its flags' centres are the rates of blanks."""
        schema, missing = self.schema_, self.basis_.kinds == MISSING
        rates = np.zeros(len(schema.names))
        rates[schema.owners()[self.basis_.columns[missing]]] = self.basis_.centre[missing]
        schema.blank_rates = rates.tolist()
        schema.telling_blanks = np.array(schema.names)[rates >= FEW_BLANKS].tolist()
        precisions = [asdict(Factors.exactly(each)) for each in np.linalg.inv(state["covariances"])]
        return {"precisions": precisions, "term_covariance": None}


@dataclass(repr=False, eq=False)
class RidgeLogistic(SplineLogistic):
    """The same with straight lines in standardised values, and with no variable singled out."""

    _straight = True

    def regress(self, terms: Array, label: Array, start: Fit | None = None) -> tuple[Array, Fit]:
        fit = fit_ridge(terms, label, self.basis_.kinds, start=start)
        return evened(terms, label, self.basis_.kinds, fit), fit


def _term_covariance(terms: Array, steps: Array) -> Factors:
    """Shrunk a little towards independence, which keeps the regressions on it stable."""
    found = Factors.of(terms - terms.mean(axis=0), steps)
    shrink = min(0.01 + found.loadings.shape[1] / len(terms), 0.5)
    rest = found.rest + shrink * (found.loadings**2).sum(axis=1) + 1e-4
    return Factors(found.loadings * np.sqrt(1 - shrink), rest)


def _precision(terms: Array, weights: Array, penalties: Array, steps: Array) -> Factors:
    """Of the weights: the prior's, and the information in the rows."""
    sample = terms[:: 1 + len(terms) // SAMPLE]
    risk = expit(sample @ weights.astype(terms.dtype))
    variance = risk * (1 - risk)
    found = Factors.of(sample * np.sqrt(variance)[:, None], steps * variance.mean())
    return Factors(found.loadings * np.sqrt(len(terms)), found.rest * len(terms) + penalties)
