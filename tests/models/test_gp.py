import numpy as np
import pytest
from scipy import integrate, optimize, stats
from scipy.spatial.distance import pdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from mvela.models.embedding import embed
from mvela.models.gp import GaussianProcess, GpKernel, fit_kernel, negative_log_likelihood
from mvela.models.warping import warped
from mvela.solvers.acquisition import log_improvement

RNG = np.random.default_rng(0)
X, Y = RNG.random((25, 3)), RNG.standard_normal(25)
GROUPS = np.array([0, 1, 1])
PARAMETERS = GpKernel(np.array([0.4, 1.5]), signal=2.0, noise=0.1)
KERNEL = ConstantKernel(2.0) * Matern([0.4, 1.5, 1.5], nu=2.5)


def test_predictions_and_the_likelihood_are_scikit_learns():
    model, new = GaussianProcess(X, Y, GROUPS, PARAMETERS), RNG.random((9, 3))
    with_mean = GaussianProcessRegressor(KERNEL + ConstantKernel(1), alpha=0.1, optimizer=None)
    without = GaussianProcessRegressor(KERNEL, alpha=0.1, optimizer=None).fit(X, Y)
    mean, deviation = model.predict(new)
    assert mean == pytest.approx(with_mean.fit(X, Y).predict(new))
    assert deviation == pytest.approx(without.predict(new, return_std=True)[1])
    assert model.fitted() == pytest.approx(with_mean.predict(X))
    loss = negative_log_likelihood(X, Y, GROUPS, PARAMETERS)[0] + len(Y) * np.log(2 * np.pi) / 2
    assert loss == pytest.approx(-with_mean.log_marginal_likelihood_value_)


def test_the_additive_part_is_a_kernel_of_cosines():
    def covariance(A, B):
        waves = sum(np.cos(k * np.pi * A) @ np.cos(k * np.pi * B).T / k**2 for k in (1, 2, 3))
        return KERNEL(A, B) + 0.7**2 * waves / 2

    model, new = GaussianProcess(X, Y, GROUPS, PARAMETERS, additive=0.7), RNG.random((9, 3))
    gains = np.linalg.solve(covariance(X, X) + 0.1 * np.eye(len(X)), covariance(X, new)).T
    mean, deviation = model.predict(new)
    assert mean == pytest.approx(model.mean + gains @ (Y - model.mean))
    assert deviation**2 == pytest.approx(np.diag(covariance(new, new) - gains @ covariance(X, new)))


def test_leave_one_out_is_what_refitting_gives():
    model = GaussianProcess(X, Y, GROUPS, PARAMETERS)
    refitted = GaussianProcessRegressor(KERNEL, alpha=0.1, optimizer=None)
    expected = refitted.fit(X[1:], Y[1:] - model.mean).predict(X[:1])[0] + model.mean
    assert model.leave_one_out()[0] == pytest.approx(expected)


def test_the_gradient_is_that_of_the_likelihood():
    def loss(logs):
        return negative_log_likelihood(X, Y, GROUPS, GpKernel.from_logs(logs))

    numeric = optimize.approx_fprime(PARAMETERS.logs, lambda logs: loss(logs)[0], 1e-6)
    assert loss(PARAMETERS.logs)[1] == pytest.approx(numeric, rel=1e-3)


def test_relevance_and_noise_are_learnt():
    points = RNG.random((150, 3))
    kernel = fit_kernel(points, np.sin(6 * points[:, 0]) + RNG.normal(0, 0.3, 150), np.arange(3))
    assert 5 * kernel.lengths[0] < kernel.lengths[1:].min()
    assert kernel.noise == pytest.approx(0.09, rel=0.4)


def test_categories_are_equally_far_apart_and_so_is_inactive_from_every_value():
    positions = np.array([[0, np.nan], [0, 0.0], [0, 0.3], [0, 1.0], [1, np.nan], [2, np.nan]])
    coordinates, _ = embed(positions, np.array([3, 0]), np.array([False, True]))
    assert pdist(coordinates[[0, 4, 5]]) == pytest.approx([1, 1, 1])
    assert np.ptp(pdist(coordinates[:4])[:3]) < 1e-12
    assert pdist(coordinates[1:3])[0] == pytest.approx(0.3, rel=0.01)


def test_log_improvement_is_the_integral_and_still_ranks_where_that_underflows():
    means = np.array([-1.0, 0.0, 2.0])
    exact = [integrate.quad(lambda y, m=m: -y * stats.norm.pdf(y, m, 0.5), -9, 0)[0] for m in means]
    assert np.exp(log_improvement(means, 0.5, 0)) / np.sqrt(2 * np.pi) == pytest.approx(exact)
    assert (np.diff(log_improvement(np.array([50.0, 60, 900]), 1.0, 0)) < 0).all()


def test_warping_keeps_the_order_and_ignores_units_and_the_size_of_a_plateau():
    costs = np.array([0.3, 0.1, 0.2, 5.0, 1e300])
    assert warped(costs).argsort().tolist() == costs.argsort().tolist()
    assert warped(7 + costs / 1000) == pytest.approx(warped(costs))
    gaps = np.diff(np.sort(warped(costs)))
    with_plateau = np.diff(np.unique(warped(np.r_[costs, [5.0] * 50])))
    assert with_plateau / with_plateau[0] == pytest.approx(gaps / gaps[0])


def test_drawn_functions_have_the_mean_and_the_deviation_of_the_posterior():
    model = GaussianProcess(X, Y, GROUPS, PARAMETERS, additive=0.7)
    new, rng = 2 * np.random.default_rng(1).random((9, 3)), np.random.default_rng(2)
    draws = np.hstack([model.draw_functions(100, rng)(new) for _ in range(40)])
    mean, deviation = model.predict(new)
    assert draws.mean(axis=1) == pytest.approx(mean, abs=0.08)
    assert draws.std(axis=1) == pytest.approx(deviation, rel=0.08)
