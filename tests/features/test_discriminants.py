import numpy as np
import pytest
from scipy.stats import multivariate_normal

from mvela import features
from mvela.features.classifiers import discriminants


def test_the_mixture_follows_plain_expectation_maximisation():
    rng = np.random.default_rng(0)
    lows, highs, tests = discriminants._whiten(*(rng.random((3, m)) ** 2 for m in (30, 70, 20)))
    classes = [lows.T, highs.T]
    members = [np.eye(3)[rng.integers(3, size=len(points))].T.copy() for points in classes]
    ours = discriminants._mixture_odds(lows, highs, *members, 5, tests)

    for _ in range(5):
        parts = [(w, points) for ws, points in zip(members, classes, strict=True) for w in ws]
        means = [np.average(points, axis=0, weights=w) for w, points in parts]
        scatter = sum(np.cov(points.T, aweights=w, bias=True) * w.sum() for w, points in parts)
        gaussians = [
            (w.sum(), multivariate_normal(mean, scatter / (100 - 6)))
            for (w, _), mean in zip(parts, means, strict=True)
        ]
        low, high, test = (
            np.array([mass * gaussian.pdf(points) for mass, gaussian in gaussians])
            for points in (*classes, tests.T)
        )
        members = [low[:3] / low[:3].sum(axis=0), high[3:] / high[3:].sum(axis=0)]
    assert ours == pytest.approx((test[:3] - test[3:]).sum(axis=0) / test.sum(axis=0))


def test_each_classifier_finds_the_shapes_that_it_can_draw():
    X = np.random.default_rng(0).random((2000, 2))

    def errors(y, X=X):
        low, high = np.quantile(y, [0.35, 0.65])
        clear = (y < low) | (y > high)  # no point lies close to the border of the two classes
        return list(features.compute(X[clear], y[clear], "ela_level.mmce_*_50").values())

    assert max(errors(X @ [1, 2])) < 0.05
    lda, qda, _ = errors(((X - 0.5) ** 2).sum(axis=1))
    assert qda < 0.1 and lda > 0.3
    _, qda, mda = errors(np.sin(6 * np.pi * X[:, 0]), X[:, :1])
    assert mda < 0.1 and qda > 0.25
