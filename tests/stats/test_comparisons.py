import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from lib.stats.comparisons import (
    corrected_interval,
    corrected_t_test,
    holm,
    paired_auc_test,
    sign_flip_p_value,
    student_t_test,
)


@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
@pytest.mark.parametrize(
    "gaps", [[0.1, 0.2, -0.3, 0.4], [0, 0, 0], [-1, -2], [1, -1], [3, 1, -2, 5, 4, 1, -1, 2, 2, 0]]
)
def test_sign_flips_match_scipy(gaps, alternative):
    whole = (np.array(gaps) * 10).round()
    exact = stats.permutation_test(
        [whole], np.sum, permutation_type="samples", alternative=alternative
    ).pvalue
    assert sign_flip_p_value(gaps, alternative) == pytest.approx(exact)


def test_equal_gaps_give_the_sign_test():
    p_value = sign_flip_p_value([0.1] * 20 + [-0.1] * 10)
    assert p_value == pytest.approx(stats.binomtest(20, 30).pvalue)


def test_student_matches_scipy(rng):
    first, second = rng.normal(size=20), rng.normal(0.5, 2, size=15)
    assert student_t_test(first, second) == pytest.approx(stats.ttest_ind(first, second).pvalue)


@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
def test_correction_rescales_the_one_sample_t(rng, alternative):
    gaps = rng.normal(0.5, size=20)
    t = stats.ttest_1samp(gaps, 0).statistic / np.sqrt(1 + 20 / 4)
    expected = 2 * stats.t.sf(abs(t), 19) if alternative == "two-sided" else stats.t.sf(t, 19)
    assert corrected_t_test([*gaps, np.nan], 0.2, alternative) == pytest.approx(expected)
    for bound in corrected_interval(gaps, 0.2)[["lower", "upper"]]:
        assert corrected_t_test(gaps - bound, 0.2) == pytest.approx(0.05)


def test_overlapping_splits_fool_the_sign_flips_but_not_the_corrected_test(rng):
    p_values = []
    for patients in rng.normal(size=(600, 200)):
        gaps = rng.permuted(np.tile(patients, (10, 1)), axis=1)[:, :30].mean(axis=1)
        p_values.append([sign_flip_p_value(gaps), corrected_t_test(gaps, 0.15)])
    flips, corrected = (np.array(p_values) < 0.05).mean(axis=0)
    assert flips > 0.12
    assert 0.025 < corrected < 0.08


@pytest.mark.parametrize("design", ["operations", "refits"])
def test_paired_test_keeps_its_false_positive_rate(designs, design):
    cohorts = (designs[design]() for _ in range(300))
    p_values = [paired_auc_test(r, r.assign(risk=r["rival"]))["p_value"] for r in cohorts]
    assert 0.015 < np.mean(np.array(p_values) < 0.05) < 0.09


def test_paired_test_is_delongs_in_any_row_order(simulate):
    rows = simulate(100).astype({"patient": str}).astype({"patient": "category"})
    events, others = (rows[rows["label"] == label] for label in (1, 0))
    first, second = (
        np.greater.outer(events[c].values, others[c].values) for c in ("risk", "rival")
    )
    wins = first.astype(float) - second
    error = sum(each.var(ddof=1) / len(each) for each in (wins.mean(0), wins.mean(1))) ** 0.5
    result = paired_auc_test(rows, rows.assign(risk=rows["rival"])[::-1])
    assert result["gap"] == pytest.approx(wins.mean())
    assert result["p_value"] == pytest.approx(2 * stats.norm.sf(abs(wins.mean()) / error))
    assert paired_auc_test(rows, rows)["p_value"] == 1


def test_holm_by_hand_and_against_statsmodels():
    p_values = np.random.default_rng(0).random(20) ** 3
    np.testing.assert_allclose(holm(p_values), multipletests(p_values, method="holm")[1])
    np.testing.assert_allclose(holm([0.04, 0.01, np.nan, 0.03]), [0.06, 0.03, np.nan, 0.06])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("gaps", [[], [np.nan], [0.1, np.nan]])
def test_too_few_splits_give_nan(gaps):
    assert np.isnan(corrected_t_test(gaps, 0.2))
    assert np.isnan(student_t_test(gaps, [1, 2]))
    assert corrected_interval(gaps, 0.2)[["lower", "upper"]].isna().all()
    assert np.isnan([sign_flip_p_value(gaps[1:]), *holm(gaps[1:])]).all()


def test_unusable_rows_give_nan(unusable):
    assert paired_auc_test(unusable, unusable).isna().all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sign_flip_p_value([1], "less"), "two-sided"),
        (lambda: sign_flip_p_value([1] * 41), "at most"),
        (lambda: corrected_t_test([1, 2], 20), "between 0 and 1"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
