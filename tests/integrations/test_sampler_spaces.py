"""The sampler on spaces that are defined as the objective runs, and in studies that it shares."""

import itertools
import math
import sys

import ConfigSpace as cs
import numpy as np
import optuna
import pytest

from experiments.sampler.objectives import KINDS, Objective, illegal_values, repeats, run_study
from mvela.integrations import MvelaSampler

CAN_SET_CONSTRAINTS = hasattr(optuna.Trial, "set_constraint")  # from Optuna 5 on


def run(objective, trials, sampler=None, **options):
    study = optuna.create_study(sampler=sampler or MvelaSampler(0), **options)
    study.optimize(objective, trials, catch=RuntimeError)
    assert not illegal_values(study)
    return study


def bowl(low, high, names="xyz", best=1.0):
    return lambda trial: sum((trial.suggest_float(name, low, high) - best) ** 2 for name in names)


def tree_size(trial):
    depth = trial.suggest_int("depth", 2, 10)
    return abs(depth - 6) + abs(trial.suggest_int("leaves", 2, 2**depth) - 40) / 20


@pytest.mark.parametrize("seed", range(2000, 2000 + 2 * len(KINDS)))
def test_generated_objectives_get_legal_values_and_no_repeats(seed):
    study = run_study(Objective(seed), lambda worker: MvelaSampler(seed), 32)
    assert illegal_values(study) == []
    assert repeats(study) == 0


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize(("first", "then"), [((-4, 4.5), (0.5, 1.35)), ((3, 5), (-2, 2))])
def test_the_present_ranges_are_searched_after_an_edit(first, then, restarts):
    study = run(bowl(*first, best=-2), 20)
    if restarts:
        study.sampler = MvelaSampler(1)
    study.optimize(bowl(*then), 30)
    assert repeats(study) == 0
    assert min(trial.value for trial in study.trials[20:]) < 0.002 * (then[1] - then[0]) ** 2


def test_settings_that_were_used_up_come_back_when_a_later_range_is_widened():
    def objective(trial):
        first = trial.suggest_int("a", 1, 3)
        return abs(first - 2) - trial.suggest_int("b", 1, 3 if trial.number < 8 else 6)

    assert repeats(run(objective, 18)) == 0


def test_a_parameter_that_is_added_later_is_tried_with_the_old_settings():
    def objective(trial):
        loss = abs(trial.suggest_int("n", 1, 6) - 4)
        return loss + (abs(trial.suggest_int("m", 1, 5) - 2) if trial.number >= 6 else 1)

    study = run(objective, 36)
    assert repeats(study) == 0
    assert study.best_params == {"n": 4, "m": 2}


@pytest.mark.parametrize("is_given", [False, True])
def test_a_range_that_depends_on_another_value_is_searched_without_repeats(is_given):
    space = cs.ConfigurationSpace({"depth": (2, 10), "leaves": (2, 1024)}) if is_given else None
    study = run(tree_size, 50, MvelaSampler(0, space=space))
    assert repeats(study) == 0
    assert study.best_value <= (0.5 if is_given else 0)


def test_shares_that_sum_to_one_are_optimised():
    def objective(trial):
        left, loss = 1.0, 0.0
        for name, best in zip("abc", (0.5, 0.3, 0.1), strict=True):
            share = trial.suggest_float(name, 0, left)
            left, loss = left - share, loss + (share - best) ** 2
        return loss

    assert run(objective, 40).best_value < 1e-3


@pytest.mark.parametrize("solver", ["auto", "optuna", "random"])
def test_a_small_irregular_space_is_covered_exactly_before_anything_repeats(solver):
    def objective(trial):
        least = trial.suggest_int("least", 1, 4)
        most = trial.suggest_int("most", least, 4)
        if (least + most) % 3 == 0:  # no condition of a space can say this
            return trial.suggest_float("share", 0.1, 0.3, step=0.1)
        return most

    study = run(objective, 7 + 3 * 3, MvelaSampler(0, solver=solver))
    assert repeats(study) == 0
    study.optimize(objective, 2)
    assert repeats(study) == 2


