import io

import numpy as np
import pytest
from matplotlib.figure import Figure

from mvela import features
from mvela.report.feature_plots import (
    plot_barrier_tree,
    plot_cell_mapping,
    plot_information_content,
    plot_optima_network,
)

X = np.random.default_rng(0).random((400, 2))
PLOTS = [plot_information_content, plot_cell_mapping, plot_barrier_tree, plot_optima_network]


def analysed(f):
    options = {"lon": {"runs": 8, "hops": 10}}
    sets = ["ic", "gcm", "bt", "lon"]
    return features.compute(X, f(X), sets, f=f, vectorized=True, options=options)


@pytest.fixture(scope="module")
def wells():
    return analysed(lambda x: np.cos(4 * np.pi * x).sum(axis=1) + x @ [0.3, 0.7])


def drawn(plot, found):
    ax = plot(found, ax=Figure().subplots())
    ax.figure.savefig(io.BytesIO(), format="svg")
    return {artist.get_label(): artist for artist in ax.get_children()}


def test_the_curves_show_the_features(wells):
    parts = drawn(plot_information_content, wells)
    assert parts["entropy H"].get_ydata().max() == wells["ic.h_max"]
    assert parts["sign changes M"].get_ydata()[0] == wells["ic.m0"]
    assert parts["eps_max"].get_xdata()[0] == wells["ic.eps_max"]


def test_the_four_wells_appear_in_the_cells_the_tree_and_the_network(wells):
    cells = drawn(plot_cell_mapping, wells)
    assert cells["best"].get_xydata()[0] == pytest.approx([0.25, 0.25], abs=0.1)
    assert len(cells["attractor"].get_xdata()) == 3
    tree = drawn(plot_barrier_tree, wells)
    assert sorted(tree["attractor"].get_xdata()) == [0, 1, 2, 3]
    assert tree["barrier"].get_ydata().min() > tree["attractor"].get_ydata().max()
    network = drawn(plot_optima_network, wells)
    assert network["best sink"].get_offsets()[0, 1] == pytest.approx(-1.75, abs=0.01)


@pytest.mark.parametrize("plot", PLOTS)
def test_a_single_optimum_can_be_drawn(plot):
    parts = drawn(plot, analysed(lambda x: ((x - 0.5) ** 2).sum(axis=1)))
    assert {"entropy H", "attractor", "best sink"} & set(parts)


def test_what_cannot_be_drawn_is_explained(wells):
    with pytest.raises(ValueError, match='include "lon" in sets'):
        plot_optima_network(features.compute(X, X[:, 0]))
    with pytest.raises(ValueError, match="no bt to plot: y is constant"):
        plot_barrier_tree(features.compute(X, np.zeros(400), "bt"))
    with pytest.raises(ValueError, match="2 columns that vary, but there are 1"):
        plot_cell_mapping(features.compute(X[:, :1], X[:, 0], "gcm"))
    with pytest.raises(ValueError, match="Unknown approach 'max'"):
        plot_cell_mapping(wells, "max")
