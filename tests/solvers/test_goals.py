"""Optuna, SMAC and pymoo under constraints, with several objectives and with pruned trials."""

import math

import ConfigSpace as cs
import numpy as np
import pytest

import mvela

SQUARE = cs.ConfigurationSpace({"x": (0.0, 1.0), "y": (0.0, 1.0)})
SOLVERS = {"optuna": (60, {}), "smac": (60, {}), "pymoo": (200, {"pop_size": 10})}


def run(solver, objective, **settings):
    """It starts from another proposer's trials, and a strip of the space fails."""
    problem = mvela.Problem(SQUARE, lambda c: objective(c) if c["x"] < 0.9 else None, **settings)
    budget, options = SOLVERS[solver]
    return mvela.optimize(problem, budget, solver=solver, options=options, design=12, seed=0)


@pytest.mark.parametrize("solver", SOLVERS)
def test_violations_lead_to_a_small_feasible_region(solver):
    def objective(config):
        return {"loss": config["x"], "gap": math.dist(config.values(), (0.7, 0.3))}

    result = run(solver, objective, metric="loss", constraints={"gap": (None, 0.08)})
    gaps = [trial.metrics.get("gap", 1) for trial in result.trials[-30:]]
    assert min(gaps) <= 0.08  # the region is 2 % of the space
    assert np.median(gaps) < 0.25  # a random point's is 0.47


@pytest.mark.parametrize("solver", SOLVERS)
def test_both_ends_of_a_front_are_searched(solver):
    def objective(config):
        return {"gain": config["x"] - config["y"], "cost": config["x"] + config["y"]}

    result = run(solver, objective, metric=["gain", "cost"], maximize=[True, False])
    x, y = result.history.points[-30:].T
    assert np.median(y) < 0.2
    assert np.ptp(x[y < 0.2]) > 0.4


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_low_early_values_of_pruned_trials_do_not_mislead(solver):
    def train(config):
        for epoch in range(1, 4):
            yield math.dist((config["x"], config["y"]), (0.5, 0.5)) - 9 / epoch

    problem = mvela.Problem(SQUARE, train, fidelity=("epochs", 1, 3))
    budget, options = SOLVERS[solver]
    result = mvela.optimize(
        problem, budget // 2, solver=solver, options=options, design=8, pruner="median", seed=0
    )
    gaps = [math.dist(trial.config.values(), (0.5, 0.5)) for trial in result.trials[-15:]]
    assert "pruned" in result.history.left_out
    assert np.median(gaps) < 0.25  # a random point's is 0.4
