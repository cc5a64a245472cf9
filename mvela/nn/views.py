"""How a network sees a sample: as a map or as a cloud."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from mvela.analysis.preprocessing import ENCODINGS
from mvela.core import checks
from mvela.nn import clouds, maps

if TYPE_CHECKING:
    from torch import nn

MAX_COLUMNS = 100
_MAX_WIDTH = 512
_WITH_CHANNELS = ("channels", "learned")


@dataclass(frozen=True)
class Maps:
    """Show each sample as a `fitness_map` to a ShuffleNet v2-style network.

    Attributes
    ----------
    kind : {"mean", "learned", "channels", "pca", "pca_objective", "plain"}
        As for `fitness_map`. "learned" joins the channels by a 1 x 1 convolution.
    resolution : int
    width : int
        The channels of the first layer; each of three stages doubles them.
    max_columns : int
        For "channels" and "learned", whose networks have a fixed number of channels.
    encoding : str
        As for `preprocess`.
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
        return maps.pair_count(self.max_columns) if self.kind in _WITH_CHANNELS else 1

    def prepare(self, X: np.ndarray, y: np.ndarray) -> Any:
        """Images are far larger than their points, so each is drawn only for its batch."""
        if self.kind in _WITH_CHANNELS and X.shape[1] > self.max_columns:
            raise ValueError(
                f"The sample has {X.shape[1]} columns, but max_columns is {self.max_columns}; "
                'raise that, or use the kind "mean".'
            )
        kind = "channels" if self.kind == "learned" else self.kind
        return maps.dots(X, y, kind, self.resolution)

    def encoder(self) -> "nn.Module":
        from mvela.nn.shufflenet import ShuffleNet

        return ShuffleNet(self.channels, self.resolution, self.width, self.kind == "learned")


@dataclass(frozen=True)
class Clouds:
    """Show each sample as a `fitness_cloud` to a network that takes any size and dimension.

    Attributes
    ----------
    neighbours : int
    width : int
        Of the layers that work on each point.
    encoding : str
        As for `preprocess`.
    """

    neighbours: int = 5
    width: int = 48
    encoding: str = "target"

    def __post_init__(self) -> None:
        _check(self, neighbours=(1, clouds.MAX_NEIGHBOURS))

    def prepare(self, X: np.ndarray, y: np.ndarray) -> Any:
        from mvela.nn.cloud_network import Points

        return Points.of(clouds.fitness_cloud(X, y, neighbours=self.neighbours))

    def encoder(self) -> "nn.Module":
        from mvela.nn.cloud_network import CloudNetwork

        return CloudNetwork(self.neighbours, self.width)


View: TypeAlias = Maps | Clouds


def _check(view: View, **ranges: tuple[int, int]) -> None:
    checks.one_of("encoding", view.encoding, ENCODINGS)
    for name, limits in (ranges | {"width": (1, _MAX_WIDTH)}).items():
        object.__setattr__(view, name, checks.whole_number(name, getattr(view, name), *limits))
