import tracemalloc

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from mvela import features
from mvela.features import polynomials

RNG = np.random.default_rng(0)
X, Y = RNG.random((120, 3)), RNG.random(120)


def test_each_feature_alone_has_the_value_that_it_has_among_all():
    everything = features.compute(X, Y)
    assert len(everything) == 39
    for name, value in everything.items():
        assert features.compute(X, Y, name) == {name: pytest.approx(value, abs=1e-12)}


def test_sets_and_patterns_select_without_repeats():
    assert features.names(["ic.eps_*", "ic.eps_s"]) == ["ic.eps_s", "ic.eps_max", "ic.eps_ratio"]
    with pytest.raises(ValueError, match=r"Unknown feature or set 'ela'.*ela_meta"):
        features.compute(X, Y, ["ela"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, np.r_[Y[:3], np.nan, Y[4:]]), r"y\[3\] is nan"),
        ((X, np.r_[np.inf, Y[1:]]), r"y\[0\] is inf"),
        (([[0, np.nan]], [1]), r"X\[0, 1\] is nan"),
        (([["rbf"]], [1]), "X must hold numbers only.*mvela.analyze"),
        ((X, Y[:5]), "one value for each of 120 rows"),
        ((Y, Y), r"X must have the shape \(rows, columns\)"),
        ((np.zeros((100_001, 1)), np.zeros(100_001)), "at most 100,000 rows"),
    ],
)
def test_bad_arrays_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        features.compute(*arguments)


def test_large_samples_never_hold_all_their_distances():
    rows = 8000
    features.compute(X, Y)
    tracemalloc.start()
    features.compute(RNG.random((rows, 2)), RNG.random(rows))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows * (rows - 1) / 2 * 8 / 3


def test_a_model_past_the_limit_costs_only_its_own_feature(monkeypatch):
    monkeypatch.setattr(polynomials, "_MAX_RANK", 15)
    assert features.compute(X, Y, "ela_meta").undefined == {
        "ela_meta.quad_w_interact.adj_r2": "the model is too large to fit"
    }


def test_the_thread_counts_are_restored():
    before = threadpool_info()
    features.compute(X, Y)
    assert threadpool_info() == before
