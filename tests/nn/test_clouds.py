import numpy as np
import pytest
import torch
from sklearn.neighbors import NearestNeighbors

from mvela.nn import Clouds, fitness_cloud
from mvela.nn.training import seeded


def encoded(*clouds):
    with seeded(0), torch.no_grad():
        return Clouds().encoder()([Clouds().prepare(X, y) for X, y in clouds]).numpy()


def test_the_neighbours_are_those_of_scikit_learn():
    X, y = np.random.default_rng(0).random((60, 4)), np.linspace(0, 1, 60)
    nearest = NearestNeighbors(n_neighbors=4).fit(X).kneighbors(X, return_distance=False)
    expected = np.column_stack([X, y])[nearest]
    np.testing.assert_array_equal(fitness_cloud(X, y, neighbours=3), expected)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_rows_changes_nothing_even_with_twins_and_ties(seed):
    rng = np.random.default_rng(seed)
    X, y, order = rng.integers(3, size=(60, 2)) / 2, rng.integers(5, size=60), rng.permutation(60)
    cloud = fitness_cloud(X, y)
    np.testing.assert_array_equal(cloud, fitness_cloud(X[order], y[order]))
    np.testing.assert_array_equal(cloud[:, 0, -1], np.sort(y) / 4)  # each point comes first


def test_the_network_ignores_the_order_of_the_columns_and_the_rest_of_the_batch():
    rng = np.random.default_rng(0)
    shapes = [(30, 4), (7, 1), (30, 4), (1, 3), (50, 12)]
    clouds = [(rng.random(shape), rng.random(shape[0])) for shape in shapes]
    together = encoded(*clouds)
    alone = [encoded((X[:, ::-1], y))[0] for X, y in clouds]
    np.testing.assert_allclose(together, alone, atol=1e-4, equal_nan=False)
    assert not np.allclose(together[0], together[2], atol=1e-2)
