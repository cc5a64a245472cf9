import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor

import mvela
from mvela.models.forest import Forest
from mvela.selection import cross_validate, default_selector, gap_closed
from mvela.selection.folds import grouped_folds
from tests.selectors import budget_selector
from tests.spaces import svm_problem
from tests.test_package import modules_after

RNG = np.random.default_rng(0)
FEATURES = pd.DataFrame(RNG.random((300, 3)), columns=["a", "b", "c"])
COSTS = pd.DataFrame({"smac": FEATURES["a"], "optuna": 1 - FEATURES["a"], "random": 0.9})


def test_the_array_forest_predicts_what_scikit_learn_does():
    learner = ExtraTreesRegressor(7, random_state=0).fit(FEATURES.to_numpy(), COSTS)
    X = RNG.random((200, 3))
    ours = Forest.from_sklearn(learner.estimators_).predict_each(X).mean(axis=1)
    assert ours == pytest.approx(learner.predict(X))


@pytest.mark.parametrize("scale", [1, 1e-12])
def test_a_learnable_rule_is_learnt_on_held_out_groups(scale):
    features = FEATURES[["a", "b"]].round({"a": 0, "b": 1})  # no case is strange or a close call
    outcome = cross_validate(
        mvela.Selector(trees=20), features, COSTS * scale, groups=np.arange(300) // 3, folds=3
    )
    assert gap_closed(outcome) > 0.95


def test_a_rare_large_loss_outweighs_frequent_small_wins():
    costs = pd.DataFrame({"risky": np.where(np.arange(300) % 5, 0.9, 100), "safe": 1.0})
    selector = mvela.Selector().fit(FEATURES * 0, costs)
    assert set(selector.predict(FEATURES)) == {"safe"}


def test_with_groups_it_does_not_act_on_features_that_only_identify_a_problem():
    problems = np.repeat(np.arange(60), 5)
    rng = np.random.default_rng(1)
    features = pd.DataFrame(rng.random((60, 3))[problems], columns=["a", "b", "c"])
    costs = pd.DataFrame({"usual": 0.0, "other": rng.permutation([-1.0, 1.0, 1.0] * 20)[problems]})
    naive, careful = (
        (mvela.Selector(trees=30).fit(features, costs, groups=groups).predict(FEATURES) == "other")
        for groups in (None, problems)
    )
    assert careful.mean() < 0.02 < naive.mean()


@pytest.mark.parametrize(("learnable", "lowest", "highest"), [(False, 0, 0.02), (True, 0.1, 0.35)])
def test_without_the_best_solver_it_leaves_the_next_best_only_by_a_rule_that_pays(
    learnable, lowest, highest
):
    problems = np.repeat(np.arange(60), 5)
    rng = np.random.default_rng(1)
    features = pd.DataFrame(rng.random((60, 3))[problems], columns=["a", "b", "c"])
    wins = features["a"] < 1 / 3 if learnable else rng.permutation([1, 0, 0] * 20)[problems]
    costs = pd.DataFrame({"other": np.where(wins, -1.0, 1.0), "best": -5.0, "usual": 0.0})
    selector = mvela.Selector(trees=30).fit(features, costs, groups=problems)
    assert set(selector.predict(FEATURES)) == {"best"}
    assert lowest <= (selector.predict(FEATURES, ["usual", "other"]) == "other").mean() < highest


def test_no_group_is_on_both_sides_and_each_case_is_tested_once():
    groups = RNG.choice(list("abcdefg"), 100)
    folds = grouped_folds(groups, 100, 5, seed=0)
    assert all(not set(groups[train]) & set(groups[test]) for train, test in folds)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(100))


def test_columns_go_by_name_and_may_be_undefined():
    selector = mvela.Selector(trees=20).fit(FEATURES.assign(b=np.nan, c=-np.inf), COSTS)
    cases = pd.DataFrame({"extra": 1, "c": np.inf, "b": np.nan, "a": [-np.inf, 1e300]})
    assert selector.predict(cases).tolist() == ["smac", "optuna"]
    with pytest.raises(ValueError, match=r"lacks columns.*\['a'\]"):
        selector.predict(cases.drop(columns="a"))


