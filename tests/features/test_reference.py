from pathlib import Path

import pandas as pd
import pytest

from mvela import features

FOLDER = Path(__file__).with_name("reference")
VALUES = pd.concat(pd.read_csv(FOLDER / name) for name in ("expected.csv", "extra.csv"))
PEAKS, QUAD_FULL = "ela_distr.number_of_peaks", "ela_meta.quad_full.adj_r2"


@pytest.mark.parametrize("design", VALUES["design"].unique())
def test_the_default_sets_match_both_peers(design):
    table = pd.read_csv(FOLDER / f"{design}.csv")
    ours = dict(features.compute(table.drop(columns="y"), table["y"]))
    theirs = VALUES[VALUES["design"] == design].set_index(["peer", "feature"])["value"].to_dict()

    assert ours.pop(PEAKS) == theirs["spec", f"{PEAKS}_scott"]
    assert ours.pop(QUAD_FULL) == pytest.approx(theirs["R-stats", QUAD_FULL], abs=1e-8)
    assert len(ours) == 37
    for name, value in ours.items():
        dotted = name.replace("_", ".") if name.startswith("ic.") else name
        for expected in (theirs["pflacco", name], theirs["flacco", dotted]):
            assert value == pytest.approx(expected, rel=1e-8, abs=1e-8), name
