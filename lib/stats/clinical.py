"""What a clinical reviewer asks: would the model help decisions, and were there enough data?"""

import numpy as np
import pandas as pd
from numpy.polynomial.hermite_e import hermegauss
from numpy.typing import ArrayLike
from scipy.special import entr, log_expit, logit, ndtri

from lib.stats import Z_95

SHRINKAGE = 0.9
OPTIMISM = 0.05
RISK_MARGIN = 0.05


def net_benefit(rows: pd.DataFrame, thresholds: ArrayLike) -> pd.DataFrame:
    """A decision curve (Vickers and Elkin 2006): treat when the risk is at least the threshold.

    Net benefit is (true positives - false positives × odds(threshold)) / rows. `treat_all` is
    that of treating everyone; treating no one has 0. Rows from several splits are pooled.

    >>> rows = pd.DataFrame({"label": [0, 0, 1, 1], "risk": [0.1, 0.3, 0.3, 0.8]})
    >>> net_benefit(rows, [0.2]).iloc[0].to_dict()
    {'threshold': 0.2, 'net_benefit': 0.4375, 'treat_all': 0.375}
    """
    thresholds = np.atleast_1d(np.asarray(thresholds, dtype=float))
    if not ((thresholds >= 0) & (thresholds < 1)).all():
        raise ValueError("Thresholds are risks: at least 0 and under 1.")
    risk, event = rows["risk"].to_numpy(dtype=float), rows["label"].to_numpy() == 1
    events, others = np.sort(risk[event]), np.sort(risk[~event])
    total = len(rows) if len(events) and len(others) and not np.isnan(risk).any() else np.nan
    true, false = (len(each) - each.searchsorted(thresholds) for each in (events, others))
    odds = thresholds / (1 - thresholds)
    return pd.DataFrame(
        {
            "threshold": thresholds,
            "net_benefit": (true - false * odds) / total,
            "treat_all": (len(events) - len(others) * odds) / total,
        }
    )


def minimum_sample_size(prevalence: float, parameters: int, auc: float) -> pd.Series:
    """The rows needed to develop a model of a yes/no outcome (Riley et al. 2019).

    Uniform shrinkage S takes n = parameters / ((S - 1) ln(1 - R² / S)), with Cox and Snell's R².
    `rows` is the largest of three needs, and `events` the number expected among them:

    - `for_shrinkage`: S = 0.9;
    - `for_optimism`: Nagelkerke's R² is overstated by at most 0.05, so S = R² / (R² + 0.05 max R²);
    - `for_overall_risk`: the prevalence is known within ±0.05.

    NaN unless the anticipated AUC lies between 0.5 and 1, and both classes occur.
    """
    needs, r_squared = np.full(3, np.nan), np.nan
    if 0 < prevalence < 1 and 0.5 < auc < 1:
        r_squared, most = _cox_snell(prevalence, auc)
        shrinkage = np.array([SHRINKAGE, r_squared / (r_squared + OPTIMISM * most)])
        needs[:2] = parameters / ((shrinkage - 1) * np.log1p(-r_squared / shrinkage))
        needs[2] = (Z_95 / RISK_MARGIN) ** 2 * prevalence * (1 - prevalence)
    needs = np.ceil(needs)
    return pd.Series(
        [r_squared, *needs, needs.max(), np.ceil(needs.max() * prevalence)],
        index=["r_squared", "for_shrinkage", "for_optimism", "for_overall_risk", "rows", "events"],
    )


def _cox_snell(prevalence: float, auc: float) -> tuple[float, float]:
    """Cox and Snell's R² at this AUC, and its maximum.

    The score is taken to be normal in each class, with equal variances, as in Riley, Van Calster
    and Collins (2021). They simulate it; quadrature gives the same figure without the noise.
    """
    distance = np.sqrt(2) * ndtri(auc)
    nodes, weights = hermegauss(100)
    evidence = distance * (nodes + distance / 2)
    log_likelihood = sum(
        share * np.average(log_expit(logit(share) + evidence), weights=weights)
        for share in (prevalence, 1 - prevalence)
    )
    entropy = entr(prevalence) + entr(1 - prevalence)
    return -np.expm1(-2 * (entropy + log_likelihood)), -np.expm1(-2 * entropy)
