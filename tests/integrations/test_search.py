import warnings

import ConfigSpace as cs
import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.datasets import load_iris
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RandomizedSearchCV,
    cross_val_score,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import mvela
from mvela.integrations import LandscapeFeatures, MvelaSearchCV
from mvela.integrations.search_space import SearchSpace

X, y = load_iris(return_X_y=True)


class Bowl(RegressorMixin, BaseEstimator):
    """Scores best at a = 0.3 and b = 7, and cannot be fitted past `limit`."""

    def __init__(self, a=0.0, b=0, limit=np.inf):
        self.a, self.b, self.limit = a, b, limit

    def fit(self, X, y):
        if self.a > self.limit:
            raise RuntimeError("too large")
        self.fitted_ = True
        return self

    def score(self, X, y):
        return -((self.a - 0.3) ** 2) - (self.b - 7) ** 2 / 100


BOWL = {"a": stats.uniform(0, 1), "b": stats.randint(0, 20)}


@pytest.mark.parametrize(
    ("estimator", "values"),
    [(Ridge(), {"alpha": [0.1, 1.0]}), (LogisticRegression(), {"C": [1, 9]})],
)
def test_it_passes_each_estimator_check_that_the_randomised_search_passes(estimator, values):
    def passed(kind):
        search = kind(estimator, values, n_iter=2, cv=2, error_score="raise", random_state=0)
        with warnings.catch_warnings(action="ignore"):
            results = check_estimator(search, on_fail=None, on_skip=None)
        return [result["check_name"] for result in results if result["status"] == "passed"]

    ours = passed(MvelaSearchCV)
    assert len(ours) > 40
    assert ours == passed(RandomizedSearchCV)


def test_it_finds_an_optimum_that_chance_does_not():
    ours, theirs = (
        kind(Bowl(), BOWL, n_iter=25, cv=2, random_state=0).fit(X, y)
        for kind in (MvelaSearchCV, RandomizedSearchCV)
    )
    assert theirs.best_score_ < -1e-3 < -1e-4 < ours.best_score_
    assert ours.best_estimator_.b == 7
    assert ours.cv_results_.keys() == theirs.cv_results_.keys()
    assert clone(ours).fit(X, y).cv_results_["params"] == ours.cv_results_["params"]
    assert mvela.read_trials(ours).values.max() == ours.best_score_


def test_a_pipeline_with_branches_gets_the_scores_of_cross_validation_in_parallel():
    pipeline = Pipeline([("scale", StandardScaler()), ("model", SVC())])
    branches = [
        {
            "model": [SVC()],
            "model__C": stats.loguniform(0.01, 100),
            "scale": [StandardScaler(), None],
        },
        {
            "model": [DecisionTreeClassifier(random_state=0)],
            "model__max_depth": stats.poisson(2, 1),
        },
    ]
    search = MvelaSearchCV(pipeline, branches, n_iter=10, cv=2, n_jobs=2, random_state=0).fit(X, y)
    results = search.cv_results_
    assert {len(params) for params in results["params"]} == {2, 3}
    for params, score in zip(results["params"], results["mean_test_score"], strict=True):
        assert cross_val_score(clone(pipeline).set_params(**params), X, y, cv=2).mean() == score
    best = clone(pipeline).set_params(**search.best_params_).fit(X, y)
    assert search.score(X, y) == best.score(X, y) > 0.8  # guessing scores a third


def test_a_conditional_space_is_searched_by_groups():
    space = cs.ConfigurationSpace({"kernel": ["linear", "poly"], "degree": (2, 4)})
    space.add(cs.EqualsCondition(space["degree"], space["kernel"], "poly"))
    search = MvelaSearchCV(SVC(), space, cv=GroupKFold(3)).fit(X, y, groups=np.arange(150) % 5)
    assert len(search.cv_results_["params"]) == 4
    assert {"kernel": "linear"} in search.cv_results_["params"]


def test_all_candidates_meet_the_same_shuffled_folds():
    options = {"cv": KFold(3, shuffle=True), "scoring": lambda model, X, y: X.sum()}
    results = MvelaSearchCV(Bowl(), BOWL, **options).fit(X, y).cv_results_
    assert len(set(results["split0_test_score"])) == 1


@pytest.mark.parametrize("scoring", [None, lambda m, X, y: {"bowl": m.score(X, y), "other": m.a}])
def test_failed_candidates_stay_in_the_table_and_are_reported_once(scoring):
    options = {
        "n_iter": 25,
        "cv": 2,
        "scoring": scoring,
        "refit": "bowl",
        "return_train_score": True,
    }
    search = MvelaSearchCV(Bowl(limit=0.5), BOWL, solver="random", random_state=0, **options)
    with pytest.warns(UserWarning, match="non-finite"), pytest.warns(FitFailedWarning) as caught:
        results = search.fit(X, y).cv_results_
    assert sum("too large" in str(warning.message) for warning in caught) == 1
    scores = results["mean_test_bowl" if scoring else "mean_test_score"]
    assert np.isnan(scores).tolist() == [params["a"] > 0.5 for params in results["params"]]
    assert len(scores) == 25
    assert search.best_score_ == np.nanmax(scores)


