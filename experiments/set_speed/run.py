"""Time every feature set against pflacco, on one thread and warm, the two in turn.

Run `python -m experiments.set_speed.run` from the repository's root, with Python 3.11, on an idle
machine. pflacco is installed as for experiments/feature_speed. Arguments such as
OPENBLAS_CORETYPE=Haswell are set in its environment only: its OpenBLAS is too old to choose good
kernels for a recent processor.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.feature_speed.run import ONE_THREAD, python_for
from mvela import features

HERE = Path(__file__).parent
SIZES = [(100, 2), (250, 5), (2000, 4), (700, 14), (5000, 10)]
OBJECTIVE_SIZES = [(100, 2), (250, 5)]
NOT_IN_PFLACCO = ("mda", "basic", "gcm", "bt")
CELL_SETS = ("limo", "cm_angle", "cm_grad", "cm_conv", "gcm", "bt")
MAX_CELL_COLUMNS = 5
ROUNDS = 7  # of each set that calls the objective, after one to warm up

Timer = Callable[..., dict[str, float]]


@contextmanager
def timer_for(library: str, **environment: str) -> Iterator[Timer]:
    command = [python_for(library), "-m", "experiments.set_speed.timer"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=ONE_THREAD | environment, text=True, **pipes) as process:

        def measure(name: str, rows: int, columns: int, entrance: str = library) -> dict:
            X = np.random.default_rng(0).random((rows, columns))
            blocks = None
            if name not in features.OBJECTIVE_SETS:
                blocks = int(features.compute(X, X[:, 0], "basic")["basic.blocks_max"])
            print(json.dumps([entrance, name, rows, columns, blocks]), file=process.stdin)
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        yield measure


def sample_sets(ours: Timer, theirs: Timer) -> Iterator[dict]:
    for name in (*features.SAMPLE_SETS, "mda"):
        for rows, columns in SIZES:
            if name in CELL_SETS and columns > MAX_CELL_COLUMNS:
                continue
            row = {"set": name, "rows": rows, "columns": columns}
            row["mvela_ms"] = ours(name, rows, columns)["ms"]
            if name in NOT_IN_PFLACCO:
                row["default_sets_ms"] = ours("default", rows, columns)["ms"]
                row["times_the_default_sets"] = row["mvela_ms"] / row["default_sets_ms"]
            else:
                row["pflacco_ms"] = theirs(name, rows, columns)["ms"]
                row["times_faster"] = row["pflacco_ms"] / row["mvela_ms"]
            yield row


def objective_sets(ours: Timer, theirs: Timer) -> Iterator[dict]:
    for name in features.OBJECTIVE_SETS:
        if name == "hill_valley":  # pflacco has nothing like it
            continue
        for rows, columns in OBJECTIVE_SIZES:
            timers = (ours, theirs, partial(ours, entrance="analyze"))
            rounds = [[timer(name, rows, columns) for timer in timers] for _ in range(1 + ROUNDS)]
            mine, peer, through_analyze = (
                pd.DataFrame(list(runs[1:])).median() for runs in zip(*rounds, strict=True)
            )
            yield {
                "set": name,
                "columns": columns,
                "mvela_evaluations": mine["evaluations"],
                "pflacco_evaluations": peer["evaluations"],
                "compute_us": mine["us"],
                "analyze_us": through_analyze["us"],
                "pflacco_us": peer["us"],
                "compute_share": mine["us"] / peer["us"],
                "analyze_share": through_analyze["us"] / peer["us"],
            }


if __name__ == "__main__":
    settings = dict(argument.split("=", 1) for argument in sys.argv[1:])
    with timer_for("mvela") as ours, timer_for("pflacco", **settings) as theirs:
        for study in (sample_sets, objective_sets):
            table = pd.DataFrame(study(ours, theirs))
            table.to_csv(HERE / f"{study.__name__}.csv", index=False, float_format="%.6g")
            print(table.to_string(index=False, float_format="%.3g", na_rep=""), flush=True)
