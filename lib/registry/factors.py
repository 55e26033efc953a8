"""A large covariance matrix in little space, and normal variables' expectations under one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dposv
from sklearn.utils.extmath import randomized_svd

from lib.base.arrays import Array, blocks
from lib.registry.coarse import round_to

RANK = 64


@dataclass
class Factors:
    """The matrix `loadings @ loadings.T + diag(rest)`, with a row and a column for each term."""

    loadings: Array
    rest: Array

    @classmethod
    def of(cls, terms: Array, steps: Array) -> Factors:
        """Near `terms.T @ terms / rows`, with errors of about `steps`.

        For two flags the exact entry would say how many patients have both. With a factor for
        every row, the loadings would span the patients themselves.
        """
        rank = min(RANK, terms.shape[1], max(len(terms) // 4, 1))
        tall = len(terms) > terms.shape[1]  # then the product is the smaller matrix
        matrix = terms.T @ terms if tall else terms
        _, sizes, directions = randomized_svd(matrix, rank, n_iter=2, random_state=0)
        loadings = directions.T.astype(float) * np.sqrt((sizes if tall else sizes**2) / len(terms))
        squares = np.einsum("rt,rt->t", terms, terms, dtype=float) / len(terms)
        loadings = round_to(loadings, (2 * steps / np.sqrt(squares + 1e-12))[:, None])
        return cls(loadings, (round_to(squares, steps) - (loadings**2).sum(axis=1)).clip(0))

    @classmethod
    def exactly(cls, matrix: Array) -> Factors:
        values, vectors = np.linalg.eigh(matrix)
        return cls(vectors * np.sqrt(values - values[0]), np.full(len(values), values[0]))

    @cached_property
    def _explained(self) -> Array:
        """By Woodbury's identity, the inverse is `diag(1 / rest)` less this times its transpose."""
        scaled = self.loadings / self.rest[:, None]
        lower = np.linalg.cholesky(np.eye(scaled.shape[1]) + self.loadings.T @ scaled)
        return solve_triangular(lower, scaled.T, lower=True).T

    def inverse_form(self, terms: Array) -> Array:
        """`row @ inverse @ row` for each row."""
        terms = terms.astype(float)
        return terms**2 @ (1 / self.rest) - ((terms @ self._explained) ** 2).sum(axis=1)

    def mean_inverse_form(self, covariance: Factors) -> Array:
        """Each term's share of `inverse_form`, on average over rows with this covariance."""
        loadings, rest, explained = covariance.loadings, covariance.rest, self._explained
        product = loadings @ (loadings.T @ explained) + rest[:, None] * explained
        return ((loadings**2).sum(axis=1) + rest) / self.rest - (explained * product).sum(axis=1)


class Averager:
    """Takes centred terms as jointly normal, to say what the known ones imply for the others.

    `owners` is each term's variable. A pattern of unknown variables costs one solve the size of
    the factors, however many variables there are.
    """

    def __init__(self, covariance: Factors, owners: Array, variables: int) -> None:
        self.covariance, self.owners = covariance, owners
        self._scaled = covariance.loadings / covariance.rest[:, None]
        # What each variable adds to the precision of the factors.
        mine = (owners == j for j in range(variables))
        self._evidence = np.stack([covariance.loadings[m].T @ self._scaled[m] for m in mine])

    def fill(self, terms: Array, unknown: Array, weights: Array) -> Array:
        """Put expected values in place of the zeros that `terms` holds for unknown variables.

        Returns the variance that those leave in `terms @ weights.T`, by row.
        """
        loadings, variance = self.covariance.loadings, np.zeros((len(terms), len(weights)))
        rows = np.flatnonzero(unknown.any(axis=1))
        packed = np.ascontiguousarray(np.packbits(unknown[rows], axis=1))
        pattern_of = pd.factorize(packed.view(f"S{packed.shape[1]}")[:, 0].astype(object))[0]
        order = np.argsort(pattern_of, kind="stable")
        for part in blocks(len(rows), 512):
            some = rows[order[part]]
            _, first, counts = np.unique(
                pattern_of[order[part]], return_index=True, return_counts=True
            )
            patterns = unknown[some[first]]
            precision = np.eye(loadings.shape[1]) + np.tensordot(~patterns, self._evidence, 1)
            absent = patterns[:, self.owners] & (self.owners >= 0)
            absent_weights = absent[:, None] * weights
            reach = absent_weights @ loadings
            factors = terms[some] @ self._scaled
            spread = np.empty_like(reach)
            for p, (start, count) in enumerate(zip(first, counts, strict=True)):
                sides = np.vstack([factors[start : start + count], reach[p]])
                solved = dposv(precision[p], sides.T)[1].T
                factors[start : start + count], spread[p] = solved[:count], solved[count:]
            left = (reach * spread).sum(axis=2) + absent_weights**2 @ self.covariance.rest
            variance[some] = left.repeat(counts, axis=0)
            terms[some] += absent.repeat(counts, axis=0) * (factors @ loadings.T)
        return variance
