"""Cheap models: how well do a Gaussian process and a forest rank trials that they have not seen?"""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from mvela.features.declarations import Family
from mvela.features.landscape import Landscape, generator
from mvela.features.result import Undefined, Values
from mvela.models.embedding import embed
from mvela.models.forest import BaggedForest
from mvela.models.gp import GaussianProcess, fit_kernel
from mvela.models.threads import one_blas_thread
from mvela.models.warping import warped

COST = "O(m³ + m² d) for m = min(n, 300) random rows"
_RANKING = "Rank correlation of y with its prediction"
_LEFT_OUT = "by a Gaussian process from the other rows"
FEATURES = (
    Family("gp.rank_cor", f"{_RANKING} {_LEFT_OUT}."),
    Family("gp.rank_cor_best", "The same within the better half of the rows."),
    Family("forest.rank_cor", f"{_RANKING} by trees that lack the row.", "monotone", "affine"),
    Family("forest.rank_cor_best", "The same within the better half.", "monotone", "affine"),
    Family("gp_lead", "The first of these less the third."),
)
OPTIONS: dict = {}
_MIN_ROWS, _MAX_ROWS = 6, 300
_TREES = 16


class Rows(NamedTuple):
    coordinates: np.ndarray
    owners: np.ndarray  # each coordinate's parameter
    y: np.ndarray


def compute(landscape: Landscape, wanted: tuple[str, ...]) -> Values:
    rows = landscape.shared(modelled_rows)
    ranks, values = rankdata(rows.y), {}
    better = ranks <= np.median(ranks)
    seed = int(generator(landscape.seed, "model_probe").integers(2**31))
    predictors = {
        "gp": lambda: landscape.shared(gaussian_process).leave_one_out(),
        "forest": lambda: BaggedForest(rows.coordinates, ranks, _TREES, seed).held_out,
    }
    for model, predict in predictors.items():
        if any(name.startswith(f"{model}.") or name == "gp_lead" for name in wanted):
            predicted = predict()
            values[f"{model}.rank_cor"] = _rank_correlation(predicted, ranks)
            values[f"{model}.rank_cor_best"] = _rank_correlation(predicted[better], ranks[better])
    if "gp_lead" in wanted:
        gp, forest = values["gp.rank_cor"], values["forest.rank_cor"]
        values["gp_lead"] = (
            gp if isinstance(gp, str) else forest if isinstance(forest, str) else gp - forest
        )
    return values


def modelled_rows(landscape: Landscape) -> Rows:
    positions, levels, depths, _ = landscape.structure
    kept = generator(landscape.seed, "model_probe").permutation(len(positions))[:_MAX_ROWS]
    if len(kept) < _MIN_ROWS:
        raise Undefined(f"a model needs {_MIN_ROWS} rows")
    if np.ptp(landscape.y[kept]) == 0 or len(levels) == 0:
        raise Undefined("y or X is constant")
    positions = positions[kept]
    for column in np.flatnonzero(levels):
        positions[:, column] = _by_first_row(positions[:, column])
    return Rows(*embed(positions, levels, depths > 0), landscape.y[kept])


def gaussian_process(landscape: Landscape) -> GaussianProcess:
    X, owners, y = landscape.shared(modelled_rows)
    y = warped(y)
    with one_blas_thread():
        return GaussianProcess(X, y, owners, fit_kernel(X, y, owners))


def _by_first_row(categories: np.ndarray) -> np.ndarray:
    """Renumbered, or the forest's draws would follow the declared order of the choices."""
    numbers, active = categories.copy(), ~np.isnan(categories)
    _, first, category = np.unique(categories[active], return_index=True, return_inverse=True)
    numbers[active] = first.argsort().argsort()[category]
    return numbers


def _rank_correlation(predicted: np.ndarray, ranks: np.ndarray) -> float | str:
    if np.ptp(predicted) == 0 or np.ptp(ranks) == 0:
        return "the values or their predictions are all equal"
    return np.corrcoef(rankdata(predicted), ranks)[0, 1]
