"""Time the study commands: one worker against two, and the bookkeeping of 56,160 tasks.

The large study's results are made up, at the size of the thesis's: only their handling is timed.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from mvela.study import Study
from mvela.study.execution import failure
from mvela.study.store import Store

SMALL = """
suites = { name = "thesis", scenarios = "rbv2_rpart", take = 24 }
solvers = ["smac", "optuna", "pymoo", "random"]
budgets = "100 D"
"""
LARGE = """
suites = "thesis"
solvers = ["smac", "optuna", "pymoo", "random"]
budgets = "100 D"
seeds = 20
"""
MVELA = ("-m", "mvela", "study")


def seconds(*arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started


def fill(study: Study, dimension: int = 7) -> None:
    store, rng, trials = Store(study.folder), np.random.default_rng(0), 100 * dimension
    store.record(study.definitions)
    about = {"dimension": dimension, "evaluations": trials, "maximize": False, "seconds": 1.0}
    about |= {"versions": "{}", "codes": np.zeros(trials * dimension)}
    tasks = [task for job in study.jobs() for task in job]
    for start in range(0, len(tasks), 256):  # as many as a merged file holds
        part = tasks[start : start + 256]
        store.add([failure(task, None) | about | {"values": rng.random(trials)} for task in part])
        store.merge()


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        folder, times = Path(name), {}
        for workers in (1, 2):
            (file := folder / f"{workers}.toml").write_text(SMALL)
            times[f"run 96 tasks, {workers} workers"] = seconds(
                *MVELA, "run", file, "--workers", workers
            )
        (file := folder / "large.toml").write_text(LARGE)
        times["status before any result"] = seconds(*MVELA, "status", file)
        fill(Study.load(file))
        times["status"] = seconds(*MVELA, "status", file)
        times["run with nothing left to do"] = seconds(*MVELA, "run", file)
        collect = "import sys, mvela; mvela.study.collect(sys.argv[1]).costs('ert')"
        times["collect, to the table of ERTs"] = seconds("-c", collect, file)
        times["report"] = seconds(*MVELA, "report", file)
    table = pd.Series(times, name="seconds").rename_axis("command")
    table.to_csv(Path(__file__).with_suffix(".csv"), float_format="%.1f")
    print(table.to_string(float_format="%.1f"))
