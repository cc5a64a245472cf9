"""What every set that calls the objective promises."""

import numpy as np
import pytest

from mvela import features
from tests.features.samples import SMALL, assert_complete

LOWER, UPPER = np.array([-0.3, 2.0, 7.0]), np.array([0.1, 2.0, 9.1])
X = np.random.default_rng(0).uniform(LOWER, UPPER, (40, 3))
each_set = pytest.mark.parametrize("prefix", features.OBJECTIVE_SETS)


def slope(x):
    """Its optima lie on a face of the box."""
    return np.sin(30 * x[..., 0]) + x[..., 2]


class Counter:
    def __init__(self, stop_at=None):
        self.calls, self.stop_at = [], stop_at

    def __call__(self, x):
        if len(self.calls) == self.stop_at:
            raise KeyboardInterrupt
        self.calls.append(x.copy())
        value = slope(x)
        x[:] = np.nan  # an objective may do as it likes with its argument
        return value


def compute(sets, f, **arguments):
    return features.compute(
        X, slope(X), sets, f=f, bounds=(LOWER, UPPER), options=SMALL, **arguments
    )


@each_set
def test_calls_are_inside_the_box_distinct_counted_and_kept(prefix):
    f, state = Counter(), repr(np.random.get_state())
    found = compute(prefix, f)
    points = np.array(f.calls)
    assert ((points >= LOWER) & (points <= UPPER)).all()
    assert found.provenance["evaluations"] == {prefix: len(np.unique(points, axis=0))}
    assert found.provenance["capped"] == []
    assert np.array_equal(found.history[0], points)
    assert found.history[1] == pytest.approx(slope(points))
    assert repr(np.random.get_state()) == state


@each_set
def test_batches_and_other_sets_change_nothing_but_the_seed_does(prefix):
    f = Counter()
    batched, single = compute(prefix, f, vectorized=True), compute(prefix, slope)
    assert batched == pytest.approx(dict(single), nan_ok=True)
    assert len(single.history[1]) > 4 * len(f.calls)
    together = compute(features.OBJECTIVE_SETS, slope, vectorized=True)
    assert {name: together[name] for name in single} == pytest.approx(dict(single), nan_ok=True)
    assert not np.array_equal(compute(prefix, slope, seed=1).history[0], single.history[0])


@each_set
@pytest.mark.parametrize("cap", [0, 1, 9, 30, 65])
def test_a_cap_is_obeyed_and_reported(prefix, cap):
    f = Counter()
    found = compute(prefix, f, max_evaluations=cap)
    assert len(f.calls) == found.provenance["evaluations"][prefix] <= cap
    assert_complete(found, prefix)
    assert found.provenance["capped"] == ([] if (prefix, cap) == ("length_scale", 65) else [prefix])


def test_sets_share_a_cap_and_all_give_values():
    f = Counter()
    found = features.compute(X, slope(X), features.OBJECTIVE_SETS, f=f, max_evaluations=4000)
    assert 3600 < len(f.calls) == sum(found.provenance["evaluations"].values()) <= 4000
    assert all(name.startswith("ela_curv.hessian_cond") for name in found.undefined)


def test_an_interruption_keeps_the_evaluations():
    f = Counter(stop_at=500)
    with pytest.raises(KeyboardInterrupt) as caught:
        compute(["fla_metrics", "ela_conv"], f)
    assert np.array_equal(caught.value.history[0], f.calls)


def test_failures_are_counted_and_searches_go_round_them():
    def f(x):
        return np.nan if x[0] > 0.8 else ((x - 0.4) ** 2).sum()

    X = np.random.default_rng(0).random((40, 2)) * 0.8
    found = features.compute(X, [f(x) for x in X], "hill_climbing", f=f)
    assert found.provenance["failed_evaluations"] == np.isnan(found.history[1]).sum() > 5
    assert max(found.values()) < 1e-5


def test_only_what_is_asked_for_is_paid_for():
    assert compute("ela_curv.grad_*", slope).provenance["evaluations"] == {"ela_curv": 10 * 5}
    assert compute("fla_metrics.state_*", slope).provenance["evaluations"] == {"fla_metrics": 512}
    f = Counter()
    assert compute("*", f).history is None
    assert not f.calls


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"f": None}, "gradient calls the objective; pass f="),
        ({"f": 3}, "f must be a function, got 3"),
        ({"f": lambda x: x}, "f must return one number for each point"),
        ({"f": lambda x: 1.0, "vectorized": True}, "f must return one number for each point"),
        ({"f": slope, "max_evaluations": -1}, "max_evaluations must be at least 0"),
    ],
)
def test_a_bad_objective_or_cap_is_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        compute("gradient", **arguments)


def test_too_many_variables_are_refused():
    with pytest.raises(ValueError, match="at most 100 variables, got 101"):
        features.compute(np.eye(101), np.zeros(101), "gradient", f=np.sum)
