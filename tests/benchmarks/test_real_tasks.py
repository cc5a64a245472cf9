import lightgbm
import numpy as np
import pytest
from sklearn import metrics, svm

import mvela
from mvela.benchmarks import RealTask, real_task
from mvela.benchmarks.real.data import DATA_SETS, splits_of
from mvela.benchmarks.real.network import _DenseNetwork
from mvela.benchmarks.real.tasks import LEARNERS
from mvela.study.suites import suite


@pytest.mark.parametrize("name", DATA_SETS)
def test_a_data_set_has_enough_rows_and_no_column_that_gives_its_target_away(name):
    training, validation, test = splits_of(name)
    assert len(training.y) >= 600 and min(len(validation.y), len(test.y)) >= 300
    assert all(np.isfinite(part).all() for rows in splits_of(name) for part in rows)
    assert (set(training.y) == {0, 1}) == DATA_SETS[name].classifies
    assert np.abs(training.X.T @ (training.y - training.y.mean())).max() < (
        0.98 * len(training.y) * training.y.std()
    )


@pytest.mark.parametrize("dataset", ["segments", "abalone"])
@pytest.mark.parametrize("learner", LEARNERS)
def test_a_learner_beats_a_constant_and_its_curve_ends_at_its_loss(learner, dataset):
    task, y = RealTask(learner, dataset), splits_of(dataset).test.y
    result = mvela.optimize(real_task(learner, dataset), 6, solver="random", seed=2)
    constant = y.std() if dataset == "abalone" else metrics.log_loss(y, np.full(len(y), y.mean()))
    assert task.test_loss(result.best_config) < 0.95 * constant
    curve = list(task.learning_curve(result.best_config))
    assert len(curve) == (27 if task.in_steps else 1)
    assert curve[-1] == pytest.approx(result.best_value, rel=1e-4)
    measured = task.loss_and_size(result.best_config)
    assert measured["loss"] == result.best_value and measured["size"] > 0
    assert 4 <= len(task.space) <= 25


def test_losses_are_those_of_the_libraries():
    training, validation, test = splits_of("fair")
    config = {"kernel": "rbf", "C": 1.0, "gamma": 0.1}
    model, task = svm.SVC(**config).fit(*training), RealTask("svm", "fair")
    assert task.validation_loss(config) == pytest.approx(1 - model.score(*validation))
    assert task.test_loss(config) == pytest.approx(1 - model.score(*test))

    training, validation, _ = splits_of("segments")
    settings = {"learning_rate": 0.1, "num_leaves": 8}
    fixed = {"objective": "binary", "max_bin": 32, "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(settings | fixed, lightgbm.Dataset(*training), 40)
    loss = RealTask("lightgbm", "segments").validation_loss(settings | {"rounds": 40})
    assert loss == pytest.approx(metrics.log_loss(validation.y, booster.predict(validation.X)))


@pytest.mark.parametrize("classifies", [False, True])
def test_the_gradient_of_the_network_matches_finite_differences(classifies):
    config = {"width": 3, "layers": 2, "activation": "tanh", "initial_scale": 1.0}
    network = _DenseNetwork(config | {"dropout": 0.0, "weight_decay": 0.0}, 2, classifies)
    X, y = np.random.default_rng(0).normal(size=(20, 2)), np.arange(20) % 2

    def loss(weights):
        network.weights[:] = weights
        predicted = network.predict(X).astype(float)
        return metrics.log_loss(y, predicted) if classifies else np.mean((predicted - y) ** 2) / 2

    gradient, start = network.gradient(X, y), network.weights.copy()
    differences = [(loss(start + d) - loss(start - d)) / 0.02 for d in 0.01 * np.eye(len(start))]
    assert gradient == pytest.approx(differences, abs=1e-3)


def test_the_tasks_that_are_set_aside_share_no_learner_and_no_data_with_the_others(tmp_path):
    training, aside = suite("real_training", tmp_path), suite("real_set_aside", tmp_path)
    assert len(training) + len(aside) == 80
    for label, every in (("scenario", LEARNERS), ("dataset", DATA_SETS)):
        seen, unseen = ({getattr(spec, label) for spec in specs} for specs in (training, aside))
        assert seen | unseen == set(every) and not seen & unseen and len(seen) == 2 * len(unseen)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("catboost", "fair"), "learner"),
        (("svm", "iris"), "dataset"),
        (("svm", "fair", 2), "share"),
    ],
)
def test_a_wrong_argument_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        RealTask(*arguments)
