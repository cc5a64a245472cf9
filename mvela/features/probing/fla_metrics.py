"""Sobol indices and state distributions (Waibel et al. 2020): which variables matter, and how?"""

import numpy as np
from scipy.stats import qmc

from mvela.features.declarations import Family, Option, between, whole
from mvela.features.probing.probe import CONSTANT_F, FAILED, Probe
from mvela.features.result import Undefined, Values, ratio

COST = "10,000 (d + 2) evaluations"
_INTERACTION = "sobol_indices.degree_of_variable_interaction"
_SENSITIVITY = "sobol_indices.coeff_var_x_sensitivy"
_STATES = "the points' deviations from the centroid of those with a similar value."
FEATURES = (
    Family(_INTERACTION, "1 less the sum of the first-order Sobol indices."),
    Family(_SENSITIVITY, "Coefficient of variation of the total indices."),
    Family(
        "fitness_variance",
        "Variance of the values, scaled to [0, 1], over their squared mean.",
    ),
    Family("state_variance", f"Variance between levels of {_STATES}"),
    Family("fitness_skewness", "1 less twice the mean of the scaled values."),
    Family("state_skewness", f"1 less twice the scaled mean of {_STATES}"),
)
OPTIONS = {
    "points": Option(10_000, "The rows of each matrix of the design.", whole(16, 1 << 24)),
    "bins": Option(20, "Levels of the values, for the state features.", whole(1, 100_000)),
    "bin_size": Option(1.5, "The fewest points in a level, for each variable.", between(0, 1e6)),
}
_FEWEST_POINTS = 16
_TOLERATED_FAILURES = 0.01  # leaving out more would make the variables depend on each other


def compute(
    probe: Probe, wanted: tuple[str, ...], points: int, bins: int, bin_size: float
) -> Values:
    d = probe.dimension
    with_indices = _INTERACTION in wanted or _SENSITIVITY in wanted
    count = probe.afford(points, 2 + d * with_indices, least=_FEWEST_POINTS)
    design = qmc.Sobol(2 * d, rng=probe.rng).random_base2((count - 1).bit_length())[:count]
    pair = np.array([design[:, :d], design[:, d:]])
    at_pair = probe(pair)
    succeeded = ~np.isnan(at_pair)
    y = at_pair[succeeded]
    if len(y) < _FEWEST_POINTS:
        raise Undefined(FAILED)

    lowest, spread = y.min(), np.ptp(y)
    y = (y - lowest) / (spread or 1.0)
    values = _states(pair[succeeded], y, bins, bin_size * d)
    if spread == 0:
        return dict.fromkeys(wanted, CONSTANT_F) | values
    values |= {"fitness_variance": y.var() / y.mean() ** 2, "fitness_skewness": 1 - 2 * y.mean()}
    if succeeded.mean() < 1 - _TOLERATED_FAILURES:
        values |= dict.fromkeys((_INTERACTION, _SENSITIVITY), "the objective fails too often")
    elif with_indices:
        at_mixed = [probe(np.where(axis, pair[1], pair[0])) for axis in np.eye(d, dtype=bool)]
        values |= _indices((np.vstack([at_pair, *at_mixed]) - lowest) / spread)
    return values


def _indices(table: np.ndarray) -> Values:
    """From the values at A, at B, and at A with each column in turn taken from B."""
    table = table[:, ~np.isnan(table).any(axis=0)]
    if table.shape[1] == 0 or table[:2].var() == 0:
        return dict.fromkeys((_INTERACTION, _SENSITIVITY), FAILED)
    at_a, at_b = table[:2] - table[:2].mean()
    changes, variance = table[2:] - table[0], table[:2].var()
    first_order = changes @ at_b / len(at_a) / variance
    total = (changes**2).mean(axis=1) / (2 * variance)
    return {
        _INTERACTION: 1 - first_order.sum(),
        _SENSITIVITY: ratio(total.std(), total.mean(), "no single variable changes the value"),
    }


def _states(X: np.ndarray, y: np.ndarray, bins: int, least: float) -> Values:
    level = np.minimum((y * bins + 1e-9).astype(int), bins - 1)
    sizes = np.bincount(level)[level]
    kept = sizes >= least
    if not kept.any():
        return dict.fromkeys(("state_variance", "state_skewness"), "no level has enough points")
    centroids = np.array([np.bincount(level, column)[level] for column in X.T]) / sizes
    deviations = np.abs(X.T - centroids).mean(axis=0)
    by_level = np.bincount(level, deviations)[level] / sizes * kept
    deviations = deviations[kept] - deviations[kept].min()
    return {
        "state_variance": by_level.var(),
        "state_skewness": ratio(
            deviations.max() - 2 * deviations.mean(), deviations.max(), "the deviations are equal"
        ),
    }
