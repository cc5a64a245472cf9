import numpy as np
import pytest
from scipy.spatial.distance import pdist

from mvela.features import distances

RNG = np.random.default_rng(0)
SAMPLES = {
    "continuous": RNG.random((121, 6)),
    "few distinct distances": RNG.integers(2, size=(120, 3)).astype(float),
    "all equal": np.zeros((50, 2)),
    "middle pairs far apart": np.repeat([[0.0], [1.0]], [15, 10], axis=0),
}


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("block", [40, 10**6])
def test_means_and_medians_are_exact_whatever_the_block_size(kind, block, monkeypatch):
    monkeypatch.setattr(distances, "_BLOCK_PAIRS", block)
    X = SAMPLES[kind]
    sizes = [2, 7, 20, len(X)]
    found = distances.mean_and_median_distance(X, sizes)
    for size in sizes:
        pairs = pdist(X[:size])
        assert found[size] == pytest.approx((pairs.mean(), np.median(pairs)), rel=1e-13)
