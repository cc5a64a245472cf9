import ConfigSpace as cs
import numpy as np
import pytest

import mvela
from mvela.analysis import analyze_many
from mvela.analysis.encoders import ENCODINGS
from tests.features.samples import SMALL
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


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(("scale", "shift"), [(1e6, -3e6), (1e-9, 0), (-2, 5)])
def test_shifting_scaling_and_negating_the_objective_change_nothing(encoding, scale, shift):
    expected = dict(mvela.analyze(with_values(DESIGN.values), sets="*", encoding=encoding))
    expected["basic.minimize_fun"] = float(scale > 0)
    moved = with_values(scale * DESIGN.values + shift, maximize=scale < 0)
    found = mvela.analyze(moved, sets="*", encoding=encoding)
    assert found == pytest.approx(expected, abs=1e-7, rel=1e-6, nan_ok=True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_no_set_notices_labels_or_the_units_of_a_variable_or_of_y(encoding, seed):
    rng = np.random.default_rng(seed)
    codes, steps, places = rng.integers(3, size=120), rng.integers(4, size=120), rng.random(120)

    def features(labels, declared, lower, width, scale, shift):
        def objective(config):
            code, x = labels.index(config["c"]), (config["x"] - lower) / width
            return scale * (np.sin(14 * x) + code**2 * x + config["k"] / 5) + shift

        space = cs.ConfigurationSpace({"c": declared, "k": (0, 3), "x": (lower, lower + width)})
        configs = [
            {"c": labels[c], "k": k, "x": lower + width * x}
            for c, k, x in zip(codes, steps, places, strict=True)
        ]
        values, maximize = [objective(config) for config in configs], scale < 0
        found = mvela.analyze(
            mvela.Sample.from_records(space, configs, values, maximize=maximize),
            sets=mvela.features.SETS,
            encoding=encoding,
            problem=mvela.Problem(space, objective, maximize=maximize),
            options=SMALL,
        )
        return {name: value for name, value in found.items() if name != "basic.minimize_fun"}

    expected = features(list("abc"), list("abc"), 0.0, 1.0, 1, 0)
    found = features([7, None, "z"], ["z", 7, None], -5.0, 900.0, -30, 11)
    assert found == pytest.approx(expected, abs=1e-7, rel=1e-6, nan_ok=True)


def test_a_batch_of_samples_is_one_table():
    samples = [DESIGN, DESIGN.head(60)]
    table = analyze_many(samples, sets="nbc", encoding="onehot", n_jobs=2)
    alone = [dict(mvela.analyze(sample, sets="nbc", encoding="onehot")) for sample in samples]
    assert table.to_dict("records") == alone
    assert table.attrs["provenance"][1]["rows"] == 60


@pytest.mark.parametrize(
    "setting",
    [
        {"design_share": 0},
        {"checkpoints": (0.6, 0.5)},
        {"sets": ["nope"]},
        {"sets": ["lon"]},
        {"feature_version": 2},
    ],
)
def test_a_recipe_is_checked(setting):
    with pytest.raises(ValueError, match=next(iter(setting)).removesuffix("s")):
        mvela.Recipe(**setting)
