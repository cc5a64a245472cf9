"""Constraints and several objectives."""

import ConfigSpace as cs
import numpy as np
import pytest
from matplotlib.figure import Figure

import mvela
from tests.spaces import Recorder

SQUARE = cs.ConfigurationSpace({"x": (0.0, 1.0), "y": (0.0, 1.0)})


def model(config):
    """Accuracy rises with x and falls with y, and the size rises with x."""
    return {"accuracy": config["x"] - config["y"], "size": 10 * config["x"]}


def limited(bounds=(None, 5), objective=model):
    return mvela.Problem(
        SQUARE, objective, metric="accuracy", maximize=True, constraints={"size": bounds}
    )


def traded(objective=model, **settings):
    return mvela.Problem(
        SQUARE, objective, metric=["accuracy", "size"], maximize=[True, False], **settings
    )


def run(problem, budget=30, **options):
    return mvela.optimize(problem, budget, **{"solver": "random", "seed": 0} | options)


@pytest.mark.parametrize("bounds", [(None, 5), (2, 5), (8, None)])
def test_the_best_trial_is_the_best_feasible_one_also_in_the_log_and_the_design(bounds, tmp_path):
    result = run(limited(bounds), log=tmp_path / "log")
    lower, upper = bounds[0] or 0, bounds[1] or 10
    inside = [t for t in result.trials if lower <= t.metrics["size"] <= upper]
    assert inside == [trial for trial in result.trials if trial.feasible] != result.trials
    assert result.best_value == max(trial.value for trial in inside)
    assert (result.errors, result.nearest_trial) == ([], None)
    assert np.nanmax(mvela.read_trials(tmp_path / "log").values) == result.best_value
    assert run(limited(bounds), log=tmp_path / "log").trials == result.trials
    design = mvela.sample(limited(bounds), 16, seed=0)
    assert design.to_frame()["feasible"].tolist() == (~design.failed).tolist()
    assert design.to_frame()["value"].notna().all()


@pytest.mark.parametrize("solver", ["auto", "smac", "optuna", "pymoo"])
def test_without_a_feasible_trial_the_result_says_so_and_shows_the_nearest(solver):
    result = run(limited((None, -1)), 14, solver=solver)
    assert (result.best_trial, result.front, result.stop_reason) == (None, [], "budget")
    assert result.nearest_trial.config["x"] == result.history.points[:, 0].min()
    assert "No trial is feasible" in repr(result)
    assert "breaks size <= -1" in repr(result)


def test_the_front_is_the_feasible_trials_that_none_dominates(tmp_path):
    result = run(traded(constraints={"size": (1, None)}), 60, log=tmp_path / "log")
    pairs = [(t.metrics["accuracy"], t.metrics["size"]) for t in result.trials if t.feasible]
    front = [(a, s) for a, s in pairs if not any(b > a and t < s for b, t in pairs)]
    front.sort(reverse=True)
    assert [(trial.value, trial.metrics["size"]) for trial in result.front] == front
    assert result.best_trial == result.front[0]
    sizes = [10, *(size for _, size in front)]
    area = sum((a + 1) * width for (a, _), width in zip(front, -np.diff(sizes), strict=True))
    assert result.hypervolume({"size": 10, "accuracy": -1}) == pytest.approx(area)
    assert not mvela.read_trials(tmp_path / "log", objective="size").maximize
    for sample in (result.history.head(3), mvela.read_trials(tmp_path / "log")):
        assert sample.other_objectives == ("size",)


def test_each_objective_has_its_own_features():
    result = run(traded(lambda c: (c["x"], abs(c["y"] - 0.5))), 60)
    assert result.history_of("size").values == pytest.approx(abs(result.history.points[:, 1] - 0.5))
    fits = {name: f["ela_meta.lin_simple.adj_r2"] for name, f in result.features().items()}
    assert fits["accuracy"] == pytest.approx(1)
    assert fits["size"] < 0.3


def test_a_warm_start_is_judged_by_the_new_bounds(tmp_path):
    before = run(limited(), log=tmp_path / "log")
    with pytest.raises(ValueError, match="has constraints="):
        run(limited((5, None)), log=tmp_path / "log")
    for start in (before.history, mvela.read_trials(tmp_path / "log")):
        after = run(limited((5, None)), 1, warm_start=start, seed=1)
        assert after.history.failed[:30].tolist() == (~before.history.failed).tolist()
    plain = mvela.sample(mvela.Problem(SQUARE, lambda config: 1.0, maximize=True), 3)
    with pytest.raises(ValueError, match="warm_start lacks a metric"):
        run(limited(), warm_start=plain)


