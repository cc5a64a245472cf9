"""What mvela adds to one step of training, with an objective that takes no time.

Random search runs 300 full trainings' worth under the default pruner. The curves part only at their
last step, so nearly every step is taken and judged. The time is from the end of the first trial to
that of the last, so it has no start-up, but has each trial's own overhead.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from ConfigSpace import ConfigurationSpace
from distributed import Client

import mvela


def curve(config: dict[str, Any]) -> Iterator[float]:
    for epoch in range(1, config["epochs"] + 1):
        yield config["x"] + config["y"] if epoch == config["epochs"] else 2.0


def measured(budget: int, **options: Any) -> dict[str, float]:
    space = ConfigurationSpace({"x": (0.0, 1.0), "y": (0.0, 1.0)})
    problem, clocks = mvela.Problem(space, curve, fidelity=("epochs", 1, 27)), []

    def note(trial: mvela.Trial, value: float) -> None:
        clocks.append((time.perf_counter(), time.process_time()))

    result = mvela.optimize(problem, budget, solver="random", seed=0, callback=note, **options)
    steps = sum(len(trial.intermediate_values) for trial in result.trials[1:])
    wall, cpu = (
        1000 * (end - start) / steps for start, end in zip(clocks[0], clocks[-1], strict=True)
    )
    return {"trials": len(clocks), "steps": steps, "wall_ms": wall, "parent_cpu_ms": cpu}


if __name__ == "__main__":
    rows = {"in the process": measured(300), "a local worker": measured(300, workers=1)}
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with Client(processes=False, set_as_default=False, **options) as client:
        rows["Dask, 10 trainings"] = measured(10, cluster=client)
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("where").round(3)
    table.to_csv(Path(__file__).with_name("overhead.csv"))
    print(table.to_string())
