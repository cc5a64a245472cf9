import warnings

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

from mvela.models.shapley import tree_shap


@pytest.mark.parametrize(("rows", "width"), [(2, 1), (40, 2), (150, 7), (150, 30)])
def test_the_values_are_those_of_the_package_shap(rows, width):
    with warnings.catch_warnings(action="ignore"):
        from shap import TreeExplainer
    rng = np.random.default_rng(width)
    X = rng.random((rows, width))
    X[:, 1::2] = np.floor(4 * X[:, 1::2])
    y = np.sin(3 * X).prod(axis=1) + X[:, 0] + rng.random(rows)
    forest = RandomForestRegressor(5, random_state=0).fit(X, y)
    columns = list(range(width))[::-2]
    expected = TreeExplainer(forest).shap_values(X)[:, columns].T
    np.testing.assert_allclose(tree_shap(forest.estimators_, X, columns), expected, atol=1e-12)


def test_the_values_add_up_to_the_prediction_less_the_mean():
    X = np.random.default_rng(0).random((80, 5))
    forest = RandomForestRegressor(3, bootstrap=False, random_state=0).fit(X, y := X.prod(axis=1))
    total = tree_shap(forest.estimators_, X, range(5)).sum(axis=0)
    np.testing.assert_allclose(total, forest.predict(X) - y.mean(), atol=1e-12)
