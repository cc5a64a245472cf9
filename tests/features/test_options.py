import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from mvela import features
from tests.features.samples import hard_sample, short

X, Y = hard_sample("plain", 0)


def compute(prefix, X=X, y=Y, **settings):
    return short(features.compute(X, y, prefix, options={prefix: settings}))


@pytest.mark.parametrize("kind", [1, 2])
def test_the_other_types_of_moments_are_scipys(kind):
    found = compute("ela_distr", type=kind)
    assert found["skewness"] == pytest.approx(stats.skew(Y, bias=kind == 1))
    assert found["kurtosis"] == pytest.approx(stats.kurtosis(Y, bias=kind == 1))


def test_a_peak_needs_its_mass():
    y = np.r_[np.linspace(0, 1, 140), np.linspace(9, 10, 10)]
    counts = [compute("ela_distr", y=y, peak_mass=mass)["number_of_peaks"] for mass in (0.05, 0.1)]
    assert counts == [2, 1]


def test_percents_name_their_features():
    found = compute("disp", percents=[50, 3])
    assert list(found)[:2] == ["ratio_mean_50", "ratio_mean_03"]
    expected = pdist(X[np.median(Y) >= Y]).mean() / pdist(X).mean()
    assert found["ratio_mean_50"] == pytest.approx(expected)
    assert compute("ela_level", percents=25).items() < compute("ela_level").items()


def test_thresholds_may_come_in_any_order():
    shuffled = np.random.default_rng(0).permutation(np.logspace(-5, 15, 1000))
    assert compute("ic", epsilons=shuffled) == compute("ic")
    assert compute("ic", epsilons=[1e9, 0])["eps_s"] == 9


def test_the_tour_can_start_elsewhere_or_be_random():
    assert compute("ic", start=7) == compute("ic", np.roll(X, -7, axis=0), np.roll(Y, -7))
    # Among independent values, two thirds are turning points.
    assert compute("ic", tour="random")["m0"] == pytest.approx(2 / 3, abs=0.1)
    assert compute("ic", kept=0.9)["eps_ratio"] < compute("ic")["eps_ratio"]
    assert compute("ic", settled=0.5)["eps_s"] < compute("ic")["eps_s"]


def test_fitness_distance_on_the_whole_sample_and_from_a_known_optimum():
    cone = np.linalg.norm(X - 0.3, axis=1)
    to_best = np.linalg.norm(X - X[cone.argmin()], axis=1)
    whole = compute("fitness_distance", y=cone, share=1)
    assert whole["fd_correlation"] == pytest.approx(stats.pearsonr(cone, to_best).statistic)
    known = compute("fitness_distance", y=cone, optimum=[0.3] * 3)
    assert known["fd_correlation"] == pytest.approx(1)


def test_the_share_of_the_variance():
    assert [compute("pca", share=share)["expl_var.cov_x"] for share in (0.3, 1)] == [1 / 3, 1]


def test_mda_with_one_component_is_lda():
    found = compute("ela_level", components=1, folds=5)
    assert [found[f"lda_mda_{percent}"] for percent in (10, 25, 50)] == [1, 1, 1]


def test_a_pattern_sets_an_option_wherever_it_exists():
    found = features.compute(X, Y, ["basic", "nbc"], options={"*": {"blocks": [2, 3, 5]}})
    assert found["basic.cells_total"] == 30


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"options": {"blocks": 3}}, "options must map sets"),
        ({"options": {"cells": {"blocks": 3}}}, "Unknown set in options 'cells'"),
        ({"options": {"limo": {"block": 3}}}, "limo has no option 'block'; it has blocks"),
        ({"options": {"limo": {"blocks": 0}}}, "limo's blocks must be at least 1, got 0"),
        ({"options": {"limo": {"blocks": [3, 3]}}}, "blocks needs one number or 3"),
        ({"options": {"pca": {"share": 90}}}, r"pca's share must be in \(0, 1\], got 90"),
        ({"options": {"disp": {"percents": [0.1]}}}, "disp's percents must be a whole number"),
        ({"options": {"ic": {"start": 150}}}, "ic's start must be at most 149"),
        ({"options": {"ela_level": {"folds": 1}}}, "folds must be a number from 2"),
        ({"options": {"fitness_distance": {"optimum": 0}}}, "optimum needs 3 numbers"),
        ({"bounds": (0.5, 1)}, r"X\[0, 1\] is .*outside the bounds"),
        ({"bounds": (1, 0)}, "lower bound above"),
        ({"bounds": [(0, 1)] * 3}, r"bounds is .*give \(lower, upper\)"),
        ({"bounds": (0, np.inf)}, "bounds.* is inf"),
        ({"seed": -1}, "seed must be at least 0"),
    ],
)
def test_bad_settings_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        features.compute(X, Y, "*", **arguments)
