"""Measure what surrounds the features: preprocessing, peak memory, import and first-call time."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import ConfigSpace as cs
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from timer import median_milliseconds

import mvela

SIZES = [(100, 4), (250, 5), (700, 14), (2000, 20)]
TIMED = "import time; {setup}; t = time.perf_counter(); {code}; print(time.perf_counter() - t)"
ARRAYS = "import mvela, numpy as np; rng = np.random.default_rng(0); X, y = {X}, rng.random({n})"
COMPUTE = "mvela.features.compute(X, y)"
# Linux only. getrusage would report this script's own peak, which a child inherits.
PEAK_MB = "print(int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1024)"


def mixed_problem(columns: int) -> mvela.Problem:
    """Categoricals, log floats, integers and floats in turn; each float has a parent."""
    space = cs.ConfigurationSpace()
    for j in range(columns):
        name = f"p{j}"
        kinds = [
            cs.Categorical(name, ["a", "b", "c", "d"]),
            cs.Float(name, (1e-4, 1), log=True),
            cs.Integer(name, (1, 30)),
            cs.Float(name, (0, 1)),
        ]
        space.add(kinds[j % 4])
        if j % 4 == 3:
            space.add(cs.InCondition(space[name], space[f"p{j - 3}"], ["a", "b"]))
    return mvela.Problem(
        space,
        lambda config: sum(np.sin(ord(v) if isinstance(v, str) else v) for v in config.values()),
    )


def analyze_over_features(rows: int, columns: int, from_records: bool) -> float:
    sample = mvela.sample(mixed_problem(columns), rows, seed=0)
    if from_records:  # then the inactive values have to be drawn
        sample = mvela.Sample.from_records(sample.space, sample.configs, sample.values)
    X, y = mvela.preprocess(sample)
    whole, bare = median_milliseconds(
        lambda: mvela.analyze(sample), lambda: mvela.features.compute(X, y)
    )
    return whole / bare


def in_new_process(code: str, **environment: str) -> list[float]:
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | environment)
    return [float(word) for word in printed.split()]


def measurements() -> dict[str, float]:
    found = {}
    with threadpool_limits(1):
        for rows, columns in SIZES:
            for kind in ("design", "records"):
                ratio = analyze_over_features(rows, columns, kind == "records")
                found[f"analyze over bare features; {rows} x {columns} {kind}"] = ratio

    importing = TIMED.format(setup="pass", code="import mvela")
    found["import mvela; s"] = statistics.median(in_new_process(importing)[0] for _ in range(5))
    small = TIMED.format(setup=ARRAYS.format(X="rng.random((250, 5))", n=250), code=COMPUTE)
    with tempfile.TemporaryDirectory() as cache:
        for state in ("compiling", "cached"):
            found[f"first call {state}; s"] = in_new_process(small, NUMBA_CACHE_DIR=cache)[0]

    for kind, X in {
        "continuous": "rng.random((20000, 20))",
        "one-hot": "np.eye(4)[rng.integers(4, size=(20000, 5))].reshape(20000, 20)",
    }.items():
        large = TIMED.format(setup=f"{ARRAYS.format(X=X, n=20000)}; {COMPUTE}", code=COMPUTE)
        seconds, megabytes = in_new_process(f"{large}; {PEAK_MB}", OMP_NUM_THREADS="1")
        found[f"20000 x 20 {kind}; s"] = seconds
        found[f"20000 x 20 {kind}; peak MB of the process"] = megabytes
    return found


if __name__ == "__main__":
    table = pd.Series(measurements(), name="value").rename_axis("measure")
    table.to_csv(Path(__file__).with_name("overheads.csv"), float_format="%.3g")
    print(table.to_string(float_format="%.3g"))
