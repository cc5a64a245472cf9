"""The search for a cloud's values."""

from itertools import pairwise

import cma
import numpy as np
from scipy.stats import qmc

from mvela.analysis.encoders import min_max
from mvela.nn.generation.design import FixedDesign
from mvela.nn.generation.network import RidgeFit, TanhNetwork, bent
from mvela.nn.generation.targets import Target

POPULATION = 24
_INITIAL_STEP_SIZE = 0.5
_SMOOTH_MODES = 8  # for each dimension
_BANDS = 8  # into which the other modes are divided
_BAND_SIZE = 0.3  # of a band's pattern, against a smooth mode's
_MAX_BEND = 20.0
_OTHER_DESIGNS = 4
_NETWORK_WEIGHT = 0.3  # of the network's loss on those, against the cloud's own


class CloudFamily:
    """The values that a Latin hypercube's points can take, as a function of a few dozen genes.

    The first gene bends the scale of y. The next weigh rough random patterns, one for each band of
    the network's modes, and the rest weigh its smoothest modes one by one.
    """

    def __init__(self, dimension: int, points: int, rng: np.random.Generator) -> None:
        draw = qmc.LatinHypercube(dimension, rng=rng).random
        self.design, *self._others = (FixedDesign(draw(points)) for _ in range(1 + _OTHER_DESIGNS))
        self._fit = RidgeFit(self.design.X, rng)
        self._hidden = self._fit.unfitted.hidden(np.vstack([other.X for other in self._others]))

        modes = self._fit.modes
        edges = np.geomspace(min(3 * dimension, len(modes) // 2), len(modes), _BANDS + 1)
        bands = [modes[start:stop] for start, stop in pairwise(np.unique(edges.astype(int)))]
        rough = [_BAND_SIZE * rng.standard_normal(len(b)) @ b / np.sqrt(len(b)) for b in bands]
        smooth = modes[: _SMOOTH_MODES * dimension]
        sizes = np.minimum(2 * dimension / np.arange(1, len(smooth) + 1), 1)
        self._patterns = np.vstack([*rough, smooth * sizes[:, None]])
        self.genes, self.rough_genes = 1 + len(self._patterns), slice(1, 1 + len(rough))

    def values(self, genes: np.ndarray) -> np.ndarray:
        """For each row of genes, the cloud's values from 0 to 1."""
        return bent(*self._decoded(genes))

    def network(self, genes: np.ndarray) -> TanhNetwork:
        """The network that is fitted to the cloud of one set of genes."""
        (levels,), (bend,) = self._decoded(genes[None])
        return self._fit.network(levels, bend)

    def network_features(self, genes: np.ndarray) -> np.ndarray:
        """For each row of genes, its network's mean features on the other designs."""
        levels, bends = self._decoded(genes)
        outputs = bent(levels @ self._fit.to_weights @ self._hidden.T, bends)
        parts = np.split(outputs, _OTHER_DESIGNS, axis=1)
        found = [
            [other.features(min_max(y)) for y in part]
            for other, part in zip(self._others, parts, strict=True)
        ]
        return np.mean(found, axis=0)

    def _decoded(self, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        levels = np.array([min_max(mix) for mix in genes[:, 1:] @ self._patterns])
        return levels, (2 * genes[:, :1]).clip(-_MAX_BEND, _MAX_BEND)


def best_genes(
    family: CloudFamily,
    target: Target,
    evaluations: int,
    tolerance: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Run CMA-ES on the cloud's loss and its network's, so that a match is no accident of X."""
    options = {
        "popsize": POPULATION,
        "verbose": -9,
        "signals_filename": "",
        "seed": np.nan,  # leaves NumPy's global generator alone
        "randn": lambda *shape: rng.standard_normal(shape),
    }
    strategy = cma.CMAEvolutionStrategy(np.zeros(family.genes), _INITIAL_STEP_SIZE, options)
    lowest, best = np.inf, np.empty(0)
    for _ in range(evaluations // POPULATION):
        asked = strategy.ask()
        genes = np.array(asked)
        losses = target.loss(np.array([family.design.features(y) for y in family.values(genes)]))
        losses += _NETWORK_WEIGHT * target.loss(family.network_features(genes))
        strategy.tell(asked, losses.tolist())
        if losses.min() < lowest:
            lowest, best = losses.min(), genes[losses.argmin()]
        if lowest <= tolerance:
            break
    return best
