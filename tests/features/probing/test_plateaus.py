import numpy as np
import pytest

from mvela import features

WELLS = np.array([[-3, -3], [3, -3], [0, 3]])
STAIRCASES = {
    "along one axis": lambda X: np.floor(X[:, 0]),
    "along each axis": lambda X: np.floor(X).sum(axis=1),
    "of a bowl": lambda X: np.floor((X**2).sum(axis=1) / 5),
    "of a bowl's axes": lambda X: (np.rint(X) ** 2).sum(axis=1),
    "fine": lambda X: np.round((X**2).sum(axis=1), 1),
    "smooth along one axis": lambda X: np.floor(X[:, 0]) + (X[:, 1:] ** 2).sum(axis=1),
    "with an idle axis": lambda X: X[:, 0] ** 2,
}


def computed(f, name, dimension=2, **settings):
    X = np.random.default_rng(0).uniform(-5, 5, (50 * dimension, dimension))
    options = {"lon": {"runs": 12, "hops": 30}} if name == "lon" else None
    return features.compute(
        X, f(X), name, f=f, vectorized=True, bounds=(-5, 5), options=options, **settings
    )


@pytest.mark.parametrize("f", STAIRCASES.values(), ids=STAIRCASES)
@pytest.mark.parametrize("dimension", [2, 5])
def test_a_staircase_has_one_optimum(f, dimension):
    found = computed(f, "ela_local", dimension)
    assert found["ela_local.n_loc_opt.abs"] == found["ela_local.basin_sizes.avg_best"] == 1
    found = computed(f, "lon", dimension)
    assert found["lon.n_optima"] == found["lon.n_funnels"] == 1


@pytest.mark.parametrize("floors", [(0, 1, 2), (0, 0, 0)])
def test_wells_with_steps_stay_apart(floors):
    def f(X):
        return np.floor((((X[:, None] - WELLS) ** 2).sum(axis=2) + floors).min(axis=1))

    found = computed(f, "ela_local")
    assert found["ela_local.n_loc_opt.abs"] == 3
    assert 0.15 < found["ela_local.basin_sizes.avg_best"] < 0.5
    assert computed(f, "lon")["lon.n_optima"] == 3


def test_a_staircase_has_one_optimum_under_a_tight_cap():
    found = computed(STAIRCASES["of a bowl"], "ela_local", max_evaluations=500)
    assert found["ela_local.n_loc_opt.abs"] == 1
    assert found.provenance["capped"] == ["ela_local"]
    assert found.provenance["evaluations"]["ela_local"] <= 500
