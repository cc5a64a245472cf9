import os
import signal
import sys
import threading
import time

import ConfigSpace as cs
import numpy as np
import pytest
from distributed import Client

import mvela
from mvela.solvers import SOLVERS
from tests.spaces import svm_loss, svm_space

LINE = cs.ConfigurationSpace({"x": (0.0, 1.0)})


def meeting(folder, parties):
    """An objective that only returns once that many calls have been under way together."""

    def objective(config):
        (folder / f"{os.getpid()}-{threading.get_ident()}").touch()
        for _ in range(6000):
            if len(list(folder.iterdir())) >= parties:
                return config["k"]
            time.sleep(0.01)
        raise TimeoutError

    return mvela.Problem(cs.ConfigurationSpace({"k": (1, 20)}), objective)


def test_four_processes_work_at_once_and_never_on_the_same_point(tmp_path):
    result = mvela.optimize(meeting(tmp_path, 4), 30, workers=4, seed=0)
    assert sorted(result.history.values) == list(range(1, 21))
    assert [config["k"] for config in result.history.configs] == result.history.values.tolist()
    assert (result.stop_reason, len(list(tmp_path.iterdir()))) == ("exhausted", 4)


def test_a_dask_client_is_used_and_left_open(tmp_path):
    options = {"n_workers": 1, "threads_per_worker": 3, "dashboard_address": "127.0.0.1:0"}
    with Client(processes=False, set_as_default=False, **options) as client:
        result = mvela.optimize(meeting(tmp_path, 3), 12, cluster=client, seed=0)
        assert client.status == "running"
    assert len(set(result.history.values)) == 12
    assert not result.history.failed.any()


def test_a_crash_or_an_error_in_a_worker_costs_only_its_trial():
    def objective(config):
        if config["k"] == 2:
            os._exit(1)
        return 1 / (config["k"] - 3)

    problem = mvela.Problem(cs.ConfigurationSpace({"k": (1, 5)}), objective)
    history = mvela.optimize(problem, 5, workers=2, solver="random", seed=0).history
    errors = {c["k"]: error for c, error in zip(history.configs, history.errors, strict=True)}
    assert "worker was lost" in errors.pop(2)
    assert "ZeroDivisionError" in errors.pop(3)
    assert errors == dict.fromkeys([1, 4, 5])


def test_ctrl_c_keeps_what_the_workers_have_finished():
    seen = []

    def impatient(trial, value):
        seen.append(value)
        if len(seen) == 5:
            raise KeyboardInterrupt

    problem = mvela.Problem(LINE, lambda config: config["x"])
    result = mvela.optimize(problem, 50, workers=2, callback=impatient)
    assert result.stop_reason == "interrupted"
    assert result.history.values[:5].tolist() == seen


def test_an_objective_that_cannot_travel_is_refused_at_once():
    lock = threading.Lock()
    with pytest.raises(TypeError, match="cannot be sent to other processes"):
        mvela.optimize(mvela.Problem(LINE, lambda config: lock.locked()), 5, workers=2)


@pytest.mark.parametrize("solver", ["auto", *SOLVERS])
def test_outstanding_trials_differ_and_may_be_told_in_any_order(solver):
    optimizer, rng = (
        mvela.Optimizer(svm_space(), 40, solver=solver, seed=0),
        np.random.default_rng(0),
    )
    waiting = [optimizer.ask() for _ in range(8)]
    while waiting:
        trial = waiting.pop(rng.integers(len(waiting)))
        optimizer.tell(trial, svm_loss(trial.config))
        waiting += filter(None, [optimizer.ask()])
    history = optimizer.history
    assert len({repr(config) for config in history.configs}) == 40
    assert history.values.tolist() == list(map(svm_loss, history.configs))


def test_an_added_evaluation_is_not_proposed_and_counts_towards_the_budget():
    optimizer = mvela.Optimizer(cs.ConfigurationSpace({"k": (1, 3)}), 2, seed=0)
    optimizer.add({"k": 2}, 0.5)
    assert optimizer.ask().config["k"] != 2
    assert (optimizer.ask(), optimizer.stop_reason) == (None, "budget")
    with pytest.raises(ValueError, match="outside"):
        optimizer.add({"k": 9}, 0.1)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_one_worker_survives_a_kill_and_tries_again_when_it_is_told_to_end(tmp_path):
    def objective(config):
        is_first_try = not (marker := tmp_path / str(config["k"])).exists()
        marker.touch()
        if config["k"] == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        if config["k"] == 3 or (config["k"] == 2 and is_first_try):
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(60)
        return config["k"]

    problem = mvela.Problem(cs.ConfigurationSpace({"k": (1, 3)}), objective)
    history = mvela.optimize(problem, 3, workers=1, first=[{"k": 1}, {"k": 3}]).history
    assert history.failed.tolist() == [True, True, False]
    assert "lack of memory" in history.errors[0]
    assert "Terminated" in history.errors[1]


def test_a_hung_trial_is_ended_and_the_time_limit_then_holds():
    problem = mvela.Problem(LINE, lambda config: time.sleep(600 * config["x"]) or 1.0)
    start = mvela.Sample.from_records(LINE, [{"x": 0.0}], [1.0])
    options = {"first": {"x": 1.0}, "warm_start": start, "time_limit": 1, "trial_timeout": 1.5}
    result = mvela.optimize(problem, None, **options)
    assert (result.stop_reason, len(result.history)) == ("time", 2)
    assert "over the 1.5 s allowed" in result.history.errors[1]


def test_an_exit_in_a_worker_ends_the_run_with_its_trials():
    problem = mvela.Problem(LINE, lambda config: config["x"] or sys.exit(0))
    with pytest.raises(SystemExit) as caught:
        mvela.optimize(problem, 5, workers=1, first=[{"x": 0.5}, {"x": 0.0}])
    assert caught.value.history.values.tolist() == [0.5]
