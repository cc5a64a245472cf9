"""What holds for every solver."""

import json
import logging
import math
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import ConfigSpace as cs
import numpy as np
import pytest

import mvela
from mvela.solvers import SOLVERS
from tests.solvers.own_solvers import Climber
from tests.spaces import Recorder, assert_legal, random_space, svm_loss, svm_problem, svm_space

every_solver = pytest.mark.parametrize("solver", [*SOLVERS, "auto", Climber])
LINE = cs.ConfigurationSpace({"x": (0.0, 1.0)})


def run(space, function, budget, solver, **options):
    objective = Recorder(function)
    result = mvela.optimize(
        mvela.Problem(space, objective), budget, solver=solver, seed=0, **options
    )
    return result, objective


@every_solver
def test_the_exact_budget_goes_to_distinct_legal_points(solver):
    result, objective = run(svm_space(), svm_loss, 70, solver)  # past pymoo's first generation
    assert objective.distinct_calls() == len(objective.calls) == 70
    assert result.history.configs == objective.calls
    assert result.stop_reason == "budget"
    assert result.best_value == svm_loss(result.best_config) == min(result.history.values)
    assert result.history.proposers[-1] in result.decisions[-1].solver.split("+")
    for config in objective.calls:
        assert_legal(svm_space(), config)


@every_solver
@pytest.mark.parametrize("seed", range(2, 6))
def test_nested_conditions_and_forbidden_clauses_hold(solver, seed):
    space = random_space(seed)
    budget = 18 if solver == "smac" else 55
    result, objective = run(space, lambda config: len(repr(config)), budget, solver)
    assert objective.distinct_calls() == len(objective.calls)
    assert len(objective.calls) == budget or result.stop_reason == "exhausted"
    for config in objective.calls:
        assert_legal(space, config)


@every_solver
def test_inclusive_clauses_and_relations_between_choices_hold(solver, capfd):
    space = cs.ConfigurationSpace({"x": (0.0, 1.0), "a": [8, 2, 4], "b": [2, 4, 8]})
    space.add(
        cs.forbidden.ForbiddenLessThanEqualsClause(space["x"], 0.3),
        cs.forbidden.ForbiddenGreaterThanEqualsClause(space["x"], 0.8),
        cs.ForbiddenLessThanRelation(space["a"], space["b"]),
    )
    capfd.readouterr()
    _, objective = run(space, lambda c: c["x"] + c["a"] - c["b"], 20, solver)
    assert len(objective.calls) == 20
    assert all(0.3 < c["x"] < 0.8 and c["a"] >= c["b"] for c in objective.calls)
    assert capfd.readouterr() == ("", "")


@every_solver
def test_the_objective_gets_the_declared_python_values(solver):
    choices = {
        "flag": [True, False],
        "maybe": [None, 3],
        "digit": ["0", "1"],
        "layers": [(64, 32), (32,)],
        "alloy": ["al_7075", "ss_303"],
        "function": [min, max],
    }
    space = cs.ConfigurationSpace(choices)
    space.add(cs.Integer("k", (1, 4), log=True), cs.Float("x", (0, 1)), cs.Constant("c", "fixed"))
    _, objective = run(space, lambda config: config["x"], 24, solver)
    for name, declared in (choices | {"c": ["fixed"]}).items():
        assert {repr(config[name]) for config in objective.calls} == set(map(repr, declared))
    assert {(type(c["k"]), type(c["x"])) for c in objective.calls} == {(int, float)}


@every_solver
def test_log_parameters_are_searched_in_log_space(solver):
    space = cs.ConfigurationSpace({"k": cs.Integer("k", (1, 10**6), log=True)})
    _, objective = run(space, lambda config: abs(math.log(config["k"] / 300)), 20, solver)
    assert np.median([config["k"] for config in objective.calls]) < 30_000


@every_solver
def test_crashes_and_non_finite_values_are_recorded_and_survived(solver):
    def unreliable(config):
        if config["x"] > 0.7:
            raise RuntimeError("out of memory")
        return (
            [None, -math.inf, math.nan][int(config["x"] * 10)] if config["x"] < 0.3 else config["x"]
        )

    result, objective = run(LINE, unreliable, 60, solver)
    history, x = result.history, result.history.points[:, 0]
    assert len(objective.calls) == 60 + len(result.set_aside) <= 64
    assert history.failed.tolist() == ((x < 0.3) | (x > 0.7)).tolist()
    assert len(history) == 60
    assert "RuntimeError: out of memory" in history.errors[x.argmax()]
    assert result.best_value == x[x >= 0.3].min()


@every_solver
def test_an_objective_that_always_fails_stops_early_with_its_traceback(solver):
    with pytest.raises(mvela.AllFailedError, match=r"(?s)Traceback.*ZeroDivisionError") as caught:
        run(LINE, lambda config: 1 / 0, 60, solver)
    assert len(caught.value.history) == 25