@pytest.mark.parametrize(
    "settings",
    [{"metric": "accuracy", "constraints": {"sise": (0, 5)}}, {"metric": ["accuracy", "sise"]}],
)
def test_a_missing_key_stops_at_the_first_trial_which_is_not_paid_for_again(settings, tmp_path):
    objective, log = Recorder(model), tmp_path / "log"
    with pytest.raises(mvela.AllFailedError, match=r"no entry 'sise', only \['accuracy', 'size'"):
        run(mvela.Problem(SQUARE, objective, maximize=True, **settings), log=log)
    result = run(limited((None, 10), objective), 3, log=log)
    assert (len(objective.calls), result.history.failed.sum()) == (3, 0)


def test_a_constrained_metric_that_is_no_number_is_a_failure():
    sizes = iter([1, np.nan, "large", None, 1])
    result = run(limited(objective=lambda config: {"accuracy": 1, "size": next(sizes)}), 5)
    assert result.history.failed.tolist() == [False, True, True, True, False]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"constraints": {"size": (5, 1)}}, "crossed"),
        ({"constraints": {"size": 5}}, "lower and upper bound"),
        ({"constraints": {"size": (None, np.nan)}}, "lower and upper bound"),
        ({"constraints": {"size": (None, None)}}, "no finite bound"),
        ({"constraints": [("size", 0, 1)]}, "must be a Mapping"),
        ({"constraints": {"size": (0, 1)}, "metric": None}, "name the entry"),
        ({"metric": []}, "is empty"),
        ({"metric": ["a", "a"]}, "twice"),
        ({"metric": ["a", "b"], "maximize": [True]}, "one for each"),
        ({"metric": ["a", "b"], "maximize": [True, "no"]}, "True or False"),
    ],
)
def test_a_bad_goal_is_refused_before_any_trial(settings, message):
    for make in (
        lambda **s: mvela.Problem(SQUARE, model, **s),
        lambda **s: mvela.Optimizer(SQUARE, **s),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            make(**{"metric": "accuracy"} | settings)


class Climber:
    def __init__(self, space, *, seed, budget):
        self.rng, self.best, self.lowest = np.random.default_rng(seed), None, np.inf

    def ask(self):
        if self.best is None:
            return dict(zip("xy", self.rng.random(2), strict=True))
        return {n: np.clip(v + self.rng.normal(0, 0.1), 0, 1) for n, v in self.best.items()}

    def tell(self, config, cost):
        if cost < self.lowest:
            self.best, self.lowest = config, cost


def test_one_cost_leads_a_users_solver_to_the_bound_and_to_the_front():
    assert 0.45 < run(limited(), 150, solver=Climber).best_value <= 0.5
    assert min(t.config["y"] for t in run(traded(), 150, solver=Climber).front) < 0.02


def test_a_solver_may_ask_for_the_goal_and_the_whole_trials():
    heard = []

    class Thorough(Climber):
        def __init__(self, space, *, seed, budget, goal):
            super().__init__(space, seed=seed, budget=budget)
            self.goal = goal

        def tell_trial(self, trial):
            heard.append([*self.goal.costs(trial), *self.goal.violations(trial)])

    x, y = run(traded(constraints={"size": (None, 5)}), solver=Thorough).history.points.T
    assert heard == pytest.approx(np.c_[y - x, 10 * x, 2 * x - 1])


def test_infeasible_curves_do_not_get_the_feasible_ones_pruned():
    def train(config):
        for _ in range(config["epochs"]):
            yield model(config | {"y": 0})

    problem = mvela.Problem(
        SQUARE,
        train,
        metric="accuracy",
        maximize=True,
        constraints={"size": (None, 3)},
        fidelity=("epochs", 1, 5),
    )
    result = run(problem, pruner="median")
    assert result.best_value == max(t.config["x"] for t in result.trials if t.config["x"] <= 0.3)


def test_the_plot_shows_the_front_and_the_infeasible_trials():
    result = run(traded(constraints={"size": (None, 8)}))
    ax = mvela.report.plot_pareto_front(result, ["size", "accuracy"], ax=Figure().subplots())
    drawn = {dots.get_label(): dots.get_offsets().tolist() for dots in ax.collections}
    assert drawn["front"] == [[trial.metrics["size"], trial.value] for trial in result.front]
    assert len(drawn["infeasible"]) == 30 - len(drawn["trial"]) == result.history.failed.sum()
    with pytest.raises(ValueError, match="several objectives"):
        mvela.report.plot_pareto_front(run(limited()))
