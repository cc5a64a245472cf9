"""Time one set of one library for each request on standard input, and print the result as JSON.

This runs in that library's own environment.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from experiments.feature_speed.timer import median_milliseconds

SECONDS = 0.5
# Both libraries get these in place of their defaults, which would take pflacco minutes.
LON_RUNS, LON_HOPS, LENGTH_SCALE_POINTS = 30, 20, 20
OPTIONS = {
    "lon": {"runs": LON_RUNS, "hops": LON_HOPS},
    "length_scale": {"points": LENGTH_SCALE_POINTS},
}

Job = Callable[[], object]
Blocks = int | None  # None for a set that calls the objective


class Objective:
    """Rastrigin's function on the unit cube, with a count of its calls and of their time."""

    def __init__(self, columns: int) -> None:
        self.optimum = np.random.default_rng(columns).random(columns)
        self.calls, self.seconds = 0, 0.0

    def __call__(self, x: np.ndarray | dict) -> float:
        started = time.perf_counter()
        z = 10 * (np.asarray(list(x.values()) if isinstance(x, dict) else x) - self.optimum)
        value = float((z**2 - 10 * np.cos(2 * np.pi * z)).sum())
        self.calls += 1
        self.seconds += time.perf_counter() - started
        return value


def pflacco_job(name: str, X: np.ndarray, y: np.ndarray, f: Objective, blocks: Blocks) -> Job:
    import pandas as pd
    from pflacco import (
        classical_ela_features as ela,
        local_optima_network_features as lon,
        misc_features as misc,
    )

    sample, box = (pd.DataFrame(X), pd.Series(y, name="y")), (f, X.shape[1], 0, 1)
    cells = (*sample, 0, 1, blocks, True)
    return {
        "ela_meta": partial(ela.calculate_ela_meta, *sample),
        "ela_distr": partial(ela.calculate_ela_distribution, *sample),
        "nbc": partial(ela.calculate_nbc, *sample),
        "disp": partial(ela.calculate_dispersion, *sample),
        "ic": partial(ela.calculate_information_content, *sample, ic_nn_start=0),
        "ela_level": partial(ela.calculate_ela_level, *sample),
        "fitness_distance": partial(misc.calculate_fitness_distance_correlation, *sample),
        "pca": partial(ela.calculate_pca, *sample),
        "limo": partial(ela.calculate_limo, *cells),
        "cm_angle": partial(ela.calculate_cm_angle, *cells),
        "cm_grad": partial(ela.calculate_cm_grad, *cells),
        "cm_conv": partial(ela.calculate_cm_conv, *cells),
        "gradient": partial(misc.calculate_gradient_features, *box),
        "length_scale": partial(misc.calculate_length_scales_features, *box, LENGTH_SCALE_POINTS),
        "ela_conv": partial(ela.calculate_ela_conv, *sample, f),
        "ela_curv": partial(ela.calculate_ela_curvate, *sample, *box),
        "hill_climbing": partial(misc.calculate_hill_climbing_features, *box),
        "ela_local": partial(ela.calculate_ela_local, *sample, *box),
        "fla_metrics": partial(misc.calculate_sobol_indices_features, *box),
        # Only the network, without its features. A step of 0.2 is its default for a unit box.
        "lon": partial(lon.compute_local_optima_network, *box, None, 0.2, LON_RUNS, LON_HOPS),
    }[name]


def mvela_job(name: str, X: np.ndarray, y: np.ndarray, f: Objective, blocks: Blocks) -> Job:
    """`blocks` is mvela's default, so it is not passed."""
    import mvela

    sets = {"default": None, "mda": "ela_level.mmce_mda_*"}.get(name, name)
    return partial(mvela.features.compute, X, y, sets, f=f, options=options_of(name))


def analyze_job(name: str, X: np.ndarray, y: np.ndarray, f: Objective, blocks: Blocks) -> Job:
    from ConfigSpace import ConfigurationSpace

    import mvela

    space = ConfigurationSpace({f"x{column}": (0.0, 1.0) for column in range(X.shape[1])})
    sample = mvela.Sample.from_records(space, [dict(zip(space, x, strict=True)) for x in X], y)
    problem = mvela.Problem(space, f)
    return partial(mvela.analyze, sample, sets=name, problem=problem, options=options_of(name))


def options_of(name: str) -> dict | None:
    return {name: OPTIONS[name]} if name in OPTIONS else None


def overhead(job: Job, f: Objective) -> dict[str, float]:
    """The evaluations of one run, and the microseconds outside them for each."""
    f.calls, f.seconds, started = 0, 0.0, time.perf_counter()
    job()
    outside = time.perf_counter() - started - f.seconds
    return {"evaluations": f.calls, "us": 1e6 * outside / f.calls}


def measure(library: str, name: str, rows: int, columns: int, blocks: Blocks) -> dict[str, float]:
    X, f = np.random.default_rng(rows).random((rows, columns)), Objective(columns)
    make = {"pflacco": pflacco_job, "mvela": mvela_job, "analyze": analyze_job}[library]
    job = make(name, X, np.array([f(x) for x in X]), f, blocks)
    if blocks is None:
        return overhead(job, f)
    return {"ms": median_milliseconds(job, seconds=SECONDS)[0]}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        print(json.dumps(measure(*json.loads(line))), flush=True)
