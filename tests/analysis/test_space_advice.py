import math

import ConfigSpace as cs
import numpy as np
import pytest

import mvela
from mvela.analysis.space_advice import advise_on_space
from mvela.analysis.variance_shares import main_effects
from tests.spaces import random_space


def advice_on(ranges, objective, solver="random", trials=80, **options):
    space = cs.ConfigurationSpace(ranges) if isinstance(ranges, dict) else ranges
    problem = mvela.Problem(space, objective, **options)
    history = mvela.optimize(problem, trials, solver=solver, seed=0).history
    return advise_on_space(history), history


def shares_of(advice):
    return {measure.name: measure.value for measure in advice.importance}


@pytest.mark.parametrize("solver", ["gp", "optuna", "random"])
@pytest.mark.parametrize(("optimum", "side"), [(3.3, "upper"), (1.7, "lower")])
def test_a_cut_range_is_named_with_its_side(solver, optimum, side):
    ranges = {"x": (2.0, 3.0), "y": (2.0, 3.0)}
    advice, _ = advice_on(
        ranges,
        lambda c: -((c["x"] - optimum) ** 2) - (c["y"] - 2.5) ** 2,
        solver,
        40,
        maximize=True,
    )
    assert advice.widen == {"x": side}
    assert advice.space["x"].lower < optimum < advice.space["x"].upper
    assert advice.bounds["x"] == ((2.0, 1.5) if side == "lower" else (3.0, 3.5))


def test_an_intact_space_stays_as_it_is():
    ranges = {"x": (2.0, 3.0), "y": (2.0, 3.0)}
    advice, history = advice_on(ranges, lambda c: (c["x"] - 2.7) ** 2 + (c["y"] - 2.4) ** 2)
    assert advice.space is history.space
    assert not (advice.widen or advice.freeze or advice.at_limit)


def test_a_crowded_bound_is_not_enough():
    rng = np.random.default_rng(0)
    space = cs.ConfigurationSpace({"x": (2.0, 3.0), "idle": (2.0, 3.0)})
    early = [{"x": x, "idle": idle} for x, idle in rng.uniform(2, 3, (30, 2))]
    late = [{"x": x, "idle": 3.0} for x in rng.normal(2.5, 0.03, 30)]
    values = [(config["x"] - 2.5) ** 2 for config in early + late]
    advice = advise_on_space(mvela.Sample.from_records(space, early + late, values))
    assert not advice.widen
    assert advice.freeze == {"idle": 3.0}


def test_noise_alone_changes_nothing():
    rng = np.random.default_rng(0)
    advice, history = advice_on(dict.fromkeys("abcd", (2.0, 3.0)), lambda c: rng.normal())
    assert advice.space is history.space
    assert not advice.importance


def test_a_natural_limit_is_reported_and_kept():
    ranges = {"subsample": (0.2, 1.0), "layers": (1, 6), "x": (2.0, 3.0)}
    advice, _ = advice_on(
        ranges, lambda c: c["layers"] / 5 - c["subsample"] + 4 * (c["x"] - 2.5) ** 2
    )
    assert advice.at_limit == {"subsample": "upper", "layers": "lower"}
    assert not advice.widen


def test_a_grid_gets_further_levels():
    space = cs.ConfigurationSpace({"x": (2.0, 3.0)})
    space.add(cs.OrdinalHyperparameter("width", [16, 32, 64]))
    advice, _ = advice_on(space, lambda c: (c["x"] - 2.5) ** 2 + 10 / c["width"])
    assert advice.space["width"].sequence == (16, 32, 64, 128)


def test_the_advised_space_leads_to_a_better_value_with_all_old_trials():
    def loss(config):
        return (math.log10(config["lr"]) + 1.3) ** 2 + (config["x"] - 2.5) ** 2

    ranges = {"lr": cs.Float("lr", (1e-4, 1e-2), log=True), "x": (2.0, 3.0), "idle": (2.0, 3.0)}
    advice, history = advice_on(ranges, loss)
    assert (advice.widen, list(advice.freeze)) == ({"lr": "upper"}, ["idle"])
    problem = mvela.Problem(advice.space, loss)
    result = mvela.optimize(problem, 15, solver="gp", warm_start=history, seed=0)
    assert result.history.configs[:80] == history.configs
    assert result.best_value < 0.1 < 0.49 < history.values.min()


def test_what_a_rule_depends_on_is_not_frozen():
    space = cs.ConfigurationSpace(dict.fromkeys(["x", "parent", "child", "ruled"], (2.0, 3.0)))
    space.add(cs.GreaterThanCondition(space["child"], space["parent"], 2.05))
    space.add(cs.ForbiddenGreaterThanClause(space["ruled"], 2.95))
    advice, _ = advice_on(space, lambda c: (c["x"] - 2.5) ** 2, trials=120)
    assert list(advice.freeze) == ["child"]


def test_main_effects_are_those_of_a_sum_with_a_branch():
    rng = np.random.default_rng(0)
    a, b, idle = rng.random((3, 100_000))
    branch = (rng.random(100_000) < 0.25).astype(float)
    costs = a + branch * (1 + 2 * (b - 0.5))
    masked = np.c_[a, branch, np.where(branch, b, np.nan), idle]
    expected = [1 / 12, 0.25 * 0.75, 0.25 * 4 / 12, 0]
    assert main_effects(masked, costs, 50) == pytest.approx(expected, rel=0.04, abs=2e-4)


@pytest.mark.parametrize("solver", ["gp", "random"])
def test_importance_is_that_among_good_settings(solver):
    """`broken` explains most of the whole variance, and nothing within the best tenth."""
    space = cs.ConfigurationSpace({"x": (2.0, 3.0), "idle": (2.0, 3.0), "broken": [False, True]})
    space.add(cs.Float("child", (2.0, 3.0)))
    space.add(cs.EqualsCondition(space["child"], space["broken"], True))
    advice, _ = advice_on(space, lambda c: c["x"] + 3 * c.get("child", 0), solver)
    shares = shares_of(advice)
    assert sum(shares.values()) == pytest.approx(1)
    assert shares["x"] > 0.8
    assert shares["child"] + shares["broken"] < 0.02


def test_too_little_gives_no_advice():
    for objective, trials in ((lambda c: c["x"], 19), (lambda c: 1.0, 30)):
        advice, history = advice_on({"x": (2.0, 3.0)}, objective, trials=trials)
        assert advice.space is history.space
        assert not advice.importance


@pytest.mark.parametrize("seed", range(8))
def test_any_space_with_failures_can_be_continued(seed):
    def loss(config):
        if config.get("offset") == 2:
            return math.nan
        return 1e200 * (config.get("offset", 0) - config.get("count", 0) + config.get("bell", 0))

    advice, history = advice_on(random_space(seed), loss, trials=60)
    problem = mvela.Problem(advice.space, loss)
    result = mvela.optimize(problem, 3, solver="random", warm_start=history, seed=1)
    assert result.history.configs[: len(history)] == history.configs
    assert all(0 <= m.low <= m.value <= m.high <= 1 + 1e-9 for m in advice.importance)
