import pickle
from pathlib import Path

import ConfigSpace as cs
import numpy as np
import pandas as pd
import pytest

import mvela
from mvela.nn import Generated, generate, generation_features, generation_loss, sparse_targets
from mvela.nn.generation.design import FEATURES, FixedDesign
from tests.spaces import svm_problem

STORED = Path(__file__).parents[1] / "stored" / "generated-1.safetensors"
SKEW_ONLY = dict.fromkeys(FEATURES, np.nan) | {"ela_distr.skewness": 1.5}


@pytest.fixture(scope="module")
def suite():
    problems = [mvela.benchmarks.bbob(function, 2) for function in (1, 5, 8, 21, 23)]
    return pd.DataFrame([generation_features(p, points=100, designs=9) for p in problems])


@pytest.fixture(scope="module")
def imitation(suite):
    return generate(suite.iloc[0], 2, points=100, evaluations=2400)


@pytest.mark.parametrize(("rows", "columns"), [(20, 1), (100, 2), (60, 5), (20, 4)])
@pytest.mark.parametrize("levels", [3, 10**9])
def test_a_fixed_design_gives_the_features_that_compute_gives(rows, columns, levels):
    rng = np.random.default_rng(rows)
    X = rng.random((rows, columns))
    design = FixedDesign(X)
    for y in rng.integers(levels, size=(3, rows)) / levels:
        expected = mvela.features.compute(X, y, FEATURES)
        np.testing.assert_allclose(design.features(y), [expected[f] for f in FEATURES], atol=1e-9)


def test_our_features_of_bbob_are_the_published_ones(generation_data):
    published = pd.read_csv(generation_data / "median_ela_vectors.csv", index_col=["dim", "fid"])
    for function in (1, 16, 24):
        ours = generation_features(mvela.benchmarks.bbob(function, 2), designs=9)
        assert generation_loss(ours, published.loc[2, function]) < 1e-3
        assert generation_loss(ours, published.loc[2, 5]) > 1e-2


def test_the_loss_is_the_mean_squared_miss_in_units_of_the_scales():
    zeros, twos = dict.fromkeys(FEATURES, 0.0), dict.fromkeys(FEATURES, 2.0)
    assert generation_loss(zeros | {FEATURES[0]: 4.0}, zeros, twos) == 4 / 8
    assert generation_loss(zeros, SKEW_ONLY, twos) == 0.75**2


def test_the_cloud_and_the_function_have_the_features_of_the_target(imitation, suite):
    table = imitation.compare()
    assert imitation.loss == generation_loss(table["cloud"], suite.iloc[0]) < 1e-3
    losses = [generation_loss(table["network"], row) for _, row in suite.iterrows()]
    assert np.argmin(losses) == 0
    assert losses[0] < 3e-3


def test_the_problem_passes_through_the_cloud_and_can_be_sent_to_a_worker(imitation):
    problem = pickle.loads(pickle.dumps(imitation.problem))
    configs = [{"x0": 10 * a - 5, "x1": 10 * b - 5} for a, b in imitation.X]
    np.testing.assert_allclose(problem.objective(configs), imitation.y, atol=0.05)
    assert mvela.optimize(problem, 20, solver="random", seed=0).best_value < imitation.y.mean()


def test_a_mixed_sample_sets_the_target_the_dimension_and_the_size():
    sample = mvela.sample(svm_problem(), 25, seed=0)
    generated = generate(sample, evaluations=24)
    assert generated.X.shape == (25, sample.layout.dimension)
    np.testing.assert_array_equal(generated.target.values, generation_features(sample))


def test_a_feature_of_a_sample_that_so_few_continuous_points_lack_is_left_free():
    space = cs.ConfigurationSpace({f"switch{i}": [0, 1] for i in range(4)} | {"x": (0.0, 1.0)})
    sample = mvela.sample(mvela.Problem(space, lambda c: sum(c.values()) ** 2), 40, seed=0)
    assert generation_features(sample).notna().all()
    free = np.isnan(generate(sample, evaluations=24).target.values)
    assert np.array(FEATURES)[free].tolist() == ["ela_meta.quad_w_interact.adj_r2"]


def test_a_seed_fixes_the_function_and_nothing_else_is_touched(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state = np.random.get_state()
    first, again, other = (generate(SKEW_ONLY, 1, points=20, seed=seed) for seed in (1, 1, 2))
    assert first.loss < 3e-5
    np.testing.assert_array_equal(first.y, again.y)
    assert not np.array_equal(first.y, other.y)
    np.testing.assert_equal(np.random.get_state(), state)
    assert capsys.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


def test_a_saved_function_is_the_same_function(imitation, tmp_path):
    imitation.save(tmp_path / "function")
    loaded = Generated.load(tmp_path / "function")
    pd.testing.assert_frame_equal(loaded.compare(designs=1), imitation.compare(designs=1))


def test_a_stored_function_of_version_1_opens():
    stored = Generated.load(STORED)
    assert stored.loss < 3e-5
    np.testing.assert_allclose(stored.network(stored.X), stored.y, atol=0.05)


def test_sparse_targets_keep_their_distance_and_stay_within_reach(suite):
    targets = sparse_targets(suite, 2, 3, points=100, candidates=150)
    places = (pd.concat([suite, targets[suite.columns]]) - suite.min()) / np.ptp(suite, axis=0)
    for row, distance in enumerate(targets["distance"], len(suite)):
        gaps = np.linalg.norm(places.iloc[:row] - places.iloc[row], axis=1)
        assert gaps.min() == pytest.approx(distance)
    assert targets["distance"].is_monotonic_decreasing
    assert (abs(places - 0.5) <= 0.6).all(axis=None)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: generate({"ela_distr.skewness": 1.0}, 2), "target lacks"),
        (lambda: generate(SKEW_ONLY), "dimension must be a whole number"),
        (lambda: generate(SKEW_ONLY, 21), "at most 20"),
        (lambda: generate(SKEW_ONLY, 2, points=10**6), "at most 2,500"),
        (lambda: generate(SKEW_ONLY, 2, scales=dict.fromkeys(FEATURES, 0)), "scales must"),
        (lambda: generate(dict.fromkeys(FEATURES, np.nan), 2), "undefined"),
        (lambda: generate(dict.fromkeys(FEATURES, np.inf), 2), "must lie within"),
        (lambda: generate(dict.fromkeys(FEATURES, 0.5), 4, points=20), "give more points"),
        (lambda: generate(mvela.sample(svm_problem(), 5, seed=0)), "20 successful trials"),
        (lambda: generate(svm_problem(), 2), "must map features"),
        (lambda: sparse_targets(pd.DataFrame([SKEW_ONLY] * 2), 2), "numbers that vary"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