@pytest.mark.parametrize(
    ("features", "costs", "message"),
    [
        (FEATURES, COSTS[::-1], "same index"),
        (FEATURES, COSTS.assign(smac=np.nan), "costs has nan for 'smac' in row 0"),
        (FEATURES.assign(a="text"), COSTS, "features must hold numbers"),
        (FEATURES.to_numpy(), COSTS, "features must be a DataFrame"),
    ],
)
def test_bad_tables_are_named(features, costs, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mvela.Selector().fit(features, costs)


def test_saving_keeps_the_scores_and_the_recipe(tmp_path):
    recipe = mvela.Recipe(sets=["nbc"], encoding="onehot", checkpoints=[0.5])
    selector = mvela.Selector(recipe, trees=10).fit(FEATURES, COSTS, groups=np.arange(300) % 7)
    selector.save(tmp_path / "mine.selector")
    loaded = mvela.Selector.load(tmp_path / "mine.selector")
    assert loaded.scores(FEATURES).equals(selector.scores(FEATURES))
    assert loaded.recipe == recipe
    assert loaded.model.margins.tolist() == selector.model.margins.tolist()
    assert [path.name for path in tmp_path.iterdir()] == ["mine.selector"]


def header_with(**changes):
    return lambda arrays: {"header": json.dumps(json.loads(str(arrays["header"])) | changes)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (header_with(format_version=99), "newer mvela"),
        (header_with(margins=[0.0]), "damaged"),
        (header_with(margins=[0.0, None, 0.0]), "damaged"),
        (lambda arrays: {"children": arrays["children"] * 0}, "damaged"),
        (lambda arrays: {"columns": arrays["columns"] + 5}, "damaged"),
        (lambda arrays: {"values": arrays["values"].astype(object)}, "allow_pickle=False"),
    ],
)
def test_a_newer_damaged_or_pickled_file_is_refused(change, message, tmp_path):
    path = tmp_path / "selector.npz"
    budget_selector().save(path)
    with np.load(path) as stored:
        arrays = dict(stored)
    np.savez(path, **arrays | change(arrays))
    with pytest.raises(ValueError, match=message):
        mvela.Selector.load(path)


def test_another_kind_of_file_is_refused():
    with pytest.raises(ValueError, match=r"Cannot load .* as a selector"):
        mvela.Selector.load(__file__)


def test_the_shipped_selector_scores_every_solver_and_is_small():
    advice = mvela.recommend(mvela.sample(svm_problem(), 40, seed=0), 100)
    assert set(advice.scores) == set(mvela.solvers.SOLVERS)
    assert Path(mvela.selection.__file__).with_name("default.npz").stat().st_size < 2_000_000
    assert advice.solver in advice.reason
    assert advice.scores[advice.solver] <= 0 < advice.scores["random"]


@pytest.mark.parametrize(
    ("values", "reason"), [([1, 2, 3] + [None] * 17, "Too little data: 3"), ([1] * 20, "are equal")]
)
def test_uninformative_samples_get_the_single_best_solver_and_the_reason(values, reason):
    design = mvela.sample(svm_problem(), 20, seed=0)
    advice = mvela.recommend(mvela.Sample.from_records(design.space, design.configs, values), 50)
    assert advice.solver == default_selector().single_best
    assert reason in advice.reason


def test_a_selector_of_format_version_2_still_gives_its_scores_and_knows_its_cases():
    selector = mvela.Selector.load(Path(__file__).parents[1] / "stored/selector-2.npz")
    cases = pd.DataFrame({"run.budget_left": [10, 52, 500]})
    assert selector.scores(cases)["random"].tolist() == pytest.approx(
        [-0.8519718, 0.1924305, 0.8994751]
    )
    assert selector.model.known.cases.shape == (120, 1)
    assert selector.recipe == mvela.Recipe(sets=["nbc"], opening="random")


def test_a_selector_of_format_version_1_still_gives_its_scores():
    selector = mvela.Selector.load(Path(__file__).parents[1] / "stored/selector-1.npz")
    cases = pd.DataFrame({"run.budget_left": [10, 52, 500]})
    assert selector.scores(cases)["random"].tolist() == pytest.approx([-1, 0.6340388, 1])
    assert selector.predict(cases).tolist() == ["random", "pymoo", "pymoo"]
    assert selector.recipe == mvela.Recipe(sets=["nbc"], checkpoints=[0.5])


def test_recommending_and_auto_load_neither_pandas_nor_scikit_learn():
    loaded = modules_after(
        "import mvela; from tests.spaces import svm_problem as problem; "
        "mvela.recommend(mvela.optimize(problem(), 30, seed=0).history, 30)"
    )
    assert "mvela.features.model_probe" in loaded
    assert not {"pandas", "sklearn"} & loaded
