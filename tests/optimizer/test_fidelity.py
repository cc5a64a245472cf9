"""Trials that are cut short: generators, objectives called at a level, ask and tell, workers."""

import itertools
import json
import time

import ConfigSpace as cs
import numpy as np
import pytest
from distributed import Client

import mvela
from mvela.optimizer.pruning import Pruner

LINE, EPOCHS = cs.ConfigurationSpace({"x": (0.0, 1.0)}), ("epochs", 1, 9)


def loss(config, epoch):
    """It rises with training, so that a value that was cut short would look the best."""
    return config["x"] - 2 / epoch


def curve(config):
    for epoch in range(1, config["epochs"] + 1):
        yield loss(config, epoch)


def at_level(config):
    return loss(config, config["epochs"])


def run(objective, budget=20, fidelity=EPOCHS, problem=None, **options):
    problem = mvela.Problem(LINE, objective, fidelity=fidelity, **problem or {})
    return mvela.optimize(
        problem, budget, **{"solver": "random", "seed": 0, "pruner": "median"} | options
    )


def check_pruned_run(result, budget=20):
    states = [trial.state for trial in result.trials]
    assert set(states) == {"finished", "pruned"}
    assert len(states) > budget > len(result.history) == states.count("finished")
    assert budget - 1 < result.budget_used <= budget
    assert result.best_value == pytest.approx(loss(result.best_config, 9))
    assert result.best_config["x"] == min(trial.config["x"] for trial in result.trials)
    assert all(np.isnan(trial.value) for trial in result.trials if trial.state == "pruned")


@pytest.mark.parametrize("wrap", [lambda train: train, lambda train: lambda c: train(c)])
def test_a_generator_is_closed_and_the_budget_counts_its_steps(wrap):
    steps, closed, saved = [], [], []

    def train(config):
        try:
            for value in curve(config):
                steps.append(config["epochs"])
                yield value
            saved.append(config["x"])
        finally:
            closed.append(config["x"])

    result = run(wrap(train))
    check_pruned_run(result)
    assert steps == [9] * round(9 * result.budget_used)
    assert closed == [trial.config["x"] for trial in result.trials]
    assert saved == result.history.points[:, 0].tolist()
    assert [(d.solver, d.pruning) for d in result.decisions][:1] == [("random", None)]
    assert result.decisions[1].pruning
    assert "trials were cut short" in repr(result)


@pytest.mark.parametrize("vectorized", [False, True])
def test_each_call_at_a_level_is_charged_in_full(vectorized):
    levels = []

    def train(config):
        levels.append(config["epochs"])
        return at_level(config)

    objective = (lambda batch: list(map(train, batch))) if vectorized else train
    result = run(objective, problem={"vectorized": vectorized})
    check_pruned_run(result)
    assert levels[:3] == [1, 3, 9]
    assert {type(level) for level in levels} == {int}
    assert sum(levels) / 9 == pytest.approx(result.budget_used)


def test_maximising_prunes_the_same_trials():
    negated = run(lambda c: (-value for value in curve(c)), problem={"maximize": True})
    assert [t.fidelity for t in negated.trials] == [t.fidelity for t in run(curve).trials]


@pytest.mark.parametrize("objective", [curve, at_level])
def test_without_a_pruner_and_in_a_design_every_trial_is_trained_in_full(objective):
    design = mvela.sample(mvela.Problem(LINE, objective, fidelity=EPOCHS), 20)
    for trials in (design, run(objective, pruner="none").history):
        assert trials.values == pytest.approx(trials.points[:, 0] - 2 / 9)
        assert [trial.budget_used for trial in trials.trials] == [1] * 20


@pytest.mark.parametrize("objective", [curve, at_level])
@pytest.mark.parametrize("budget", [1, 4])
def test_no_policy_can_leave_a_run_without_a_full_trial_or_stop_below_the_lowest_level(
    objective, budget
):
    class Ruthless(Pruner):
        def should_stop(self, trial, spent):
            return True

        def next_level(self, trial, spent):
            return 0

    result = run(objective, budget, ("epochs", 3, 9), pruner=Ruthless)
    assert [trial.fidelity for trial in result.trials[:1]] == [9]
    assert {trial.fidelity for trial in result.trials[1:]} <= {3, 9}
    assert budget - 1 < result.budget_used <= budget


