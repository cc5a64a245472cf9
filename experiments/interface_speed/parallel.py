"""How much sooner four workers finish than one process, on an objective that sleeps."""

import time
from pathlib import Path

import pandas as pd
from distributed import Client
from inputs import problem

import mvela
from mvela.core import kernels

TRIALS, WORKERS = 100, 4


def seconds_taken(sleep: float, **options: object) -> tuple[float, int]:
    """With the start of local workers. Also the number of different configurations."""

    def objective(config: dict) -> float:
        time.sleep(sleep)
        return sum(value for value in config.values() if not isinstance(value, str))

    started = time.perf_counter()
    result = mvela.optimize(mvela.Problem(problem(10).space, objective), TRIALS, seed=0, **options)
    return time.perf_counter() - started, len({repr(c) for c in result.history.configs})


if __name__ == "__main__":
    kernels.PLAIN_STEPS = -1
    seconds_taken(0)  # imports and compiles
    rows = []
    with Client(n_workers=WORKERS, threads_per_worker=1, dashboard_address=None) as client:
        for sleep in (0.1, 0.5):
            alone = seconds_taken(sleep)[0]
            for kind, options in (("local", {"workers": WORKERS}), ("Dask", {"cluster": client})):
                seconds, distinct = seconds_taken(sleep, **options)
                rows.append((sleep, kind, alone, seconds, alone / seconds, distinct))
    columns = ["sleep", "workers", "seconds_alone", "seconds", "speed_up", "distinct"]
    table = pd.DataFrame(rows, columns=columns)
    table.to_csv(Path(__file__).with_name("parallel.csv"), index=False, float_format="%.2f")
    print(table)
