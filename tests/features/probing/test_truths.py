"""Functions whose features are known."""

import numpy as np
import pytest
from scipy import optimize, stats

from mvela import features
from mvela.features.probing import length_scale, lon
from tests.features.samples import SMALL, assert_complete, short


def bowl(x):
    return ((x - 1) ** 2).sum(axis=-1)


def double_well(x, tilt=0.0):
    return (x[..., 0] ** 2 - 4) ** 2 + tilt * x[..., 0] + (x[..., 1:] ** 2).sum(axis=-1)


def plane(x):
    return x.sum(axis=-1)


def constant(x):
    return np.full(x.shape[:-1], 0.7)


def rotated(x):
    return (x - 1) @ stats.ortho_group.rvs(x.shape[-1], random_state=0)


def probe(prefix, f, d=2, bounds=(-5, 5), **settings):
    X = np.random.default_rng(0).uniform(*bounds, (50 * d, d))
    options = {prefix: settings}
    return features.compute(X, f(X), prefix, f=f, vectorized=True, bounds=bounds, options=options)


def values(*arguments, **settings):
    return short(probe(*arguments, **settings))


def test_convexity():
    assert values("ela_conv", bowl)["conv_prob"] == 1
    assert values("ela_conv", lambda x: -bowl(x))["conv_prob"] == 0
    for f in (plane, constant, lambda x: 1e9 + plane(x)):
        assert values("ela_conv", f)["lin_prob"] == 1
    # The gap is -w (1 - w) times the squared distance, whose means are 1/6 and 100/3.
    assert values("ela_conv", bowl)["lin_dev_orig"] == pytest.approx(-100 / 18, rel=0.15)


@pytest.mark.parametrize("bounds", [(-5, 5), (0, 1), ([-1, 0], [1, 300])])
def test_curvature_of_an_ellipse(bounds):
    found = values("ela_curv", lambda x: x**2 @ [1, 10], bounds=bounds)
    assert [found["hessian_cond.min"], found["hessian_cond.max"]] == pytest.approx([10, 10], 1e-4)
    gradients = np.abs(np.random.default_rng(0).uniform(*bounds, (100, 2)) * [2, 20])
    norms, scales = np.linalg.norm(gradients, axis=1), gradients.max(1) / gradients.min(1)
    assert found["grad_norm.med"] == pytest.approx(np.median(norms))
    assert found["grad_norm.sd"] == pytest.approx(norms.std(ddof=1))
    assert found["grad_scale.lq"] == pytest.approx(np.quantile(scales, 0.25))


def test_curvature_is_rosenbrocks_also_on_the_bounds():
    X = np.random.default_rng(0).uniform(-3, 3, (60, 3)).clip(-2, 2)
    found = features.compute(X, optimize.rosen(X.T), "ela_curv", f=optimize.rosen)
    X = np.unique(X, axis=0)
    norms = [np.linalg.norm(optimize.rosen_der(x)) for x in X]
    conditions = [np.linalg.cond(optimize.rosen_hess(x)) for x in X]
    assert found["ela_curv.grad_norm.mean"] == pytest.approx(np.mean(norms), rel=1e-3)
    assert found["ela_curv.hessian_cond.med"] == pytest.approx(np.median(conditions), rel=0.01)


@pytest.mark.parametrize(
    ("f", "scale_missing"), [(constant, 1), (lambda x: x[..., 0] ** 2, 1), (plane, 0)]
)
def test_a_ratio_over_zero_is_missing_but_the_gradient_stays(f, scale_missing):
    found = values("ela_curv", f)
    missing = [found[f"{name}.nas"] for name in ("grad_norm", "grad_scale", "hessian_cond")]
    assert missing == [0, scale_missing, 1]


ONE_OPTIMUM = {
    "bowl": bowl,
    "plane": plane,
    "ill-conditioned": lambda x: rotated(x) ** 2 @ np.logspace(0, 6, x.shape[-1]),
    "on a bound": lambda x: (
        rotated(x - np.linspace(0, 7, x.shape[-1])) ** 2 @ 3 ** np.arange(x.shape[-1])
    ),
    "kinked": lambda x: np.abs(rotated(x)).sum(axis=-1),
    "flat-bottomed": lambda x: 1 + (rotated(x) ** 4).sum(axis=-1),
    "single precision": lambda x: (20 + bowl(x)).astype(np.float32),
    "far from zero": lambda x: 1e8 + bowl(x),
}


