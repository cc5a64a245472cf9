import math
import random

import ConfigSpace as cs
import pandas as pd
import pytest

import mvela
from mvela.solvers import SOLVERS, check_solver
from tests.solvers.own_solvers import Climber, Scripted
from tests.spaces import Recorder, svm_loss, svm_problem, svm_space

BY_NAME = "tests.solvers.own_solvers:Climber"


def small_space():
    space = cs.ConfigurationSpace({"a": ["x", "y"], "k": (1, 9)})
    space.add(cs.EqualsCondition(space["k"], space["a"], "x"))
    space.add(cs.ForbiddenEqualsClause(space["k"], 9))
    return space


@pytest.mark.parametrize("solver", [*SOLVERS, Climber, BY_NAME])
def test_solvers_keep_the_published_contract(solver):
    check_solver(solver)


class Unseeded(Climber):
    def ask(self):
        return super().ask() | {"share": random.random()}


class OutOfRange(Climber):
    def ask(self):
        return super().ask() | {"share": 1.5}


class Stuck(Climber):
    def ask(self):
        return dict(self.space.get_default_configuration())


class OnlyItsOwn(Climber):
    def tell(self, config, cost):
        config["degree"]  # another solver's trial lacks its inactive parameters


class NoFailures(Climber):
    def tell(self, config, cost):
        round(cost)


@pytest.mark.parametrize(
    ("solver", "fault"),
    [
        (Unseeded, "does not repeat"),
        (OutOfRange, "'share' is active, but 1.5 is outside"),
        (Stuck, "nothing new"),
        (OnlyItsOwn, "warm start.*KeyError"),
        (NoFailures, "OverflowError"),
    ],
)
def test_the_contract_names_each_breach(solver, fault):
    with pytest.raises(AssertionError, match=fault):
        check_solver(solver)


def test_a_class_and_its_name_make_the_same_run_and_options_change_it():
    by_class, by_name, other = (
        mvela.optimize(svm_problem(), 20, solver=solver, options=options, seed=0).history
        for solver, options in ((Climber, None), (BY_NAME, {}), (Climber, {"keep": 0.1}))
    )
    assert by_class.configs == by_name.configs != other.configs
    assert set(by_name.proposers) == {"Climber"}


def test_each_proposal_is_answered_with_its_own_dict_and_a_cost_to_lower():
    script = [{"a": "x", "k": 2}, {"a": "x", "k": 9}, {"a": "y", "k": 3}, {"a": "y", "k": 4}]
    script += [{"a": "x", "k": 5}]
    told, values = [], {2: 1.0, None: 2.0, 5: None, 7: 3.0}
    objective = Recorder(lambda config: values[config.get("k")])
    problem = mvela.Problem(small_space(), objective, maximize=True)
    start = mvela.Sample.from_records(problem.space, [{"a": "x", "k": 7}], [3.0], maximize=True)
    options = {"script": script, "told": told}
    mvela.optimize(problem, 3, solver=Scripted, options=options, warm_start=start)
    assert objective.calls[:3] == [{"a": "x", "k": 2}, {"a": "y"}, {"a": "x", "k": 5}]
    assert [cost for _, cost in told] == [-3, -1, math.inf, -2, -2, math.inf]
    assert told[0][0] == {"a": "x", "k": 7}
    assert all(config is proposal for (config, _), proposal in zip(told[1:], script, strict=True))


def test_a_duplicate_of_a_running_trial_is_answered_when_that_ends():
    script, told = [{"a": "y"}, {"a": "y"}, {"a": "x", "k": 1}], []
    options = {"script": script, "told": told}
    optimizer = mvela.Optimizer(small_space(), 3, solver=Scripted, options=options)
    first, second = optimizer.ask(), optimizer.ask()
    assert (second.config, told) == (script[2], [])
    optimizer.tell(first, 0.5)
    assert optimizer.ask().proposer == "fallback"  # the script has ended
    assert told == [({"a": "y"}, 0.5)] * 2


