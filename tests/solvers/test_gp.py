import ConfigSpace as cs
import numpy as np
import pytest
from scipy.spatial.distance import pdist

import mvela
from mvela.models import history as model
from mvela.solvers.gp import GpSolver
from tests.spaces import assert_legal, svm_loss, svm_problem, svm_space

SQUARE = cs.ConfigurationSpace({"x": (0.0, 1.0), "y": (0.0, 1.0)})
CUBE = cs.ConfigurationSpace(dict.fromkeys("abcdef", (0.0, 1.0)))


def bowl(centre, sign=1):
    def objective(config):
        return sign * sum((value - centre) ** 2 for value in config.values())

    return mvela.Problem(CUBE, objective, maximize=sign < 0)


def test_it_finds_the_optimum_of_a_mixed_conditional_space():
    result = mvela.optimize(svm_problem(), 60, solver="gp", seed=0)
    assert result.best_config["kernel"] == "rbf"
    assert result.best_value < 0.01  # the lowest is 0
    assert set(result.history.proposers) == {"gp"}


def test_the_values_of_inactive_parameters_do_not_change_the_model():
    trials = mvela.sample(svm_problem(), 20, seed=0)
    other = trials.layout.relax(trials.masked, np.random.default_rng(1))
    cube = mvela.core.space.cube.Cube(trials.layout)
    first, second = (
        model.coordinates(cube, trials.layout.mask(p))[0] for p in (trials.points, other)
    )
    assert (other != trials.points).any()
    assert (first == second).all()


def test_outstanding_trials_are_spread_out():
    start = mvela.sample(mvela.Problem(SQUARE, lambda c: np.sin(9 * c["x"]) * c["y"]), 6, seed=0)
    optimizer = mvela.Optimizer(SQUARE, solver="gp", warm_start=start, seed=0)
    assert pdist([list(optimizer.ask().config.values()) for _ in range(5)]).min() > 0.02


def test_a_long_history_is_cut_to_its_best_and_a_spread_of_the_rest():
    costs = np.random.default_rng(0).random(5000)
    rows = model.modelled_rows(costs)
    assert len(set(rows)) == model.MAX_ROWS
    assert set(np.argsort(costs)[:150]) < set(rows)
    start = mvela.sample(bowl(0.3), 5000, seed=0)
    result = mvela.optimize(bowl(0.3), 10, solver="gp", warm_start=start, seed=0)
    assert result.best_value < start.values.min() / 2


def test_solvers_take_turns_on_one_history():
    result = mvela.optimize(svm_problem(), 9, solver="gp+optuna", design=3, seed=0)
    assert result.history.proposers == ("sobol",) * 3 + ("gp", "optuna") * 3


def test_earlier_runs_are_weighted_by_their_likeness_and_speed_up_the_search():
    alike = mvela.sample(bowl(0.8, sign=-1), 200, seed=0)  # each run has its own direction
    unlike = [mvela.sample(bowl(centre), 60, seed=1) for centre in (0.1, 0.2)]
    flat = mvela.sample(mvela.Problem(CUBE, lambda config: 1.0), 5, seed=0)
    helped = mvela.optimize(bowl(0.79), 12, solver="gp", earlier=[*unlike, flat, alike], seed=0)
    alone = mvela.optimize(bowl(0.79), 12, solver="gp", seed=0)
    assert helped.history.proposers[:2] == ("earlier", "earlier")
    assert helped.earlier_weights == pytest.approx([0, 0, 0, 1], abs=0.05)
    assert helped.best_value < alone.best_value / 3


def test_misleading_earlier_runs_lose_their_weight():
    misleading = [mvela.sample(bowl(0.1), 60, seed=seed) for seed in range(3)]
    result = mvela.optimize(bowl(0.8), 40, solver="gp", earlier=misleading, seed=0)
    assert result.best_value < 0.02
    assert sum(result.earlier_weights) < 0.2


@pytest.mark.parametrize("solver", ["auto", "smac", "optuna", "pymoo"])
def test_every_solver_starts_from_earlier_runs_and_repeats_nothing(solver):
    earlier = [mvela.sample(svm_problem(), 30, seed=seed) for seed in range(2)]
    result = mvela.optimize(svm_problem(), 8, solver=solver, earlier=earlier, seed=0)
    assert result.history.proposers[0] == "earlier"
    assert result.best_value <= np.quantile(earlier[0].values, 0.1)
    for config in result.history.configs:
        assert_legal(svm_space(), config)
    again = mvela.optimize(
        svm_problem(), 8, solver=solver, earlier=earlier, warm_start=result.history
    )
    assert len({repr(config) for config in again.history.configs}) == 16


def test_an_earlier_run_on_another_space_is_named():
    runs = [mvela.sample(svm_problem(), 5, seed=0), mvela.sample(bowl(0), 5, seed=0)]
    with pytest.raises(ValueError, match=r"earlier\[1\] does not fit the space"):
        mvela.optimize(mvela.Problem(svm_space(), svm_loss), 5, earlier=runs)


def test_under_a_time_limit_it_prefers_quick_trials_of_equal_promise():
    def mean_log_seconds(time_limit):
        solver, logs = GpSolver(CUBE, seed=0, budget=None, time_limit=time_limit), []
        for _ in range(30):
            config = solver.ask()
            logs.append(7 * config["a"])
            cost = sum((config[name] - 0.3) ** 2 for name in "bcdef")
            solver.tell(config, cost, mvela.Trial(0, config, seconds=np.exp(logs[-1])))
        return np.mean(logs[10:])

    assert mean_log_seconds(60.0) < mean_log_seconds(None) - 1


def test_a_solver_that_names_the_time_limit_is_given_it():
    limits = []

    class Timed(GpSolver):
        def __init__(self, space, *, seed, budget, time_limit):
            super().__init__(space, seed=seed, budget=budget)
            limits.append(time_limit)

    mvela.optimize(bowl(0.3), 2, solver=Timed, time_limit=50)
    mvela.optimize(bowl(0.3), 2, solver=Timed)
    assert limits == [50, None]
