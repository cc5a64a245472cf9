import copy
import io
import pickle

import ConfigSpace as cs
import numpy as np
import pandas as pd
import pytest

import mvela
from tests.spaces import svm_problem, svm_space

LINEAR = {"kernel": "linear", "C": 1.0, "loss": "hinge", "penalty": "l2"}


@pytest.mark.parametrize(
    "choices",
    [[True, False], [None, 3], ["0", "1"], [(64, 32), (32,)], [[1], [2, 3]], [0.5, "auto"]],
)
def test_choices_keep_their_declared_values_through_a_csv(choices):
    space = cs.ConfigurationSpace({"on": ["yes", "no"], "x": (0.0, 1.0), "choice": choices})
    space.add(cs.EqualsCondition(space["choice"], space["on"], "yes"))
    sample = mvela.sample(mvela.Problem(space, lambda config: config["x"]), 16, seed=0)
    seen = {repr(config.get("choice", "inactive")) for config in sample.configs}
    assert seen == {*map(repr, choices), "'inactive'"}

    table = pd.read_csv(io.StringIO(sample.to_frame().to_csv()))
    again = mvela.Sample.from_records(space, table[["on", "x", "choice"]], table["value"])
    for read, original in zip(again.configs, sample.configs, strict=True):
        assert repr(read.get("choice", "inactive")) == repr(original.get("choice", "inactive"))


def test_configspace_configurations_become_plain_values():
    space = svm_space()
    sample = mvela.Sample.from_records(space, space.sample_configuration(20), range(20))
    assert {type(v) for config in sample.configs for v in config.values()} <= {str, int, float}


def test_values_of_inactive_parameters_are_not_part_of_the_configuration():
    rows = [LINEAR | {"gamma": gamma} for gamma in (0.1, None, np.nan, "", -1)]
    assert mvela.Sample.from_records(svm_space(), rows, range(5)).configs == [LINEAR] * 5


def test_rounding_past_a_bound_is_forgiven():
    sample = mvela.Sample.from_records(svm_space(), [LINEAR | {"C": 1000.0000000000007}], [1])
    assert sample.configs[0]["C"] == 1000


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"C": 1001}, "Row 1, parameter 'C': 1001 is outside"),
        ({"C": "big"}, "Row 1, parameter 'C': 'big' is not a number"),
        ({"kernel": "rbf"}, "Row 1, parameter 'gamma': it is active but has no value"),
        ({"kernel": "tanh"}, "Row 1, parameter 'kernel': 'tanh' is not one of"),
        ({"kernel": "poly", "gamma": 1, "degree": 2.5}, "'degree': 2.5 is not a whole number"),
        ({"penalty": "l1"}, "Row 1 is ruled out"),
        ({"c": 1}, "Row 1: the space has no parameter 'c'"),
    ],
)
def test_a_bad_row_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        mvela.Sample.from_records(svm_space(), [LINEAR, LINEAR | change], [1, 2])


def test_values_must_be_numbers_and_as_many_as_the_configs():
    with pytest.raises(ValueError, match="1 configs but 2 values"):
        mvela.Sample.from_records(svm_space(), [LINEAR], [1, 2])
    with pytest.raises(ValueError, match="Row 0: the value 'good' is not a number"):
        mvela.Sample.from_records(svm_space(), [LINEAR], ["good"])


def test_none_nan_and_infinity_are_failures():
    sample = mvela.Sample.from_records(svm_space(), [LINEAR] * 4, [None, np.nan, -np.inf, 2])
    assert sample.failed.tolist() == [True, True, True, False]


def test_a_parameter_named_value_does_not_hide_the_objective():
    space = cs.ConfigurationSpace({"value": (0, 5)})
    frame = mvela.Sample.from_records(space, [{"value": 3}], [0.5]).to_frame()
    assert (frame["value"][0], frame["trial_value"][0]) == (3, 0.5)


def test_a_sample_is_frozen_and_can_go_to_another_process():
    sample = mvela.sample(svm_problem(), 5, seed=0)
    with pytest.raises(ValueError, match="read-only"):
        sample.values[0] = 0
    assert pickle.loads(pickle.dumps(sample)).configs == sample.configs


def test_a_mask_takes_whole_rows_and_a_sample_cannot_be_edited():
    space = cs.ConfigurationSpace({"k": (0, 9)})
    sample = mvela.Sample.from_records(space, [{"k": k} for k in range(4)], [0, None, 2, 3])
    taken = sample.take(~sample.failed)
    assert (taken.configs, taken.errors) == ([{"k": 0}, {"k": 2}, {"k": 3}], (None,) * 3)
    with pytest.raises(TypeError, match="cannot be changed"):
        sample.configs[0]["k"] = 5
    sample.configs.reverse()
    copy.deepcopy(sample.configs[0])["k"] = 5
    assert sample.configs[0] == {"k": 0}
    with pytest.raises(ValueError, match="read-only"):
        copy.deepcopy(sample).values[0] = 1
