"""Time limits, stopping by callback, overhead and noise, on a clock that the objective moves."""

import time
from types import SimpleNamespace

import ConfigSpace as cs
import numpy as np
import pytest

import mvela
from mvela.solvers import SOLVERS
from tests.spaces import svm_problem


def test_a_time_limit_ends_a_run_on_180_parameters_and_overhead_is_told_apart(monkeypatch):
    skipped = []
    clock = SimpleNamespace(
        monotonic=lambda: sum(skipped), perf_counter=lambda: time.perf_counter() + sum(skipped)
    )
    for module in ("core.evaluation", "optimizer.run", "optimizer.driver", "optimizer.loop"):
        monkeypatch.setattr(f"mvela.{module}.time", clock)

    def slow(config):
        skipped.append(1000)
        return sum(config.values())

    space = cs.ConfigurationSpace({f"x{n}": (0.0, 1.0) for n in range(180)})
    result = mvela.optimize(mvela.Problem(space, slow), None, time_limit=9500, seed=0)
    assert (result.stop_reason, len(result.history)) == ("time", 10)
    assert 0 < result.overhead_seconds < 1000 <= result.history.seconds.min()


def test_a_callback_can_end_the_run():
    def enough(trial, value):
        if trial.id == 3:
            raise StopIteration

    result = mvela.optimize(svm_problem(), 50, callback=enough)
    assert (result.stop_reason, len(result.history)) == ("callback", 4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"budget": None}, "unless there is a time_limit"),
        ({"time_limit": 0}, "time_limit"),
        ({"time_limit": "1h"}, "time_limit"),
        ({"workers": 0}, "workers"),
        ({"workers": 2, "cluster": "x"}, "not both"),
        ({"noisy": "no"}, "noisy"),
    ],
)
def test_bad_limits_are_named(options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        mvela.optimize(svm_problem(), **{"budget": 5} | options)


@pytest.mark.parametrize("solver", ["auto", *SOLVERS])
def test_a_noisy_run_repeats_points_and_reports_the_mean_of_the_best(solver):
    rng = np.random.default_rng(0)
    space = cs.ConfigurationSpace({"k": (0, 4)})
    problem = mvela.Problem(space, lambda c: 2 * abs(c["k"] - 2) + rng.normal())
    result = mvela.optimize(problem, 60, solver=solver, noisy=True, seed=0)
    table = result.history.to_frame()
    assert (len(table), result.best_config) == (60, {"k": 2})
    assert result.best_value == pytest.approx(table["value"][table["k"] == 2].mean())


def test_one_lucky_value_does_not_make_the_best_of_a_noisy_run():
    optimizer = mvela.Optimizer(cs.ConfigurationSpace({"x": (0.0, 1.0)}), noisy=True)
    rng = np.random.default_rng(0)
    for x in np.linspace(0, 1, 80):
        optimizer.add({"x": x}, 3 * x + rng.normal(0, 0.5))
    optimizer.add({"x": 0.9}, -1.5)
    assert optimizer.history.values.argmin() == 80
    assert optimizer.result().best_config["x"] < 0.3
