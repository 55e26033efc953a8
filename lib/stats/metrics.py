"""Discrimination: the registry paper's metrics, and the AUC's sampling error."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from lib.base.arrays import Array
from lib.stats import Z_95


def auc(label: ArrayLike, risk: ArrayLike) -> float:
    """The chance that an event has a higher risk than a non-event, with ties counted as half.

    NaN if either class is absent or any risk is missing.

    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.4, 0.8])
    0.875
    """
    label, risk = np.asarray(label), np.asarray(risk, dtype=float)
    events, others = risk[label == 1], risk[label == 0]
    if np.isnan(risk).any() or not len(others):
        return np.nan
    return _mean(_share_below(others, np.sort(events)))


def auc_by_split(rows: pd.DataFrame) -> pd.Series:
    """Each split's AUC."""
    label, risk = _columns(rows, "label", "risk")
    splits = rows.groupby("split").indices
    return pd.Series({split: auc(label[at], risk[at]) for split, at in splits.items()})


def aucs_by_model(predictions: pd.DataFrame) -> pd.DataFrame:
    """For several models' rows: AUCs with a row for each split and a column for each model."""
    models = predictions.groupby("model", sort=False)
    return pd.DataFrame({model: auc_by_split(rows) for model, rows in models})


def brier(rows: pd.DataFrame) -> float:
    """The Brier score: the mean of (risk - label)²."""
    label, risk = _columns(rows, "label", "risk")
    return _mean((risk - label) ** 2)


def brier_interval(rows: pd.DataFrame) -> pd.Series:
    """The Brier score, with a 95% interval that treats patients as the sample."""
    errors = (rows["risk"].astype(float) - rows["label"]) ** 2
    mean, margin = brier(rows), Z_95 * standard_error(mean_influence(errors, rows["patient"]))
    return pd.Series({"brier": mean, "lower": max(mean - margin, 0), "upper": mean + margin})


def rebalanced(risk: ArrayLike, prevalence: ArrayLike) -> Array:
    """A risk on the registry paper's scale, where the training prevalence is 0.5.

    By Bayes' rule, the rebalanced odds are odds(risk) / odds(prevalence). They are not risks.

    >>> rebalanced([0.2, 0.5], 0.2).round(3).tolist()
    [0.5, 0.8]
    """
    risk, prevalence = np.asarray(risk, dtype=float), np.asarray(prevalence, dtype=float)
    event = risk * (1 - prevalence)
    return event / (event + (1 - risk) * prevalence)


def performance(rows: pd.DataFrame) -> pd.Series:
    """One split's AUC, sensitivity, specificity and Brier score, the mean of (risk - label)².

    An event is predicted when the risk is at least the training prevalence, which is the paper's
    threshold of 0.5 after rebalancing. `brier_rebalanced` scores the paper's scale.
    """
    label, risk, prevalence = _columns(rows, "label", "risk", "prevalence")
    return pd.Series(
        {
            **_discrimination(label, risk, prevalence),
            "brier": brier(rows),
            "brier_rebalanced": _mean((rebalanced(risk, prevalence) - label) ** 2),
        }
    )


def auc_interval(rows: pd.DataFrame) -> pd.Series:
    """The mean AUC over splits, with a 95% interval that treats patients as the sample.

    The interval is symmetric on the logit scale. It holds the fitted models fixed: it leaves out
    the variation that new training data would add. See `auc_influence`.
    """
    mean, influence = auc_influence(rows)
    error = standard_error(influence)
    margin = Z_95 * error / (mean * (1 - mean)) if 0 < mean < 1 else np.nan
    lower, upper = expit(logit(mean) + np.array([-margin, margin]))
    return pd.Series({"auc": mean, "lower": lower, "upper": upper, "standard_error": error})


def auc_influence(rows: pd.DataFrame) -> tuple[float, pd.Series]:
    """The mean AUC over the splits that have both classes, and each patient's influence on it.

    A row's placement is the share of its split's other class that it is rightly ordered against
    (DeLong et al. 1988). Its influence is (placement - mean AUC) / (its class's rows in the split
    × splits). Summing over a patient's rows allows for repeat operations (Obuchowski 1997), and
    over splits, for holdouts that overlap or a cohort that every refit scores.
    """
    label, risk = _columns(rows, "label", "risk")
    event = label == 1
    patient, names = pd.factorize(rows["patient"])
    placement, weight = np.zeros((2, len(rows)))
    aucs = []
    for split in rows.groupby("split", observed=True).indices.values():
        events, others = split[event[split]], split[~event[split]]
        if len(events) and len(others):
            placement[events] = _share_below(risk[others], risk[events])
            placement[others] = 1 - _share_below(risk[events], risk[others])
            weight[events], weight[others] = 1 / len(events), 1 / len(others)
            aucs.append(placement[events].mean())
    if not aucs or np.isnan(risk).any():
        return np.nan, pd.Series(np.nan, index=names)
    mean = float(np.mean(aucs))
    for members in (event, ~event):
        # Bessel's correction within each class, as in DeLong's variance.
        patients = np.count_nonzero(np.bincount(patient[members], weight[members]))
        weight[members] *= np.sqrt(patients / (patients - 1)) if patients > 1 else np.nan
    influence = np.bincount(patient, (placement - mean) * weight) / len(aucs)
    return mean, pd.Series(influence, index=names)


def mean_influence(values: pd.Series, patients: pd.Series) -> pd.Series:
    """Each patient's influence on the mean of `values`."""
    return (values - values.mean()).groupby(patients, observed=True).sum() / len(values)


def standard_error(influence: pd.Series) -> float:
    """The root of the summed squares of independent patients' influences."""
    return float(np.sqrt((influence**2).sum(skipna=False, min_count=1)))


def _columns(rows: pd.DataFrame, *names: str) -> list[Array]:
    return [rows[name].to_numpy(dtype=float) for name in names]


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else np.nan


def _share_below(reference: Array, values: Array) -> Array:
    """The share of `reference` below each value, with ties counted as half."""
    ordered = np.sort(reference)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / (
        2 * len(ordered)
    )


def _discrimination(label: Array, risk: Array, prevalence: Array) -> dict[str, float]:
    predicted = np.heaviside(risk - prevalence, 1)
    return {
        "auc": auc(label, risk),
        "sensitivity": _mean(predicted[label == 1]),
        "specificity": 1 - _mean(predicted[label == 0]),
    }
