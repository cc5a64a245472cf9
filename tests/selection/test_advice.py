import dataclasses
import math

import ConfigSpace as cs
import numpy as np
import pytest

import mvela
from mvela.selection import gain_model
from mvela.selection.forecast import Forecast

SQUARE = cs.ConfigurationSpace({"x": (-4.0, 4.0), "y": (-4.0, 4.0)})


def bowl(config):
    return (config["x"] - 1) ** 2 + 4 * config["y"] ** 2


def random_trials(objective=bowl, count=60, space=SQUARE, seed=0):
    return mvela.sample(mvela.Problem(space, objective), count, method="random", seed=seed)


def with_values(sample, values, **options):
    return mvela.Sample.from_records(sample.space, sample.configs, values, **options)


def test_the_chance_of_any_gain_follows_the_law_of_records():
    """After n random trials, one of the next b is the best with the probability b / (n + b)."""
    space = cs.ConfigurationSpace({f"x{i}": (-1.0, 1.0) for i in range(5)})
    samples = [
        random_trials(lambda c: sum(v**2 for v in c.values()), 50, space, seed) for seed in range(8)
    ]
    model = gain_model.shipped_model()
    X = np.array([[each.inputs[name] for name in model.inputs] for each in map(Forecast, samples)])
    for budget in (10, 50, 200):
        chance = model.chances(X, budget)[:, gain_model.SHOWN_SPREAD, 0].mean()
        assert chance == pytest.approx(budget / (50 + budget), abs=0.15)


def test_a_finished_search_is_told_from_one_that_has_just_begun():
    wide = cs.ConfigurationSpace({f"x{i}": (-4.0, 4.0) for i in range(12)})
    hard = mvela.Problem(wide, lambda c: sum((v - 1) ** 2 for v in c.values()))
    begun = mvela.advise(mvela.optimize(hard, 20, solver="gp", seed=0).history, 50)
    history = mvela.optimize(mvela.Problem(SQUARE, bowl), 80, solver="gp", seed=0).history
    finished = mvela.advise(history, 50)
    assert begun.chance > 0.6
    assert begun.gain[1] > begun.worthwhile_gain
    assert finished.chance < 0.1
    assert finished.gain[2] < finished.worthwhile_gain
    assert not finished.is_undirected


def test_gains_are_in_order_and_grow_with_the_budget():
    forecast = Forecast(random_trials())
    gains = np.array([forecast.gain(budget) for budget in (1, 10, 100, 1000)])
    assert gains.min() == 0
    assert (np.diff(gains, axis=0) >= 0).all()
    assert (np.diff(gains, axis=1) >= 0).all()
    assert gains[-1, 1] > 0


@pytest.mark.parametrize("factor", [1e-200, 1e3, 1e200])
def test_the_gain_is_in_the_users_units(factor):
    sample = random_trials()
    scaled = Forecast(with_values(sample, sample.values * factor))
    assert np.divide(scaled.gain(100), factor) == pytest.approx(Forecast(sample).gain(100), 1e-3)


def test_an_accuracy_gets_the_forecast_of_its_error_rate():
    sample = random_trials(lambda config: 0.05 + bowl(config) / 200)
    accuracy = with_values(sample, 1 - sample.values, maximize=True)
    assert mvela.advise(accuracy, 80).gain == pytest.approx(mvela.advise(sample, 80).gain, 1e-3)


def test_failures_use_up_their_share_of_the_budget():
    sample = random_trials(count=120)
    values = np.where(np.arange(120) % 2, sample.values, np.nan)
    failing, clean = Forecast(with_values(sample, values)), Forecast(sample.take(slice(1, None, 2)))
    assert failing.gain(200) == pytest.approx(clean.gain(100), rel=0.05)


def test_noise_is_named_only_where_there_is_some():
    sample, rng = random_trials(count=150), np.random.default_rng(0)
    noisy = mvela.advise(with_values(sample, sample.values + rng.normal(0, 6, 150)), 50)
    assert noisy.within_noise >= 3
    assert 2 < noisy.noise < 9
    clean = mvela.advise(sample, 50)
    assert (clean.within_noise, math.isnan(clean.noise), clean.is_undirected) == (0, True, True)


