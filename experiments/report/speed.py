"""Time `mvela analyze FILE --html` as a whole process, and its stages through the API.

The rows for the 222-parameter space need MVELA_USER_FILES, with spaces/sparrow_to_riss_old.pcs.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import ConfigSpace as cs
import numpy as np
import optuna
import pandas as pd
from optuna.storages.journal import JournalFileBackend, JournalStorage

import mvela
from mvela.cli.output import write_trials

REPEATS = 3
# Linux charges a child with its parent's memory, so a small process in between does the measuring.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def trials(space: cs.ConfigurationSpace, n: int) -> mvela.Sample:
    """A random design whose values are a bowl with noise, and of which one in fifty has failed."""
    design = mvela.sample(mvela.Problem(space, len), n, method="random", seed=0)
    X, rng = mvela.preprocess(design)[0], np.random.default_rng(0)
    values = (X - 0.3) ** 2 @ 0.7 ** np.arange(X.shape[1]) + rng.normal(0, 0.02, n)
    values[rng.random(n) < 0.02] = np.nan
    return mvela.Sample.from_records(space, design.configs, values)


def journal(path: Path, parameters: int, n: int) -> Path:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(storage=JournalStorage(JournalFileBackend(str(path))))
    ranges = {f"x{i}": optuna.distributions.FloatDistribution(0, 1) for i in range(parameters)}
    study.add_trials(
        optuna.trial.create_trial(
            params=dict(zip(ranges, x.tolist(), strict=True)), distributions=ranges, value=x @ x
        )
        for x in np.random.default_rng(0).random((n, parameters))
    )
    return path


def files(folder: Path) -> Iterator[tuple[Path, int, int]]:
    spaces = [mvela.benchmarks.demo().space]
    spaces[0].add(cs.Float("dropout", (0.0, 0.5)))  # so that no two trials are the same
    if outside := os.environ.get("MVELA_USER_FILES"):
        spaces.append(mvela.read_space(Path(outside, "spaces", "sparrow_to_riss_old.pcs")))
    for space in spaces:
        for n in (500, 20_000):
            path = folder / f"{len(space)}-{n}.csv"
            write_trials(trials(space, n), path)
            yield path, len(space), n
            if space is spaces[0] and n > 500:
                pd.read_csv(path).to_excel(path.with_suffix(".xlsx"), index=False)
                yield path.with_suffix(".xlsx"), len(space), n
                yield journal(folder / "study.journal", len(space), n), len(space), n


def command(path: Path) -> dict[str, float]:
    line = [sys.executable, "-m", "mvela", "analyze", path, "--html", path.with_suffix(".html")]
    measure = [sys.executable, "-c", MEASURE, *line]
    runs = [subprocess.check_output(measure).split() for _ in range(REPEATS)]
    return {
        "command_s": statistics.median(float(seconds) for seconds, _ in runs),
        "peak_mb": max(int(kilobytes) for _, kilobytes in runs) / 1000,
    }


def stages(path: Path) -> dict[str, float]:
    seconds, result = {}, path
    for stage in (mvela.read_trials, mvela.explain, mvela.Report.to_html):
        started = time.perf_counter()
        result = stage(result)
        seconds[f"{stage.__name__}_s"] = time.perf_counter() - started
    return seconds


if __name__ == "__main__":
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for path, parameters, n in files(Path(folder)):
            if not rows:
                stages(path)  # imports, and compiles the kernels if need be
            about = {"format": path.suffix[1:], "parameters": parameters, "trials": n}
            rows.append(about | command(path) | stages(path))
            print(rows[-1], flush=True)
    pd.DataFrame(rows).to_csv(Path(__file__).with_suffix(".csv"), index=False, float_format="%.2f")
