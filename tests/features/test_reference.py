"""Against the output of pflacco, flacco and R, wherever that is right."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mvela import features
from mvela.features.bandwidth import sheather_jones

FOLDER = Path(__file__).with_name("reference")
VALUES = pd.concat(pd.read_csv(FOLDER / name) for name in ("expected.csv", "extra.csv"))
FOLDS = pd.read_csv(FOLDER / "folds.csv")
PEAKS, QUAD_FULL = "ela_distr.number_of_peaks", "ela_meta.quad_full.adj_r2"
DESIGNS = VALUES["design"].unique().tolist()
THREE_BLOCKS = {"*": {"blocks": 3}}


def designs(max_columns=10):
    chosen = [name for name in DESIGNS if int(name.rpartition("_d")[2]) <= max_columns]
    return pytest.mark.parametrize("design", chosen)


def compute(design, sets=None, **arguments):
    table = pd.read_csv(FOLDER / f"{design}.csv")
    return dict(features.compute(table.drop(columns="y"), table["y"], sets, **arguments))


def spelling(name):
    """What pflacco's and flacco's names for a feature have in common."""
    name = re.sub(r"(avg_length|\.cor)$", r"\1_reg", name) if name.startswith("limo") else name
    return name.replace("_", ".").replace("correlation", "cor").replace("std", "sd")


def reference(design, peer):
    rows = VALUES[(VALUES["design"] == design) & (VALUES["peer"] == peer)]
    values = dict(zip(rows["feature"].map(spelling), rows["value"], strict=True))
    return lambda name: values[spelling(name)]


def assert_match(ours, design, *peers):
    assert ours
    for peer in peers:
        theirs = reference(design, peer)
        for name, value in ours.items():
            assert value == pytest.approx(theirs(name), rel=1e-8, abs=1e-8, nan_ok=True), name


@designs()
def test_the_default_sets_match_both_peers(design):
    ours = compute(design)
    assert ours.pop(PEAKS) == reference(design, "spec")(f"{PEAKS}_scott")
    assert_match({QUAD_FULL: ours.pop(QUAD_FULL)}, design, "R-stats")
    assert len(ours) == 37
    assert_match(ours, design, "pflacco", "flacco")


@designs()
def test_the_sheather_jones_bandwidth_and_its_peaks(design):
    y = pd.read_csv(FOLDER / f"{design}.csv")["y"].to_numpy()
    width = sheather_jones(y / y.std(ddof=1)) * y.std(ddof=1)
    assert width == pytest.approx(reference(design, "R-stats")("ela_distr.bandwidth_sj"), rel=0.01)
    exact = reference(design, "spec")("ela_distr.bandwidth_sj_exact")
    assert width == pytest.approx(exact, rel=1e-6)
    options = {"ela_distr": {"bandwidth": "sheather_jones"}}
    assert_match(compute(design, PEAKS, options=options), design, "spec")


@designs()
def test_pca_and_fitness_distance(design):
    assert_match(compute(design, ["pca", "fitness_distance"]), design, "flacco")
    assert_match(compute(design, ["pca", "fitness_distance.*_[ms]*"]), design, "pflacco")


@designs()
def test_lda_and_qda_match_each_peer_on_its_folds(design):
    names = ["ela_level.mmce_[lq]da_*", "ela_level.lda_qda_*"]
    assert_match(compute(design, names), design, "pflacco")
    options = {"ela_level": {"folds": FOLDS.loc[FOLDS["design"] == design, "flacco"]}}
    assert_match(compute(design, names, options=options), design, "flacco")


def test_mda_is_as_close_to_flaccos_as_random_starts_allow():
    gaps = []
    for design in DESIGNS:
        options = {"ela_level": {"folds": FOLDS.loc[FOLDS["design"] == design, "flacco"]}}
        theirs = reference(design, "flacco")
        for seed in range(5):
            ours = compute(design, "ela_level.mmce_mda_*", options=options, seed=seed)
            gaps += [abs(value - theirs(name)) for name, value in ours.items()]
    assert (np.quantile(gaps, [0.5, 0.9, 1]) < [0.015, 0.05, 0.11]).all()


@designs()
def test_basic(design):
    options = {"basic": {"blocks": 1 if design.endswith("d10") else 3}}
    assert_match(compute(design, "basic", options=options), design, "flacco")


@designs(max_columns=5)
def test_the_cell_sets(design):
    both = compute(design, ["cm_angle", "cm_grad"], options=THREE_BLOCKS)
    assert_match(both, design, "pflacco", "flacco")
    assert_match(compute(design, "cm_conv", options=THREE_BLOCKS), design, "spec")
    limo = compute(design, "limo", options=THREE_BLOCKS)
    if design.endswith("d5"):  # no cell has more than five rows
        assert np.isnan([*limo.values(), reference(design, "flacco")("limo.length_mean")]).all()
    else:
        assert_match(limo, design, "flacco")


@designs(max_columns=3)
def test_cell_mapping_and_barrier_trees(design):
    ours = compute(design, ["gcm", "bt"], options=THREE_BLOCKS)
    assert len(ours) == 3 * (23 + 29)
    assert_match(ours, design, "flacco")