@every_solver
@pytest.mark.parametrize(
    "function", [lambda c: 1e7 + (c["x"] > 0.6), lambda c: 0.0, lambda c: (2 * c["x"] - 1) * 1e308]
)
def test_large_tied_constant_and_extreme_values_are_survived(solver, function):
    assert len(run(LINE, function, 20, solver)[0].history) == 20


@every_solver
def test_an_exhausted_space_ends_normally_after_every_point(solver):
    space = cs.ConfigurationSpace({"a": ["x", "y", "z"], "b": (1, 3), "c": [True, False]})
    space.add(
        cs.EqualsCondition(space["b"], space["a"], "x"),
        cs.ForbiddenAndConjunction(
            cs.ForbiddenEqualsClause(space["a"], "z"), cs.ForbiddenEqualsClause(space["c"], False)
        ),
    )
    result, objective = run(space, lambda config: -config.get("b", 0) - config["c"], 60, solver)
    assert objective.distinct_calls() == len(objective.calls) == 9
    assert result.stop_reason == "exhausted"
    assert result.best_config == {"a": "x", "b": 3, "c": True}


@every_solver
def test_a_space_of_one_point(solver):
    result, _ = run(cs.ConfigurationSpace({"only": "this"}), lambda config: 1.0, 5, solver)
    assert (result.history.configs, result.stop_reason) == ([{"only": "this"}], "exhausted")


@every_solver
@pytest.mark.parametrize("earlier", [1, 100])
def test_a_warm_start_costs_no_budget_and_is_not_run_again(solver, earlier):
    start = mvela.sample(svm_problem(), earlier, seed=0)
    result, objective = run(svm_space(), svm_loss, 20, solver, warm_start=start)
    assert result.history.configs == start.configs + objective.calls
    assert len(objective.calls) == 20
    assert not any(config in start.configs for config in objective.calls)


@pytest.mark.parametrize("solver", ["smac", "optuna", "pymoo"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_warm_start_guides_the_first_proposals_in_either_direction(solver, sign):
    space = cs.ConfigurationSpace({"x": (0.0, 1.0), "y": (0.0, 1.0)})
    problem = mvela.Problem(
        space, lambda c: sign * math.hypot(c["x"] - 0.2, c["y"] - 0.8), maximize=sign < 0
    )
    start = mvela.sample(problem, 300, seed=0)
    history = mvela.optimize(problem, 8, solver=solver, warm_start=start, seed=0).history
    assert np.median(history.costs[300:]) < np.quantile(start.costs, 0.25)


@every_solver
def test_an_explicit_design_counts_against_the_budget(solver):
    result, objective = run(svm_space(), svm_loss, 48, solver, design=40)
    assert len(objective.calls) == 48
    assert result.history.proposers == ("sobol",) * 40 + (result.decisions[0].solver,) * 8


@every_solver
def test_several_asks_may_be_outstanding_and_told_in_any_order(solver):
    optimizer, configs = mvela.Optimizer(svm_space(), 63, solver=solver, seed=0), []
    for _ in range(9):
        for trial in reversed([optimizer.ask() for _ in range(7)]):
            optimizer.tell(trial, svm_loss(trial.config))
            configs.append(trial.config)
    assert optimizer.ask() is None
    assert optimizer.history.configs == configs
    assert len(set(map(repr, configs))) == 63


@every_solver
def test_no_files_output_logs_or_global_state(solver, tmp_path, monkeypatch, capfd, caplog):
    run(LINE, lambda config: 1.0, 1, solver)  # the libraries set up their own loggers on import
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    space = svm_space()

    def state():
        loggers = [logging.getLogger(name) for name in ("", "smac", "optuna")]
        generators = [repr(g.get_state()) for g in (np.random, space.random)]
        return random.getstate(), generators, [(x.level, list(x.handlers)) for x in loggers]

    before = state()
    run(space, svm_loss, 14, solver, warm_start=mvela.sample(svm_problem(), 12, seed=0))
    assert state() == before
    assert (list(tmp_path.iterdir()), capfd.readouterr(), caplog.records) == ([], ("", ""), [])


def test_a_seed_repeats_across_processes_and_nothing_else_is_printed():
    script = f"""
import json, mvela
from tests.solvers.own_solvers import Climber
from tests.spaces import svm_problem
runs = [mvela.optimize(svm_problem(), 52, solver=s, seed=7).history for s in {[*SOLVERS, "auto"]}]
print(json.dumps([[run.configs, repr(mvela.analyze(run))] for run in runs]))
"""
    first, second = (
        subprocess.run(
            [sys.executable, "-c", script],
            env=os.environ | {"PYTHONHASHSEED": hashing},
            cwd=Path(__file__).parents[2],
            capture_output=True,
            check=True,
        )
        for hashing in ("1", "2")
    )
    assert json.loads(first.stdout) == json.loads(second.stdout)
    assert first.stderr == b""
    other_seed = mvela.optimize(svm_problem(), 3, solver="smac", seed=8).history.configs
    assert other_seed != json.loads(first.stdout)[0][0][:3]