def test_a_generator_may_end_early_never_end_or_return_further_metrics():
    def stops_itself(config):
        yield from itertools.islice(curve(config), 4)
        return {"size": 3}

    result = run(stops_itself, 3, problem={"metric": "loss", "constraints": {"size": (0, 5)}})
    assert result.best_trial.metrics == {"loss": loss(result.best_config, 4), "size": 3}
    assert (len(result.trials), result.best_trial.fidelity) == (3, 9)
    check_pruned_run(run(lambda c: (loss(c, epoch) for epoch in itertools.count(1))))


def test_a_training_that_diverges_fails_with_its_curve():
    def train(config):
        yield 1.0
        yield np.nan if config["x"] > 0.5 else 0.5

    failed = [
        trial for trial in run(train, 4, first=[{"x": 0.9}]).trials if trial.config["x"] > 0.5
    ]
    assert {(t.state, t.intermediate_values, t.budget_used) for t in failed} == {
        ("failed", ((1, 1),), 2 / 9)
    }


@pytest.mark.parametrize(
    ("objective", "fidelity", "message"),
    [
        (lambda config: (step for step in []), EPOCHS, "no result for any step"),
        (curve, None, "name its steps with fidelity="),
        (curve, ("epochs", 0.1, 1.0), "must be whole numbers"),
        (lambda c: ({"a": 1, "b": 2} for _ in "ab"), EPOCHS, "no metric is named"),
    ],
)
def test_an_unusable_generator_stops_the_run_at_the_first_trial(
    objective, fidelity, message, tmp_path
):
    with pytest.raises(mvela.AllFailedError, match=message) as caught:
        run(objective, fidelity=fidelity, log=tmp_path / "log")
    assert len(caught.value.history) == len((tmp_path / "log").read_text().splitlines()) - 1 == 1


