"""Ties, duplicates, one-hot and constant columns, constant y and tiny samples."""

import numpy as np
import pytest

from mvela import features
from tests.features import plain
from tests.features.samples import KINDS, assert_complete, hard_sample


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", KINDS)
def test_values_follow_the_definitions(kind, seed):
    X, y = hard_sample(kind, seed)
    ours = features.compute(X, y)
    for prefix in features.DEFAULT_SETS:
        for name, expected in getattr(plain, prefix)(X, y).items():
            assert ours[f"{prefix}.{name}"] == pytest.approx(expected, abs=1e-7, nan_ok=True), name
    assert set(ours.undefined) == {name for name, value in ours.items() if np.isnan(value)}


def test_one_hot_slopes_are_the_minimum_norm_ones():
    X, y = hard_sample("one-hot", 0)
    X[:, 2] *= 10
    slopes = np.linalg.pinv(X - X.mean(axis=0), rcond=1e-10) @ y
    ours = features.compute(X, y, "ela_meta.lin_simple.*")
    assert ours["ela_meta.lin_simple.coef.min"] == pytest.approx(abs(slopes).min())
    assert ours["ela_meta.lin_simple.coef.max"] == pytest.approx(abs(slopes).max())
    assert ours["ela_meta.lin_simple.intercept"] == pytest.approx(
        y.mean() - slopes @ X.mean(axis=0)
    )


def test_two_valued_columns_stay_out_of_the_condition_number():
    X, _ = hard_sample("one-hot", 0)
    y = X[:, 0] ** 2 + 10 * X[:, 1] ** 2 + X[:, 2]
    assert features.compute(X, y)["ela_meta.quad_simple.cond"] == pytest.approx(10)


def test_a_constant_column_changes_nothing():
    X, y = hard_sample("constant column", 0)
    # These count the columns or tell their bounds.
    counting = features.names(["basic.dim", "basic.*er_*", "pca.expl_var.cov_*"])
    names = [name for name in features.names("*") if name not in counting]
    without = dict(features.compute(X[:, [0, 2]], y, names))
    assert features.compute(X, y, names) == pytest.approx(without, nan_ok=True)


def test_ties_on_a_grid_survive_rescaling():
    rng = np.random.default_rng(0)
    X, y = rng.integers(4, size=(80, 3)), rng.random(80)
    names = ["nbc", "ic.m0"]
    exact, thirds = features.compute(X, y, names), features.compute(X / 3, y, names)
    assert thirds == pytest.approx(dict(exact), nan_ok=True)


def test_constant_y():
    ours = features.compute(np.random.default_rng(0).random((200, 3)), np.full(200, 0.1))
    assert {name: value for name, value in ours.items() if name not in ours.undefined} == {
        "ela_meta.lin_simple.intercept": 0.1,
        "ela_meta.lin_simple.coef.min": 0,
        "ela_meta.lin_simple.coef.max": 0,
        "ela_distr.number_of_peaks": 1,
        **dict.fromkeys(features.names("disp.ratio_*"), 1),
        **dict.fromkeys(features.names("disp.diff_*"), 0),
        "ic.h_max": 0,
        "ic.m0": 0,
    }
    assert set(ours.undefined.values()) == {"y is constant"}


def test_an_exact_plane_has_no_condition_number():
    X = np.random.default_rng(0).random((80, 3))
    ours = features.compute(X, 2 + X @ [1, -4, 0])
    assert ours["ela_meta.lin_simple.intercept"] == pytest.approx(2)
    assert ours["ela_meta.lin_simple.coef.max"] == pytest.approx(4)
    assert ours.undefined["ela_meta.lin_simple.coef.max_by_min"] == "a slope is 0"
    assert ours.undefined["ela_meta.quad_simple.cond"] == "a quadratic coefficient is 0"


def test_tiny_degenerate_samples_give_all_names_and_a_reason_for_each_nan():
    rng = np.random.default_rng(0)
    for _ in range(400):
        n, d, levels = rng.integers(0, 9), rng.integers(1, 5), rng.choice([1, 2, 3, 1000])
        X = rng.integers(levels, size=(n, d)) * 10.0 ** rng.integers(-30, 30)
        y = rng.integers(rng.choice([1, 2, 1000]), size=n) * 10.0 ** rng.integers(-30, 30)
        copies = X.copy(), y.copy()
        assert_complete(features.compute(X, y, "*"), "*")
        assert all(map(np.array_equal, copies, (X, y)))