@pytest.mark.parametrize(
    "suggest",
    [
        lambda trial: trial.suggest_int("trees", 50, 2000, step=10) / 1000,
        lambda trial: trial.suggest_float("share", -0.3, 1.7, step=0.01),
    ],
)
def test_fine_steps_are_not_repeated(suggest):
    study = run(lambda trial: abs(suggest(trial) - 0.73), 35)
    assert repeats(study) == 0
    assert study.best_value < 1e-9


@pytest.mark.parametrize(
    ("low", "high", "best"),
    [(1e-16, 1e-2, 1e-12), (5e-324, 1e308, 1e-200), (1e-40, 1e-30, 1e-33), (1, 2**63 - 1, 10**6)],
)
def test_an_extreme_log_range_is_searched_on_its_scale(low, high, best):
    def objective(trial):
        suggest = trial.suggest_int if isinstance(low, int) else trial.suggest_float
        return abs(math.log(suggest("x", low, high, log=True)) - math.log(best))

    assert run(objective, 20).best_value < 0.01 * (math.log(high) - math.log(low))


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
def test_the_ends_of_huge_ranges_are_reached_and_never_passed(direction):
    def objective(trial):
        whole = trial.suggest_int("seed", -(2**63) + 1, 2**63 - 1) / 2**63
        largest = sys.float_info.max
        return whole + trial.suggest_float("x", -largest, largest) / largest

    assert abs(run(objective, 15, direction=direction).best_value) > 1.99


@pytest.mark.filterwarnings("ignore:Choices for a categorical")
def test_choices_of_any_type_come_back_as_they_were_given():
    choices = [None, "a", 1.5, True, (8, 4), (4, 2), [3], math.nan, math.sin]

    def objective(trial):
        choice = trial.suggest_categorical("c", choices)
        return [choice is other for other in choices].index(True)

    assert sorted(trial.value for trial in run(objective, 9).trials) == list(range(9))


def test_nesting_of_any_depth_is_followed():
    def objective(trial):
        depth = 0
        while depth < 40 and trial.suggest_categorical(f"more{depth}", [True, False]):
            depth += 1
        return abs(depth - 12)

    study = optuna.create_study(sampler=MvelaSampler(0))
    for depth in range(0, 40, 3):
        study.enqueue_trial({f"more{n}": n <= depth for n in range(depth + 2)})
    study.optimize(objective, 41)
    assert sorted(trial.value for trial in study.trials) == sorted(abs(np.arange(41) - 12))


def shared_studies(tmp_path, count):
    """As that many processes with one seed have them."""
    stored = {"storage": f"sqlite:///{tmp_path}/s.db", "study_name": "s", "load_if_exists": True}
    return [optuna.create_study(sampler=MvelaSampler(0), **stored) for _ in range(count)]


def test_the_running_trials_of_other_processes_are_not_repeated(tmp_path):
    studies = shared_studies(tmp_path, 4)
    for _ in range(10):
        trials = [study.ask() for study in studies]
        values = [sum((t.suggest_int(name, 0, 12) - 4) ** 2 for name in "xy") for t in trials]
        for study, trial, value in zip(studies, trials, values, strict=True):
            study.tell(trial, value)
    assert repeats(studies[0]) == 0
    assert studies[0].best_value == 0


def test_processes_that_know_the_same_results_spread_out(tmp_path):
    studies, objective = shared_studies(tmp_path, 4), bowl(-5, 5, "xy")
    studies[0].optimize(objective, 7)
    trials = [study.ask() for study in studies]
    for trial in trials:
        objective(trial)
    points = [list(trial.params.values()) for trial in trials]
    assert min(itertools.starmap(math.dist, itertools.combinations(points, 2))) > 0.3


