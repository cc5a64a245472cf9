import copy
import math

import ConfigSpace as cs
import numpy as np
import pytest
from smac import HyperparameterOptimizationFacade as Facade
from smac import Scenario
from smac.runhistory import TrialInfo, TrialValue
from smac.utils.configspace import get_one_exchange_neighbourhood

import mvela
from mvela.core.space import Layout
from mvela.solvers.smac import SmacSolver, components, draws
from mvela.solvers.smac.search import OrderedLocalSearch
from mvela.solvers.smac.stand_in import StandIn
from tests.spaces import svm_loss, svm_space


def flat_space():
    space = cs.ConfigurationSpace({"x": (0.0, 1.0), "few": (1, 4), "many": (0, 300), "1": ["a"]})
    space.add(
        cs.Float("rate", (1e-4, 1), log=True),
        cs.Integer("few_log", (1, 6), log=True),
        cs.Integer("tight_log", (1, 10), log=True),  # its neighbourhood sometimes gives up
        cs.Integer("many_log", (7, 2981), log=True),
        cs.Categorical("pair", ["a", "b"]),
        cs.Categorical("letter", list("abcdefg")),
        cs.OrdinalHyperparameter("size", [1, 2, 4, 8]),
    )
    return space


def conditional_space():
    space = flat_space()
    space.add(
        cs.InCondition(space["rate"], space["letter"], list("abcde")),
        cs.GreaterThanCondition(space["many"], space["x"], 0.1),
    )
    return space


def bowl(config):
    numbers = [math.log1p(value) for value in config.values() if not isinstance(value, str)]
    return sum((number - 1) ** 2 for number in numbers) + (config["letter"] != "c")


CASES = {
    "flat": (flat_space, bowl),
    "conditional, with plateaus": (conditional_space, lambda config: bowl(config) // 15),
    "forbidden clauses": (svm_space, svm_loss),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", CASES)
def test_the_adapter_proposes_what_the_stock_facade_proposes(case, tmp_path):
    """The facade keeps its own model, search, selector and intensifier, on the user's space.

    It is given only the parts that are meant to differ: the first trials, the order of the local
    search's start points, and the scale of the costs.
    """
    make_space, loss = CASES[case]
    space, budget = make_space(), 24
    scenario = Scenario(
        copy.deepcopy(space), output_directory=tmp_path, deterministic=True, n_trials=budget, seed=3
    )
    maximizer = Facade.get_acquisition_maximizer(scenario)
    maximizer._local_search = OrderedLocalSearch(scenario.configspace, seed=3)
    stock = Facade(
        scenario,
        acquisition_maximizer=maximizer,
        runhistory_encoder=components.UnitCostEncoder(scenario),
        initial_design=Facade.get_initial_design(scenario, n_configs=0),
        logging_level=False,
    )
    ours = SmacSolver(Layout(space), budget, seed=3)
    start = mvela.sample(mvela.Problem(space, loss), 30, seed=0)
    for point, cost in zip(start.points, start.costs, strict=True):
        vector = StandIn(start.layout).configuration(point).get_array()
        earlier = cs.Configuration(scenario.configspace, vector=vector)
        stock.tell(TrialInfo(earlier, seed=0), TrialValue(cost))
        ours.tell(point, cost)
    origins = set()
    for _ in range(budget):
        trial, proposal = stock.ask(), ours.ask()
        np.testing.assert_allclose(proposal.handle.get_array(), trial.config.get_array(), 0, 1e-14)
        origins.add(trial.config.origin)
        cost = loss(trial.config)
        stock.tell(trial, TrialValue(cost), save=False)
        ours.tell(proposal.point, cost, proposal.handle)
    assert any("Local Search" in origin for origin in origins)


@pytest.mark.parametrize("make_space", [flat_space, conditional_space])
def test_random_vectors_are_configspaces_and_leave_its_generator_alike(make_space):
    space = StandIn(Layout(make_space())).space
    twin = copy.deepcopy(space)
    for count in (703, 12):
        expected = [configuration.get_array() for configuration in twin.sample_configuration(count)]
        found = draws.random_vectors(space, draws.describe(space), count)
        np.testing.assert_allclose(found, expected, 0, 1e-14)
    assert space.random.rand() == twin.random.rand()


def test_neighbourhoods_are_configspaces_also_where_it_gives_up():
    space = StandIn(Layout(flat_space())).space
    space.seed(0)
    endings = set()
    for seed, start in enumerate(space.sample_configuration(300)):
        spread, expected, raised = (0.005, 0.05, 0.4)[seed % 3], [], False
        try:
            for neighbour in get_one_exchange_neighbourhood(start, seed, stdev=spread):
                expected.append(neighbour.get_array())
        except ValueError:
            raised = True
        at = start.get_array().copy()
        columns, values, gave_up = draws.neighbourhood(at, draws.describe(space), seed, spread)
        found = np.tile(at, (len(columns), 1))
        found[np.arange(len(columns)), columns] = values
        np.testing.assert_allclose(found, np.reshape(expected, (-1, len(at))), 0, 1e-14)
        assert gave_up == raised
        endings.add(gave_up)
    assert endings == {False, True}


def test_priors_weights_and_forbidden_clauses_are_left_to_smac():
    normal = cs.Float("x", (0, 1), distribution=cs.Normal(0.5, 0.1))
    weighted = cs.Categorical("c", ["a", "b"], weights=[1, 3])
    for parameter in (normal, weighted):
        assert draws.describe(cs.ConfigurationSpace({parameter.name: parameter})) is None
    assert draws.describe(StandIn(Layout(svm_space())).space) is None
