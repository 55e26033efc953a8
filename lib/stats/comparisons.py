"""Whether one model beats another: the papers' tests, and tests that allow for shared patients.

`gaps` holds one difference for each split. Splits whose figure is NaN are left out, as they are
from a mean in pandas.
"""

import warnings
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import ndtr, stdtr, stdtrit

from lib.base.arrays import Array
from lib.stats import Z_95
from lib.stats.metrics import auc_influence, standard_error

MOST_EXACT_GAPS = 40
Alternative = Literal["two-sided", "greater"]


def sign_flip_p_value(gaps: ArrayLike, alternative: Alternative = "two-sided") -> float:
    """The share of sign patterns whose sum of gaps is at least as extreme as the observed sum.

    It is exact. It assumes independent gaps: splits of one cohort overlap, so prefer
    `corrected_t_test` for those.

    >>> sign_flip_p_value([1, 2, 3]), sign_flip_p_value([1, 2, 3], "greater")
    (0.25, 0.125)
    """
    gaps = _known(gaps)
    two_sided = _is_two_sided(alternative)
    if not len(gaps):
        return np.nan
    # Sums that are equal on paper can differ by rounding.
    bar = (abs(gaps.sum()) if two_sided else gaps.sum()) - 1e-12 * np.abs(gaps).sum()
    if len(gaps) > MOST_EXACT_GAPS:
        raise ValueError(f"The exact test takes at most {MOST_EXACT_GAPS} gaps.")
    # Each pattern is a pair of half-patterns, so 2ⁿ of them can be counted from 2 × √2ⁿ sums.
    left, right = (_signed_sums(half) for half in np.array_split(gaps, 2))
    share = (len(right) - np.sort(right).searchsorted(bar - left)).sum() / 2 ** len(gaps)
    return min(float(share) * (1 + two_sided), 1.0)


def student_t_test(first: ArrayLike, second: ArrayLike) -> float:
    """Two-sided p-value of Student's pooled-variance test, which the registry paper names.

    It treats every split's figure as independent, which overlapping splits are not.
    """
    first, second = _known(first), _known(second)
    if min(len(first), len(second)) < 2:
        return np.nan
    with warnings.catch_warnings(action="ignore"):  # figures that never vary give NaN
        summaries = [(each.mean(), each.std(ddof=1), len(each)) for each in (first, second)]
        return float(stats.ttest_ind_from_stats(*summaries[0], *summaries[1]).pvalue)


def corrected_t_test(
    gaps: ArrayLike, test_share: float, alternative: Alternative = "two-sided"
) -> float:
    """P-value for a mean gap of zero over J splits of one cohort (Nadeau and Bengio 2003).

    The variance of the mean is s² (1/J + held-out rows / other rows), on J - 1 degrees of freedom.
    `test_share` is the share that each split holds out: 0.2 for five folds, and 0 for repeats on
    separate cohorts. For a cohort that every split scores, use `paired_auc_test`.
    """
    mean, error, freedom = _corrected(gaps, test_share)
    t = _ratio(mean, error)
    if _is_two_sided(alternative):
        return float(2 * stdtr(freedom, -abs(t)))
    return float(stdtr(freedom, -t))


def corrected_interval(values: ArrayLike, test_share: float) -> pd.Series:
    """A mean over splits, with the 95% interval that matches `corrected_t_test`."""
    mean, error, freedom = _corrected(values, test_share)
    margin = stdtrit(freedom, 0.975) * error
    return pd.Series({"mean": mean, "lower": mean - margin, "upper": mean + margin})


def paired_auc_test(first: pd.DataFrame, second: pd.DataFrame) -> pd.Series:
    """The first model's mean AUC less the second's, with a 95% interval and two-sided p-value.

    Takes each model's rows, in any order. The variance is the sum over patients of the squared
    difference in `auc_influence`: DeLong's test, clustered. It compares these fitted models, not
    the methods that made them.
    """
    (first_auc, first_influence), (second_auc, second_influence) = map(
        auc_influence, (first, second)
    )
    return paired_test(first_auc - second_auc, first_influence, second_influence)


def paired_test(gap: float, first: pd.Series, second: pd.Series) -> pd.Series:
    """The same for any two statistics, given each patient's influence on them."""
    left, right = first.align(second, fill_value=0)
    estimable = first.notna().all() and second.notna().all()
    error = standard_error(left - right) if estimable else np.nan
    return pd.Series(
        {
            "gap": gap,
            "lower": gap - Z_95 * error,
            "upper": gap + Z_95 * error,
            "p_value": 2 * ndtr(-abs(_ratio(gap, error))),
        }
    )


def holm(p_values: ArrayLike) -> Array:
    """Holm's (1979) adjustment for several tests. A NaN stays NaN and does not count as a test.

    >>> holm([0.01, np.nan, 0.04]).tolist()
    [0.02, nan, 0.04]
    """
    adjusted = np.array(p_values, dtype=float)
    # statsmodels would run the garbage collector on every call, which takes a tenth of a second.
    order = np.argsort(adjusted)[: np.count_nonzero(~np.isnan(adjusted))]
    scaled = adjusted[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(scaled).clip(max=1)
    return adjusted


def _known(values: ArrayLike) -> Array:
    values = np.asarray(values, dtype=float)
    return values[~np.isnan(values)]


def _is_two_sided(alternative: str) -> bool:
    if alternative not in ("two-sided", "greater"):
        raise ValueError(f"`alternative` is 'two-sided' or 'greater', not {alternative!r}.")
    return alternative == "two-sided"


def _signed_sums(gaps: Array) -> Array:
    sums = np.zeros(1)
    for gap in gaps:
        sums = np.concatenate([sums - gap, sums + gap])
    return sums


def _ratio(gap: float, error: float) -> float:
    """A test statistic. Models that never differ give 0, and so a two-sided p-value of 1."""
    if error == 0:
        return gap * np.inf if gap else 0.0
    return gap / error


def _corrected(values: ArrayLike, test_share: float) -> tuple[float, float, int]:
    if not 0 <= test_share < 1:
        raise ValueError(f"`test_share` must lie between 0 and 1, not {test_share}.")
    known = _known(values)
    if len(known) < 2:
        return known[0] if len(known) else np.nan, np.nan, 0
    variance = known.var(ddof=1) * (1 / len(known) + test_share / (1 - test_share))
    return known.mean(), np.sqrt(variance), len(known) - 1