@pytest.mark.parametrize("d", [2, 5])
@pytest.mark.parametrize("kind", ONE_OPTIMUM)
def test_a_convex_function_has_one_optimum(kind, d):
    found = probe("ela_local", ONE_OPTIMUM[kind], d)
    assert found["ela_local.n_loc_opt.abs"] == found["ela_local.basin_sizes.avg_best"] == 1
    assert found["ela_local.basin_sizes.avg_non_best"] == 0
    assert "ela_local.best2mean_contr.ratio" in found.undefined


@pytest.mark.parametrize("f", [ONE_OPTIMUM["on a bound"], lambda x: optimize.rosen(x.T)])
def test_searches_end_where_scipys_do(f):
    X, y = probe("hill_climbing", f, 3).history
    theirs = optimize.minimize(f, np.zeros(3), bounds=[(-5, 5)] * 3, tol=1e-14)
    assert X[y.argmin()] == pytest.approx(theirs.x, abs=1e-4)


def test_a_double_well_has_two_optima_with_their_true_basins():
    assert values("ela_local", double_well)["basin_sizes.avg_best"] == 0.5
    found = values("ela_local", lambda x: 9 + double_well(x, tilt=1))
    left, ridge, right = np.sort(np.roots([4, 0, -16, 1]))
    depths = 9 + double_well(np.array([[left, 0], [right, 0]]), tilt=1)
    share = np.mean(np.random.default_rng(0).uniform(-5, 5, (100, 2))[:, 0] < ridge)
    assert (found["n_loc_opt.abs"], found["n_loc_opt.rel"]) == (2, 0.02)
    assert found["best2mean_contr.orig"] == pytest.approx(depths[0] / depths.mean())
    assert found["best2mean_contr.ratio"] == pytest.approx(0.5)
    assert found["basin_sizes.avg_best"] == pytest.approx(share, abs=0.03)
    assert found["basin_sizes.avg_best"] + found["basin_sizes.avg_worst"] == pytest.approx(1)


def test_hill_climbing():
    assert max(values("hill_climbing", bowl, 3).values()) < 1e-5
    flat, twins = values("hill_climbing", constant), values("hill_climbing", double_well)
    assert flat["avg_dist_local_to_global"] == flat["std_dist_local_to_global"] == 0
    assert twins["avg_dist_local_to_global"] == 0  # both wells are best
    assert twins["avg_dist_between_opt"] == pytest.approx(2, abs=0.1)  # half the pairs are 4 apart
    tilted = values("hill_climbing", lambda x: double_well(x, tilt=1))
    assert tilted["avg_dist_local_to_global"] == pytest.approx(2, abs=0.5)


def test_the_gradient_walk():
    assert values("gradient", plane, 3)["g_std"] == pytest.approx(0, abs=1e-12)
    assert values("gradient", plane, 1)["g_avg"] == pytest.approx(1)
    assert values("gradient", constant) == {"g_avg": 0, "g_std": 0}


def test_length_scales():
    line = probe("length_scale", lambda x: 3 * plane(x), 1)
    assert [line["length_scale.mean"], line["length_scale.std"]] == pytest.approx([3, 0], abs=1e-9)
    assert line.undefined == {"length_scale.shanon_entropy": "all slopes are equal"}
    assert values("length_scale", constant)["mean"] == 0

    found = probe("length_scale", bowl)
    X, y = found.history
    assert np.linalg.matrix_rank(np.diff(X[:10], axis=0)) == 2  # the steps differ
    first, second = np.triu_indices(len(y), 1)
    slopes = np.abs(y[first] - y[second]) / np.linalg.norm(X[first] - X[second], axis=1)
    expected = [slopes.mean(), slopes.std(ddof=1), *stats.moment(slopes, [2, 3, 4])]
    assert list(found.values())[1:] == pytest.approx(expected, rel=0.05)
    drawn = values("length_scale", bowl, pairs=20_000)
    assert drawn["mean"] == pytest.approx(slopes.mean(), rel=0.05)


def test_the_entropy_of_a_normal_distribution():
    z = np.random.default_rng(0).normal(size=200_000)
    assert length_scale._entropy(z) == pytest.approx(np.log2(2 * np.pi * np.e) / 2, abs=0.02)