def test_errors_are_raised_as_by_the_randomised_search():
    with pytest.raises(ValueError, match=r"(?s)fits failed.*too large"):
        MvelaSearchCV(Bowl(limit=-1), BOWL).fit(X, y)
    with pytest.raises(RuntimeError, match="too large"):
        MvelaSearchCV(Bowl(limit=0.5), BOWL, error_score="raise").fit(X, y)
    with pytest.raises(TypeError, match="'a' needs a list"):
        MvelaSearchCV(Bowl(), {"a": 0.5}).fit(X, y)


def test_the_metric_that_refit_names_is_optimised():
    scoring = {"large": lambda model, X, y: model.a, "bowl": lambda model, X, y: model.score(X, y)}
    options = {"n_iter": 25, "cv": 2, "scoring": scoring, "random_state": 0}
    assert MvelaSearchCV(Bowl(), BOWL, refit="bowl", **options).fit(X, y).best_score_ > -1e-4
    assert MvelaSearchCV(Bowl(), BOWL, refit="large", **options).fit(X, y).best_score_ > 0.999


def test_an_earlier_search_gives_the_first_candidate():
    earlier = MvelaSearchCV(Bowl(), BOWL, n_iter=25, cv=2, random_state=0).fit(X, y).history_
    search = clone(MvelaSearchCV(Bowl(), BOWL, n_iter=1, cv=2, earlier=[earlier]))
    assert search.fit(X, y).best_score_ > -1e-3


def first_candidate(distributions, earlier, estimator=None):
    search = MvelaSearchCV(estimator or Bowl(), distributions, n_iter=1, cv=2, earlier=[earlier])
    return search.fit(X, y).best_params_


@pytest.mark.parametrize("kind", [MvelaSearchCV, RandomizedSearchCV])
def test_an_earlier_search_is_matched_by_value_after_ranges_have_changed(kind):
    old = kind(Bowl(), BOWL, n_iter=40, cv=2, random_state=0).fit(X, y)
    for earlier in (getattr(old, "history_", None), mvela.read_trials(old)):
        for changed in (
            {"a": stats.loguniform(1e-4, 50), "b": stats.randint(-30, 21)},
            {"a": stats.uniform(0.1, 0.5), "b": list(range(12, 3, -1)), "limit": [5, 9]},
        ):
            if earlier is not None:
                found = first_candidate(changed, earlier)
                assert found["a"] == pytest.approx(0.3, abs=0.12)
                assert found["b"] == pytest.approx(7, abs=2)


def test_an_earlier_search_is_matched_by_value_after_lists_and_branches_were_reordered():
    pipeline = Pipeline([("model", SVC())])
    stump = {"model": [DecisionTreeClassifier(max_depth=1)], "model__random_state": [0, 1, 2]}
    kernels = {"model": [SVC()], "model__kernel": ["sigmoid", "linear", "rbf"], "model__C": [0.5]}
    reordered = [kernels | {"model__kernel": ["linear", "poly", "rbf", "sigmoid"]}, stump]
    for kind in (MvelaSearchCV, GridSearchCV):
        old = kind(pipeline, [stump, kernels], cv=2).fit(X, y)
        earlier = old.history_ if kind is MvelaSearchCV else mvela.read_trials(old)
        assert old.best_params_["model__kernel"] == "linear"
        assert first_candidate(reordered, earlier, pipeline)["model__kernel"] == "linear"


def test_an_earlier_search_that_cannot_be_used_is_named():
    other = MvelaSearchCV(Ridge(), {"alpha": [1, 2]}, cv=2).fit(X, y)
    with pytest.raises(ValueError, match=r"none of the parameters \['a', 'b'\], but \['alpha'\]"):
        first_candidate(BOWL, other.history_)
    with pytest.raises(TypeError, match="history_ or read_trials"):
        first_candidate(BOWL, other)


class Anything(Bowl):
    def __init__(self, a=0.0, b=0, c=None):
        self.a, self.b, self.c = a, b, c

    def fit(self, X, y):
        return self

    def score(self, X, y):
        return len(repr((self.a, self.b, self.c)))


