"""Whether risks match the rates that are observed, and how to mend them when they do not.

Rows from several splits are pooled. Intervals come from the sandwich variance with patients as
clusters (Liang and Zeger 1986), so scoring a patient again does not narrow them.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, logit

from lib.base.arrays import Array
from lib.base.splits import assign_folds
from lib.stats import Z_95

# A risk of exactly 0 or 1 has no logit.
SMALLEST_RISK = 1e-7
KNOT_QUANTILES = [0.05, 0.35, 0.65, 0.95]


def calibration_bins(rows: pd.DataFrame, bins: int = 10) -> pd.DataFrame:
    """For each occupied bin of equal width: its start, mean risk, observed rate and rows."""
    start = (np.floor(rows["risk"] * bins).clip(upper=bins - 1) / bins).rename("bin")
    columns = {"risk": ("risk", "mean"), "observed": ("label", "mean"), "rows": ("label", "size")}
    return rows.groupby(start).agg(**columns).reset_index()


def binned_calibration(rows: pd.DataFrame, bins: int = 10) -> pd.Series:
    """The least-squares line of observed rate on risk through the bins (Del Gaizo et al. 2024).

    Every bin counts alike, whatever its size, and intercept + slope × risk can leave [0, 1].
    """
    table = calibration_bins(rows, bins)
    line = np.full(2, np.nan)
    if len(table) > 1 and rows["label"].nunique() > 1:
        line = np.polyfit(table["risk"].astype(float), table["observed"].astype(float), 1)
    return pd.Series(line, index=["slope", "intercept"])


def logistic_calibration(rows: pd.DataFrame) -> pd.Series:
    """Cox's (1958) logit P(event) = intercept + slope × logit(risk), with 95% intervals.

    `in_the_large` is the intercept when the slope is held at 1: above 0, risks are too low on the
    whole. A slope under 1 means that they are too extreme. Bounds are named as in `slope_lower`.
    """
    score = _score(rows)
    line = _line(score)
    fits = {
        ("intercept", "slope"): _fit_by_patient(rows, line),
        ("in_the_large",): _fit_by_patient(rows, line[:, :1], offset=score),
    }
    figures: dict[str, float] = {}
    for names, (values, covariance) in fits.items():
        for name, value, margin in zip(names, values, _margin(np.diag(covariance)), strict=True):
            figures |= {
                name: value,
                f"{name}_lower": value - margin,
                f"{name}_upper": value + margin,
            }
    return pd.Series(figures)


def calibration_curve(rows: pd.DataFrame, points: int = 100) -> pd.DataFrame:
    """The observed rate as a smooth function of risk, with a pointwise 95% band.

    Logistic regression on a restricted cubic spline of logit(risk) with four knots (Harrell,
    Regression Modeling Strategies, section 2.4), drawn from the 1st to the 99th centile of risk.
    """
    if rows.empty:
        return pd.DataFrame(columns=["risk", "observed", "lower", "upper"], dtype=float)
    score = _score(rows)
    low, *knots, high = np.quantile(score, [0.01, *KNOT_QUANTILES, 0.99])
    values, covariance = _fit_by_patient(rows, _spline(score, np.unique(knots)))
    grid = np.linspace(low, high, points)
    basis = _spline(grid, np.unique(knots))
    fitted, margin = basis @ values, _margin(((basis @ covariance) * basis).sum(axis=1))
    curve = {"risk": grid, "observed": fitted, "lower": fitted - margin, "upper": fitted + margin}
    return expit(pd.DataFrame(curve))


def recalibrated(rows: pd.DataFrame, folds: int = 5, seed: int = 0) -> pd.Series:
    """Risks recalibrated to these rows' site, each by a line fitted without its patient.

    Every split's model gets its own logistic intercept and slope, on the same folds of patients.
    """
    risk = np.full(len(rows), np.nan)
    if len(rows):
        label, line = rows["label"].to_numpy(dtype=float), _line(_score(rows))
        fold = assign_folds(label, pd.factorize(rows["patient"])[0], folds, seed)
        for split in rows.groupby("split", observed=True).indices.values():
            for held_out in range(folds):
                train, test = split[fold[split] != held_out], split[fold[split] == held_out]
                risk[test] = expit(line[test] @ _fit(line[train], label[train])[0])
    return pd.Series(risk, index=rows.index, name="risk")


def _score(rows: pd.DataFrame) -> Array:
    return logit(rows["risk"].to_numpy(dtype=float).clip(SMALLEST_RISK, 1 - SMALLEST_RISK))


def _line(score: Array) -> Array:
    return np.stack([np.ones_like(score), score]).T


def _margin(variance: Array) -> Array:
    return Z_95 * np.sqrt(variance.clip(0))


def _spline(score: Array, knots: Array) -> Array:
    """A basis that is cubic between the knots and linear outside them."""

    def rise(knot: float) -> Array:
        start, end = (score - knot).clip(0), (score - knots[-1]).clip(0)
        return (start * start * start - end * end * end) / (knots[-1] - knot)

    return np.stack([*_line(score).T, *(rise(knot) - rise(knots[-2]) for knot in knots[:-2])]).T


def _fit(design: Array, label: Array, offset: Array | float = 0.0) -> tuple[Array, Array]:
    """Logistic coefficients and their inverse information, by Newton's method.

    NaN where the likelihood has no one maximum: a single class, a constant risk, or separation.
    """
    size = design.shape[1]
    values, step, best = np.zeros(size), np.zeros(size), -np.inf
    fittable = 0 < label.sum() < len(label) and np.isfinite(design.sum() + np.sum(offset))
    for _ in range(50 if fittable else 0):
        score = design @ (values + step) + offset
        likelihood = log_expit((2 * label - 1) * score).mean()
        if likelihood < best - 1e-12:
            step /= 2
            continue
        values, best, risk = values + step, likelihood, expit(score)
        information = (design.T * (risk * (1 - risk))) @ design
        if np.linalg.matrix_rank(information, rtol=1e-13) < size or best > -1e-10:
            break
        inverse = np.linalg.inv(information)
        step = inverse @ (design.T @ (label - risk))
        if np.abs(step).max() < 1e-6:
            return values + step, inverse
    return np.full(size, np.nan), np.full((size, size), np.nan)


def _fit_by_patient(
    rows: pd.DataFrame, design: Array, offset: Array | float = 0.0
) -> tuple[Array, Array]:
    """Logistic coefficients and their covariance, clustered by patient."""
    label = rows["label"].to_numpy(dtype=float)
    values, inverse = _fit(design, label, offset)
    patient, names = pd.factorize(rows["patient"])
    residual = label - expit(design @ values + offset)
    influence = inverse @ np.stack([np.bincount(patient, residual * each) for each in design.T])
    bessel = len(names) / (len(names) - 1) if len(names) > 1 else np.nan
    return values, bessel * influence @ influence.T
