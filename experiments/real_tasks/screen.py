"""Screen several options of a solver at once, on the stand-ins of the training tasks.

    python screen.py '{"value_prior": [true, false], "caution": [1.5, 0.9]}' --runs 1500

Each run draws every option at random, so all runs tell about all options. A regression then gives
the change in mean regret, over the last three quarters of a run, against each option's first value.
"""

import itertools
import json
from functools import cache

import click
import numpy as np
import pandas as pd
from runs import space_of, tasks_of
from stand_ins import stand_in

import mvela
from mvela.core.space import Layout
from mvela.core.space.encoding import encode_config

_stand_in = cache(stand_in)


def mean_regret(task: tuple[str, str], trials: int, **settings: object) -> float:
    layout, regret = Layout(space_of(task[0])), _stand_in(*task)
    problem = mvela.Problem(layout.space, lambda c: regret(layout.mask(encode_config(layout, c))))
    values = mvela.optimize(problem, trials, **settings).history.values
    return np.minimum.accumulate(values).clip(max=1)[trials // 4 :].mean()


@click.command()
@click.argument("options", type=json.loads)
@click.option("--solver", default="gp")
@click.option("--runs", default=1500)
@click.option("--trials", default=50)
def main(options: dict[str, list], solver: str, runs: int, trials: int) -> None:
    rng, rows = np.random.default_rng(0), []
    for seed, task in zip(range(runs), itertools.cycle(tasks_of("real_training"))):
        drawn = {name: values[rng.integers(len(values))] for name, values in options.items()}
        row = {f"{n} = {v}": float(drawn[n] == v) for n in options for v in options[n][1:]}
        regret = mean_regret(task, trials, solver=solver, options=drawn, seed=seed)
        rows.append(row | {"task": "/".join(task), "regret": regret})

    table = pd.DataFrame(rows).set_index("task")
    X = table - table.groupby("task").transform("mean")
    y = X.pop("regret") * 100 / table["regret"].mean()
    effects = np.linalg.lstsq(X, y)[0]
    variance = ((y - X @ effects) ** 2).sum() / (len(y) - table.index.nunique() - len(effects))
    errors = np.sqrt(variance * np.linalg.inv(X.T @ X).diagonal())
    for name, effect, error in zip(X, effects, errors, strict=True):
        print(f"{name}: {effect:+.1f} % of the mean regret, with a standard error of {error:.1f}")


if __name__ == "__main__":
    main()
