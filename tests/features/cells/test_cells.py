from itertools import product

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from mvela import features
from mvela.features.cells import flow
from tests.features.samples import hard_sample, short

X = np.random.default_rng(0).random((400, 2))


def on_centres(heights, sets, **settings):
    """The features of one row at the centre of each cell."""
    heights = np.array(heights, dtype=float)
    cells = np.indices(heights.shape).reshape(heights.ndim, -1).T
    options = {"*": {"blocks": heights.shape, **settings}}
    centres = (cells + 0.5) / heights.shape
    return features.compute(centres, heights.ravel(), sets, bounds=(0, 1), options=options)


@pytest.mark.parametrize(
    ("rows", "d", "blocks"), [(50, 1, 16), (192, 3, 4), (191, 3, 3), (9, 5, 3)]
)
def test_the_default_grid_leaves_three_rows_a_cell(rows, d, blocks):
    X = np.random.default_rng(0).random((rows, d))
    assert features.compute(X, X[:, 0], "basic")["basic.blocks_max"] == blocks


def test_the_default_box_is_the_unit_cube_only_for_a_sample_of_it():
    def upper(X):
        return features.compute(X, X[:, 0], "basic")["basic.upper_max"]

    assert [upper(X), upper(X / 100), upper(X * 5)] == [1, X.max() / 100, X.max() * 5]


def test_a_bowl_is_convex_along_every_line():
    found = features.compute(X, ((X - 0.5) ** 2).sum(axis=1), "*", options={"*": {"blocks": 3}})
    assert (found["cm_conv.convex.soft"], found["cm_conv.concave.soft"]) == (1, 0)
    assert found["gcm.mean.attractors"] == found["bt.mean.leaves"] == 1


def test_diagonal_lines_and_equalities():
    saddle = [[1, 0, -1], [0, 0, 0], [-1, 0, 1]]
    assert set(on_centres(saddle, "cm_conv").values()) == {0}
    assert set(on_centres(saddle, "cm_conv", diagonal=True).values()) == {1 / 8}


def test_a_row_on_the_centre_has_no_angle():
    assert on_centres([[1, 2], [3, 4]], "cm_angle")["cm_angle.angle_mean"] == 0


def test_a_plane_has_the_same_slope_in_every_cell():
    found = features.compute(X, X @ [3, -4], "limo")
    expected = {"avg_length": 5, "avg_length_norm": 1, "length_sd": 0, "ratio_mean": 4 / 3}
    assert {name: short(found)[name] for name in expected} == pytest.approx(expected)
    assert list(found.undefined) == features.names(["limo.cor*", "limo.sd_ratio_*"])


def test_linear_models_ignore_columns_that_only_tell_cells_apart():
    X, _ = hard_sample("one-hot", 0)
    found = features.compute(X[:, :5], X[:, :5] @ [3, -4, 9, 0, 1], "limo")
    assert found["limo.length_mean"] == pytest.approx(5)


def test_a_double_well_by_hand():
    found = short(on_centres([1, 0, 3, 2, 5], ["gcm.min.*", "bt.min.*"]))
    expected = {
        "attractors": 2,
        "uncertain": 1 / 5,
        "basin_prob.max": (2 + 3 / 4) / 5,  # the ridge falls 3 one way and 1 the other
        "basin_certain.sum": 4 / 5,
        "basin_uncertain.max": 3 / 5,
        "best_attr.prob": (2 + 3 / 4) / 5,
        "levels": 1,
        "depth": 3,
        "diffs.min": 1,
        "attractor_dists.max": 2,
        "basin_ratio.most_likely": 3 / 2,
        "basin_intersection.min": 1 / 5,
        "basin_range": 2,
    }
    assert {name: found[f"min.{name}"] for name in expected} == pytest.approx(expected)


def test_a_tree_of_two_levels_with_a_flat_ridge_and_a_triple_join():
    found = on_centres([0, 4, 1, 4, 2, 9, 9, 9, 3], "bt.min.*")
    tree = found.details["bt"]["min"]
    assert tree.heights.tolist() == [0, 1, 2, 3, 4, 9]
    assert tree.parents.tolist() == [4, 4, 4, 5, 5]
    assert found["bt.min.levels"] == 2
    assert (found["bt.min.level_diffs.min"], found["bt.min.level_diffs.max"]) == (3, 5.5)


def test_an_empty_cell_is_a_barrier_also_for_negative_values():
    X, y = [[0.1], [0.15], [0.9]], [-9, -1, -5]
    found = features.compute(X, y, "bt.min.*")
    assert (found["bt.min.leaves"], found["bt.min.depth"]) == (2, 8)


@pytest.mark.parametrize("levels", [2, 4, 1000])
@pytest.mark.parametrize("shape", [(25,), (9, 7), (4, 5, 4)])
def test_chances_and_barriers_follow_the_definitions(shape, levels):
    rng = np.random.default_rng(levels)
    heights = np.minimum(rng.integers(3 * levels, size=shape), levels - 1)  # with a high plateau
    found = on_centres(heights, ["gcm.min.*", "bt.min.*"])
    mapping, tree = found.details["gcm"]["min"], found.details["bt"]["min"]

    cells, h = np.array(list(product(*map(range, shape[::-1])))), heights.ravel(order="F")
    touching = np.abs(cells[:, None] - cells).max(axis=2) <= 1
    gains = np.maximum(h[:, None] - h, 0) * touching
    moves = np.where(gains.any(axis=1)[:, None], gains, touching & (h[:, None] == h))
    limit = np.linalg.matrix_power(moves / moves.sum(axis=1)[:, None], 2**14)
    assert np.array_equal(mapping.attractor_of >= 0, limit.diagonal() > 1e-9)
    expected = limit @ (mapping.attractor_of[:, None] == np.arange(tree.leaves))
    assert mapping.chances == pytest.approx(expected, abs=1e-9)
    assert np.array_equal(mapping.chances > 0, expected > 0)

    # Below any water level, the tree has as many branches as there are pools.
    for level in np.unique(h):
        wet = h <= level
        crossing = (tree.heights <= level) & (np.append(tree.heights[tree.parents], np.inf) > level)
        assert crossing.sum() == connected_components(touching[wet][:, wet])[0]


def test_a_grid_too_large_costs_only_the_sets_that_visit_every_cell():
    X = np.random.default_rng(0).random((100, 45))
    found = features.compute(X, X[:, 0], ["cm_conv", "gcm", "bt", "cm_angle", "basic"])
    assert set(found.undefined.values()) == {"the grid has too many cells"}
    assert (found["basic.cells_total"], found["basic.cells_filled"]) == (float(3**45), 100)


def test_too_much_work_on_empty_cells_costs_only_the_approaches_that_have_them(monkeypatch):
    monkeypatch.setattr(flow, "_MAX_OPERATIONS", 1e6)
    found = features.compute(X[:20], X[:20, 0], "gcm.*.attractors", options={"*": {"blocks": 20}})
    assert list(found.undefined) == ["gcm.min.attractors", "gcm.mean.attractors"]
    assert "too many cells and attractors" in found.undefined["gcm.min.attractors"]
