import math

import ConfigSpace as cs
import numpy as np
import pytest
from smac import HyperparameterOptimizationFacade as Facade, Scenario
from smac.runhistory import RunHistory

import mvela
from mvela.solvers import smac
from mvela.solvers.smac import SmacSolver, log_scaled

BOX = cs.ConfigurationSpace(dict.fromkeys("wxyz", (0.0, 1.0)))


def bowl(config):
    return sum((config[name] - 0.3) ** 2 for name in "wxyz")


def proposals(loss, count, space=BOX, seed=0, **options):
    solver, configs = SmacSolver(space, seed=seed, budget=count, **options), []
    for _ in range(count):
        configs.append(solver.ask())
        solver.tell(configs[-1], loss(configs[-1]))
    return configs


def test_costs_without_wide_gaps_get_the_scale_of_smacs_own_encoder(tmp_path):
    costs, history = np.random.default_rng(0).uniform(-3, 8, 50), RunHistory()
    for cost, vector in zip(costs, np.random.default_rng(1).random((50, 4)), strict=True):
        history.add(cs.Configuration(BOX, vector=vector), cost, seed=0)
    encoder = Facade.get_runhistory_encoder(Scenario(BOX, output_directory=tmp_path))
    encoder.runhistory = history
    np.testing.assert_allclose(log_scaled(costs), encoder.transform()[1][:, 0], atol=1e-8)


def test_the_forest_has_the_settings_of_smacs_facade(tmp_path, monkeypatch):
    forests, train = [], smac.RandomForest.train
    monkeypatch.setattr(
        smac.RandomForest, "train", lambda f, *data: forests.append(train(f, *data))
    )
    proposals(bowl, 8)
    stock = Facade.get_model(Scenario(BOX, output_directory=tmp_path)).meta
    differing = {key for key in stock if not np.array_equal(stock[key], forests[0].meta[key])}
    assert differing == {"max_leaf_nodes", "n_jobs", "random_state"}


@pytest.mark.parametrize("penalty", [1e10, 1e100, 1e308])
@pytest.mark.parametrize("limit", [0.8, 0.35])  # a fifth of the space, and most of it
def test_a_huge_penalty_gives_the_same_run_as_a_failure(penalty, limit):
    def run(bad):
        return proposals(lambda c: bad if c["x"] > limit else bowl(c), 40, initial_points=16)

    assert run(penalty) == run(math.inf)


def test_the_search_leaves_a_point_that_has_an_inactive_parameter():
    """Ten active numbers are too many for random candidates to come near the best trial."""
    names = [f"x{number}" for number in range(10)]
    space = cs.ConfigurationSpace(dict.fromkeys([*names, "extra"], (0.0, 1.0)) | {"on": [0, 1]})
    space.add(cs.EqualsCondition(space["extra"], space["on"], 1))
    problem = mvela.Problem(space, lambda c: 5 * c["on"] + sum((c[n] - 0.1) ** 2 for n in names))
    start = mvela.sample(problem, 60, seed=0)
    result = mvela.optimize(problem, 100, solver="smac", warm_start=start, seed=0)
    assert "extra" not in result.best_config
    assert result.best_value < start.costs.min() / 3


def test_no_proposal_is_forbidden_though_the_optimum_is():
    space = cs.ConfigurationSpace(dict.fromkeys("wxyz", (0.0, 1.0)))
    space.add(cs.ForbiddenLessThanClause(space["x"], 0.5))
    assert min(config["x"] for config in proposals(bowl, 50, space)) >= 0.5


@pytest.mark.parametrize(
    ("options", "sizes"),
    [({}, list(range(10, 40, 3))), ({"initial_points": 25, "retrain_after": 5}, [25, 30, 35])],
)
def test_when_the_forest_is_trained(options, sizes, monkeypatch):
    found = []
    monkeypatch.setattr(smac, "log_scaled", lambda y: found.append(len(y)) or log_scaled(y))
    proposals(bowl, 40, random_share=0, **options)
    assert found == sizes


def test_only_random_proposals_ignore_the_costs():
    def ignores_costs(share):
        return proposals(bowl, 20, random_share=share) == proposals(
            lambda config: -bowl(config), 20, random_share=share
        )

    assert ignores_costs(1)
    assert not ignores_costs(0.2)


@pytest.mark.parametrize("options", [{"trees": 3}, {"noisy": True}])
def test_the_forests_settings_change_the_run(options):
    assert proposals(bowl, 20, **options) != proposals(bowl, 20)


@pytest.mark.parametrize(
    "options", [{"initial_points": -1}, {"trees": 0}, {"retrain_after": 1.5}, {"random_share": 2}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        SmacSolver(BOX, seed=0, budget=10, **options)
