import ioh
import numpy as np
import pytest

from mvela import features
from tests.features.samples import short


def proven(f, dimension=2, searches=30):
    X = np.random.default_rng(0).uniform(-5, 5, (20, dimension))
    options = {"hill_valley": {"searches": searches}}
    found = features.compute(
        X, f(X), "hill_valley", f=f, vectorized=True, bounds=(-5, 5), options=options
    )
    return short(found)


def test_each_worse_well_counts_once():
    centres, floors = np.array([[-3, -3], [3, -3], [0, 3]]), np.array([0, 1, 2])
    found = proven(lambda X: (((X[:, None] - centres) ** 2).sum(axis=2) + floors).min(axis=1))
    assert (found["optima.abs"], found["optima.rel"], found["level_share"]) == (3, 0.1, 0)
    assert 0 < found["depth"] < 0.2


def test_steps_are_no_optima():
    found = proven(lambda X: np.floor((X**2).sum(axis=1) / 5))
    assert found["optima.abs"] == 1 and found["level_share"] > 0.9


@pytest.mark.parametrize(("function", "optima"), [(11, 1), (8, 2)])
def test_a_narrow_valley_is_one_optimum_and_rosenbrock_has_two(function, optima):
    assert proven(ioh.get_problem(function, 1, 5), 5)["optima.abs"] == optima
