"""Each invariance that the list of features declares."""

import numpy as np
import pytest

from mvela import features
from tests.features.samples import SMALL

TABLE = features.describe()
FACTORS = np.array([0.01, 7.0, 300.0])
# For each change: what it does to y, the factors and the shift for X, and who must not notice.
CHANGES = {
    "y shift": (lambda y: y - 37.0, 1, 0, "y_invariance in ['monotone', 'affine', 'shift']"),
    "y scale": (lambda y: y * 1e-7, 1, 0, "y_invariance in ['monotone', 'affine', 'scale']"),
    "y warp": (lambda y: np.exp(2 * y), 1, 0, "y_invariance == 'monotone'"),
    "X shift": (lambda y: y, 1, -FACTORS / 9, "x_invariance != 'none'"),
    "X scale": (lambda y: y, 250, 0, "x_invariance in ['affine', 'uniform']"),
    "column scales": (lambda y: y, FACTORS, 0, "x_invariance == 'affine'"),
}


def rugged(x):
    return np.sin(11 * x + [0, 1, 2]).sum(axis=-1) + x[..., 0] * x[..., 1] + x[..., 2] ** 2


def everything(seed, warp=lambda y: y, factors=1, shift=0):
    X = np.random.default_rng(seed).random((700, 3))
    return features.compute(
        X * factors + shift,
        warp(rugged(X)),
        features.SETS,
        f=lambda x: warp(rugged((x - shift) / factors)),
        vectorized=True,
        bounds=(shift, factors + shift),
        options=SMALL | {"*": {"blocks": 5}},
        seed=seed,
    )


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("change", CHANGES)
def test_declared_invariances_hold(change, seed):
    *arguments, unaffected = CHANGES[change]
    before, after = everything(seed), everything(seed, *arguments)
    assert before["gcm.min.attractors"] > 2
    for name in TABLE.query(unaffected).index:
        # Rounding can add a last step to a search.
        tolerance = 0.2 if "fun_evals" in name else 1e-5
        assert after[name] == pytest.approx(before[name], tolerance, 1e-7, nan_ok=True), name
