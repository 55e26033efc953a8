"""Whether risks match the rates that are observed.

Rows from several splits are pooled. Intervals come from the sandwich variance with patients as
clusters (Liang and Zeger 1986), so scoring a patient again does not narrow them.
"""

import gc
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.tools.sm_exceptions import ModelWarning

from lib.base.arrays import Array
from lib.stats import Z_95
from lib.stats.metrics import mean_influence, standard_error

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


def observed_over_expected(rows: pd.DataFrame) -> pd.Series:
    """The events over the sum of the risks, with a 95% interval. Under 1, risks are too high."""
    label, risk = rows["label"].astype(float), rows["risk"].astype(float)
    if not (label.sum() > 0 and risk.sum(skipna=False) > 0):
        return pd.Series(np.nan, ["ratio", "lower", "upper"])
    ratio = label.mean() / risk.mean()
    on_log_scale = mean_influence(label / label.mean() - risk / risk.mean(), rows["patient"])
    factor = np.exp(Z_95 * standard_error(on_log_scale))
    return pd.Series({"ratio": ratio, "lower": ratio / factor, "upper": ratio * factor})


def logistic_calibration(rows: pd.DataFrame) -> pd.Series:
    """Cox's (1958) logit P(event) = intercept + slope × logit(risk), with 95% intervals.

    `in_the_large` is the intercept when the slope is held at 1: above 0, risks are too low on the
    whole. A slope under 1 means that they are too extreme. Bounds are named as in `slope_lower`.
    """
    score = _score(rows)
    line = _line(score)
    fits = {
        ("intercept", "slope"): _fit(rows, line),
        ("in_the_large",): _fit(rows, line[:, :1], offset=score),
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


def added_value(rows: pd.DataFrame, other_risk: pd.Series) -> pd.Series:
    """The odds ratio for a doubling of the risk's odds, among patients of equal `other_risk`.

    It is 2 if the other adds nothing to a calibrated risk, and 1 if the risk adds nothing to it.
    """
    design = np.column_stack([_line(_score(other_risk.to_frame("risk"))), _score(rows)])
    values, covariance = _fit(rows, design)
    bounds = values[-1] + np.array([0, -1, 1]) * _margin(np.diag(covariance))[-1]
    return pd.Series(2**bounds, ["ratio", "lower", "upper"])


def calibration_curve(rows: pd.DataFrame, points: int = 100) -> pd.DataFrame:
    """The observed rate as a smooth function of risk, with a pointwise 95% band.

    Logistic regression on a restricted cubic spline of logit(risk) with four knots (Harrell,
    Regression Modeling Strategies, section 2.4), drawn from the 1st to the 99th centile of risk.
    """
    if rows.empty:
        return pd.DataFrame(columns=["risk", "observed", "lower", "upper"], dtype=float)
    score = _score(rows)
    low, *knots, high = np.quantile(score, [0.01, *KNOT_QUANTILES, 0.99])
    values, covariance = _fit(rows, _spline(score, np.unique(knots)))
    grid = np.linspace(low, high, points)
    basis = _spline(grid, np.unique(knots))
    fitted, margin = basis @ values, _margin(((basis @ covariance) * basis).sum(axis=1))
    curve = {"risk": grid, "observed": fitted, "lower": fitted - margin, "upper": fitted + margin}
    return expit(pd.DataFrame(curve))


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


def _fit(rows: pd.DataFrame, design: Array, offset: Array | None = None) -> tuple[Array, Array]:
    """Logistic coefficients and their covariance, clustered by patient.

    NaN where the likelihood has no one maximum: a single class, a constant risk, or separation.
    """
    size = design.shape[1]
    unknown = np.full(size, np.nan), np.full((size, size), np.nan)
    usable = rows["label"].nunique() == 2 and rows["risk"].notna().all()
    if not usable or rows["patient"].nunique() < 2 or np.linalg.matrix_rank(design) < size:
        return unknown
    # statsmodels leaves each step's arrays in a reference cycle: gigabytes, over a few large fits.
    gc.collect(1)
    model = GLM(rows["label"].to_numpy(dtype=float), design, Binomial(), offset=offset)
    clusters = {"groups": pd.factorize(rows["patient"])[0]}
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            warnings.simplefilter("error", ModelWarning)
            fit = model.fit(cov_type="cluster", cov_kwds=clusters, maxiter=30)
    except ModelWarning, np.linalg.LinAlgError:
        return unknown
    # Where ties alone prevent separation, the steps stop on a likelihood that is all but flat.
    is_flat = fit.normalized_cov_params.max() > 1e6
    return (fit.params, fit.cov_params()) if fit.converged and not is_flat else unknown
