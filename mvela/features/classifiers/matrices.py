"""Matrix operations as loops: at the usual sizes, a call to BLAS costs more than the work."""

import numpy as np

from mvela.core.kernels import compiled


@compiled(fastmath={"reassoc", "contract"})
def inner(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """A @ B.T."""
    out = np.empty((len(A), len(B)))
    for a in range(len(A)):
        for b in range(len(B)):
            total = 0.0
            for i in range(A.shape[1]):
                total += A[a, i] * B[b, i]
            out[a, b] = total
    return out


@compiled(fastmath={"contract"})
def affine(weights: np.ndarray, offsets: np.ndarray, points: np.ndarray) -> np.ndarray:
    """weights @ points + offsets[:, None]."""
    out = np.empty((len(weights), points.shape[1]))
    for k in range(len(weights)):
        out[k] = offsets[k]
        for j in range(len(points)):
            weight = weights[k, j]
            for i in range(points.shape[1]):
                out[k, i] += weight * points[j, i]
    return out


@compiled(fastmath={"reassoc"})
def row_sums(A: np.ndarray) -> np.ndarray:
    """A.sum(axis=1)."""
    out = np.empty(len(A))
    for a in range(len(A)):
        total = 0.0
        for i in range(A.shape[1]):
            total += A[a, i]
        out[a] = total
    return out


@compiled()
def column_maxima(scores: np.ndarray) -> np.ndarray:
    """scores.max(axis=0)."""
    highest = np.full(scores.shape[1], -np.inf)
    for k in range(len(scores)):
        for i in range(len(highest)):
            highest[i] = max(highest[i], scores[k, i])
    return highest
