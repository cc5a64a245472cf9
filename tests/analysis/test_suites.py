from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mvela.analysis import analyze_designs, feature_agreement
from mvela.benchmarks import bbob

PROBLEMS = {("f", number): bbob(number, 2) for number in (1, 3)}


def test_a_design_depends_only_on_its_key_and_number():
    both = analyze_designs(PROBLEMS, designs=2, sets="nbc")
    alone = analyze_designs({("f", 3): PROBLEMS["f", 3]}, sets="nbc")
    assert both.index.tolist() == [("f", 1, 0), ("f", 1, 1), ("f", 3, 0), ("f", 3, 1)]
    assert both.iloc[2].equals(alone.iloc[0]) and not both.duplicated().any()


def test_raw_values_keep_their_scale():
    plane = {"plane": replace(bbob(1, 2), objective=lambda config: 3 * config["x0"])}
    raw, normalised = (
        analyze_designs(plane, sets="ela_meta.*.coef.max", normalise=flag).iloc[0, 0]
        for flag in (False, True)
    )
    assert (raw, normalised) == pytest.approx((30, 1), rel=0.05)


def test_agreement_is_spearmans_on_the_rows_that_both_define():
    from scipy.stats import spearmanr

    a, b = np.random.default_rng(0).random((2, 20))
    first, second = (pd.DataFrame({"x": v, "flat": 1.0}) for v in (np.r_[a, 0.5], np.r_[b, np.nan]))
    found = feature_agreement(first, second)
    assert found.loc["x"].tolist() == pytest.approx([1, spearmanr(a, b).statistic])
    assert found.loc["flat"].tolist() == pytest.approx([0, np.nan], nan_ok=True)
    with pytest.raises(ValueError, match="same index"):
        feature_agreement(first, second[1:])