def test_a_solver_may_take_whole_records_and_the_direction():
    heard = []

    class Reader(Climber):
        def __init__(self, space, *, seed, budget, maximize):
            super().__init__(space, seed=seed, budget=budget)
            heard.append((budget, maximize))

        def tell_trial(self, trial):
            heard.append((trial.id, trial.value, trial.metrics["size"]))

    space = cs.ConfigurationSpace({"x": (0.0, 1.0)})
    problem = mvela.Problem(space, lambda c: {"gain": 2, "size": 7}, metric="gain", maximize=True)
    mvela.optimize(problem, 2, solver=Reader)
    assert heard == [(2, True), (0, 2.0, 7), (1, 2.0, 7)]


def test_a_users_solver_takes_turns_in_a_team_and_in_a_portfolio():
    team = mvela.optimize(
        svm_problem(), 4, solver=f"gp+{BY_NAME}", options={"Climber": {"keep": 0}}
    )
    assert team.history.proposers == ("gp", "Climber") * 2
    result = mvela.optimize(svm_problem(), 30, portfolio=["gp", "random", Climber], seed=0)
    assert result.history.proposers.count("Climber") >= 14
    assert "the selector cannot rate" in result.decisions[-1].reason
    alone = mvela.optimize(svm_problem(), 3, portfolio=[BY_NAME])
    assert alone.history.proposers == ("Climber",) * 3


def test_a_selector_chooses_a_users_solver_but_never_imports_it():
    features = pd.DataFrame({"run.rows": [1.0, 2.0]})
    costs = pd.DataFrame({"random": [1.0, 1.0], BY_NAME: [0.0, 0.0]})
    selector = mvela.Selector().fit(features, costs)
    with pytest.raises(ValueError, match="Climber"):
        mvela.optimize(svm_problem(), 3, selector=selector)
    result = mvela.optimize(svm_problem(), 3, selector=selector, portfolio=["random", BY_NAME])
    assert result.history.proposers == ("Climber",) * 3


@pytest.mark.parametrize(
    ("solver", "options"),
    [
        ("gp", {"initial_points": 3}),
        ("optuna", {"n_startup_trials": 2}),
        ("pymoo", {"pop_size": 4}),
        ("random", {"method": "sobol"}),
        ("auto", {"gp": {"caution": 5.0}}),
    ],
)
def test_options_reach_the_built_in_solvers(solver, options):
    usual, changed = (
        mvela.optimize(svm_problem(), 12, solver=solver, options=given, seed=0).history.configs
        for given in (None, options)
    )
    assert usual != changed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"solver": "gp", "options": {"cation": 1}}, "options are: initial_points, caution"),
        ({"solver": "gp", "options": {"caution": -1}}, "caution must be a positive"),
        ({"solver": "gp", "options": {"seed": 1}}, "seed"),
        ({"solver": "optuna", "options": {"typo": 1}}, "typo"),
        ({"options": {"caution": 1}}, "maps a solver's name to its settings"),
        ({"options": {"pymoo": {"size": 1}}}, "options are: pop_size"),
        ({"solver": Climber(svm_space(), seed=0, budget=1)}, "a class with the methods"),
        ({"solver": "no_such_module:Solver"}, "Cannot import"),
        ({"solver": dict}, "a class with the methods"),
    ],
)
def test_bad_solvers_and_options_fail_before_any_evaluation(arguments, message):
    objective = Recorder(svm_loss)
    with pytest.raises((TypeError, ValueError), match=message):
        mvela.optimize(mvela.Problem(svm_space(), objective), 30, design=5, **arguments)
    assert not objective.calls


@pytest.mark.parametrize(
    ("proposal", "message"),
    [({"a": "x"}, "'k' is active"), ({"a": "y", "b": 1}, "no parameter 'b'"), ([1], "a dict")],
)
def test_an_illegal_proposal_names_the_solver_and_keeps_the_trials(proposal, message):
    options = {"script": [{"a": "y"}, proposal], "told": []}
    with pytest.raises(ValueError, match=f"Scripted proposed.*{message}") as caught:
        mvela.optimize(mvela.Problem(small_space(), len), 5, solver=Scripted, options=options)
    assert len(caught.value.history) == 1
