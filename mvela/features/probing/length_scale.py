"""Length scales (Morgan and Gallagher 2017): the slopes between the points of a Lévy walk."""

import math

import numpy as np

from mvela.features.declarations import Family, Option, whole
from mvela.features.neighbours import distances_between
from mvela.features.probing.probe import FAILED, Probe
from mvela.features.result import Undefined, Values
from mvela.features.summaries import deviation

COST = "100 d² evaluations"
FEATURES = (
    Family(
        "shanon_entropy",
        "Differential entropy, in bits, of the absolute slopes between the points of a Lévy walk.",
        "shift",
        "shift",
    ),
    Family("{mean,std}", "{0} of those slopes.", "shift", "shift"),
    Family(
        "distribution.{second,third,fourth}_moment", "Their {0} central moment.", "shift", "shift"
    ),
)
OPTIONS = {
    "points": Option(100, "The walk's points, for each variable squared.", whole(3)),
    "pairs": Option(200_000, "With more pairs, this many are drawn.", whole(2, 10_000_000)),
}
_LEVY_SCALE = 1e-3  # of the box's width
_BINS_PER_BANDWIDTH = 8
_REACH = 6  # bandwidths
_BATCH_CELLS = 1 << 16
_ROUNDING = 1e-9


def compute(probe: Probe, wanted: tuple[str, ...], points: int, pairs: int) -> Values:
    d = probe.dimension
    walk = _walk(probe.rng, probe.afford(max(points * d * d, 1), least=3), d)
    heights = probe(walk)
    succeeded = ~np.isnan(heights)
    if np.count_nonzero(succeeded) < 3:
        raise Undefined(FAILED)
    slopes = _slopes(probe.rng, walk[succeeded] * probe.widths, heights[succeeded], pairs)
    if len(slopes) < 2:
        raise Undefined("the walk has too few distinct points")

    mean = slopes.mean()
    sd = deviation(slopes - mean)
    z = (slopes - mean) / (sd or 1.0)
    squares = z * z
    values: Values = {"mean": mean, "std": sd, "shanon_entropy": "all slopes are equal"}
    if sd > _ROUNDING * mean:
        values["shanon_entropy"] = _entropy(z) + math.log2(sd)
    moments = {"second": squares.sum(), "third": squares @ z, "fourth": squares @ squares}
    for power, (name, total) in enumerate(moments.items(), start=2):
        moment = math.prod([float(total) / len(z), *[float(sd)] * power])
        values[f"distribution.{name}_moment"] = moment if math.isfinite(moment) else "it overflows"
    return values


def _walk(rng: np.random.Generator, count: int, d: int) -> np.ndarray:
    steps = rng.normal(size=(count, d))
    steps *= (_LEVY_SCALE / rng.normal(size=count) ** 2 / np.linalg.norm(steps, axis=1))[:, None]
    walk = np.empty((count, d))
    walk[0] = rng.random(d)
    for index in range(1, count):
        np.minimum(np.maximum(walk[index - 1] + steps[index], 0.0), 1.0, out=walk[index])
    return walk


def _slopes(rng: np.random.Generator, X: np.ndarray, y: np.ndarray, pairs: int) -> np.ndarray:
    n = len(y)
    if n * (n - 1) // 2 <= pairs:
        first, second = np.triu_indices(n, 1)
    else:
        first, second = rng.integers(n, size=(2, pairs))
    size = max(_BATCH_CELLS // X.shape[1], 1)
    parts = [slice(start, start + size) for start in range(0, len(first), size)]
    distances = np.concatenate(
        [distances_between(X.take(first[part], 0), X.take(second[part], 0)) for part in parts]
    )
    return np.abs(y[first] - y[second])[distances > 0] / distances[distances > 0]


def _entropy(z: np.ndarray) -> float:
    """Integrate -p log2 p over the kernel density of standardised values, binned finely."""
    width = len(z) ** -0.2 / _BINS_PER_BANDWIDTH  # Scott's bandwidth
    reach = _REACH * _BINS_PER_BANDWIDTH
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / _BINS_PER_BANDWIDTH) ** 2)
    masses = np.convolve(np.bincount(((z - z.min()) / width + 0.5).astype(int)), kernel)
    masses = masses[masses > 0] / masses.sum()
    return -masses @ np.log2(masses / width)