@pytest.mark.parametrize(
    ("fidelity", "message"),
    [
        (("epochs", 9, 1), "lowest first"),
        (("epochs", 0, 9), "above 0"),
        ("epochs", "a name, the lowest"),
        (("epochs", "1", 9), "a name, the lowest"),
        (("x", 1, 9), "also a parameter"),
    ],
)
def test_a_bad_fidelity_is_refused(fidelity, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mvela.Problem(LINE, curve, fidelity=fidelity)


def test_a_log_resumes_with_the_curves_and_the_training_that_was_spent(tmp_path):
    log = tmp_path / "run.jsonl"
    first, resumed = run(curve, log=log), run(curve, 24, log=log)
    check_pruned_run(resumed, 24)
    assert repr(resumed.trials[: len(first.trials)]) == repr(first.trials)
    assert resumed.trials[3].intermediate_values == first.trials[3].intermediate_values
    assert len(run(curve, 24, log=log).trials) == len(resumed.trials)
    read = mvela.read_trials(log)
    assert read.values.tolist() == resumed.history.values.tolist()
    assert read.left_out == resumed.history.left_out
    with pytest.raises(ValueError, match="has fidelity="):
        run(curve, 30, ("epochs", 1, 27), log=log)


def test_a_warm_start_keeps_its_pruned_trials_and_a_lower_level_is_not_final():
    short = run(curve)
    same = run(curve, 2, warm_start=short.history, seed=1)
    assert repr(same.trials[: len(short.trials)]) == repr(short.trials)
    longer = run(curve, 2, ("epochs", 1, 27), warm_start=short.history, seed=1)
    assert longer.best_value == pytest.approx(loss(longer.best_config, 27))


def test_the_steps_of_an_interrupted_training_are_logged_and_cost_nothing(tmp_path):
    calls, log = itertools.count(), tmp_path / "run.jsonl"

    def train(config):
        for value in curve(config):
            if next(calls) == 12:
                raise KeyboardInterrupt
            yield value

    result = run(train, 3, log=log)
    last = json.loads(log.read_text().splitlines()[-1])
    assert (last["state"], len(last["intermediate_values"])) == ("interrupted", 3)
    assert (result.stop_reason, len(result.history), len(result.set_aside)) == ("interrupted", 1, 1)
    assert [trial.state for trial in run(train, 3, log=log).trials] == ["finished"] * 3


@pytest.mark.parametrize("objective", [curve, at_level])
def test_ask_and_tell_makes_the_same_run(objective):
    optimizer = mvela.Optimizer(LINE, 20, fidelity=EPOCHS, pruner="median", solver="random", seed=0)
    while trial := optimizer.ask():
        if objective is curve:
            for value in curve(trial.config | {"epochs": 9}):
                if not optimizer.report(trial, value):
                    break
            optimizer.tell(trial, value)  # which must not make a pruned trial's value final
        else:
            while level := optimizer.next_level(trial):
                optimizer.report(trial, loss(trial.config, level), level=level)
            optimizer.tell(trial)
    told, driven = optimizer.result().trials, run(objective).trials
    assert [(t.state, t.intermediate_values) for t in told] == [
        (t.state, t.intermediate_values) for t in driven
    ]


@pytest.mark.parametrize("seed", range(8))
def test_no_policy_and_no_order_of_open_trials_exceeds_the_budget(seed):
    rng = np.random.default_rng(seed)

    class Erratic(Pruner):
        def should_stop(self, trial, spent):
            return rng.random() < 0.3

        def next_level(self, trial, spent):
            return trial.fidelity + rng.uniform(0, 4) if trial.intermediate_values else 1

    optimizer = mvela.Optimizer(LINE, 7, fidelity=EPOCHS, solver="random", pruner=Erratic)
    running, epochs = [], 0
    while running := running + list(filter(None, [len(running) < 4 and optimizer.ask()])):
        trial = running[rng.integers(len(running))]
        level = optimizer.next_level(trial) if seed % 2 else None
        epochs += level or 1
        if not optimizer.report(trial, rng.random() if rng.random() < 0.97 else None, level=level):
            optimizer.tell(trial)
            running.remove(trial)
    assert 6 * 9 < epochs <= 7 * 9
    assert optimizer.result().budget_used == pytest.approx(epochs / 9)


def test_wrong_reports_are_refused_and_leave_the_trial_open():
    plain = mvela.Optimizer(LINE, solver="random")
    with pytest.raises(ValueError, match="with a fidelity"):
        plain.report(plain.ask(), 1.0)
    optimizer = mvela.Optimizer(LINE, fidelity=EPOCHS, solver="random")
    trial = optimizer.ask()
    with pytest.raises(TypeError, match="needs its value"):
        optimizer.tell(trial)
    with pytest.raises(ValueError, match="at most 9"):
        optimizer.report(trial, 1.0, level=10)
    optimizer.report(trial, 1.0, level=3)
    optimizer.tell(trial)
    assert optimizer.result().best_trial is None


def test_a_users_solver_hears_that_a_pruned_trial_is_no_better_than_the_median():
    costs = []

    class Listener:
        def __init__(self, space, *, seed, budget):
            self.rng = np.random.default_rng(seed)

        def ask(self):
            return {"x": self.rng.random()}

        def tell(self, config, cost):
            costs.append(cost)

    finished = []
    for trial, cost in zip(run(curve, solver=Listener).trials, costs, strict=True):
        if trial.state == "finished":
            finished.append(cost)
        assert cost == trial.value or np.median(finished) <= cost < np.inf


@pytest.mark.parametrize("objective", [curve, at_level])
def test_local_workers_prune(objective):
    check_pruned_run(run(objective, workers=2))


def test_a_trial_that_runs_out_of_time_keeps_its_steps():
    def train(config):
        yield 1.0
        time.sleep(60 * (config["x"] == 0))

    slow, _ = run(train, 2, trial_timeout=1, first=[{"x": 0.0}]).trials
    assert ("TimeoutError" in slow.error, slow.intermediate_values) == (True, ((1, 1),))


@pytest.mark.parametrize("timeout", [None, 60])
def test_a_dask_cluster_prunes(timeout):
    class Second(Pruner):
        def should_stop(self, trial, spent):
            return trial.fidelity == 2

    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with Client(processes=False, set_as_default=False, **options) as client:
        result = run(curve, 2, cluster=client, trial_timeout=timeout, pruner=Second)
    assert [(t.state, t.fidelity) for t in result.trials] == [("finished", 9), ("pruned", 2)]
