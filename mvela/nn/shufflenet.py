"""A network for fitness maps, after ShuffleNet v2 (Ma et al. 2018)."""

import numpy as np
import torch
from torch import Tensor, nn

from mvela.nn.maps import SparseMap

_UNITS = (2, 3, 2)  # in each stage, of which the first halves the image


class ShuffleNet(nn.Module):
    """From a batch of maps to `size` numbers for each.

    With `reduce`, a learned 1 x 1 convolution first joins the channels into one.
    """

    def __init__(self, channels: int, resolution: int, width: int, reduce: bool) -> None:
        super().__init__()
        self.shape = (resolution, resolution, channels)  # channels last is the faster layout
        self.power = 1.0 if reduce else 0.5  # evens out the ink of samples with many channels
        layers: list[nn.Module] = []
        if reduce:
            reduction = nn.Conv2d(channels, 1, 1, bias=False)
            nn.init.ones_(reduction.weight)  # it starts as the mean, and learns from there
            layers, channels = [reduction], 1
        layers += [*_convolution(channels, width, 3, stride=2), nn.ReLU()]
        for units in _UNITS:
            layers += [_DownsamplingUnit(width), *(_ShuffleUnit(width) for _ in range(units - 1))]
            width *= 2
        self.size = width
        self.layers = nn.Sequential(*layers, *_convolution(width, width, 1), nn.ReLU())

    def forward(self, maps: list[SparseMap]) -> Tensor:
        images = np.zeros((len(maps), *self.shape), np.float32)
        for image, pixels in zip(images, maps, strict=True):
            ink = pixels.ink / pixels.channels**self.power
            image[pixels.row, pixels.column, pixels.channel] = ink
        batch = torch.as_tensor(images, device=next(self.parameters()).device)
        return self.layers(batch.movedim(-1, 1)).mean(dim=(2, 3))


class _ShuffleUnit(nn.Module):
    """Transforms half of the channels, and shuffles them with the other half."""

    def __init__(self, half: int) -> None:
        super().__init__()
        self.branch = _branch(half, stride=1)

    def forward(self, images: Tensor) -> Tensor:
        kept, changed = images.chunk(2, dim=1)
        return _shuffled(kept, self.branch(changed))


class _DownsamplingUnit(nn.Module):
    """Halves the image's sides and doubles its channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        # The short branch lacks the first convolution, with its normalisation and its ReLU.
        self.short, self.long = _branch(channels, stride=2)[3:], _branch(channels, stride=2)

    def forward(self, images: Tensor) -> Tensor:
        return _shuffled(self.short(images), self.long(images))


def _branch(channels: int, stride: int) -> nn.Sequential:
    return nn.Sequential(
        *_convolution(channels, channels, 1),
        nn.ReLU(),
        *_convolution(channels, channels, 3, stride, groups=channels),
        *_convolution(channels, channels, 1),
        nn.ReLU(),
    )


def _convolution(
    inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1
) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)
    return [convolution, nn.BatchNorm2d(outputs)]


def _shuffled(first: Tensor, second: Tensor) -> Tensor:
    """Interleave the channels, which lie last in memory."""
    pairs = torch.stack([first.movedim(1, -1), second.movedim(1, -1)], dim=-1)
    return pairs.flatten(-2).movedim(-1, 1)
