import numpy as np

from lib.registry.factors import Averager, Factors


def matrix_of(factors):
    return factors.loadings @ factors.loadings.T + np.diag(factors.rest)


def test_filling_in_is_the_conditional_normal_distribution():
    rng = np.random.default_rng(0)
    factors = Factors(rng.normal(size=(10, 3)), rng.uniform(0.1, 1, 10))
    covariance, owners = matrix_of(factors), np.array([0, 0, 1, 2, 2, 2, 3, 4, 4, 0])
    unknown, weights = rng.random((1200, 5)) < 0.4, rng.normal(size=(2, 10))
    terms = rng.normal(size=(1200, 10)) * ~unknown[:, owners]
    filled = terms.copy()
    variances = Averager(factors, owners, 5).fill(filled, unknown, weights)
    for row, absent, ours, variance in zip(
        terms, unknown[:, owners], filled, variances, strict=True
    ):
        across = covariance[absent][:, ~absent]
        slopes = across @ np.linalg.inv(covariance[~absent][:, ~absent])
        left = covariance[absent][:, absent] - slopes @ across.T
        row[absent] = slopes @ row[~absent]
        expected = np.diag(weights[:, absent] @ left @ weights[:, absent].T)
        assert np.allclose(ours, row)
        assert np.allclose(variance, expected)


def test_few_terms_are_kept_exactly_and_the_inverse_is_right():
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(500, 6)) @ rng.normal(size=(6, 6))
    moments = terms.T @ terms / 500
    np.testing.assert_allclose(matrix_of(Factors.of(terms, np.zeros(6))), moments, atol=1e-9)
    np.testing.assert_allclose(
        Factors.exactly(moments).inverse_form(terms),
        np.diag(terms @ np.linalg.inv(moments) @ terms.T),
    )


def test_the_terms_shares_are_the_diagonal_of_the_inverse_times_the_covariance():
    rng = np.random.default_rng(0)
    precision, covariance = (Factors(rng.normal(size=(8, 3)), rng.uniform(1, 2, 8)) for _ in "ab")
    expected = np.diag(np.linalg.solve(matrix_of(precision), matrix_of(covariance)))
    np.testing.assert_allclose(precision.mean_inverse_form(covariance), expected)
