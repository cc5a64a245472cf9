"""Users' own feature sets, at each entrance."""

import io
import subprocess
import sys
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import mvela
from mvela.analysis import analyze_designs
from mvela.cli.output import write_trials
from mvela.features import compute, compute_many, describe, names
from mvela.integrations import LandscapeFeatures
from tests.cli.test_optimize import invoke
from tests.own_code import spread
from tests.spaces import svm_problem

X = np.random.default_rng(0).random((30, 2))
Y = X.sum(axis=1)
LUCKY, UNLUCKY = (mvela.sample(svm_problem(), size, seed=0) for size in (20, 13))
REASON = "the set raised RuntimeError: unlucky"


@pytest.mark.parametrize("given", [spread, "tests.own_code:spread"])
def test_its_features_stand_in_order_among_the_others(given):
    assert dict(compute(X, Y, given)) == {"spread.sd": Y.std(), "spread.rows": 30}
    sets = ["ela_distr.skewness", given, "ic.h_max", spread]
    assert list(compute(X, Y, sets))[:3] == ["ela_distr.skewness", "spread.sd", "spread.rows"]
    assert names(sets) == ["ela_distr.skewness", "spread.*", "ic.h_max"]
    assert describe(sets)["set"].tolist() == ["ela_distr", "spread", "ic"]
    assert mvela.analyze(LUCKY, sets=given)["spread.sd"] == mvela.preprocess(LUCKY)[1].std()


@pytest.mark.parametrize(
    ("returned", "undefined"),
    [
        (None, ["faulty.*"]),
        ([1.0], ["faulty.*"]),
        ({}, ["faulty.*"]),
        ({"a": 10**400}, ["faulty.*"]),
        ({"a": "1", "b": np.array(2.0), 3: np.True_}, ["faulty.a"]),
        ({"a": np.ones(2), "b": np.nan, "c": 1j}, ["faulty.a", "faulty.b", "faulty.c"]),
    ],
)
def test_a_faulty_set_costs_only_its_own_features(returned, undefined):
    def faulty(X, y):
        X[:], y[:] = 0, 0
        return returned

    found, alone = compute(X, Y, [faulty, "nbc", spread]), compute(X, Y, ["nbc", spread])
    assert list(found.undefined) == undefined == [n for n in found if np.isnan(found[n])]
    assert {name: found[name] for name in alone} == dict(alone)


def called(name):
    function = partial(spread)
    function.__name__ = name
    return function


@pytest.mark.parametrize(
    ("sets", "message"),
    [
        (lambda X, y: {}, "lambda or a partial"),
        (partial(spread), "lambda or a partial"),
        ([spread, called("spread")], "Two different functions or classes are called spread"),
        (called("nbc"), "nbc has a built-in set's name"),
        (called("run"), r"own inputs run\.\*"),
        ("spread", "module:function"),
        ("tests.own_code:absent", "Cannot import"),
    ],
)
def test_a_set_without_a_name_of_its_own_is_refused(sets, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mvela.Recipe(sets=sets)


def test_a_table_has_every_key_and_the_reason_for_each_gap():
    def columns(X, y):
        return dict(enumerate(X[0]))

    samples = [(X[:13, :1], Y[:13]), (X, Y)]
    table = compute_many(samples, [spread, columns], n_jobs=1)
    assert list(table) == ["spread.sd", "spread.rows", "columns.0", "columns.1"]
    np.testing.assert_array_equal(table, [[np.nan, np.nan, X[0, 0], np.nan], [Y.std(), 30, *X[0]]])
    absent = "the set did not return this key for this sample"
    reasons = {"spread.sd": REASON, "spread.rows": REASON, "columns.1": absent}
    assert table.attrs["undefined"] == {0: reasons, 1: {}}
    only_failures = compute_many(samples[:1], spread, n_jobs=1)
    assert only_failures.attrs["undefined"] == {0: {"spread.*": REASON}}


@pytest.mark.parametrize("normalise", [True, False])
def test_designs_are_analysed_with_it(normalise):
    problems = {dimension: mvela.benchmarks.bbob(1, dimension) for dimension in (2, 3)}
    table = analyze_designs(problems, points_per_dimension=5, sets=spread, normalise=normalise)
    assert table["spread.rows"].tolist() == [10, 15]


def test_the_transformer_keeps_the_columns_that_it_was_fitted_with():
    step = LandscapeFeatures([spread, "ic.h_max"])
    with pytest.raises(NotFittedError):
        step.transform([LUCKY])
    table = step.set_output(transform="pandas").fit([LUCKY]).transform([UNLUCKY])
    assert table.isna().iloc[0].to_dict() == {"spread.sd": 1, "spread.rows": 1, "ic.h_max": 0}
    assert step.fit_transform([LUCKY])["spread.rows"].tolist() == [20]


def test_a_recipe_holds_the_function_and_stores_its_name():
    recipe = mvela.Recipe(sets=["nbc", "tests.own_code:spread"])
    assert (recipe.sets, recipe.as_plain()["sets"]) == (("nbc", spread), ("nbc", "spread"))
    built_in = mvela.Recipe(sets=["nbc", "disp.ratio_*", "*"], checkpoints=[0.5])
    assert built_in.as_plain() == asdict(built_in)
    assert mvela.Recipe.from_plain(built_in.as_plain()) == built_in


def test_the_commands_take_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    write_trials(UNLUCKY, tmp_path / "a.csv")
    write_trials(LUCKY, tmp_path / "b.csv")
    printed = invoke("features a.csv b.csv --sets tests.own_code:spread --encoding catboost").stdout
    table = pd.read_csv(io.StringIO(printed))
    np.testing.assert_array_equal(table["spread.rows"], [np.nan, 20])
    assert REASON in table["undefined"][0]

    costs = pd.DataFrame({"gp": [1.0, 1.0], "random": 0.0})
    mvela.Selector(mvela.Recipe(sets=spread)).fit(table[["spread.rows"]], costs).save("s.npz")
    assert "random" in invoke("analyze b.csv --selector s.npz --code tests.own_code:spread").stdout


def test_workers_run_a_set_from_the_script_and_one_from_a_folder_added_later(tmp_path):
    (tmp_path / "later").mkdir()
    (tmp_path / "later/mine.py").write_text("def total(X, y): return {'y': y.sum()}")
    script = """
from mvela.features import compute_many
def rows(X, y): return {"n": len(y)}
for sets in (rows, "later/mine.py:total"):
    print(compute_many([([[0], [1]], [3, 4])] * 2, sets, n_jobs=2).iloc[1, 0])
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.split() == ["2.0", "7.0"]
