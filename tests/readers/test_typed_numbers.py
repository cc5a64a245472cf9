"""1 and 1.0: two settings for scikit-learn's `max_features`, but one for a spreadsheet."""

import ConfigSpace as cs
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

import mvela

X, y = load_iris(return_X_y=True)


def features_used(config):
    return DecisionTreeClassifier(max_features=config["max_features"]).fit(X, y).max_features_


def read(tmp_path, name, cells, **options):
    rows = "".join(f"{cell},{row}\n" for row, cell in enumerate(cells.split()))
    (tmp_path / "t.csv").write_text(f"{name},loss\n{rows}")
    return mvela.read_trials(tmp_path / "t.csv", objective="loss", maximize=False, **options)


@pytest.mark.parametrize("other", ["sqrt", 0.5])
def test_a_search_keeps_one_feature_apart_from_all(other, tmp_path):
    grid = {"max_features": [1, 1.0, other], "max_depth": [1, 3]}
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), grid, cv=2).fit(X, y)
    pd.DataFrame(search.cv_results_).to_csv(tmp_path / "t.csv")
    for source in (search, tmp_path / "t.csv"):
        sample = mvela.read_trials(source)
        assert sample.values.tolist() == search.cv_results_["mean_test_score"].tolist()
        assert list(map(features_used, sample.configs)) == [1, 4, 2] * 2


def test_one_feature_among_shares_stays_one_feature():
    search = GridSearchCV(DecisionTreeClassifier(), {"max_features": [1, 0.5, 0.75]}, cv=2)
    assert list(map(features_used, mvela.read_trials(search.fit(X, y)).configs)) == [1, 2, 3]


@pytest.mark.parametrize(
    ("name", "cells", "choices"),
    [
        ("max_features", "1 1.0 0.5", "(0.5, 1, 1.0)"),
        ("columns", "1 1.0 sqrt", "(1, 1.0, 'sqrt')"),
        ("columns", "1.0 0.5 sqrt", "(0.5, 1.0, 'sqrt')"),
        ("units", "1 1.0 64.0 64 auto", "(1, 64, 'auto')"),
        ("max_features", "1 1.0 4.0 None", "(1, 4, None)"),
    ],
)
def test_types_are_kept_unless_a_table_has_changed_them(name, cells, choices, tmp_path):
    space = read(tmp_path, name, cells).space
    mvela.write_space(space, tmp_path / "s.yaml")
    for each in (space, mvela.read_space(tmp_path / "s.yaml")):
        assert repr(each[name].choices) == choices


def test_a_typed_table_means_one_number_by_both(tmp_path):
    assert read(tmp_path, "subsample", "1 1.0 0.5").values.tolist() == [0.5, 2]


def test_a_warm_start_knows_which_of_the_two_was_tried(tmp_path):
    space = read(tmp_path, "max_features", "1 1.0 sqrt").space
    problem = mvela.Problem(space, features_used)
    earlier = read(tmp_path, "max_features", "1.0 sqrt", space=space)
    result = mvela.optimize(problem, 5, solver="random", warm_start=earlier, log=tmp_path / "log")
    assert list(map(features_used, result.history.configs)) == [4, 2, 1]
    again = mvela.optimize(problem, 5, solver="random", warm_start=earlier, log=tmp_path / "log")
    assert list(map(features_used, again.history.configs)) == [4, 2, 1]


def test_one_feature_is_not_taken_for_the_choice_of_all(tmp_path):
    space = cs.ConfigurationSpace({"max_features": [1.0, "sqrt"]})
    with pytest.raises(ValueError, match=r"line 2, parameter 'max_features': 1 is not one of"):
        read(tmp_path, "max_features", "1 1.0 sqrt", space=space)
