"""What the shipped property model and the atlas of benchmarks share: a file format, and ranks."""

from pathlib import Path

import numpy as np

from mvela.models.quantiles import finite_quantiles

FORMAT_VERSION = 1
_KNOTS = np.linspace(0, 1, 33)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Read a shipped `.npz` file. Nothing in the file is unpickled or run."""
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    if (version := arrays.pop("format_version", None)) != FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this mvela reads {FORMAT_VERSION}."
        )
    return arrays


def knots_of(X: np.ndarray) -> np.ndarray:
    """Quantiles of each column's finite values, shape (columns, knots)."""
    return finite_quantiles(X, _KNOTS)


def ranked(X: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Each value's place among its column's knots, from -1 to 1; 0 if it is undefined."""
    # Equal knots are a tie, which is approached from both sides to get its middle.
    places = [
        np.interp(column, known, _KNOTS) - np.interp(-column, -known[::-1], _KNOTS)
        for column, known in zip(X.T, knots, strict=True)
    ]
    return np.nan_to_num(np.transpose(places))
