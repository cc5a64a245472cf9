"""How a network sees a sample: as a map or as a cloud."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from mvela.analysis.encoders import encoding_name
from mvela.core import checks
from mvela.nn import clouds, maps

if TYPE_CHECKING:
    from torch import nn

MAX_COLUMNS = 100
_MAX_WIDTH = 512
_WITH_CHANNELS = ("channels", "learned")


@dataclass(frozen=True)
class Maps:
    """The view that shows each sample as an image, a `fitness_map`, to a convolutional network.

    The network is in the style of ShuffleNet v2.

    Attributes
    ----------
    kind : {"mean", "learned", "channels", "pca", "pca_objective", "plain"}
        "channels" has one image for each pair of columns. "mean" is their mean, and "learned" joins
        them by a 1 x 1 convolution. "pca" shows the first two principal components of the points,
        and "pca_objective" those of the points with their costs. "plain" shows up to two columns as
        they are.
    resolution : int
        The number of pixels along each side of an image, from 8 to 1,024.
    width : int
        The number of channels of the first layer. Each of three stages doubles it.
    max_columns : int
        The most columns that a sample may have under "channels" and "learned", whose networks take
        a fixed number of images.
    encoding : str
        The name of the encoding by which `mvela.preprocess` turns categories into numbers.

    Examples
    --------
    >>> import mvela
    >>> import pandas as pd
    >>> from mvela.nn import NeuralClassifier
    >>> problems = [mvela.benchmarks.generated(family, 2)[0] for family in ("bowl", "wells")]
    >>> samples = [mvela.sample(problem, 30, seed=0) for problem in problems]
    >>> labels = pd.DataFrame({"multimodal": [False, True]})
    >>> classifier = NeuralClassifier(Maps("pca", resolution=16), epochs=1).fit(samples, labels)
    >>> classifier.embed(samples).shape
    (2, 128)
    """

    kind: str = "mean"
    resolution: int = 64
    width: int = 16
    max_columns: int = 10
    encoding: str = "target"

    def __post_init__(self) -> None:
        checks.one_of("kind", self.kind, (*maps.KINDS, "learned"))
        _check(self, resolution=(8, maps.MAX_RESOLUTION), max_columns=(2, MAX_COLUMNS))
        maps.check_size(self.channels, self.resolution)

    @property
    def channels(self) -> int:
        """The number of images that the network takes for each sample."""
        return maps.pair_count(self.max_columns) if self.kind in _WITH_CHANNELS else 1

    def prepare(self, X: np.ndarray, y: np.ndarray) -> Any:
        """Turn a preprocessed sample into the network's input. The models call this themselves.
        Parameters
        ----------
        X, y : arrays of shape (n, d) and (n,)
            Points in the unit cube and their costs.

        Returns
        -------
        SparseMap
            The pixels that are not empty. An image is far larger, so it is drawn only for a batch.
        """
        if self.kind in _WITH_CHANNELS and X.shape[1] > self.max_columns:
            raise ValueError(
                f"The sample has {X.shape[1]} columns, but max_columns is {self.max_columns}; "
                'raise that, or use the kind "mean".'
            )
        kind = "channels" if self.kind == "learned" else self.kind
        return maps.sparse_map(X, y, kind, self.resolution)

    def encoder(self) -> "nn.Module":
        """Build the part of the network that reads this view.

        Returns
        -------
        torch.nn.Module
            It is untrained, and turns a list of prepared samples into a row of numbers for each.
        """
        from mvela.nn.shufflenet import ShuffleNet

        return ShuffleNet(self.channels, self.resolution, self.width, self.kind == "learned")


@dataclass(frozen=True)
class Clouds:
    """The view that shows each sample as a `fitness_cloud`, to a network on sets of points.

    One such network takes samples of any size and dimension.

    Attributes
    ----------
    neighbours : int
        The number of nearest neighbours that describe each point, from 1 to 64.
    width : int
        The number of units in the layers that work on each point.
    encoding : str
        The name of the encoding by which `mvela.preprocess` turns categories into numbers.

    Examples
    --------
    >>> import mvela
    >>> import pandas as pd
    >>> from mvela.nn import NeuralClassifier
    >>> problems = [mvela.benchmarks.generated(family, 2)[0] for family in ("bowl", "wells")]
    >>> samples = [mvela.sample(problem, 30, seed=0) for problem in problems]
    >>> labels = pd.DataFrame({"multimodal": [False, True]})
    >>> classifier = NeuralClassifier(Clouds(neighbours=3), epochs=1).fit(samples, labels)
    >>> classifier.embed(samples).shape
    (2, 128)
    """

    neighbours: int = 5
    width: int = 48
    encoding: str = "target"

    def __post_init__(self) -> None:
        _check(self, neighbours=(1, clouds.MAX_NEIGHBOURS))

    def prepare(self, X: np.ndarray, y: np.ndarray) -> Any:
        """Turn a preprocessed sample into the network's input. The models call this themselves.
        Parameters
        ----------
        X, y : arrays of shape (n, d) and (n,)
            Points in the unit cube and their costs.

        Returns
        -------
        CloudArrays
            The numbers that describe each point and its neighbours.
        """
        from mvela.nn.cloud_network import CloudArrays

        return CloudArrays.of(clouds.fitness_cloud(X, y, neighbours=self.neighbours))

    def encoder(self) -> "nn.Module":
        """Build the part of the network that reads this view.

        Returns
        -------
        torch.nn.Module
            It is untrained, and turns a list of prepared samples into a row of numbers for each.
        """
        from mvela.nn.cloud_network import CloudNetwork

        return CloudNetwork(self.neighbours, self.width)


View: TypeAlias = Maps | Clouds


def _check(view: View, **ranges: tuple[int, int]) -> None:
    encoding_name(view.encoding)
    for name, limits in (ranges | {"width": (1, _MAX_WIDTH)}).items():
        object.__setattr__(view, name, checks.whole_number(name, getattr(view, name), *limits))
