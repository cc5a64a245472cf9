import ConfigSpace as cs
import numpy as np
import pytest

from mvela.core.space.limits import SIDES, range_of, widened_range
from mvela.core.space.parameters import parameter_from


def widened(source, side):
    return widened_range(parameter_from(source), side)


@pytest.mark.parametrize(
    ("source", "side"),
    [
        (cs.Float("subsample", (0.5, 1.0)), "upper"),
        (cs.Float("subsample", (0.01, 1.0), log=True), "upper"),
        (cs.Float("momentum", (0.1, 0.99)), "upper"),
        (cs.Float("alpha", (0.0, 1.0)), "upper"),  # a mixing weight
        (cs.Float("l1_ratio", (1e-4, 1.0), log=True), "upper"),
        (cs.Float("gamma", (0.9, 1.0), log=True), "upper"),  # a discount
        (cs.Float("dropout", (0.0, 0.5)), "lower"),
        (cs.Float("weight_decay", (1e-5, 0.1)), "lower"),
        (cs.Float("correlation", (-1.0, 1.0)), "lower"),
        (cs.Float("tolerance", (1e-12, 1e-3), log=True), "lower"),
        (cs.Float("offset", (-3.0, 0.0)), "upper"),
        (cs.Integer("layers", (1, 4)), "lower"),
        (cs.Integer("warmup", (0, 40)), "lower"),
        (cs.Integer("max_depth", (-1, 40)), "lower"),
        (cs.Integer("min_samples_split", (2, 40)), "lower"),
        (cs.Integer("max_leaf_nodes", (2, 40)), "lower"),
        (cs.Integer("flag", (0, 1)), "upper"),
        (cs.Integer("select__percentile", (10, 100)), "upper"),
        (cs.Integer("maxBins", (16, 255), log=True), "upper"),
        (cs.Float("x", (2.0, 5.0), meta={"limits": [None, 5]}), "upper"),
        (cs.Float("x", (2.0, 5.0), meta={"limits": [3, 4]}), "lower"),
        (cs.OrdinalHyperparameter("dropout", [0.0, 0.3, 0.6]), "lower"),
        (cs.OrdinalHyperparameter("size", ["small", "medium", "large"]), "upper"),
        (cs.Categorical("size", [1, 2, 3]), "upper"),
        (cs.Constant("size", 3), "upper"),
    ],
)
def test_a_natural_limit_is_not_crossed(source, side):
    assert widened(source, side) is None


@pytest.mark.parametrize(
    ("source", "side", "expected"),
    [
        (cs.Float("x", (-5.0, 5.0)), "lower", [-10.0, 5.0]),
        (cs.Float("dropout", (0.0, 0.8)), "upper", [0.0, 0.98]),
        (cs.Float("subsample", (0.2, 0.9)), "lower", [0.02, 0.9]),
        (cs.Float("lr", (1e-4, 1e-2), log=True), "upper", [1e-4, 0.1]),
        (cs.Float("lr", (1e-3, 0.1), log=True), "lower", [1e-4, 0.1]),
        (cs.Float("svc__C", (0.01, 1.0), log=True), "upper", [0.01, 10.0]),
        (cs.Integer("max_depth", (2, 9)), "lower", [1, 9]),
        (cs.Integer("num_leaves", (4, 20)), "lower", [2, 20]),
        (cs.Integer("trees", (10, 1000), log=True), "upper", [10, 4000]),
        (cs.Float("x", (0.0, 1.0), meta={"limits": [None, None]}), "lower", [-0.5, 1.0]),
        (cs.Float("share", (0.2, 0.8), meta={"limits": [0, 1]}), "upper", [0.2, 1.0]),
        (cs.OrdinalHyperparameter("batch", [16, 32, 64]), "upper", [16, 32, 64, 128]),
        (cs.OrdinalHyperparameter("depth", [3, 5, 7]), "lower", [1, 3, 5, 7]),
    ],
)
def test_a_bound_moves_on_its_own_scale(source, side, expected):
    assert widened(source, side) == expected


def test_a_widened_range_holds_the_old_one_and_keeps_its_sign_and_type():
    rng = np.random.default_rng(0)
    for _ in range(300):
        low, high = np.sort(10 ** rng.uniform(-6, 6, 2)).tolist()
        kind, bounds = (cs.Float, (low, high))
        if rng.random() < 0.4:
            kind, bounds = cs.Integer, (int(low) + 1, int(high) + 2)
        parameter = parameter_from(kind("x", bounds, log=bool(rng.integers(2))))
        old = range_of(parameter)
        for end, side in enumerate(SIDES):
            if new := widened_range(parameter, side):
                assert 0 < new[0] <= old[0] and new[1] >= old[1]
                assert new[end] != old[end] and new[1 - end] == old[1 - end]
                assert type(new[end]) is type(old[end])
                assert new[1] < 1 or old[1] > 1


def test_unreadable_limits_are_refused():
    with pytest.raises(ValueError, match="The limits of 'x' are 5"):
        widened(cs.Float("x", (0.0, 1.0), meta={"limits": 5}), "upper")
