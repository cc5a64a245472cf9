"""Print the shapes of mvela/models/value_prior.py, fitted to the training tasks' best trials.

The eight best trials of each stored run give each parameter's good positions. A role's density is
the one of greatest likelihood for them, with each pair of a task and a parameter counted once.
"""

from collections import defaultdict

import numpy as np
from runs import Run, tasks_of
from scipy.optimize import minimize
from stand_ins import SOLVERS

from mvela.core.space.cube import Cube
from mvela.models.value_prior import SHAPES, log_density, role_of

BEST = 8
NEUTRAL_PAIRS = 4  # of evenly spread positions, which keep a rare role's shape mild
GRID = np.linspace(0, 1, 65)


def good_positions() -> dict[str | None, list[tuple[np.ndarray, float]]]:
    """By role: a parameter's positions in a task's best trials, and the share that have it."""
    found = defaultdict(list)
    for task in tasks_of("real_training"):
        runs = [Run(*task, solver).history() for solver in SOLVERS]
        best = np.vstack([run.masked[np.argsort(run.costs, kind="stable")[:BEST]] for run in runs])
        layout = runs[0].layout
        for parameter, column in zip(
            layout.parameters, Cube(layout).positions(best).T, strict=True
        ):
            if parameter.ordered and (active := ~np.isnan(column)).any():
                found[role_of(parameter.name)].append((column[active], active.mean()))
    return found


def fitted_shape(pairs: list[tuple[np.ndarray, float]]) -> np.ndarray:
    positions, weights = zip(*pairs, (GRID, NEUTRAL_PAIRS), strict=True)

    def loss(shape: np.ndarray) -> float:
        means = [log_density(some, *shape).mean() for some in positions]
        return np.log(np.exp(log_density(GRID, *shape)).mean()) - np.average(means, weights=weights)

    return minimize(loss, np.zeros(2)).x


if __name__ == "__main__":
    by_role = good_positions()
    for role in SHAPES:
        print(f'"{role}": {tuple(fitted_shape(by_role[role]).round(2).tolist())},')
