"""A network for fitness clouds that ignores the order of the points and of the columns.

It works on each point, each column and each pair of columns with shared weights, and pools over
them. So no weight depends on the sample's size or dimension.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.polynomial.legendre import legvander
from scipy.stats import rankdata
from torch import Tensor, nn

from mvela.nn.layers import perceptron
from mvela.nn.maps import pair_count

_OWN_INPUTS, _INPUTS_PER_NEIGHBOUR = 6, 3  # numbers that describe a point
_COST_INPUTS = 3  # the first of them: its cost on three scales
_SIGNALS = 8  # those costs and learned numbers, whose trend along the columns is measured
_DEGREE = 4  # of the polynomials that measure it
_LOG_OFFSET = 1e-4  # below this share of the range of the costs, their logarithm levels off
_MAX_PRODUCTS = 10_000_000
_LOG_UPPER_BOUND = 100.0  # above the log of any dimension or size


class CloudArrays(NamedTuple):
    """A cloud as the network takes it."""

    descriptions: np.ndarray  # (points, numbers), which no order of the columns changes
    polynomials: np.ndarray  # (columns, degree, points), orthonormal on the unit interval

    @classmethod
    def of(cls, cloud: np.ndarray) -> "CloudArrays":
        coordinates, costs = cloud[..., :-1], cloud[..., -1]
        X, y = coordinates[:, 0], costs[:, 0]
        if len(X) * pair_count(X.shape[1]) > _MAX_PRODUCTS:
            raise ValueError(
                f"A cloud's points times its pairs of columns must be at most {_MAX_PRODUCTS:,}, "
                f"but its shape is {X.shape}; use a subsample."
            )
        ranks = rankdata(y)[y.searchsorted(costs)]  # the cloud is sorted by cost
        scales = [_standardised(values) for values in (costs, ranks, np.log(costs + _LOG_OFFSET))]
        steps = np.linalg.norm(coordinates[:, 1:] - coordinates[:, :1], axis=2)
        spans = [np.sqrt(12 * ((X - origin) ** 2).mean(axis=1)) - 1 for origin in (0.5, X[0])]
        descriptions = [
            *(values[:, 0] for values in scales),
            4 * y - 1,
            *spans,
            *(np.arcsinh(4 * (values[:, 1:] - values[:, :1])) / 2 for values in scales[:2]),
            steps / (steps.mean() or 1.0) - 1,
        ]
        polynomials = legvander(2 * X - 1, _DEGREE) * np.sqrt(2 * np.arange(_DEGREE + 1) + 1)
        return cls(
            np.column_stack(descriptions).astype(np.float32),
            np.ascontiguousarray(polynomials[..., 1:].transpose(1, 2, 0), np.float32),
        )


class CloudNetwork(nn.Module):
    """From a batch of clouds, of any shapes, to `size` numbers for each."""

    smallest: Tensor
    largest: Tensor

    def __init__(self, neighbours: int, width: int) -> None:
        super().__init__()
        self.point = perceptron(_OWN_INPUTS + _INPUTS_PER_NEIGHBOUR * neighbours, width, width)
        self.signals = nn.Linear(width, _SIGNALS - _COST_INPUTS)
        self.column = perceptron(_DEGREE * _SIGNALS, width, width)
        self.pair = perceptron(_SIGNALS + width // 4, width // 2)
        self.ends = nn.Linear(width, width // 4)
        self.register_buffer("smallest", torch.full((2,), _LOG_UPPER_BOUND))
        self.register_buffer("largest", torch.zeros(2))
        self.size = 3 * width + width // 2 + 2

    def forward(self, clouds: list[CloudArrays]) -> Tensor:
        rows_by_shape: dict[tuple[int, ...], list[int]] = {}
        for row, cloud in enumerate(clouds):
            rows_by_shape.setdefault(cloud.polynomials.shape, []).append(row)
        device, pooled = self.signals.weight.device, []
        for rows in rows_by_shape.values():
            parts = zip(*(clouds[row] for row in rows), strict=True)
            pooled.append(self._pool(*(torch.as_tensor(np.stack(p), device=device) for p in parts)))
        return torch.cat(pooled)[np.concatenate(list(rows_by_shape.values())).argsort()]

    def _pool(self, descriptions: Tensor, polynomials: Tensor) -> Tensor:
        batch, columns, _, count = polynomials.shape
        points = self.point(descriptions)
        learned = self.signals(points)
        learned = learned - learned.mean(dim=1, keepdim=True)
        signals = torch.cat([descriptions[..., :_COST_INPUTS], learned], dim=2)
        signals = signals * (columns**0.5 / count)

        trends = polynomials.flatten(1, 2) @ signals
        each_column = self.column(2 * trends.reshape(batch, columns, -1))
        first, second = torch.triu_indices(columns, columns, 1, device=signals.device)
        products = polynomials[:, first, 0] * polynomials[:, second, 0]
        ends = self.ends(each_column)
        each_pair = self.pair(
            torch.cat([4 * products @ signals, ends[:, first] + ends[:, second]], dim=2)
        )
        shape = self._clamped_shape(signals.new_tensor([columns, count]).log()).expand(batch, 2)
        pooled = [
            points.mean(dim=1),
            each_column.mean(dim=1),
            each_column.amax(dim=1),
            each_pair.sum(dim=1) / max(len(first), 1),
        ]
        return torch.cat([*pooled, shape], dim=1)

    def _clamped_shape(self, shape: Tensor) -> Tensor:
        """Hold a dimension and a size within those seen in training."""
        if self.training:
            self.smallest.clamp_(max=shape)
            self.largest.clamp_(min=shape)
        return shape.clamp(self.smallest, self.largest)


def _standardised(values: np.ndarray) -> np.ndarray:
    """Scale the values of all neighbours so that the points' own have mean 0 and deviation 1."""
    own = values[:, 0]
    return (values - own.mean()) / (own.std() if np.ptp(own) else 1.0)
