"""Time one library on one sample and print JSON. This runs in that library's own environment."""

import json
import statistics
import sys
import time
import warnings
from collections.abc import Callable

import numpy as np

SECONDS = 2.0
MIN_REPEATS = 5

# What orivex and mvela both have, under mvela's names.
SHARED = [
    "ela_distr.skewness",
    "ela_distr.kurtosis",
    "ela_meta.lin_simple.adj_r2",
    "ela_meta.lin_simple.intercept",
    "ela_meta.lin_w_interact.adj_r2",
    "ela_meta.quad_simple.adj_r2",
    "ela_meta.quad_full.adj_r2",
    *(f"ic.{name}" for name in ("h_max", "eps_s", "eps_max", "eps_ratio", "m0")),
    *(f"nbc.nn_nb.{name}" for name in ("sd_ratio", "mean_ratio", "cor")),
    "nbc.dist_ratio.coeff_var",
    "nbc.nb_fitness.cor",
]

Job = Callable[[], dict[str, float]]


def pflacco_job(X: np.ndarray, y: np.ndarray) -> Job:
    import pandas as pd
    from pflacco import classical_ela_features as ela

    frame, series = pd.DataFrame(X), pd.Series(y, name="y")
    return lambda: {
        **ela.calculate_ela_meta(frame, series),
        **ela.calculate_ela_distribution(frame, series),
        **ela.calculate_nbc(frame, series),
        **ela.calculate_dispersion(frame, series),
        **ela.calculate_information_content(frame, series, ic_nn_start=0),
    }


def orivex_job(X: np.ndarray, y: np.ndarray) -> Job:
    import orivex

    theirs = {name: name.replace("quad_full", "quad_w_interact") for name in SHARED}

    def job() -> dict[str, float]:
        sample = orivex.LandscapeSample(X, y, np.zeros(X.shape[1]), np.ones(X.shape[1]))
        values = orivex.compute(sample, list(theirs.values())).values
        return {name: values[theirs[name]].value for name in SHARED}

    return job


def mvela_job(X: np.ndarray, y: np.ndarray, sets: list[str] | None = None) -> Job:
    import mvela

    return lambda: dict(mvela.features.compute(X, y, sets))


JOBS: dict[str, Callable[[np.ndarray, np.ndarray], Job]] = {
    "pflacco": pflacco_job,
    "orivex": orivex_job,
    "mvela": mvela_job,
    "mvela_shared": lambda X, y: mvela_job(X, y, SHARED),
}


def median_milliseconds(*jobs: Callable[[], object], seconds: float = SECONDS) -> list[float]:
    """Time the jobs in turn, after warming each up, so that they meet the same conditions."""
    times: list[list[float]] = [[] for _ in jobs]
    for job in jobs:
        job()
        warm = time.perf_counter() + 1  # mvela compiles only after some calls on small samples
        while time.perf_counter() < warm:
            job()
    while len(times[0]) < MIN_REPEATS or sum(times[0]) < seconds:
        for job, record in zip(jobs, times, strict=True):
            started = time.perf_counter()
            job()
            record.append(time.perf_counter() - started)
    return [1000 * statistics.median(record) for record in times]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    table = np.load(sys.argv[2])
    job = JOBS[sys.argv[1]](table[:, :-1].copy(), table[:, -1].copy())
    print(json.dumps({"ms": median_milliseconds(job)[0], "values": job()}, default=float))