@pytest.mark.parametrize(
    "distributions",
    [
        {"a": stats.loguniform(1e-16, 1e-2), "b": stats.norm(3, 2), "c": stats.randint(4, 5)},
        {"a": [None, "sqrt", 0.5, True], "b": [(8, 4), (4, 2)], "c": [None]},
        {"a": [0.1, np.inf, 1e-3], "b": stats.poisson(3), "c": [(1, 2)]},
        [{"a": ["x", "y"], "b": [1, 2]}, {"a": ["z"], "b": stats.randint(5, 9), "c": [0.5, 2.5]}],
        [{"a": stats.uniform(0, 1)}, {"a": [2.0, 3.0], "b": [False, True]}, {"c": ["only"]}],
    ],
)
def test_the_history_has_the_names_and_values_of_the_candidates(distributions):
    search = MvelaSearchCV(Anything(), distributions, n_iter=8, cv=2, solver="random").fit(X, y)
    shown = [{n: v for n, v in c.items() if n != "branch"} for c in search.history_.configs]
    assert shown == search.cv_results_["params"]
    assert search.history_.values.tolist() == search.cv_results_["mean_test_score"].tolist()


@pytest.mark.parametrize(
    "distributions",
    [
        {"a": [1, 1.0, True], "b": [np.nan, 0], "c": [StandardScaler(), {"k": 1}, [3, 4], len]},
        [{"a": ["scale", "auto"]}, {"a": stats.loguniform(1, 9)}, {}],
    ],
)
def test_values_that_a_space_cannot_hold_still_find_their_way_back(distributions):
    search = MvelaSearchCV(Anything(), distributions, n_iter=24, cv=2, solver="random").fit(X, y)
    searched = SearchSpace(distributions, np.random.RandomState(0))
    again = [searched.params(config) for config in searched.coded(search.history_, {}).configs]
    for found, params in zip(again, search.cv_results_["params"], strict=True):
        assert repr(found) == repr(params) or found == pytest.approx(params)


def test_the_report_on_a_history_speaks_of_the_users_parameters():
    distributions = [
        {"kernel": ["linear"], "C": stats.loguniform(1e-3, 1e3)},
        {"kernel": ["rbf"], "C": stats.loguniform(1e-2, 1e4), "gamma": stats.loguniform(1e-4, 1)},
    ]
    search = MvelaSearchCV(SVC(), distributions, n_iter=6, cv=2, random_state=0).fit(X, y)
    text = " ".join(repr(mvela.explain(search.history_)).split())
    assert "C log float 0.001 to 10000 kernel categorical linear" in text
    assert "gamma log float 0.0001 to 1 if kernel = 'rbf'" in text
    assert f"C = {search.best_params_['C']:.6g}" in text


class Defaults:
    """Proposes the middle of the space, and then nothing."""

    def __init__(self, space, *, seed, budget, told):
        self.configs, self.told = [dict(space.get_default_configuration())], told

    def ask(self):
        return self.configs.pop() if self.configs else None

    def tell(self, config, cost):
        self.told.append(cost)


def test_a_solver_of_your_own_gets_its_options():
    search = MvelaSearchCV(Bowl(), BOWL, n_iter=3, cv=2, solver=Defaults, options={"told": []})
    results = (search := clone(search)).fit(X, y).cv_results_
    assert results["params"][0]["a"] == pytest.approx(0.5)
    assert search.options["told"] == (-results["mean_test_score"]).tolist()


class Recorder:
    def __init__(self):
        self.events = []

    def setup(self, estimator, context):
        pass

    def teardown(self, estimator, context):
        pass

    def on_fit_task_begin(self, estimator, context):
        self.events.append(("begin", context.task_name, context.task_id, context.max_subtasks))

    def on_fit_task_end(self, estimator, context):
        self.events.append(("end", context.task_name, context.task_id, context.max_subtasks))


@pytest.mark.filterwarnings("ignore:The total space of parameters")
@pytest.mark.parametrize("distributions", [BOWL, {"b": range(8)}])
def test_callbacks_hear_what_they_hear_from_the_randomised_search(distributions):
    pytest.importorskip("sklearn.callback")
    ours, theirs = Recorder(), Recorder()
    for kind, recorder in ((MvelaSearchCV, ours), (RandomizedSearchCV, theirs)):
        kind(Bowl(), distributions, n_iter=9, cv=2).set_callbacks(recorder).fit(X, y)
    assert len(ours.events) > 32
    assert ours.events == theirs.events


def test_the_transformer_feeds_a_pipeline_with_the_features_of_analyze():
    space = cs.ConfigurationSpace({"x": (-1.0, 1.0), "z": (-1.0, 1.0)})
    shapes = (lambda c: c["x"] + c["z"], lambda c: c["x"] ** 2 + c["z"] ** 2)
    samples = [mvela.sample(mvela.Problem(space, shapes[n % 2]), 40, seed=n) for n in range(8)]
    table = LandscapeFeatures("ela_meta").set_output(transform="pandas").transform(samples)
    assert table.iloc[1].to_dict() == dict(mvela.analyze(samples[1], sets="ela_meta"))
    linear_fit = LandscapeFeatures("ela_meta.lin_simple.adj_r2")  # 1 for a plane, near 0 for a bowl
    pipeline = make_pipeline(linear_fit, DecisionTreeClassifier(random_state=0))
    assert cross_val_score(pipeline, samples, [0, 1] * 4, cv=2).min() == 1