def ishigami(x):
    return np.sin(x[:, 0]) * (1 + 0.1 * x[:, 2] ** 4) + 7 * np.sin(x[:, 1]) ** 2


def test_sobol_indices():
    def indices(*arguments):
        return list(probe("fla_metrics", *arguments).values())[:2]

    assert indices(plane, 3) == pytest.approx([0, 0], abs=0.005)
    assert indices(bowl, 3)[0] == pytest.approx(0, abs=0.005)
    assert indices(lambda x: x.prod(axis=-1))[0] == pytest.approx(1, abs=0.005)
    totals = [0.5576, 0.4424, 0.2437]
    expected = [0.2437, stats.variation(totals)]
    assert indices(ishigami, 3, (-np.pi, np.pi)) == pytest.approx(expected, abs=0.01)


def test_the_values_and_states_of_a_line():
    found = list(values("fla_metrics", plane, 1).values())[2:]
    assert found == pytest.approx([1 / 3, 0, 0, 0], abs=0.01)
    flat = probe("fla_metrics", constant)
    assert set(flat.undefined) == set(features.names(["fla_metrics.so*", "fla_metrics.fit*"]))


def test_local_optima_networks():
    def network(f, d=2, **settings):
        return list(probe("lon", f, d, **{"runs": 20, "hops": 60} | settings).values())

    assert network(bowl) == [1, 0, 1, 1]
    assert network(bowl, optimum=-1) == [1, 0, 1, 0]
    assert network(double_well, step=0.05) == [2, 0, 2, 1]  # too short to cross
    assert network(double_well, step=0.5) == [1, 1, 1, 1]  # equal and linked
    assert network(lambda x: double_well(x, tilt=1), step=0.5) == [2, 0, 1, 1]

    def funnels(x):
        return 0.2 * double_well(x / 1.3, tilt=1) - np.cos(4 * np.pi * x[..., 0])

    assert network(lambda x: bowl(x) - 10 * np.cos(2 * np.pi * x).sum(axis=-1), hops=200)[2:] == [
        1,
        1,
    ]
    optima, _, sinks, strength = network(funnels, 1, step=0.08)
    assert optima > 10 and sinks == 2 and 0.2 < strength < 0.8


def test_a_cycle_becomes_one_node():
    moves = np.array([[0, 1], [1, 2], [2, 0], [3, 1], [3, 2]])
    network, merged = lon.build_network(np.array([1.0, 2, 3, 9]), moves, 0.1, None)
    assert (len(network.values), network.sinks.sum(), network.weights.tolist()) == (2, 1, [2])
    assert merged == 3 / 4


@pytest.mark.parametrize("seed", range(30))
def test_no_objective_crashes_a_set(seed):
    rng = np.random.default_rng(seed)
    d, scale, width = rng.integers(1, 4), *10.0 ** rng.choice([-30, 0, 0, 30], 2)
    shape = [
        constant,
        lambda x: np.floor(4 * x).sum(axis=-1),
        lambda x: np.where(x[..., 0] > 0.6, np.nan, bowl(x)),
        lambda x: np.where(np.sin(1e4 * x[..., 0]) > 0, np.inf, bowl(x)),
        lambda x: rng.normal(size=len(x)),
        lambda x: np.exp(80 * x.sum(axis=-1)),
        lambda x: constant(x) * np.nan,
    ][seed % 7]
    X = rng.random((rng.choice([0, 1, 2, 30, 30]), d))
    found = features.compute(
        X * width,
        rng.random(len(X)),
        features.OBJECTIVE_SETS,
        f=lambda x: scale * shape(x / width),
        vectorized=True,
        bounds=(0, width) if seed % 4 else None,
        options=SMALL,
        max_evaluations=rng.choice([40, 400, 20_000]),
    )
    assert_complete(found, features.OBJECTIVE_SETS)


def test_rare_failures_leave_the_sobol_indices():
    X = np.random.default_rng(0).random((9, 2))

    def flaky(x):
        return np.where(np.sin(1e6 * x.prod(axis=1)) > 0.99999, np.nan, plane(x))

    found = features.compute(X, plane(X), "fla_metrics.sobol*", f=flaky, vectorized=True)
    assert found.provenance["failed_evaluations"] > 10
    assert list(found.values()) == pytest.approx([0, 0], abs=0.01)
