"""The properties that generated functions claim, measured on the functions themselves."""

import numpy as np
import pytest
from scipy.ndimage import label
from scipy.signal import argrelmin

import mvela
from mvela.benchmarks import bbob_properties, generated, mersmann_properties
from mvela.benchmarks.shapes import FAMILIES

AXIS = np.linspace(-5, 5, 90)
GRID = [{"x0": a, "x1": b} for a in AXIS for b in AXIS]


def on_grid(family, wanted):
    """The values of the first three functions with the wanted properties."""
    drawn = (generated(family, 2, seed) for seed in range(40))
    problems = [problem for problem, truth in drawn if wanted.items() <= truth.items()][:3]
    assert problems
    return [problem.objective(GRID).reshape(len(AXIS), -1) for problem in problems]


def islands(values):
    """The most separate regions below any of several levels, not counting specks."""
    regions = (
        label(values <= level, np.ones((3, 3)))[0] for level in np.quantile(values, [0.1, 0.3, 0.6])
    )
    return max((np.bincount(region.ravel())[1:] > 2).sum() for region in regions)


@pytest.mark.parametrize("family", FAMILIES)
def test_only_multimodal_functions_have_several_low_regions(family):
    for values in on_grid(family, {"scaling": False}):
        # Rings can be thinner than the grid; a line meets a bent valley at most twice.
        dips = len(argrelmin(values[len(AXIS) // 2])[0])
        assert (islands(values) > 1 or dips > 2) == FAMILIES[family].multimodal


@pytest.mark.parametrize("family", ["bowl", "norm", "skewed", "wall", "ripples", "periodic"])
@pytest.mark.parametrize("separable", [True, False])
def test_a_variables_best_value_is_fixed_only_if_separable(family, separable):
    for values in on_grid(family, {"scaling": False, "separable": separable}):
        fixed = [np.ptp(values.argmin(axis=axis)) == 0 for axis in (0, 1)]
        assert all(fixed) == separable


@pytest.mark.parametrize("seed", range(8))
def test_scaling_is_the_condition_of_the_level_sets(seed):
    problem, truth = generated("bowl", 2, seed)
    found = mvela.analyze(mvela.sample(problem, 500, seed=0), sets="trend.relative.eigen.least")
    assert (found["trend.relative.eigen.least"] < -2.2) == truth["scaling"]


def test_a_mixed_function_is_the_continuous_one_on_fewer_points():
    (plain, truth), (mixed, same) = (generated("waves", 6, 1, mixed=flag) for flag in (False, True))
    design = mvela.sample(mixed, 40, seed=0)
    assert truth == same and 0 < sum(p.size < np.inf for p in design.layout.parameters) < 6
    assert plain.objective(design.configs) == pytest.approx(design.values)


def test_table_1_agrees_with_the_thesis_authors_labels_but_for_the_known_differences(bbob_data):
    ours, theirs = mersmann_properties(), bbob_properties(bbob_data)
    differs = ours.drop(columns="contrast").pipe(lambda table: table != theirs[table.columns])
    assert differs.stack()[lambda flags: flags].index.tolist() == [
        (function, "separability") for function in (3, 6, 7)
    ]
