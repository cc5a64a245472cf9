import math
import pickle

import ConfigSpace as cs
import numpy as np
import optuna
import pytest
from sklearn.datasets import load_wine
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale

import mvela
from mvela.integrations import MvelaPruner, MvelaSampler
from tests.spaces import assert_legal, svm_loss, svm_space


def branching(trial):
    """Lowest, at 0, in the branch that has the most to tune."""
    rate = math.log10(trial.suggest_float("rate", 1e-5, 1, log=True)) + 2
    if trial.suggest_categorical("model", ["linear", "forest", "network"]) == "linear":
        return 3 + rate**2
    if trial.params["model"] == "forest":
        return 2 + rate**2 + trial.suggest_int("trees", 10, 100, step=10) / 100
    layers = trial.suggest_int("layers", 1, 3)
    widths = [trial.suggest_int(f"width{n}", 4, 128, log=True) for n in range(layers)]
    dropout = trial.suggest_float("dropout", 0, 0.5, step=0.1)
    return rate**2 + abs(layers - 2) / 2 + math.log(widths[0] / 32) ** 2 / 4 + dropout


def run(objective, trials, sampler=None, n_jobs=1, catch=(), **options):
    study = optuna.create_study(sampler=sampler or MvelaSampler(0), **options)
    study.optimize(objective, trials, n_jobs=n_jobs, catch=catch)
    return study


def distinct(study):
    return len({repr(sorted(trial.params.items())) for trial in study.trials})


def test_a_conditional_objective_is_learned_and_optimised_better_than_by_chance():
    ours = [run(branching, 60, MvelaSampler(seed)) for seed in range(3)]
    chance = [run(branching, 60, optuna.samplers.RandomSampler(seed)) for seed in range(3)]
    assert np.median([s.best_value for s in ours]) < 0.05 < min(s.best_value for s in chance)
    assert min(map(distinct, ours)) >= 59


def test_a_seed_repeats_a_study_and_a_sampler_can_serve_another():
    sampler = MvelaSampler(3)
    first, second = (run(branching, 15, sampler, study_name="same") for _ in range(2))
    assert [t.params for t in first.trials] == [t.params for t in second.trials]


def test_a_study_that_maximises_is_maximised():
    study = run(lambda t: -((t.suggest_float("x", -9, 9) - 2) ** 2), 20, direction="maximize")
    assert study.best_params["x"] == pytest.approx(2, abs=0.02)


def test_a_given_space_keeps_its_forbidden_pairs_out_also_past_the_budget():
    space = svm_space()

    def objective(trial):
        for name in ("kernel", "loss", "penalty"):
            trial.suggest_categorical(name, space[name].choices)
        trial.suggest_float("C", 1e-3, 1e3, log=True)
        if trial.params["kernel"] != "linear":
            trial.suggest_float("gamma", 1e-4, 10, log=True)
        if trial.params["kernel"] == "poly":
            trial.suggest_int("degree", 2, 5)
        assert_legal(space, trial.params)
        return svm_loss(trial.params) + 0 * trial.suggest_float("outside", 0, 1)

    assert run(objective, 45, MvelaSampler(0, space=space, budget=20)).best_value < 0.5


