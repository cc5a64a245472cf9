"""Samples that are hard for a feature set."""

import numpy as np

from mvela import features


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


# Small enough for the sets that call the objective to run many times.
SMALL = {
    "lon": {"runs": 4, "hops": 6},
    "fla_metrics": {"points": 256},
    "hill_valley": {"searches": 5},
    "hill_climbing": {"searches": 10},
    "ela_local": {"searches": 5},
    "ela_curv": {"rows": 5},
    "ela_conv": {"pairs": 100},
    "length_scale": {"points": 10},
}


def assert_complete(found, sets):
    """Every name is there, every NaN has a reason, and only log10 of ε = 0 is infinite."""
    assert list(found) == features.names(sets)
    assert set(found.undefined) == {name for name, value in found.items() if np.isnan(value)}
    assert all(found.undefined.values())
    assert {name for name, value in found.items() if np.isinf(value)} <= {
        "ic.eps_s",
        "ic.eps_ratio",
    }


def short(found):
    """The values without their set's prefix."""
    return {name.partition(".")[2]: value for name, value in found.items()}
