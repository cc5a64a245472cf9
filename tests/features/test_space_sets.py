import ConfigSpace as cs
import numpy as np
import pytest
from scipy import stats

import mvela
from mvela.features import SPACE_SETS


def nested_space():
    space = cs.ConfigurationSpace({"a": ["on", "off"], "b": ["on", "off"], "deep": (0.0, 1.0)})
    space.add(cs.Float("x", (0, 1)), cs.Constant("fixed", 1))
    space.add(cs.EqualsCondition(space["b"], space["a"], "on"))
    space.add(cs.EqualsCondition(space["deep"], space["b"], "on"))
    return space


def features_of(objective, space=None, n=128):
    trials = mvela.sample(mvela.Problem(space or nested_space(), objective), n, seed=0)
    return trials, mvela.analyze(trials, sets=SPACE_SETS)


def test_the_hierarchy_is_counted():
    """Half of the rows have a and x; a quarter also b; a quarter all four."""
    _, found = features_of(lambda config: config["x"])
    assert found["mixed.active_share"] == pytest.approx((2 / 2 + 3 / 4 + 4 / 4) / 4, abs=0.02)
    assert found["mixed.depth.mean"] == pytest.approx(0.75, abs=0.05)
    assert (found["mixed.depth.max"], found["mixed.branches"]) == (2, 3)
    assert found["mixed.explained.branch"] < 0.02


def test_the_share_that_branches_explain_is_the_kruskal_wallis_effect_size():
    trials, found = features_of(lambda config: config["x"] + 0.2 * len(config))
    sizes = np.array([len(config) for config in trials.configs])
    statistic = stats.kruskal(*(trials.values[sizes == size] for size in set(sizes))).statistic
    assert found["mixed.explained.branch"] == pytest.approx((statistic - 2) / (len(trials) - 3))
    assert 0.1 < found["mixed.explained.category_max"] < found["mixed.explained.category_sum"]


def test_ties_failures_and_the_time_since_the_best():
    space = cs.ConfigurationSpace({"x": (0.0, 1.0)})
    values = [3, 1, None, 2, 2, 2, 1, 5, 4, None]
    trials = mvela.Sample.from_records(space, [{"x": i / 9} for i in range(10)], values)
    found = mvela.analyze(trials, sets="mixed")
    names = ["ties.share", "ties.largest", "ties.best", "since_best", "failure_share"]
    assert [found[f"mixed.{name}"] for name in names] == [5 / 8, 3 / 8, 2 / 8, 6 / 8, 0.2]


@pytest.mark.parametrize("relevant", [1, 4])
def test_the_effective_dimension_counts_the_parameters_that_matter(relevant):
    space = cs.ConfigurationSpace(dict.fromkeys("abcdef", (-1.0, 1.0)))
    _, found = features_of(lambda c: sum(c[name] ** 2 for name in "abcd"[:relevant]), space)
    assert found["mixed.effective_dimension"] == pytest.approx(relevant, abs=0.5)
    assert found["mixed.noise"] < 0.02
    assert found["model_probe.gp.rank_cor"] > 0.95


def test_pure_noise_cannot_be_ranked():
    rng = np.random.default_rng(0)
    _, found = features_of(lambda config: rng.normal(), n=400)
    assert found["mixed.noise"] > 0.7
    assert max(found["model_probe.gp.rank_cor"], found["model_probe.forest.rank_cor"]) < 0.25


def test_arrays_count_as_numbers_and_too_little_data_has_a_reason():
    X = np.random.default_rng(0).random((40, 2))
    found = mvela.features.compute(X, X[:, 0], SPACE_SETS)
    assert (found["mixed.active_share"], found.undefined) == (1, {})
    assert found == pytest.approx(mvela.features.compute(X, 3 * X[:, 0] + 1, SPACE_SETS), abs=1e-4)
    assert "6 rows" in mvela.features.compute(X[:5], X[:5, 0], "mixed").undefined["mixed.noise"]
    flat = mvela.features.compute(X, np.ones(40), SPACE_SETS)
    assert flat["mixed.ties.best"] == 1
    assert "constant" in flat.undefined["model_probe.gp_lead"]