def test_trials_whose_calls_take_turns_differ():
    study = optuna.create_study(sampler=MvelaSampler(0))
    for _ in range(4):
        trials = [study.ask() for _ in range(5)]
        for name, trial in itertools.product("xy", trials):
            trial.suggest_int(name, 1, 6)
        for trial in trials:
            study.tell(trial, sum(trial.params.values()))
    assert repeats(study) == 0


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
@pytest.mark.parametrize("way", ["constraints_func"] + CAN_SET_CONSTRAINTS * ["set_constraint"])
def test_infeasible_trials_count_as_bad(way, direction):
    def shortfall(trial):
        return 3 - trial.params["x"] - trial.params["y"]

    def objective(trial):
        loss = bowl(-5, 5, "xy", best=0)(trial)
        if way == "set_constraint":
            trial.set_constraint("sum", shortfall(trial))
        return loss if direction == "minimize" else -loss

    options = {way: lambda trial: [shortfall(trial)]} if way == "constraints_func" else {}
    samplers = [MvelaSampler(seed, **options) for seed in range(5)]
    studies = [run(objective, 40, sampler, direction=direction) for sampler in samplers]
    infeasible = [sum(shortfall(trial) > 0 for trial in study.trials) for study in studies]
    assert sorted(infeasible)[2] <= 17  # as many as with TPE
    bests = sorted(abs(study.best_value) for study in studies)
    assert 4.5 <= bests[0] <= bests[2] < 5.5


def test_the_size_of_violations_leads_to_a_tiny_feasible_region():
    def excess(trial):
        return [math.dist(trial.params.values(), (3, -2, 1)) - 0.7]  # 0.14 % of the space

    study = run(bowl(-5, 5), 30, MvelaSampler(0, constraints_func=excess))
    assert min(excess(trial)[0] for trial in study.trials) <= 0


class Listener:
    """A user's solver that proposes what its option says, and notes all that it is told."""

    def __init__(self, space, *, seed, budget, heard, proposals):
        self.heard, self.proposals = heard, proposals

    def ask(self):
        return next(self.proposals)

    def tell(self, config, cost):
        self.heard.append((config, cost))


def test_a_users_solver_with_options_hears_of_all_brackets_of_hyperband():
    def objective(trial):
        x = trial.suggest_float("x", -5, 5)
        for step in range(9):
            trial.report(x**2, step)
            trial.should_prune()
        return x**2

    pruner = optuna.pruners.HyperbandPruner(1, 9)
    study = run(objective, 30, optuna.samplers.RandomSampler(0), pruner=pruner, study_name="s")
    known, heard = [(trial.params, trial.value) for trial in study.trials], []
    options = {"heard": heard, "proposals": iter([{"x": 0.25}])}
    study.sampler = MvelaSampler(solver=Listener, options=options)
    study.optimize(objective, 1)
    assert heard == known
    assert study.trials[-1].params == {"x": 0.25}


def test_a_value_at_which_the_objective_gives_up_is_not_drawn_again_and_again():
    def objective(trial):
        if (kind := trial.suggest_categorical("kind", ["pruned", "broken", "good"])) != "good":
            raise optuna.TrialPruned if kind == "pruned" else RuntimeError
        return bowl(-5, 5)(trial)

    assert repeats(run(objective, 25)) <= 1


def test_forbidden_settings_stay_out_after_all_others_were_tried_and_beside_enqueued_values():
    space = cs.ConfigurationSpace({"a": (0, 2), "b": cs.Integer("b", (0, 2), default=0)})
    space.add(cs.ForbiddenEqualsRelation(space["a"], space["b"]))

    def objective(trial):
        return trial.suggest_int("a", 0, 2) - trial.suggest_int("b", 0, 2)

    study = run(objective, 20, MvelaSampler(0, space=space))
    for _ in range(10):
        study.enqueue_trial({"b": 1})
    study.optimize(objective, 10)
    assert all(trial.value != 0 for trial in study.trials)


def test_a_noisy_study_may_repeat_its_good_settings():
    study = run(lambda trial: trial.suggest_int("n", 0, 40), 25, MvelaSampler(0, noisy=True))
    assert [trial.value for trial in study.trials].count(0) > 1
