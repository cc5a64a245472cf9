"""Fitness maps: a sample as a grey image (Prager et al. 2021; Seiler et al. 2022)."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mvela.analysis.encoders import ROUNDING, min_max
from mvela.core import checks
from mvela.nn.arrays import unit_arrays

if TYPE_CHECKING:
    from matplotlib.axes import Axes

KINDS = ("plain", "pca", "pca_objective", "channels", "mean")
MAX_RESOLUTION = 1024
_MAX_PIXELS = 10_000_000  # in all channels of one map
_MAX_DOTS = 10_000_000
_WORST_INK = 0.1  # the ink of the worst point, which must differ from an empty pixel


def fitness_map(
    X: ArrayLike, y: ArrayLike, kind: str = "mean", *, resolution: int = 224
) -> np.ndarray:
    """Draw a sample as an image in which better points are darker.

    Parameters
    ----------
    X, y : arrays of shape (n, d) and (n,)
        Points in the unit cube and their costs, as `mvela.preprocess` gives them.
    kind : {"mean", "channels", "pca", "pca_objective", "plain"}
        "channels" has one image for each pair of columns, and "mean" is their mean. "pca" shows
        the first two principal components of `X`, and "pca_objective" those of `X` with `y` as a
        further column. "plain" shows `X` as it is, and takes at most two columns.
    resolution : int
        Pixels a side. Where points share one, it shows the best.

    Returns
    -------
    ndarray of shape (channels, resolution, resolution)
        The ink: 0 for an empty pixel, and from 0.1 for the worst point to 1 for the best. The
        first coordinate runs along the last axis. Pairs are ordered (0, 1), (0, 2), (1, 2), (0, 3)
        and so on, so that a channel means the same in every dimension.

    Examples
    --------
    >>> fitness_map([[0.0, 0.0], [0.9, 0.2]], [3.0, 7.0], resolution=2)
    array([[[1. , 0.1],
            [0. , 0. ]]], dtype=float32)
    """
    checks.one_of("kind", kind, KINDS)
    resolution = checks.whole_number("resolution", resolution, 2, MAX_RESOLUTION)
    sparse = sparse_map(X, y, kind, resolution)
    check_size(sparse.channels, resolution)
    images = np.zeros((sparse.channels, resolution, resolution), np.float32)
    images[sparse.channel, sparse.row, sparse.column] = sparse.ink
    return images


class SparseMap(NamedTuple):
    """The pixels of a map that are not empty, each once."""

    channel: np.ndarray
    row: np.ndarray
    column: np.ndarray
    ink: np.ndarray
    channels: int


def sparse_map(X: ArrayLike, y: ArrayLike, kind: str, resolution: int) -> SparseMap:
    X, y = unit_arrays(X, y)
    X = _coordinates(X, y, kind)
    channels = pair_count(X.shape[1])
    if channels * len(y) > _MAX_DOTS:
        raise ValueError(
            f"A map's points times its pairs of columns must be at most {_MAX_DOTS:,}, but the "
            f'shape is {X.shape}; use a subsample or the kind "pca".'
        )
    order = y.argsort()  # of the points in a pixel, the first is kept
    cells = np.minimum((X[order] * resolution).astype(int), resolution - 1)
    second, first = np.tril_indices(X.shape[1], -1)
    shape = (channels, resolution, resolution)
    pixels = np.ravel_multi_index((np.arange(channels), cells[:, second], cells[:, first]), shape)
    pixels, kept = np.unique(pixels, return_index=True)
    ink = 1 - (1 - _WORST_INK) * y[order][kept // channels]
    if kind == "mean":
        total = np.bincount(pixels % resolution**2, ink)
        pixels = total.nonzero()[0]
        ink, channels = total[pixels] / channels, 1
    channel, row, column = np.array(np.unravel_index(pixels, shape), np.int32)
    return SparseMap(channel, row, column, ink.astype(np.float32), channels)


def check_size(channels: int, resolution: int) -> None:
    if channels * resolution**2 > _MAX_PIXELS:
        raise ValueError(
            f"{channels:,} channels at the resolution {resolution} are over {_MAX_PIXELS:,} "
            'pixels; lower the resolution, or use the kind "mean".'
        )


def pair_count(columns: int) -> int:
    return columns * (columns - 1) // 2


def plot_fitness_map(image: ArrayLike, *, channel: int = 0, ax: "Axes | None" = None) -> "Axes":
    """Show one channel of a fitness map, in which better points are darker.

    Parameters
    ----------
    image : array of shape (channels, side, side)
        What `fitness_map` has returned.
    channel : int
        The index of the channel to show.
    ax : matplotlib Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from mvela.nn import fitness_map
    >>> image = fitness_map([[0.1, 0.1], [0.9, 0.2], [0.4, 0.7]], [3.0, 7.0, 5.0], resolution=8)
    >>> plot_fitness_map(image, ax=Figure().subplots()).figure.savefig("map.png")
    """
    from matplotlib import pyplot

    images = np.asarray(image, dtype=float)
    if images.ndim != 3:
        raise ValueError(f"image must have the shape (channels, side, side), got {images.shape}.")
    shown = images[checks.whole_number("channel", channel, 0, len(images) - 1)]
    ax = pyplot.subplots(layout="constrained")[1] if ax is None else ax
    ax.imshow(shown, cmap="gray_r", vmin=0, origin="lower", interpolation="nearest")
    ax.set(xticks=[], yticks=[])
    return ax


def _coordinates(X: np.ndarray, y: np.ndarray, kind: str) -> np.ndarray:
    """At least two columns, whose pairs are drawn."""
    if X.shape[1] == 1:
        X = np.column_stack([X, np.full(len(X), 0.5)])
    if kind == "plain" and X.shape[1] > 2:
        raise ValueError(f'A plain map takes at most 2 columns, got {X.shape[1]}; use "mean".')
    if kind == "pca_objective":
        return _principal_plane(np.column_stack([X, y]))
    return _principal_plane(X) if kind == "pca" else X


def _principal_plane(table: np.ndarray) -> np.ndarray:
    """The first two principal components, each scaled to [0, 1]."""
    centred = table - table.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T[[-1, -2]]
    axes *= np.sign(axes[[0, 1], np.abs(axes).argmax(axis=1)])[:, None]  # the sign is arbitrary
    return np.column_stack([min_max(centred @ axis, ROUNDING) for axis in axes])
