import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from mvela.models.forest import BaggedForest, extra_trees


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


def test_trees_grown_in_numpy_predict_as_scikit_learns_do_on_average():
    rng = np.random.default_rng(0)
    X, new = rng.random((30, 4)), rng.random((50, 4))
    X[:, 2], X[:, 3] = X[:, 1] > 0.5, X[:, 1] > 0.5  # equally good columns must be used equally
    y = X[:, 0] + X[:, 2] + rng.normal(0, 0.2, 30)
    ours = BaggedForest(X, y, 4000, seed=0).predict_each(new)
    theirs = extra_trees(X, y, 1000, 0, True, min_samples_leaf=2)[0].predict_each(new)[:, :, 0]
    errors = theirs.std(axis=1) * np.sqrt(1 / 4000 + 1 / 1000)
    assert (abs(ours.mean(axis=1) - theirs.mean(axis=1)) < 5 * errors).all()
    assert ours.std(axis=1).mean() == pytest.approx(theirs.std(axis=1).mean(), rel=0.05)
