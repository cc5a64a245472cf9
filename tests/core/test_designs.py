from collections import Counter

import ConfigSpace as cs
import numpy as np
import pytest

import mvela
from tests.spaces import Recorder, assert_legal, svm_loss, svm_problem, svm_space

METHODS = ["sobol", "lhs", "random"]


def drawn(parameter, n=4000, method="lhs"):
    problem = mvela.Problem(cs.ConfigurationSpace({"p": parameter}), lambda config: 0.0)
    return [config["p"] for config in mvela.sample(problem, n, method=method, seed=0).configs]


@pytest.mark.parametrize("method", METHODS)
def test_exactly_n_legal_points(method):
    objective = Recorder(svm_loss)
    sample = mvela.sample(mvela.Problem(svm_space(), objective), 50, method=method, seed=0)
    assert len(sample) == 50
    assert objective.calls == sample.configs
    assert sample.values.tolist() == [svm_loss(config) for config in sample.configs]
    for config in sample.configs:
        assert_legal(sample.space, config)


@pytest.mark.parametrize("method", METHODS)
def test_a_seed_repeats_and_no_other_generator_is_touched(method):
    problem = svm_problem()
    generators = np.random, problem.space.random
    before = [repr(generator.get_state()) for generator in generators]
    first, again, other = (mvela.sample(problem, 9, method=method, seed=s) for s in (1, 1, 2))
    assert first.configs == again.configs != other.configs
    assert [repr(generator.get_state()) for generator in generators] == before


def test_the_default_size_is_50_for_each_parameter_that_varies():
    space = cs.ConfigurationSpace({"x": (0.0, 1.0), "y": ["a", "b"], "z": "constant"})
    assert len(mvela.sample(mvela.Problem(space, lambda config: config["x"]))) == 100


@pytest.mark.parametrize("method", ["sobol", "lhs"])
@pytest.mark.parametrize("parameter", [(1, 4), ["a", "b", "c", "d"]])
def test_integer_ends_and_categories_get_equal_shares(parameter, method):
    assert list(Counter(drawn(parameter, 64, method)).values()) == [16] * 4


def test_a_latin_hypercube_fills_every_stratum():
    assert sorted(int(x * 37) for x in drawn((0.0, 1.0), 37)) == list(range(37))


def test_a_log_integer_takes_its_rounding_interval_in_log_space():
    counts = Counter(drawn(cs.Integer("p", (1, 4), log=True)))
    for value in (1, 2, 3, 4):
        share = np.log((value + 0.5) / (value - 0.5)) / np.log(9)
        assert counts[value] / 4000 == pytest.approx(share, abs=1e-3)


def test_declared_weights_and_priors_are_followed():
    assert Counter(drawn(cs.Categorical("p", "abc", weights=[1, 0, 3]))) == {"a": 1000, "c": 3000}
    bell = drawn(cs.Float("p", (0, 10), distribution=cs.Normal(3, 0.5)))
    assert (np.mean(bell), np.std(bell)) == pytest.approx((3, 0.5), abs=0.03)


def test_a_repeated_configuration_is_evaluated_once():
    objective = Recorder(lambda config: config["k"])
    sample = mvela.sample(mvela.Problem(cs.ConfigurationSpace({"k": (1, 3)}), objective), 30)
    assert len(objective.calls) == 3
    assert sample.values.tolist() == [config["k"] for config in sample.configs]


def test_a_space_with_no_legal_point_to_draw_is_refused_before_any_call():
    space = cs.ConfigurationSpace({"x": cs.Float("x", (0, 1), default=0.0)})
    space.add(cs.forbidden.ForbiddenGreaterThanClause(space["x"], 0.0))
    objective = Recorder(lambda config: 0.0)
    with pytest.raises(ValueError, match="in a row were forbidden"):
        mvela.sample(mvela.Problem(space, objective), 5, seed=0)
    assert not objective.calls


def test_a_vectorized_objective_gets_one_batch():
    batches = []

    def objective(configs):
        batches.append(len(configs))
        return np.array([svm_loss(config) for config in configs])

    sample = mvela.sample(mvela.Problem(svm_space(), objective, vectorized=True), 40, seed=0)
    assert batches == [40]
    assert sample.values.tolist() == mvela.sample(svm_problem(), 40, seed=0).values.tolist()


def test_one_bad_row_does_not_cost_the_rest_of_its_batch():
    space = cs.ConfigurationSpace({"k": (0, 9)})
    problem = mvela.Problem(space, lambda configs: [1 / c["k"] for c in configs], vectorized=True)
    sample = mvela.sample(problem, 10, method="lhs", seed=0)
    assert sample.failed.tolist() == [config["k"] == 0 for config in sample.configs]
    assert "ZeroDivisionError" in sample.errors[sample.failed.argmax()]


def test_an_objective_that_always_fails_stops_the_design_early():
    problem = mvela.Problem(svm_space(), lambda config: config["typo"])
    with pytest.raises(mvela.AllFailedError, match="KeyError: 'typo'") as caught:
        mvela.sample(problem, 500)
    assert len(caught.value.history) == 25


def test_ctrl_c_keeps_the_evaluations_made():
    def interrupt_the_eighth(config):
        if len(objective.calls) == 8:
            raise KeyboardInterrupt
        return 1.0

    objective = Recorder(interrupt_the_eighth)
    with pytest.raises(KeyboardInterrupt) as caught:
        mvela.sample(mvela.Problem(svm_space(), objective), 50)
    assert caught.value.history.configs == objective.calls[:7]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 0}, "n must be at least 1"),
        ({"n": 2.5}, "n must be a whole number"),
        ({"n": 10**9}, "n must be at most"),
        ({"method": "grid"}, "Unknown method 'grid'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mvela.sample(svm_problem(), **arguments)
