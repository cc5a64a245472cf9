"""The three meta-models with interactions, fitted together.

Each model's terms contain the last one's, so one factorisation serves all. Terms are products of
polynomials that are orthonormal on each column. They span the same functions as the plain powers
but are so well conditioned that a Cholesky factor of their Gram matrix is accurate. Where its
pivots show dependent terms, as with one-hot columns, a rank-revealing QR takes over.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

from mvela.core.kernels import kernel
from mvela.features.regression import RANK_TOLERANCE, Fit

MODELS = ("lin_w_interact", "quad_full", "quad_w_interact")
_SAFE_PIVOT = 1e-6  # the least share of a term's squared norm that must be new
_MAX_RANK = 6_000
_MAX_CELLS = 150_000_000  # rows times rank
_ROW_BLOCK = 512
_TERM_BLOCK = 64


class Basis(NamedTuple):
    """Row 0 of `values` is ones; row 3 j + k is column j's polynomial of degree k, for k = 1..3."""

    values: np.ndarray
    degrees: np.ndarray  # the highest that each column's distinct values support

    @classmethod
    def of(cls, centred_columns: np.ndarray) -> "Basis":
        return cls(*_orthonormal_polynomials(centred_columns))


def fit_nested(
    basis: Basis, z: np.ndarray, models: Sequence[str], distinct_rows: int
) -> dict[str, Fit]:
    """Fit `z` by each of `models`, in the order of MODELS. One that is too large is left out."""
    terms, sizes = _terms(tuple(basis.degrees.tolist()))
    limit = min(_MAX_RANK, _MAX_CELLS // len(z))
    models = [model for model in models if min(sizes[model], distinct_rows) <= limit]
    if not models:
        return {}

    # No more terms than distinct rows can be independent, and with that many the rest add nothing.
    ranks = {model: min(sizes[model], distinct_rows) for model in models}
    errors = _errors_by_cholesky(basis.values, terms[: ranks[models[-1]]], z)
    fits = {
        model: Fit(rank, errors[rank - 1]) for model, rank in ranks.items() if rank <= len(errors)
    }
    if doubtful := [model for model in models if model not in fits]:
        counts = [sizes[model] for model in doubtful]
        fits.update(
            zip(doubtful, _fit_by_qr(basis.values, terms, z, counts, distinct_rows), strict=True)
        )
    return fits


def term_values(basis: Basis, model: str) -> np.ndarray:
    """The terms of one of MODELS on all rows, shape (terms, rows)."""
    terms, sizes = _terms(tuple(basis.degrees.tolist()))
    return _multiply(basis.values, terms[: sizes[model]], 0, basis.values.shape[1])


@lru_cache(maxsize=8)
def _terms(degrees: tuple[int, ...]) -> tuple[np.ndarray, dict[str, int]]:
    """Return each term as two rows of the basis, and how many leading terms each model has."""
    first = 3 * np.arange(len(degrees)) + 1
    j, k = (first[side] for side in np.triu_indices(len(degrees), 1))
    ones = np.zeros_like(first)
    groups: tuple[list, ...] = (
        [([0], [0]), (first, ones), (j, k)],
        [(first + 1, ones)],
        [(first + 2, ones), (j + 1, k), (j, k + 1), (j + 1, k + 1)],
    )
    exists = np.r_[True, (np.array(degrees)[:, None] >= [1, 2, 3]).ravel()]
    added = [np.hstack(group).T for group in groups]
    added = [terms[exists[terms].all(axis=1)] for terms in added]
    sizes = np.cumsum([len(terms) for terms in added]).tolist()
    return np.ascontiguousarray(np.vstack(added)), dict(zip(MODELS, sizes, strict=True))


def _errors_by_cholesky(values: np.ndarray, terms: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The squared error left after each term, for as many as are safely independent."""
    gram, moments = np.zeros((len(terms), len(terms)), order="F"), np.zeros(len(terms))
    for start in range(0, len(z), _ROW_BLOCK):
        part = z[start : start + _ROW_BLOCK]
        block = _multiply(values, terms, start, start + len(part))
        gram = blas.dsyrk(1.0, block.T, 1.0, gram, trans=1, lower=1, overwrite_c=1)
        moments += block @ part
    norms = np.maximum(gram.diagonal(), len(z))
    factor, failed_at = lapack.dpotrf(gram, lower=1, clean=0, overwrite_a=1)
    weak = factor.diagonal() ** 2 < _SAFE_PIVOT * norms
    if failed_at:
        weak[failed_at - 1] = True
    safe = int(weak.argmax()) if weak.any() else len(terms)
    explained = blas.dtrsv(factor[:safe, :safe], moments[:safe], lower=1)
    return np.maximum(z @ z - np.cumsum(explained**2), 0.0)


def _fit_by_qr(
    values: np.ndarray, terms: np.ndarray, z: np.ndarray, sizes: list[int], distinct_rows: int
) -> list[Fit]:
    """Grow an orthonormal basis a block of terms at a time, keeping only new directions."""
    directions = np.empty((min(sizes[-1], distinct_rows), len(z)))
    rank, done, fits = 0, 0, []
    for size in sizes:
        while done < size and rank < len(directions):
            block = _multiply(values, terms[done : min(done + _TERM_BLOCK, size)], 0, len(z))
            done += len(block)
            block /= np.maximum(np.linalg.norm(block, axis=1), np.sqrt(len(z)))[:, None]
            known = directions[:rank]
            for _ in range(2):  # the second round removes the first one's rounding error
                block -= (block @ known.T) @ known
            q, r, _ = linalg.qr(block.T, mode="economic", pivoting=True, check_finite=False)
            new = min(int((abs(r.diagonal()) > RANK_TOLERANCE).sum()), len(directions) - rank)
            directions[rank : rank + new] = q.T[:new]
            rank += new
        residuals = z - (directions[:rank] @ z) @ directions[:rank]
        fits.append(Fit(rank, residuals @ residuals))
    return fits


@kernel(steps=lambda values, terms, start, stop: len(terms) * (stop - start))
def _multiply(values: np.ndarray, terms: np.ndarray, start: int, stop: int) -> np.ndarray:
    """The terms on the rows `start:stop`, shape (terms, rows)."""
    block = np.empty((len(terms), stop - start))
    for t in range(len(terms)):
        left, right = values[terms[t, 0], start:stop], values[terms[t, 1], start:stop]
        for i in range(stop - start):
            block[t, i] = left[i] * right[i]
    return block


@kernel()
def _mean_product(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total / len(a)


@kernel(steps=lambda columns: 34 * columns.size)
def _orthonormal_polynomials(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    d, n = columns.shape
    values, degrees = np.ones((3 * d + 1, n)), np.zeros(d, np.int64)
    for j in range(d):
        scale = 0.0
        for i in range(n):
            scale = max(scale, abs(columns[j, i]))
        for degree in range(1, 4):
            current, linear = values[3 * j + degree], values[3 * j + 1]
            previous = values[3 * j + degree - 1]
            for i in range(n):
                current[i] = columns[j, i] / scale if degree == 1 else linear[i] * previous[i]
            for lower in range(2 * degree):  # twice over the lower degrees, for accuracy
                other = values[3 * j + lower % degree if lower % degree else 0]
                overlap = _mean_product(current, other)
                for i in range(n):
                    current[i] -= overlap * other[i]
            size = np.sqrt(_mean_product(current, current))
            if size < RANK_TOLERANCE:
                break
            for i in range(n):
                current[i] /= size
            degrees[j] = degree
    return values, degrees
