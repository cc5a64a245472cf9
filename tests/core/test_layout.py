import itertools

import ConfigSpace as cs
import numpy as np
import pytest
from ConfigSpace import forbidden

from mvela.core.space import Layout
from tests.spaces import assert_legal, random_space, svm_space


def all_configs(space):
    layout = Layout(space)
    return layout.configs(np.array(list(layout.walk(np.random.default_rng(0)))))


@pytest.mark.parametrize("seed", range(25))
def test_activity_and_forbidden_points_agree_with_configspace(seed):
    space = random_space(seed)
    layout = Layout(space)
    masked = layout.mask(layout.draw(np.random.default_rng(seed).random((60, len(space)))))
    for point, config, ruled_out in zip(
        masked, layout.configs(masked), layout.is_forbidden(masked), strict=True
    ):
        assert layout.is_forbidden(point) == ruled_out
        if ruled_out:
            with pytest.raises(cs.exceptions.ForbiddenValueError):
                assert_legal(space, config)
        else:
            assert_legal(space, config)


def test_not_equals_holds_on_an_inactive_parent_as_in_configspace():
    space = cs.ConfigurationSpace({"a": ["x", "y"], "b": ["p", "q"], "c": ["on"]})
    space.add(
        cs.EqualsCondition(space["b"], space["a"], "x"),
        cs.NotEqualsCondition(space["c"], space["b"], "p"),
    )
    assert all_configs(space) == [
        {"a": "x", "b": "p"},
        {"a": "x", "b": "q", "c": "on"},
        {"a": "y", "c": "on"},
    ]


def test_ordinals_compare_by_declared_rank():
    space = cs.ConfigurationSpace({"child": ["on"]})
    space.add(cs.OrdinalHyperparameter("x", ["low", "mid", "high"]))
    space.add(cs.GreaterThanCondition(space["child"], space["x"], "low"))
    assert [config["x"] for config in all_configs(space) if "child" in config] == ["mid", "high"]


@pytest.mark.parametrize(
    ("kind", "default", "legal"),
    [
        (forbidden.ForbiddenLessThanEqualsClause, 5, [4, 5]),
        (forbidden.ForbiddenLessThanClause, 5, [3, 4, 5]),
        (forbidden.ForbiddenGreaterThanClause, 1, [1, 2, 3]),
        (forbidden.ForbiddenGreaterThanEqualsClause, 1, [1, 2]),
    ],
)
def test_inequality_clauses(kind, default, legal):
    space = cs.ConfigurationSpace({"k": cs.Integer("k", (1, 5), default=default)})
    space.add(kind(space["k"], 3))
    assert [config["k"] for config in all_configs(space)] == legal


def test_relations_compare_values_and_not_indices():
    space = cs.ConfigurationSpace({"a": [8, 2, 4], "b": [2, 4, 8]})
    space.add(cs.ForbiddenLessThanRelation(space["a"], space["b"]))
    expected = {(a, b) for a, b in itertools.product([2, 4, 8], repeat=2) if a >= b}
    assert {(config["a"], config["b"]) for config in all_configs(space)} == expected


def test_points_that_differ_only_in_inactive_values_mask_to_the_same_bytes():
    layout = Layout(svm_space())
    points = layout.draw(np.full((2, 6), 0.1))
    points[1, layout.names.index("gamma")] = 5.0
    first, second = layout.mask(points)
    assert first.tobytes() == second.tobytes()


def test_a_space_must_be_a_configuration_space_with_parameters():
    with pytest.raises(TypeError, match="space must be a ConfigurationSpace, got dict"):
        Layout({"x": (0, 1)})
    with pytest.raises(ValueError, match="no parameters"):
        Layout(cs.ConfigurationSpace())