@pytest.mark.parametrize("pruner", [optuna.pruners.MedianPruner, optuna.pruners.HyperbandPruner])
def test_a_real_learner_is_tuned_under_a_pruner(pruner):
    X, y = load_wine(return_X_y=True)
    train, test, known, wanted = train_test_split(scale(X), y, random_state=0)

    def objective(trial):
        settings = {"alpha": trial.suggest_float("alpha", 1e-6, 1e3, log=True)}
        settings["penalty"] = trial.suggest_categorical("penalty", ["l2", "elasticnet", None])
        if settings["penalty"] == "elasticnet":
            settings["l1_ratio"] = trial.suggest_float("l1_ratio", 0, 1)
        model = SGDClassifier(random_state=0, **settings)
        for step in range(5):
            score = model.partial_fit(train, known, classes=[0, 1, 2]).score(test, wanted)
            trial.report(score, step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return score

    study = run(objective, 30, direction="maximize", pruner=pruner(), study_name="wine")
    assert study.get_trials(states=[optuna.trial.TrialState.PRUNED])
    assert study.best_value > 0.97


def test_an_optimum_is_found_between_regions_that_fail_and_are_pruned():
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        if x > 0.7:
            raise RuntimeError
        if x < 0.3:
            raise optuna.TrialPruned
        return (x - 0.5) ** 2 + trial.suggest_float("y", 0, 1)

    study = run(objective, 30, catch=RuntimeError)
    assert {trial.state.name for trial in study.trials} == {"COMPLETE", "FAIL", "PRUNED"}
    assert study.best_value < 1e-3


def test_two_threads_share_a_stored_study_that_is_then_resumed(tmp_path):
    stored = {
        "storage": f"sqlite:///{tmp_path}/study.db",
        "study_name": "s",
        "load_if_exists": True,
    }
    first = run(branching, 20, n_jobs=2, **stored)
    again = run(branching, 20, pickle.loads(pickle.dumps(first.sampler)), n_jobs=2, **stored)
    assert len(mvela.read_trials(tmp_path / "study.db")) == distinct(again) >= 38
    assert all(trial.state.name == "COMPLETE" for trial in again.trials)


def test_the_trials_of_another_sampler_are_learned_from():
    def bowl(trial):
        return sum((trial.suggest_float(name, -5, 5) - 1) ** 2 for name in "xy")

    study = run(bowl, 40, optuna.samplers.RandomSampler(0))
    before, study.sampler = study.best_value, MvelaSampler(0)
    study.optimize(bowl, 3)
    assert study.best_value < before / 3


def test_ranges_that_move_and_enqueued_trials_are_respected():
    def objective(trial):
        high = trial.suggest_float("high", 1, 10)
        return -trial.suggest_float("x", 0, high) + (high - 5) ** 2

    study = optuna.create_study(sampler=MvelaSampler(0))
    study.enqueue_trial({"high": 2.0})
    study.optimize(objective, 40)
    assert study.trials[0].params["high"] == 2
    assert all(trial.params["x"] <= trial.params["high"] for trial in study.trials)
    assert study.best_value == pytest.approx(-5.25, abs=0.1)


def test_a_small_space_is_covered_before_anything_repeats():
    def objective(trial):
        return trial.suggest_int("n", 1, 4) + len(trial.suggest_categorical("c", ["a", "bb"]))

    study = run(objective, 8)
    assert distinct(study) == 8
    study.optimize(objective, 3)
    assert len(study.trials) == 11


def test_earlier_runs_give_the_first_trial():
    space = cs.ConfigurationSpace({"x": (0.0, 1.0)})
    earlier = mvela.sample(mvela.Problem(space, lambda c: abs(c["x"] - 0.8)), 256, seed=0)
    sampler = MvelaSampler(0, space=space, earlier=[earlier])
    assert run(lambda t: abs(t.suggest_float("x", 0, 1) - 0.8), 1, sampler).best_value < 0.03


def test_bad_arguments_are_named():
    for options, cause in (({"solver": "tpe"}, "tpe"), ({"earlier": []}, "needs space")):
        with pytest.raises(ValueError, match=cause):
            MvelaSampler(**options)


def test_several_objectives_are_searched_in_their_own_directions():
    def objective(trial):
        x, y = trial.suggest_float("x", 0, 1), trial.suggest_float("y", 0, 1)
        return x + y, x - y

    study = run(objective, 30, directions=["minimize", "maximize"])
    assert np.median([trial.params["y"] for trial in study.trials[15:]]) < 0.1


@pytest.mark.parametrize("sampler", [MvelaSampler, optuna.samplers.RandomSampler])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_pruner_saves_steps_and_keeps_the_best_trial(sampler, sign):
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        for step in range(0, 90, 10):
            trial.report(value := sign * (abs(x - 0.3) + 1 / (step + 1)), step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return value

    pruner = pickle.loads(pickle.dumps(MvelaPruner(first_step=2)))
    direction = "minimize" if sign > 0 else "maximize"
    study = run(objective, 40, sampler(seed=0), pruner=pruner, direction=direction)
    steps = [len(trial.intermediate_values) for trial in study.trials]
    assert (steps[0], min(steps) >= 2, sum(steps) < 0.9 * 9 * 40) == (9, True, True)
    nearest = min(abs(trial.params["x"] - 0.3) for trial in study.trials)
    assert abs(study.best_params["x"] - 0.3) < nearest + 0.02
