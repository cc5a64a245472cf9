import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.preprocessing import minmax_scale

from mvela.nn import fitness_cloud, fitness_map, plot_fitness_map
from mvela.nn.maps import KINDS


def cloud(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return rng.random((rows, columns)), rng.random(rows)


def test_a_pixel_shows_its_best_point_and_the_upper_bound_is_inside():
    X = [[0.1, 0.1], [0.2, 0.2], [1.0, 0.0], [0.3, 1.0]]
    image = fitness_map(X, [20, 10, 30, 20], "plain", resolution=2)
    np.testing.assert_allclose(image, [[[1.0, 0.1], [0.55, 0.0]]], rtol=1e-6)


def test_each_channel_is_the_plain_map_of_a_pair_and_the_mean_is_their_mean():
    X, y = cloud(200, 4)
    pairs = [(0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3)]
    expected = np.vstack([fitness_map(X[:, pair], y, "plain", resolution=9) for pair in pairs])
    np.testing.assert_array_equal(fitness_map(X, y, "channels", resolution=9), expected)
    mean = fitness_map(X, y, "mean", resolution=9)
    np.testing.assert_allclose(mean[0], expected.mean(axis=0), rtol=1e-6)


@pytest.mark.parametrize("kind", ["pca", "pca_objective"])
def test_the_principal_components_are_those_of_scikit_learn(kind):
    X, y = cloud(80, 5)
    table = X if kind == "pca" else np.column_stack([X, minmax_scale(y)])
    plane = minmax_scale(PCA(2).fit_transform(table)).clip(0, 1)
    np.testing.assert_array_equal(fitness_map(X, y, kind), fitness_map(plane, y, "plain"))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("columns", [1, 2])
def test_the_order_of_the_rows_and_the_scale_of_y_change_nothing(kind, columns):
    X, y = cloud(100, columns)
    other = fitness_map(X[::-1], 7 * y[::-1] - 3, kind, resolution=8)
    np.testing.assert_allclose(fitness_map(X, y, kind, resolution=8), other, atol=1e-6)


def test_the_plot_shows_the_chosen_channel_with_the_origin_at_the_bottom():
    image = fitness_map(*cloud(20, 3), "channels", resolution=8)
    (shown,) = plot_fitness_map(image, channel=2, ax=Figure().subplots()).images
    np.testing.assert_array_equal(shown.get_array(), image[2])
    assert shown.origin == "lower"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fitness_map([[2.0, 0.0]], [1.0]), "unit cube"),
        (lambda: fitness_map(np.empty((0, 2)), []), "no rows"),
        (lambda: fitness_map([[0.0, 0.0]], [np.nan]), "finite"),
        (lambda: fitness_map(*cloud(5, 3), "plain"), "at most 2 columns"),
        (lambda: fitness_map(*cloud(5, 3), "learned"), "Unknown kind"),
        (lambda: fitness_map(*cloud(5, 30), "channels"), "lower the resolution"),
        (lambda: fitness_map(*cloud(50, 1000)), "use a subsample"),
        (lambda: fitness_cloud(*cloud(10_001, 1)), "use a subsample"),
        (lambda: plot_fitness_map(np.zeros((4, 4))), "shape"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
