"""Selectors with users' own solvers and feature sets, and scikit-learn's conventions."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

import mvela
from mvela.solvers.teams import SolverSetup, team_of
from tests.own_code import Defaults, spread
from tests.spaces import svm_problem

FEATURES = pd.DataFrame({"spread.rows": np.arange(120)})
MANY = FEATURES["spread.rows"] > 40
COSTS = pd.DataFrame({"patient": 1.0 * MANY, "random": 1.0 * ~MANY, "Defaults+gp": 0.9})
PORTFOLIO = {"patient": team_of(Defaults, {"tries": 3}), "Defaults": "tests.own_code:Defaults"}


def fitted(portfolio=PORTFOLIO):
    recipe = mvela.Recipe(sets=["nbc", spread])
    return mvela.Selector(recipe, portfolio=portfolio, trees=5).fit(FEATURES, COSTS)


@pytest.fixture
def saved(tmp_path):
    fitted().save(tmp_path / "selector.npz")
    return tmp_path / "selector.npz"


@pytest.mark.parametrize("stored", [False, True])
def test_a_saved_selector_is_bound_to_the_callers_code(stored, saved):
    path = Path(__file__).parents[1] / "stored/selector-3.npz" if stored else saved
    selector = mvela.Selector.load(path, code=["tests.own_code:spread", Defaults])
    assert selector.recipe == mvela.Recipe(sets=["nbc", spread])
    assert selector.team("patient") == (SolverSetup(Defaults, {"tries": 3}),)
    assert selector.team("Defaults+gp") == (SolverSetup(Defaults), SolverSetup("gp"))
    assert selector.predict(FEATURES.loc[[10, 100]]).tolist() == ["patient", "random"]


def test_all_missing_code_is_named_with_the_remedy(saved):
    with pytest.raises(ValueError, match=r"code=\[spread, Defaults\].*--code module:spread"):
        mvela.Selector.load(saved)
    with pytest.raises(ValueError, match=r"code=\[Defaults\]"):
        mvela.Selector.load(saved, code=spread)


@pytest.mark.parametrize("name", ['"spread"', '"solver": "Defaults"', '"target"'])
def test_a_module_that_the_file_names_is_not_imported(name, saved, tmp_path, monkeypatch):
    (tmp_path / "named_in_file.py").write_text("def spread(X, y): ...")
    monkeypatch.syspath_prepend(tmp_path)
    with np.load(saved) as stored:
        arrays = dict(stored)
    renamed = name.replace(name.split('"')[-2], "named_in_file:spread")
    np.savez(saved, **arrays | {"header": str(arrays["header"]).replace(name, renamed)})
    with pytest.raises(ValueError, match="named_in_file"):
        mvela.Selector.load(saved, code=[spread, Defaults])
    assert "named_in_file" not in sys.modules


def test_the_file_holds_bare_names_and_only_of_solvers_that_are_used(tmp_path):
    fitted(PORTFOLIO | {"unused": "smac"}).save(tmp_path / "selector.npz")
    with np.load(tmp_path / "selector.npz") as stored:
        header = str(stored["header"])
    assert "own_code" not in header
    assert list(json.loads(header)["portfolio"]) == ["patient", "Defaults"]


def test_a_cost_columns_name_is_not_imported():
    costs = COSTS.rename(columns={"patient": "tests.own_code:Defaults"})
    selector = mvela.Selector(trees=1).fit(FEATURES, costs)
    with pytest.raises(ValueError, match=r"Selector\(portfolio="):
        selector.team("tests.own_code:Defaults")


@pytest.mark.parametrize("tries", [len, (1, 2), {1: 2}, np.arange(2)])
def test_options_that_json_would_change_are_refused_and_the_old_file_stays(tries, saved):
    before = saved.read_bytes()
    with pytest.raises(ValueError, match=r"Cannot save the options .* of Defaults"):
        fitted({"patient": team_of(Defaults, {"tries": tries})}).save(saved)
    assert saved.read_bytes() == before


def test_two_classes_of_one_name_are_refused():
    with pytest.raises(ValueError, match="Two different functions or classes are called Defaults"):
        fitted(PORTFOLIO | {"random": type("Defaults", (Defaults,), {})})


def test_auto_runs_the_users_solver_that_the_users_feature_chooses():
    result = mvela.optimize(svm_problem(), 16, selector=fitted(), design=14, seed=0)
    assert result.decisions[0].solver == "patient"


def test_a_set_that_raises_counts_as_undefined_but_one_that_was_never_called_is_missed():
    selector, design = fitted(), mvela.sample(svm_problem(), 13, seed=0)
    assert np.isnan(selector.rows(selector.recipe.inputs(design, 10))).all()
    advice = mvela.recommend(design, 10, selector=selector)
    assert advice.solver == "random"  # as for the median
    assert "without spread.*, which failed" in advice.reason
    with pytest.raises(ValueError, match=r"lacks columns.*spread\.rows"):
        selector.predict({"run.rows": 13})


def test_scikit_learn_clones_sets_and_checks_a_selector():
    selector = fitted()
    check_is_fitted(selector)
    copy = clone(selector)
    assert copy.get_params() == selector.get_params()
    assert clone(mvela.Selector()).recipe is None
    with pytest.raises(NotFittedError):
        check_is_fitted(copy)
    with pytest.raises(NotFittedError):
        copy.predict(FEATURES)
    assert len(copy.set_params(trees=2).fit(FEATURES, COSTS).model_.forest.roots) == 2
    with pytest.raises(ValueError, match="Unknown parameter 'tree'"):
        copy.set_params(tree=2)
    with pytest.raises(ValueError, match="trees must be at least 1"):
        copy.set_params(trees=0).fit(FEATURES, COSTS)