@pytest.mark.parametrize("kind", KINDS)
def test_every_set_gives_values_or_reasons(kind):
    X, y = hard_sample(kind, 0)
    X.flags.writeable = y.flags.writeable = False
    assert_complete(features.compute(X, y, "*"), "*")


@pytest.mark.parametrize("shape", [(8, 10), (5000, 5), (2500, 50), (30, 700)])
def test_every_set_takes_long_and_wide_samples(shape):
    X = np.random.default_rng(0).random(shape)
    y = np.sin(5 * X).sum(axis=1)
    found = features.compute(X, y, "*")
    assert_complete(found, "*")
    spreads = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2
    assert found["pca.expl_var_PC1.cov_x"] == pytest.approx(spreads[0] / spreads.sum(), rel=1e-10)
    assert ("ela_meta.quad_w_interact.adj_r2" in found.undefined) == (shape != (5000, 5))
    assert ("ela_meta.lin_simple.adj_r2" in found.undefined) == (shape[0] <= shape[1])


@pytest.mark.parametrize("kind", ["five levels", "plateau"])
def test_ties_at_the_best_value_form_the_lowest_level_set(kind):
    X, y = hard_sample(kind, 0)
    found = features.compute(X, y, ["ela_level", "fitness_distance", "ela_distr"])
    best = np.mean(y == y.min())
    assert found["ela_level.mmce_qda_10"] < min(best, 1 - best)  # better than guessing
    assert found.undefined == {"fitness_distance.fd_correlation": "the best rows have equal y"}
    assert found["fitness_distance.fd_cov"] == found["fitness_distance.fitness_std"] == 0
    assert found["ela_distr.number_of_peaks"] <= (2 if kind == "plateau" else 5)


def test_repeated_rows_do_not_shift_the_sets_that_look_at_neighbours():
    X, y = hard_sample("plain", 0)
    sets = ["nbc", "ic", "cm_grad", "ela_level"]
    repeated = features.compute(np.vstack([X, X[:30]]), np.r_[y, y[:30]], sets)
    assert repeated == features.compute(X, y, sets)


@pytest.mark.parametrize("variables", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_qda_learns_from_one_hot_columns(variables, seed):
    rng = np.random.default_rng(seed)
    X, codes = rng.random((250, 2)), rng.integers(3, size=(variables, 250))
    y = ((X - 0.5) ** 2).sum(axis=1) + 0.2 * codes.sum(axis=0)
    found = features.compute(np.hstack([X, *np.eye(3)[codes]]), y, "ela_level.mmce_qda_*")
    assert (np.array(list(found.values())) < [0.10, 0.25, 0.25]).all()


def test_constant_y_in_the_other_sets():
    X = np.random.default_rng(0).random((200, 3))
    found = features.compute(X, np.full(200, 0.1), "*")
    for name in features.names(["ela_level", "limo", "bt", "cm_angle.y_*"]):
        assert found.undefined[name] == "y is constant"
    assert {found[name] for name in features.names(["cm_conv", "cm_grad", "cm_angle.an*"])} == {0}
    assert found["pca.expl_var_PC1.cor_init"] == found["pca.expl_var_PC1.cor_x"] < 0.5
    assert found["gcm.mean.attractors"] == found["gcm.mean.pcells"] == 1
    assert np.isnan(found["fitness_distance.fd_correlation"])


def test_few_rows_and_one_column_keep_what_they_define():
    few = features.compute(*hard_sample("few rows", 0), ["nbc", "ela_level.mmce_*", "disp"])
    assert list(few.undefined) == features.names("disp.*_0[25]")
    sets = ["pca", "ela_level.mmce_*", "cm_*", "limo", "nbc"]
    narrow = features.compute(*hard_sample("one column", 0), sets)
    assert {"limo.cor", "limo.cor_norm"} == set(narrow.undefined)
