import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

import mvela
from mvela import selection
from mvela.selection import Cases, GreedyFeatures, cross_validate, gap_closed

RNG = np.random.default_rng(0)
PROBLEMS = np.repeat(np.arange(80), 3)
FEATURES = pd.DataFrame(RNG.random((80, 4))[PROBLEMS], columns=list("abcd"))
LEARNABLE = pd.DataFrame({"smac": FEATURES["a"], "optuna": 1 - FEATURES["a"]})
NOISE = pd.DataFrame(RNG.random((80, 2))[PROBLEMS], columns=["smac", "optuna"])
LABELS = pd.DataFrame({"problem": PROBLEMS, "dataset": PROBLEMS // 2, "scenario": PROBLEMS % 2})
TREE = DecisionTreeRegressor(max_depth=3, random_state=0)


@pytest.mark.parametrize("estimator", [LogisticRegression(C=100), SVR(), TREE])
def test_any_estimator_can_be_the_learner(estimator):
    features = FEATURES.assign(b=np.nan)
    assert gap_closed(cross_validate(estimator, features, LEARNABLE, groups=PROBLEMS)) > 0.9


def test_only_folds_by_row_reward_recognising_a_problem_and_they_must_be_asked_for():
    cases, memory = Cases(FEATURES, NOISE, NOISE, LABELS), {"memory": KNeighborsClassifier(1)}
    outcomes = selection.compare(cases, memory)
    assert {kind for kind, _ in outcomes} == {"problem", "dataset", "scenario"}
    outcomes |= selection.compare(cases, memory, held_out="row")
    gaps = selection.gap_table(outcomes).set_index(["held_out", "name"])
    assert gaps.loc[("row", "memory"), "low"] > 0.85
    assert gaps.loc[("problem", "memory"), "low"] < 0 < gaps.loc[("problem", "memory"), "high"]
    assert gaps.loc[("scenario", "best per scenario"), ["gap_closed", "fell_back"]].tolist() == [
        0,
        1,
    ]


def test_the_design_is_charged_to_the_selector_alone():
    cases = Cases(FEATURES, LEARNABLE, LEARNABLE + 1, LABELS.astype(str))
    outcomes = selection.compare(cases, {"tree": TREE}, held_out="problem")
    free = cross_validate(TREE, FEATURES, LEARNABLE, groups=PROBLEMS)
    row = selection.scenario_table(outcomes, "problem").iloc[-1]
    assert row["tree"] == pytest.approx(free["selector"].mean() + 1)
    assert row["single_best"] == pytest.approx(free["single_best"].mean())
    assert row["best per scenario"] < 1  # no uncharged cost is as high


def test_the_single_best_solver_comes_from_the_training_folds():
    costs = pd.DataFrame({"smac": [0.0, 9.0], "optuna": [1.0, 0.0]})
    outcome = cross_validate(TREE, costs, costs, groups=[0, 1])
    assert outcome["single_best"].tolist() == [1, 9]


def test_the_interval_draws_problems_so_that_copies_of_a_case_do_not_narrow_it():
    outcome = cross_validate(TREE, FEATURES, NOISE, groups=PROBLEMS)
    once = selection.gap_interval(outcome[::3], PROBLEMS[::3])
    assert selection.gap_interval(outcome, PROBLEMS) == pytest.approx(once)


def test_greedy_selection_finds_the_feature_and_gains_nothing_from_noise():
    greedy = GreedyFeatures(TREE, most=2)
    assert greedy.fit(FEATURES, LEARNABLE, groups=PROBLEMS).kept[0] == "a"
    outcome = cross_validate(greedy, FEATURES, NOISE, groups=PROBLEMS, folds=4)
    assert selection.gap_interval(outcome, PROBLEMS)[0] < 0


def test_importance_and_clusters_recover_what_was_planted():
    importance = selection.feature_importance(Cases(FEATURES, LEARNABLE, LEARNABLE, LABELS))
    assert importance.index[0] == "a"
    assert importance.iloc[0] > 10 * importance.iloc[1]
    apart = FEATURES.add(5 * (PROBLEMS % 3), axis=0)
    clusters = selection.cluster_problems(Cases(apart, NOISE, NOISE, LABELS))
    assert clusters.groupby(clusters["problem"] % 3)["cluster"].nunique().tolist() == [1, 1, 1]
    assert clusters["cluster"].nunique() == 3


def test_a_case_unlike_any_known_gets_the_single_best_solver():
    """The features move together in training, so a case in which they disagree is strange."""
    along = np.linspace(0, 1, 300)
    features = pd.DataFrame(along[:, None] + RNG.normal(0, 0.01, (300, 4)), columns=list("abcd"))
    selector = mvela.Selector(trees=20).fit(features, pd.DataFrame({"usual": 0.3, "other": along}))
    cases = pd.DataFrame([[0.1] * 4, [0.0, 0.0, 0.0, 0.6]], columns=list("abcd"))
    assert (selector.scores(cases)["other"] < 0).all()
    assert selector.is_familiar(cases).tolist() == [True, False]
    assert selector.predict(cases).tolist() == ["other", "usual"]
