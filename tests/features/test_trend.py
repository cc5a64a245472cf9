import numpy as np
import pytest
from scipy.stats import ortho_group, skew

from mvela import features
from tests.features.samples import KINDS, assert_complete, hard_sample, short

CORNERS = np.array([[-1.0] * 3, [1.0] * 3])
X = np.vstack([CORNERS, np.random.default_rng(0).uniform(-1, 1, (300, 3))])


def trend(y, X=X):
    return short(features.compute(X, y, "trend"))


@pytest.mark.parametrize("view", ["raw", "relative"])
@pytest.mark.parametrize("seed", range(3))
def test_a_quadratic_gives_its_hessian(view, seed):
    turn = ortho_group.rvs(3, random_state=seed)
    hessian = turn @ np.diag([100, 10, -1]) @ turn.T
    found = trend(((X - 0.2) @ hessian * (X - 0.2)).sum(axis=1))
    coupling = 1 - (hessian.diagonal() ** 2).sum() / (hessian**2).sum()
    expected = {"eigen.second": -1, "eigen.least": -2, "eigen.balance": 109 / 111}
    for name, value in (expected | {"coupling": coupling, "misfit.quadratic": -6}).items():
        assert found[f"{view}.{name}"] == pytest.approx(value, abs=1e-5), name


def test_fits_agree_with_plain_least_squares():
    y = np.exp(X[:, 0] * X[:, 1]) + np.sin(3 * X[:, 2])
    found, classic = trend(y), features.compute(X, y, "ela_meta")
    for ours, theirs in {
        "plane": "lin_simple",
        "bowl": "quad_simple",
        "quadratic": "quad_full",
    }.items():
        assert 1 - 10 ** found[f"raw.misfit.{ours}"] == pytest.approx(
            classic[f"ela_meta.{theirs}.adj_r2"]
        )
    terms = np.c_[np.ones(len(X)), X, X**2, X * np.roll(X, 1, axis=1)]
    residuals = y - terms @ np.linalg.lstsq(terms, y)[0]
    assert found["raw.residual.skewness"] == pytest.approx(skew(residuals))


def test_only_interactions_give_a_gain_for_pairs():
    additive = np.sin(4 * X).sum(axis=1)
    assert abs(trend(additive)["raw.gain.pairs"]) < 0.02 and trend(additive)["raw.gain.curves"] > 2
    assert trend(additive + X[:, 0] * X[:, 1])["raw.gain.pairs"] > 1


def test_ranks_see_through_a_heavy_tail():
    found = trend(np.exp(20 * X[:, 0]))
    assert found["rank.misfit.plane"] < -1 < found["raw.misfit.plane"]


def test_heights_of_evenly_spread_values():
    found = trend(np.arange(len(X)))
    assert [found["height_25"], found["height_95"]] == pytest.approx(np.log10([0.5, 0.95]))


def test_what_a_sample_does_not_define_has_a_reason():
    plane = features.compute(X, X.sum(axis=1), "trend.raw.*")
    assert plane.undefined["trend.raw.coupling"] == "the trend is a plane"
    assert plane["trend.raw.tilt"] == pytest.approx(1)
    few = features.compute(X[:9], X[:9, 0] ** 3, "trend.raw.misfit.*")
    assert list(few.undefined) == ["trend.raw.misfit.additive", "trend.raw.misfit.quadratic"]
    assert (
        "1 to 50 columns"
        in features.compute(np.eye(60), range(60), "trend").undefined["trend.height_01"]
    )


@pytest.mark.parametrize("kind", KINDS)
def test_hard_samples_give_values_or_reasons(kind):
    assert_complete(features.compute(*hard_sample(kind, 0), "trend"), "trend")


def test_tiny_degenerate_samples_give_values_or_reasons():
    rng = np.random.default_rng(0)
    for _ in range(200):
        n, d = rng.integers(0, 14), rng.integers(1, 4)
        X = rng.integers(rng.choice([1, 2, 3, 1000]), size=(n, d)) * 10.0 ** rng.integers(-30, 30)
        y = rng.integers(rng.choice([1, 2, 1000]), size=n) ** rng.choice([1.0, 20.0])
        assert_complete(features.compute(X, y, "trend"), "trend")
