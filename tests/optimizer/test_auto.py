import ConfigSpace as cs
import pandas as pd
import pytest

import mvela
from tests.selectors import budget_selector
from tests.spaces import Recorder, svm_loss, svm_problem, svm_space


def steps(result):
    return [(decision.evaluations, decision.solver) for decision in result.decisions]


def test_auto_opens_with_gp_and_each_later_decision_is_the_recommendation_for_the_history():
    result = mvela.optimize(svm_problem(), 50, seed=0)
    assert [decision.evaluations for decision in result.decisions] == [0, 12, 25, 37]
    alone = mvela.optimize(svm_problem(), 12, solver="gp", seed=0)
    assert result.history.configs[:12] == alone.history.configs
    for decision in result.decisions[1:]:
        spent = decision.evaluations
        advice = mvela.recommend(result.history.head(spent), 50 - spent)
        assert (decision.reason, decision.scores) == (advice.reason, advice.scores)
        assert result.history.proposers[spent] == advice.solver.split("+")[0]


def test_solvers_take_turns_only_if_the_portfolio_has_them_all():
    trials = mvela.sample(svm_problem(), 20, seed=0)
    costs = pd.DataFrame({"gp": [1], "optuna": 2, "smac": 3, "gp+optuna": 4, "gp+smac": 5})
    selector = mvela.Selector().fit(pd.DataFrame({"run.rows": [20]}), costs)
    scores = mvela.recommend(trials, 50, selector=selector, portfolio=["gp", "optuna"]).scores
    assert set(scores) == {"gp", "optuna", "gp+optuna"}


def test_the_design_has_at_most_50_points_a_parameter():
    problem = mvela.Problem(cs.ConfigurationSpace({"x": (0.0, 1.0)}), lambda config: config["x"])
    assert steps(mvela.optimize(problem, 400, selector=budget_selector())) == [(50, "pymoo")]


def test_too_small_a_budget_goes_to_the_single_best_solver_and_says_so():
    result = mvela.optimize(svm_problem(), 10, selector=budget_selector(), seed=0)
    assert steps(result) == [(0, "pymoo")]
    assert "too small" in result.decisions[0].reason
    assert "single best" in result.decisions[0].reason


def test_the_selector_is_consulted_again_at_each_checkpoint():
    selector = budget_selector(checkpoints=(0.1, 0.75), method="lhs")
    result = mvela.optimize(svm_problem(), 100, selector=selector, seed=0)
    assert steps(result) == [(25, "pymoo"), (75, "random")]
    assert result.history.proposers == ("lhs",) * 25 + ("pymoo",) * 50 + ("random",) * 25


@pytest.mark.parametrize(("earlier", "design"), [(10, 15), (40, 0)])
def test_a_warm_start_counts_towards_the_design(earlier, design):
    start = mvela.sample(svm_problem(), earlier, seed=0)
    result = mvela.optimize(svm_problem(), 100, warm_start=start, selector=budget_selector())
    assert steps(result) == [(design, "pymoo")]


def test_the_portfolio_limits_the_choice():
    options = {"selector": budget_selector(), "seed": 0}
    two = mvela.optimize(svm_problem(), 100, portfolio=["random", "optuna"], **options)
    assert steps(two) == [(25, "optuna")]
    assert steps(mvela.optimize(svm_problem(), 80, portfolio=["random"], **options)) == [
        (0, "random")
    ]


def test_without_a_budget_the_loop_goes_on():
    optimizer = mvela.Optimizer(svm_space(), selector=budget_selector(), seed=0)
    for _ in range(130):
        trial = optimizer.ask()
        optimizer.tell(trial, svm_loss(trial.config))
    assert steps(optimizer.result()) == [(25, "pymoo")]
    assert optimizer.result().stop_reason is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"design": 61}, r"design \(61\) exceeds the budget \(60\)"),
        ({"solver": "tpe"}, "Unknown solver 'tpe'"),
        ({"portfolio": ["smac", "tpe"]}, "Unknown solver 'tpe'"),
        ({"portfolio": []}, "portfolio is empty"),
        ({"solver": "smac", "portfolio": ["smac"]}, 'need solver="auto"'),
        ({"selector": mvela.Selector()}, "not fitted"),
        ({"selector": "file.npz"}, "selector must be a Selector"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"pop": 10}, "unexpected keyword argument 'pop'"),
    ],
)
def test_bad_options_fail_before_any_evaluation(options, message):
    objective = Recorder(svm_loss)
    with pytest.raises((TypeError, ValueError), match=message):
        mvela.optimize(mvela.Problem(svm_space(), objective), 60, **options)
    assert not objective.calls


def test_a_selector_that_needs_other_inputs_is_refused_before_any_evaluation():
    selector = budget_selector(sets=["ic"])
    selector.model.features[0] = "nbc.nn_nb.cor"
    with pytest.raises(ValueError, match=r"nbc\.nn_nb\.cor"):
        mvela.Optimizer(svm_space(), 60, selector=selector)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"budget": 100}, [(0, "optuna"), (25, "pymoo"), (75, "random")]),
        ({"budget": 20}, [(0, "optuna"), (15, "random")]),  # after 5 there are too few trials
        ({"budget": 20, "design": 4}, [(4, "optuna"), (15, "random")]),
        ({"budget": 20, "portfolio": ["pymoo", "random"]}, [(0, "pymoo"), (15, "random")]),
    ],
)
def test_an_opening_solver_runs_until_the_first_checkpoint_with_enough_trials(options, expected):
    selector = budget_selector(opening="optuna", checkpoints=(0.25, 0.75))
    assert steps(mvela.optimize(svm_problem(), selector=selector, seed=0, **options)) == expected
