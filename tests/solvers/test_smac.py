import copy

import numpy as np
import pytest
from ConfigSpace import Configuration
from smac import HyperparameterOptimizationFacade as Facade
from smac import Scenario
from smac.runhistory import TrialInfo, TrialValue

import mvela
from mvela.solvers.smac import SmacSolver, components
from mvela.solvers.smac.stand_in import StandIn
from mvela.space import Layout
from tests.spaces import svm_loss, svm_problem, svm_space


@pytest.mark.filterwarnings("ignore")
def test_the_adapter_proposes_what_the_stock_facade_proposes(tmp_path):
    """The facade keeps its own forest, selector and intensifier, and works on the user's space.

    It is given only the parts that are meant to differ: the first trials, the order of the local
    search's start points, and the scale of the costs.
    """
    space, budget = svm_space(), 24
    scenario = Scenario(
        copy.deepcopy(space), output_directory=tmp_path, deterministic=True, n_trials=budget, seed=3
    )
    maximizer = Facade.get_acquisition_maximizer(scenario)
    maximizer._local_search = components.OrderedLocalSearch(scenario.configspace, seed=3)
    stock = Facade(
        scenario,
        acquisition_maximizer=maximizer,
        runhistory_encoder=components.UnitCostEncoder(scenario),
        initial_design=Facade.get_initial_design(scenario, n_configs=0),
        logging_level=False,
    )
    ours = SmacSolver(Layout(space), budget, seed=3)
    start = mvela.sample(svm_problem(), 10, seed=0)
    for point, cost in zip(start.points, start.costs, strict=True):
        vector = StandIn(start.layout).configuration(point).get_array()
        earlier = Configuration(scenario.configspace, vector=vector)
        stock.tell(TrialInfo(earlier, seed=0), TrialValue(cost))
        ours.tell(point, cost)
    origins = set()
    for _ in range(budget):
        trial, proposal = stock.ask(), ours.ask()
        np.testing.assert_array_equal(proposal.handle.get_array(), trial.config.get_array())
        origins.add(trial.config.origin)
        cost = svm_loss(trial.config)
        stock.tell(trial, TrialValue(cost), save=False)
        ours.tell(proposal.point, cost, proposal.handle)
    assert any("Local Search" in origin for origin in origins)
