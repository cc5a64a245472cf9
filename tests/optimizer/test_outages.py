"""An outage stops a run at no cost, and a region of bad configurations does not."""

import ConfigSpace as cs
import numpy as np
import pytest

import mvela
from tests.spaces import Recorder

GRID = cs.ConfigurationSpace({"a": (0, 4), "b": (0, 4)})
SQUARE = cs.ConfigurationSpace({"x": (0.0, 1.0), "y": (0.0, 1.0)})


class Database:
    """An objective that fails from one of its calls on, until it is mended."""

    def __init__(self, down_from, failure=None):
        self.down_from, self.calls, self.failure = down_from, 0, failure

    def __call__(self, config):
        self.calls += 1
        if self.calls > self.down_from:
            if self.failure == "nan":
                return np.nan
            raise OSError(f"connection {self.calls} refused")
        return float(sum(config.values()))


@pytest.mark.parametrize("failure", ["error", "nan"])
@pytest.mark.parametrize("good", [2, 10, 24])
@pytest.mark.parametrize("solver", ["auto", "random"])
def test_an_outage_stops_the_run_and_costs_nothing_on_resuming(solver, good, failure, tmp_path):
    objective, log = Database(good, failure), tmp_path / "run.jsonl"
    problem = mvela.Problem(GRID, objective)
    stopped = mvela.optimize(problem, 25, solver=solver, log=log, seed=0)
    assert (stopped.stop_reason, len(stopped.history)) == ("outage", good)
    assert len(stopped.set_aside) == objective.calls - good <= 10
    assert ("connection" if failure == "error" else "nan") in repr(stopped)
    assert len(mvela.read_trials(log)) == good
    assert mvela.read_trials(log).left_out == {"failed during an outage": objective.calls - good}

    assert mvela.optimize(problem, 25, solver=solver, log=log).stop_reason == "outage"
    objective.down_from, before = np.inf, objective.calls
    result = mvela.optimize(problem, 25, solver=solver, log=log, seed=0)
    assert (objective.calls - before, result.history.failed.sum()) == (25 - good, 0)
    assert result.best_config == {"a": 0, "b": 0}


def test_an_outage_is_found_among_failures_of_another_kind():
    database = Database(12)

    def objective(config):
        if config["x"] > 0.3:
            raise ValueError("diverged")
        return database(config)

    result = mvela.optimize(mvela.Problem(SQUARE, objective), 400, solver="random", seed=0)
    assert result.stop_reason == "outage"
    assert database.calls < 30
    assert not any("OSError" in (error or "") for error in result.history.errors)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("solver", "share"), [("gp", 0.15), ("random", 0.15), ("random", 0.02)])
def test_a_space_in_which_most_settings_fail_is_searched_to_the_end(solver, share, seed):
    def picky(config):
        if config["x"] > share:
            raise RuntimeError(f"out of memory at {config['x']}")
        return config["y"]

    objective, budget = Recorder(picky), 60 if solver == "gp" else 400
    result = mvela.optimize(mvela.Problem(SQUARE, objective), budget, solver=solver, seed=seed)
    assert (result.stop_reason, len(result.history)) == ("budget", budget)
    assert len(objective.calls) - budget == len(result.set_aside) <= 4


@pytest.mark.parametrize("seed", range(10))
def test_an_objective_that_fails_by_chance_is_no_outage(seed):
    rng = np.random.default_rng(seed)
    problem = mvela.Problem(SQUARE, lambda config: None if rng.random() < 0.3 else config["x"])
    assert mvela.optimize(problem, 300, solver="random", seed=seed).stop_reason == "budget"


def test_a_run_in_which_nothing_worked_costs_nothing_once_it_is_mended(tmp_path):
    objective = Database(0)
    problem, log = mvela.Problem(SQUARE, objective), tmp_path / "run.jsonl"
    for budget in (10, 100):
        with pytest.raises(mvela.AllFailedError, match="refused"):
            mvela.optimize(problem, budget, solver="random", log=log)
    assert objective.calls == 10 + 25
    objective.down_from = np.inf
    assert not mvela.optimize(problem, 10, solver="random", log=log).history.failed.any()


def test_a_printed_result_counts_the_failures_and_names_the_commonest():
    def objective(config):
        if config["a"] == 0:
            raise ValueError(f"no fit at {config['b']}\nsee the manual")
        return config["typo"] if config == {"a": 1, "b": 1} else 1.0

    result = mvela.optimize(mvela.Problem(GRID, objective), 25, solver="random", seed=0)
    assert (
        repr(result).splitlines()[1][:-1]
        == "6 trials failed, 5 of them with: ValueError: no fit at "
    )


def test_an_open_ended_run_in_which_nothing_works_gives_up_at_last():
    with pytest.raises(mvela.AllFailedError, match="All 1000 "):
        mvela.optimize(mvela.Problem(SQUARE, lambda c: None), None, solver="random", time_limit=999)
