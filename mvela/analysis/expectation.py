"""What Gaussian processes of a history expect of further trials, as inputs for the forecast.

One models all trials. Another models only the better ones, since what happens near the best is lost
among the large differences elsewhere. Both take the gaps of `progress.gaps_and_spread`.
"""

import math

import numpy as np
from scipy.special import ndtr

from mvela.analysis.progress import OPENING, on_log_scale
from mvela.core.samples import Sample
from mvela.core.space.cube import Cube
from mvela.models.gp import GaussianProcess, fit_kernel
from mvela.models.history import coordinates
from mvela.models.threads import one_blas_thread

WORTHWHILE = 0.02  # the share of the spread from which a gain counts
_MOST_ROWS, _MOST_BETTER_ROWS = 120, 60  # so that a run can afford to ask often
_CANDIDATES, _LEADERS = 256, 5


def inputs_from_all_trials(sample: Sample, gaps: np.ndarray, seed: int) -> dict[str, float]:
    rows = _thinned(np.argsort(gaps, kind="stable"), _MOST_ROWS)
    return _expectations(sample.take(rows), gaps[rows], seed, additive=1.0)


def inputs_from_better_trials(sample: Sample, gaps: np.ndarray, seed: int) -> dict[str, float]:
    past_the_ties = (gaps == 0).sum() + 3
    count = max(min(len(gaps) // 2, _MOST_BETTER_ROWS), OPENING, past_the_ties)
    rows = _thinned(np.argsort(gaps, kind="stable")[:count], _MOST_BETTER_ROWS)
    return _expectations(sample.take(rows), gaps[rows], seed, additive=0.0)


def _thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """Past the limit, half of it for the first rows and half spread evenly over the rest."""
    if len(rows) <= most:
        return rows
    half = most // 2
    return np.append(rows[:half], rows[np.linspace(half, len(rows) - 1, half).astype(int)])


def _expectations(ranked: Sample, gaps: np.ndarray, seed: int, additive: float) -> dict[str, float]:
    """Fit a model to trials that are sorted best first, and ask it about untried configurations.

    It models log(1 + gap / bend), which is linear near the best and forgives a few diverged runs.
    So near the best, one unit of its standardised values is a gap of `unit`.
    """
    layout, cube, rng = ranked.layout, Cube(ranked.layout), np.random.default_rng(seed)
    bend = np.median(np.unique(gaps)[1:])
    logs = np.log(gaps + bend) - np.log(bend)
    y, unit = (logs - logs.mean()) / logs.std(), max(logs.std() * bend, 1e-12)

    leaders = layout.relax(ranked.masked[rng.integers(_LEADERS, size=_CANDIDATES)], rng)
    candidates = {
        "anywhere": layout.draw(rng.random((_CANDIDATES, len(layout.names)))),
        "nearby": cube.mutated(leaders, np.geomspace(0.02, 0.4, _CANDIDATES), rng),
    }
    with one_blas_thread():
        X, groups = coordinates(cube, ranked.masked)
        kernel = fit_kernel(X, y, groups, additive=additive)
        model = GaussianProcess(X, y, groups, kernel, additive)
        left_out = model.leave_one_out()
        predictions = {
            where: model.predict(coordinates(cube, layout.mask(points))[0])
            for where, points in candidates.items()
        }

    errors = np.abs(left_out - y)
    inputs = {
        "noise": on_log_scale(unit * math.sqrt(kernel.noise)),
        "noise_share": math.log10(kernel.noise),
        "signal": math.log10(kernel.signal),
        "length": np.log10(kernel.lengths).mean(),
        "shortest_length": np.log10(kernel.lengths).min(),
        "error": on_log_scale(errors.mean()),
        "error_among_best": on_log_scale(unit * np.median(errors[:10])),
        "luck_of_best": math.asinh(unit * (model.fitted().min() - y[0]) / WORTHWHILE),
        "surprise_of_best": math.asinh(unit * (left_out[0] - y[0]) / WORTHWHILE),
    }
    for where, (mean, deviation) in predictions.items():
        lead, doubt = unit * (y[0] - mean), unit * np.sqrt(deviation**2 + kernel.noise)
        z = lead / doubt
        improvement = lead * ndtr(z) + doubt * np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
        inputs |= {
            f"highest_improvement_{where}": on_log_scale(improvement.max()),
            f"mean_improvement_{where}": on_log_scale(improvement.mean()),
            f"chance_of_any_gain_{where}": on_log_scale(ndtr(z).mean()),
            f"chance_of_gain_{where}": on_log_scale(ndtr(z - WORTHWHILE / doubt).mean()),
            f"predicted_gain_{where}": math.asinh(lead.max() / WORTHWHILE),
            f"doubt_{where}": on_log_scale(np.median(doubt)),
        }
    return inputs
