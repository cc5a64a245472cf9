"""Ties, duplicates, one-hot and constant columns, constant y and tiny samples."""

import numpy as np
import pytest

from mvela import features
from tests.features import plain


def hard_sample(kind, seed):
    rng = np.random.default_rng(seed)
    X = rng.random((150, 3))
    match kind:
        case "repeated rows":
            X[120:] = X[:30]
        case "grid":
            X = rng.integers(3, size=(60, 3)) / 2
        case "constant column":
            X[:, 1] = 0.3
        case "one-hot":
            X = np.hstack([X[:, :2], *(np.eye(3)[rng.integers(3, size=150)] for _ in range(3))])
        case "clustered":
            X[12:] = 0.5 + 0.02 * (X[12:] - 0.5)
        case "wide":
            X = rng.random((100, 10))
        case "wide with repeats":
            X = rng.random((60, 10))[rng.integers(60, size=100)]
        case "one column":
            X = X[:50, :1]
        case "few rows":
            X = X[:20, :2]
    y = np.sin(5 * X).sum(axis=1) + X[:, 0] * X[:, -1] + rng.normal(0, 0.1, len(X))
    match kind:
        case "five levels":
            y = np.digitize(y, np.quantile(y, [0.2, 0.4, 0.6, 0.8])) / 4
        case "plateau":
            y = np.maximum(y, np.quantile(y, 0.6))
        case "outliers":
            y[:3] += 50
    return X, y


KINDS = [
    *("repeated rows", "grid", "constant column", "one-hot", "clustered", "wide"),
    *("wide with repeats", "one column", "few rows", "five levels", "plateau", "outliers"),
]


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
    assert features.compute(X, y) == pytest.approx(dict(features.compute(X[:, [0, 2]], y)))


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
        ours = features.compute(X, y)
        assert list(ours) == features.names()
        assert set(ours.undefined) == {name for name, value in ours.items() if np.isnan(value)}
        assert all(map(np.array_equal, copies, (X, y)))
