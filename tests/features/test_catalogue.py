import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info

from docs import write_feature_reference
from mvela import features
from mvela.features import polynomials
from mvela.features.catalogue import module_of

RNG = np.random.default_rng(0)
X, Y = RNG.random((120, 3)), RNG.random(120)


def test_each_feature_alone_has_the_value_that_it_has_among_all():
    assert len(features.compute(X, Y)) == 39
    for name, value in features.compute(X, Y, "*").items():
        assert features.compute(X, Y, name) == {name: pytest.approx(value, abs=1e-12, nan_ok=True)}


def test_the_list_describes_every_feature():
    table = features.describe()
    assert table.index.tolist() == features.names(features.SETS)
    assert table.index.is_unique
    assert not table["meaning"].str.contains("[{}]").any()
    assert table.loc["disp.diff_median_05", "meaning"].startswith(
        "Median distance among the best 5 %"
    )
    assert set(table.loc[table["calls_objective"], "set"]) == set(features.OBJECTIVE_SETS)


def test_a_wildcard_never_selects_a_set_that_calls_the_objective():
    assert features.names("*") == features.names(features.SAMPLE_SETS)
    assert features.names("ela_*") == features.names(["ela_meta", "ela_distr", "ela_level"])
    assert len(features.names("ela_curv.*.med")) == 3
    with pytest.raises(ValueError, match="named in full"):
        features.names("ela_c*")


def test_the_default_sets_load_no_other_set():
    script = (
        "import mvela, sys; mvela.features.compute([[0], [1], [3]], [0, 1, 3]); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    others = {
        module_of(name).__name__ for name in features.SETS if name not in features.DEFAULT_SETS
    }
    assert not loaded & {*others, "pandas", "joblib", "scipy.stats"}
    assert "mvela.features.nbc" in loaded


def test_a_dataframe_is_left_as_it_is():
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    assert features.compute(frame, Y) == features.compute(X, pd.Series(Y, name="loss"))
    assert frame.equals(pd.DataFrame(X, columns=["a", "b", "c"]))


def test_a_batch_is_one_table():
    pairs = {"all": (X, Y), "flat": (X, Y * 0), "few": (X[:30, :2], Y[:30])}
    table = features.compute_many(pairs, ["nbc", "pca"], n_jobs=1)
    assert table.index.tolist() == list(pairs)
    for key, pair in pairs.items():
        alone = features.compute(*pair, ["nbc", "pca"])
        assert table.loc[key].to_dict() == pytest.approx(dict(alone), nan_ok=True)
        assert table.attrs["undefined"][key] == alone.undefined


def test_a_batch_names_the_sample_at_fault():
    assert features.compute_many([], n_jobs=1).shape == (0, 39)
    with pytest.raises(ValueError, match=r"(?s)one value for each.*the sample 1"):
        features.compute_many([(X, Y), (X, Y[:3])], n_jobs=1)
    with pytest.raises(ValueError, match="lon calls the objective"):
        features.compute_many([(X, Y)], "lon")


def test_sets_and_patterns_select_without_repeats():
    assert features.names(["ic.eps_*", "ic.eps_s"]) == ["ic.eps_s", "ic.eps_max", "ic.eps_ratio"]
    with pytest.raises(ValueError, match=r"Unknown feature or set 'ela'.*ela_meta"):
        features.compute(X, Y, ["ela"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, np.r_[Y[:3], np.nan, Y[4:]]), r"y\[3\] is nan"),
        ((X, np.r_[np.inf, Y[1:]]), r"y\[0\] is inf"),
        (([[0, np.nan]], [1]), r"X\[0, 1\] is nan"),
        (([["rbf"]], [1]), "X must hold numbers only.*mvela.analyze"),
        ((X, Y[:5]), "one value for each of 120 rows"),
        ((Y, Y), r"X must have the shape \(rows, columns\)"),
        ((np.zeros((100_001, 1)), np.zeros(100_001)), "at most 100,000 rows"),
    ],
)
def test_bad_arrays_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        features.compute(*arguments)


def test_large_samples_never_hold_all_their_distances():
    rows = 8000
    features.compute(X, Y)
    tracemalloc.start()
    features.compute(RNG.random((rows, 2)), RNG.random(rows))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows * (rows - 1) / 2 * 8 / 3


def test_a_model_past_the_limit_costs_only_its_own_feature(monkeypatch):
    monkeypatch.setattr(polynomials, "_MAX_RANK", 15)
    assert features.compute(X, Y, "ela_meta").undefined == {
        "ela_meta.quad_w_interact.adj_r2": "the model is too large to fit"
    }


def test_the_thread_counts_are_restored():
    before = threadpool_info()
    features.compute(X, Y)
    assert threadpool_info() == before


def test_the_reference_page_is_current():
    page = write_feature_reference.PAGE.read_text("utf-8")
    assert page == write_feature_reference.text(), "run python docs/write_feature_reference.py"
