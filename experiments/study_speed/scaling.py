"""What limits two workers: the machine, or the runner?

The first figure is what two independent processes gain over one on a study's kind of work. The
second is what two workers gain when the objective waits, and so needs no core.
"""

import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from ConfigSpace import ConfigurationSpace
from threadpoolctl import threadpool_limits

import mvela

HERE = Path(__file__).parent
WAITING = {
    "problems": {"source": "scaling:waiting"},
    "solvers": "random",
    "budgets": 50,
    "seeds": 96,
}


def waiting() -> mvela.Problem:
    space = ConfigurationSpace({"x": (0.0, 1.0)})
    return mvela.Problem(space, lambda config: time.sleep(0.03) or config["x"])


def work(trials: int) -> float:
    problem, started = mvela.benchmarks.yahpo("rbv2_rpart", 3), time.perf_counter()
    with threadpool_limits(1):
        for solver in ("smac", "optuna"):
            mvela.optimize(problem, trials, solver=solver, seed=0)
    return time.perf_counter() - started


if __name__ == "__main__":
    with ProcessPoolExecutor(2, initializer=work, initargs=(40,)) as pool:
        together = max(pool.map(work, [500, 500]))
        gains = {"two processes, no runner": 2 * pool.submit(work, 500).result() / together}
    print(gains, flush=True)
    times = []
    for workers in (1, 2):
        with TemporaryDirectory() as folder:
            study = mvela.study.Study.from_dict(WAITING | {"results": folder}, HERE)
            started = time.perf_counter()
            assert mvela.study.run(study, workers=workers).done == len(study)
            times.append(time.perf_counter() - started)
    gains["two workers, waiting objective"] = times[0] / times[1]
    table = pd.Series(gains, name="gain").rename_axis("case")
    table.to_csv(HERE / "scaling.csv", float_format="%.2f")
    print(table.to_string(float_format="%.2f"))
