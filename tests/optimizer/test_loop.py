import sys

import ConfigSpace as cs
import numpy as np
import pytest

import mvela
from tests.spaces import Recorder, svm_loss, svm_problem, svm_space


def test_a_trial_is_told_once_and_to_its_own_optimizer():
    optimizer, other = (mvela.Optimizer(svm_space(), solver="random") for _ in range(2))
    trial, foreign = optimizer.ask(), other.ask()
    with pytest.raises(ValueError, match="not asked for here"):
        optimizer.tell(foreign, 1.0)
    optimizer.tell(trial, MemoryError("too big"))
    with pytest.raises(ValueError, match="already told"):
        optimizer.tell(trial, 1.0)
    assert optimizer.history.errors == ("MemoryError: too big\n",)
    assert optimizer.result().best_config is None


def test_an_objective_may_change_its_argument():
    problem = mvela.Problem(svm_space(), lambda config: config.pop("C"))
    history = mvela.optimize(problem, 5, solver="random").history
    assert [config["C"] for config in history.configs] == history.values.tolist()


def test_ctrl_c_returns_the_trials_made():
    def interrupt(trial, value):
        if trial.id == 6:
            raise KeyboardInterrupt

    result = mvela.optimize(svm_problem(), 50, solver="random", callback=interrupt)
    assert (result.stop_reason, len(result.history)) == ("interrupted", 7)


def test_any_other_error_carries_the_trials_made():
    with pytest.raises(ZeroDivisionError) as caught:
        mvela.optimize(svm_problem(), 50, solver="random", callback=lambda t, _: 1 / (t.id - 4))
    assert len(caught.value.history) == 5


def test_a_warm_start_from_a_narrower_space_keeps_its_values():
    narrow = cs.ConfigurationSpace({"c": ["b", "c"], "x": (0.0, 1.0)})
    wide = cs.ConfigurationSpace({"c": ["a", "b", "c"], "x": (0.0, 9.0)})
    start = mvela.sample(mvela.Problem(narrow, lambda config: config["x"]), 8, seed=0)
    assert mvela.Optimizer(wide, solver="random", warm_start=start).history.configs == start.configs

    outside = mvela.Sample.from_records(wide, [{"c": "b", "x": 5}], [1])
    assert len(mvela.Optimizer(narrow, solver="random", warm_start=outside).history) == 0


def test_a_warm_start_in_the_other_direction_is_refused():
    start = mvela.sample(mvela.Problem(svm_space(), svm_loss, maximize=True), 3)
    with pytest.raises(ValueError, match="warm_start has maximize=True"):
        mvela.optimize(svm_problem(), 5, solver="random", warm_start=start)


def test_the_last_unseen_points_of_a_larger_space_are_found():
    space = cs.ConfigurationSpace({"a": (1, 40), "b": cs.Integer("b", (1, 25), log=True)})
    result = mvela.optimize(mvela.Problem(space, lambda config: 0.0), 2000, solver="random", seed=0)
    assert len(np.unique(result.history.points, axis=0)) == len(result.history) == 1000


@pytest.mark.parametrize("solver", ["optuna", "gp+optuna"])
def test_a_broken_library_is_named_before_any_evaluation(solver, monkeypatch):
    monkeypatch.delitem(sys.modules, "mvela.solvers.optuna", raising=False)
    monkeypatch.setitem(sys.modules, "optuna", None)
    objective = Recorder(svm_loss)
    with pytest.raises(ImportError, match="The solver 'optuna' cannot be imported"):
        mvela.optimize(mvela.Problem(svm_space(), objective), 60, solver=solver, design=9)
    assert not objective.calls
    assert len(mvela.optimize(svm_problem(), 3, solver="random").history) == 3


def test_a_narrow_legal_region_is_not_taken_for_exhaustion():
    space = cs.ConfigurationSpace({"x": cs.Float("x", (0, 1), default=0.0)})
    space.add(cs.forbidden.ForbiddenGreaterThanClause(space["x"], 0.001))
    result = mvela.optimize(mvela.Problem(space, lambda c: c["x"]), 5, solver="pymoo", seed=0)
    assert (result.stop_reason, len(result.history)) == ("budget", 5)


def test_a_rare_continuous_branch_is_not_taken_for_exhaustion():
    space = cs.ConfigurationSpace({"x": (0.0, 1.0)})
    space.add(cs.Categorical("branch", ["usual", "rare"], weights=[1, 1e-9]))
    space.add(cs.EqualsCondition(space["x"], space["branch"], "rare"))
    result = mvela.optimize(mvela.Problem(space, len), 30, solver="random", seed=0)
    assert (result.stop_reason, len(result.history)) == ("budget", 30)


@pytest.mark.parametrize("solver", ["gp", "optuna", "random"])
def test_what_runs_elsewhere_is_not_proposed_until_it_is_given_up(solver):
    optimizer = mvela.Optimizer(cs.ConfigurationSpace({"k": (0, 3)}), solver=solver, seed=0)
    elsewhere = [{"k": 0}, {"k": 1}, {"k": 3}]
    assert optimizer.ask(elsewhere).config == {"k": 2}
    assert optimizer.ask(elsewhere) is None
    assert optimizer.ask(elsewhere[1:]).config == {"k": 0}
