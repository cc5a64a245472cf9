import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from mvela.models.forest import extra_trees


@pytest.mark.parametrize(("bootstrap", "outputs"), [(False, 3), (True, 1)])
def test_trees_grown_one_by_one_are_those_of_the_ensemble(bootstrap, outputs):
    rng = np.random.default_rng(0)
    X, y, new = rng.random((60, 4)), rng.random((60, outputs)).squeeze(), rng.random((20, 4))
    ensemble = ExtraTreesRegressor(7, min_samples_leaf=2, bootstrap=bootstrap, random_state=5)
    forest, draws = extra_trees(X, y, 7, 5, bootstrap, min_samples_leaf=2)
    expected = ensemble.fit(X, y).predict(new)
    np.testing.assert_allclose(forest.predict_each(new).mean(axis=1).squeeze(), expected)
    for counts, rows in zip(draws.T, ensemble.estimators_samples_, strict=True):
        np.testing.assert_array_equal(counts, np.bincount(rows, minlength=60))
