import ConfigSpace as cs
import numpy as np
import pytest

import mvela
from tests.spaces import svm_problem

DESIGN = mvela.sample(svm_problem(), 150, seed=0)


def with_values(values, maximize=False, rows=slice(None)):
    configs = DESIGN.configs[rows]
    return mvela.Sample.from_records(DESIGN.space, configs, values[rows], maximize=maximize)


def test_blank_inactive_cells_work_and_the_result_says_how():
    frame = DESIGN.to_frame()
    assert frame["gamma"].isna().any()
    sample = mvela.Sample.from_records(DESIGN.space, frame[list(DESIGN.space)], frame["value"])
    features = mvela.analyze(sample)
    assert np.isfinite(list(features.values())).all()
    assert features.provenance == {
        "rows": 150,
        "columns": 6,
        "failed": 0,
        "encoding": "target",
        "inactive": "relaxed",
    }


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_failures_are_left_out_and_counted(bad):
    features = mvela.analyze(with_values(np.r_[bad, bad, DESIGN.values[2:]]))
    assert features.provenance["failed"] == 2
    assert features == mvela.analyze(with_values(DESIGN.values, rows=slice(2, None)))


def test_only_failures_leave_every_feature_undefined():
    features = mvela.analyze(with_values(np.full(150, np.nan)))
    assert list(features.undefined) == mvela.features.names()


@pytest.mark.parametrize("encoding", ["target", "onehot"])
@pytest.mark.parametrize(("scale", "shift"), [(1e6, -3e6), (1e-9, 0), (-2, 5)])
def test_shifting_scaling_and_negating_the_objective_change_nothing(encoding, scale, shift):
    expected = mvela.analyze(with_values(DESIGN.values), encoding=encoding)
    moved = with_values(scale * DESIGN.values + shift, maximize=scale < 0)
    assert mvela.analyze(moved, encoding=encoding) == pytest.approx(dict(expected), nan_ok=True)


@pytest.mark.parametrize("encoding", ["target", "onehot"])
def test_relabelling_categories_and_rescaling_a_variable_change_nothing(encoding):
    rng = np.random.default_rng(0)
    codes, x = rng.integers(3, size=120), rng.random(120)
    y = np.sin(6 * x) + codes**2 * x

    def features(labels, declared, width):
        space = cs.ConfigurationSpace({"c": declared, "x": (5.0, 5.0 + width)})
        configs = [{"c": labels[c], "x": 5 + width * v} for c, v in zip(codes, x, strict=True)]
        return mvela.analyze(mvela.Sample.from_records(space, configs, y), encoding=encoding)

    expected = dict(features("abc", list("abc"), 1.0))
    assert features([7, None, "z"], ["z", 7, None], 900.0) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    "setting",
    [{"design_share": 0}, {"checkpoints": (0.6, 0.5)}, {"sets": ["nope"]}, {"feature_version": 2}],
)
def test_a_recipe_is_checked(setting):
    with pytest.raises(ValueError, match=next(iter(setting)).removesuffix("s")):
        mvela.Recipe(**setting)
