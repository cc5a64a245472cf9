"""The eight features that generation matches, for many y on one X."""

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from mvela.core.kernels import compiled
from mvela.features import ela_meta, polynomials
from mvela.features.catalogue import module_of, resolve_sets
from mvela.features.landscape import Landscape
from mvela.features.neighbours import Neighbours
from mvela.features.regression import Fit

_MODELS = ("lin_simple", "lin_w_interact", "quad_simple", "quad_w_interact")
_OTHERS = (
    "ela_distr.skewness",
    "nbc.nn_nb.sd_ratio",
    "nbc.nb_fitness.cor",
    "fitness_distance.fitness_std",
)
FEATURES = (*(f"ela_meta.{model}.adj_r2" for model in _MODELS), *_OTHERS)


class FixedDesign:
    """Does once what depends on `X` alone, whose rows must all differ.

    A regression is then one projection, and a row's nearest better row is found by walking down
    its sorted neighbours. The rest is left to the feature sets.
    """

    def __init__(self, X: np.ndarray) -> None:
        self.X = X
        basis = polynomials.Basis.of((X - X.mean(axis=0)).T.copy())
        terms = {
            "lin_simple": np.vstack([basis.values[0], basis.values[1::3]]),
            "quad_simple": np.delete(basis.values, np.s_[3::3], axis=0),
        }
        self._spans = [
            linalg.orth((terms[m] if m in terms else polynomials.term_values(basis, m)).T).T
            for m in _MODELS
        ]
        self._by_distance = cdist(X, X).argsort(axis=1, kind="stable")[:, 1:].astype(np.int32)
        self._sets = [
            (module_of(name), request) for name, request in resolve_sets(_OTHERS, None).items()
        ]

    def features(self, y: np.ndarray) -> np.ndarray:
        """The values of FEATURES for a `y` that is not constant; NaN where one is undefined."""
        landscape = Landscape(self.X, y)
        landscape.distinct = landscape
        nearest, better = self._by_distance[:, 0], _nearest_better(self._by_distance, y)
        landscape.neighbours = Neighbours(np.empty(0, int), nearest, better)  # no set tours
        z, values = landscape.standard_y, []
        for span in self._spans:
            explained = span @ z
            fit = Fit(len(span), len(z) - 1 - explained @ explained)
            values.append(ela_meta.adjusted_r2(fit, len(z)))
        for module, request in self._sets:
            found = module.compute(landscape, request.wanted, **request.options)
            values += [found[name] for name in request.wanted]
        return np.array([np.nan if isinstance(value, str) else value for value in values])


@compiled()
def _nearest_better(by_distance: np.ndarray, y: np.ndarray) -> np.ndarray:
    """As `Neighbours.nearest_better`."""
    found, lowest = np.full(len(y), -1), y.min()
    for row in range(len(y)):
        for other in by_distance[row]:
            if y[other] < y[row] or y[other] == lowest:
                found[row] = other
                break
    return found