def test_repeated_runs_measure_the_noise():
    x, rng = np.repeat(np.linspace(0, 1, 12), 20), np.random.default_rng(0)
    table = {"x": x, "loss": x + rng.normal(0, 0.5, len(x))}
    advice = mvela.advise(mvela.read_trials(table, objective="loss", maximize=False), 50)
    assert advice.noise == pytest.approx(0.5, rel=0.15)
    assert advice.within_noise > 1


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda s: s.head(19), "there are 19"),
        (lambda s: with_values(s, np.ones(len(s))), "All values are equal"),
        (lambda s: s.take(np.argsort(s.values)), "sorted by their value"),
        (lambda s: s.take(np.argsort(-s.values)), "sorted by their value"),
        (lambda s: s.take(np.argsort(s.points[:, 1])), "in the order of y"),
        (lambda s: dataclasses.replace(s, left_out={"pruned": 9}), "9 trials stopped short"),
        (lambda s: dataclasses.replace(s, other_objectives=("size",)), "several objectives"),
    ],
)
def test_a_history_unlike_those_tested_gets_no_forecast(change, reason):
    advice = mvela.advise(change(random_trials()), 50)
    assert np.isnan([*advice.gain, advice.chance]).all()
    assert reason in advice.withheld["gain"]


def test_a_budget_for_which_the_forecast_did_not_hold_gets_none():
    assert "up to 200" in mvela.advise(random_trials(), 201).withheld["gain"]


def test_a_table_of_several_fidelities_gets_no_forecast():
    table = random_trials().to_frame()[["x", "y", "value"]].assign(budget=[1, 9] * 30)
    sample = mvela.read_trials(table, objective="value", maximize=False, fidelity=9)
    assert "30 trials stopped short" in mvela.advise(sample, 50).withheld["gain"]


def test_a_space_that_is_used_up_has_nothing_to_gain():
    problem = mvela.Problem(cs.ConfigurationSpace({"k": (0, 29)}), lambda c: (c["k"] - 9) ** 2)
    advice = mvela.advise(mvela.optimize(problem, 40, solver="random", seed=0).history, 50)
    assert (advice.solver, advice.gain, advice.chance) == (None, (0, 0, 0), 0)


def test_constraints_and_other_objectives_keep_the_space_from_harm():
    def objective(config):  # y does nothing for the loss
        return {"loss": (config["x"] - 7) ** 2, "size": config["y"]}

    def advice(**goal):
        problem = mvela.Problem(SQUARE, objective, **goal)
        return mvela.advise(mvela.optimize(problem, 80, solver="random", seed=0).history, 50)

    assert advice(metric="loss").widen == {"x": "upper"}
    constrained = advice(metric="loss", constraints={"size": (None, 2)})
    assert (constrained.widen, constrained.freeze) == ({"x": "upper"}, {})
    assert constrained.space["y"] == SQUARE["y"]
    assert list(constrained.withheld) == ["freeze"]
    several = advice(metric=["loss", "size"])
    assert (several.space, set(several.withheld)) == (SQUARE, {"gain", "widen", "freeze"})


@pytest.mark.parametrize(
    "space",
    [
        {"kind": list("abcdefgh"), "other": list("abcdefgh")},
        {"k": (1, 500), "fixed": "one"},
        {"x": (0.0, 1.0)},
    ],
)
@pytest.mark.parametrize("values", ["heavy tail", "plateau at the best", "the largest floats"])
def test_odd_histories_get_a_finite_forecast(space, values):
    sample = random_trials(len, 40, cs.ConfigurationSpace(space))
    draws = np.random.default_rng(0).random(40)
    costs = {
        "heavy tail": 10 ** (300 * draws - 150),
        "plateau at the best": draws > 0.9,
        "the largest floats": (draws - 0.5) * 1e308,
    }
    forecast = Forecast(with_values(sample, costs[values]))
    assert np.isfinite([*forecast.inputs.values(), *forecast.gain(50)]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"sample": []}, "sample"), ({"budget": 0}, "budget"), ({"selector": 3}, "selector")],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mvela.advise(**{"sample": random_trials(count=5), "budget": 10} | arguments)
