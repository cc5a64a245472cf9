import json

import ConfigSpace as cs
import optuna
import pytest
from click.testing import CliRunner

import mvela
from mvela.cli import main
from mvela.integrations import MvelaSampler
from mvela.selection import default_selector
from tests.spaces import svm_problem, svm_space

THESIS_SOLVERS = ["smac", "optuna", "pymoo", "random"]
LINE = mvela.Problem(cs.ConfigurationSpace({"x": (0.0, 1.0)}), lambda config: config["x"])


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_the_default_selector_has_seen_the_thesis_sizes():
    model = default_selector().model
    highest = dict(zip(model.features, model.ranges[2], strict=True))
    largest_dimension = 14  # of the thesis's problems
    assert highest["run.rows"] >= 50 * largest_dimension
    assert highest["run.budget_left"] >= 50 * largest_dimension


@pytest.mark.parametrize(
    ("portfolio", "best"),
    [(THESIS_SOLVERS, "smac"), (THESIS_SOLVERS[1:], "optuna"), (["random", "pymoo"], "pymoo")],
)
def test_a_smaller_portfolio_gets_its_own_best_solver(portfolio, best):
    design = mvela.sample(svm_problem(), 150, seed=0)
    assert mvela.recommend(design, 300, portfolio=portfolio).solver == best


def test_the_thesis_draws_50_random_points_a_parameter_and_then_picks_once():
    result = mvela.optimize(LINE, 104, selector="thesis", portfolio=["pymoo", "random"], seed=0)
    [decision] = result.decisions
    assert (decision.evaluations, decision.solver) == (50, "pymoo")
    assert result.history.proposers[:51] == ("random",) * 50 + ("pymoo",)


def test_advice_by_the_thesis_is_among_its_four_solvers():
    design = mvela.sample(svm_problem(), 60, seed=0)
    advice = mvela.recommend(design, 100, selector=" Thesis")
    assert (advice.solver, set(advice.scores)) == ("smac", set(THESIS_SOLVERS))
    assert set(mvela.explain(design, selector="thesis").advice.scores) == set(THESIS_SOLVERS)


def test_the_sampler_takes_the_name():
    def proposals(**options):
        study = optuna.create_study(sampler=MvelaSampler(0, space=LINE.space, **options))
        study.optimize(lambda trial: trial.suggest_float("x", 0, 1), 20)
        return [trial.params["x"] for trial in study.trials]

    assert sum(x < 0.1 for x in proposals(selector="thesis")) < 7  # it is still in its design
    assert proposals(selector="thesis") != proposals()


def test_the_commands_take_the_name(tmp_path):
    log, space = tmp_path / "run.jsonl", tmp_path / "space.yaml"
    mvela.write_space(svm_space(), space)
    line = "optimize tests.spaces:svm_loss --budget 26 --selector thesis --json"
    printed = invoke(*line.split(), "--space", space, "--log", log)
    assert [d["evaluations"] for d in json.loads(printed.stdout)["decisions"]] == [13]
    report = json.loads(invoke("analyze", log, "--selector", "thesis", "--json").stdout)
    assert set(report["advice"]["scores"]) == set(THESIS_SOLVERS)


def test_a_study_takes_the_name(tmp_path):
    settings = {
        "problems": {"source": "bbob", "function": 1, "dimension": 2},
        "solvers": [{"solver": "auto", "selector": "thesis"}],
        "budgets": 26,
        "results": "results",
    }
    study = mvela.study.Study.from_dict(settings, tmp_path)
    assert mvela.study.run(study, workers=1).done == 1
    results = mvela.study.collect(study)
    history = results.sample(results.runs["problem"].iloc[0], "auto")
    assert history.proposers == ("random",) * 13 + ("smac",) * 13


@pytest.mark.parametrize(
    "call",
    [
        lambda name: mvela.Optimizer(svm_space(), selector=name),
        lambda name: mvela.recommend(mvela.sample(LINE, 3), 10, selector=name),
        lambda name: MvelaSampler(selector=name),
    ],
)
def test_another_name_is_refused_at_once(call):
    with pytest.raises(ValueError, match=r"Selector or 'thesis', got 'mine.npz'.*Selector.load"):
        call("mine.npz")


def test_a_team_that_is_not_rated_stands_for_its_members():
    advice = mvela.recommend(mvela.sample(LINE, 20, seed=0), 50, portfolio=["gp+smac", "random"])
    assert set(advice.scores) == {"gp", "smac", "random"}
