import json

import ConfigSpace as cs
import optuna
import pytest

import mvela
from mvela.integrations import MvelaSampler
from tests.cli.test_optimize import invoke

SPACE = cs.ConfigurationSpace({"x": (-4.0, 4.0), "y": (-4.0, 4.0)})


def bowl(config):
    return (config["x"] - 1) ** 2 + 4 * config["y"] ** 2


PROBLEM = mvela.Problem(SPACE, bowl)


def converge(problem=PROBLEM, budget=200, **options):
    return mvela.optimize(problem, budget, solver="gp", seed=0, stop="converged", **options)


def test_an_easy_run_ends_early_at_its_optimum_and_stays_ended(tmp_path):
    result = converge(log=tmp_path / "run.jsonl")
    assert (result.stop_reason, result.best_value < 0.05) == ("converged", True)
    assert 20 <= len(result.history) <= 125
    resumed = converge(log=tmp_path / "run.jsonl")
    assert (resumed.stop_reason, len(resumed.history)) == ("converged", len(result.history))

    longer = mvela.optimize(PROBLEM, len(result.history) + 1, solver="gp", seed=0)
    assert longer.stop_reason == "budget"
    assert longer.history.configs[:-1] == result.history.configs


def test_a_run_that_still_improves_goes_on():
    space = cs.ConfigurationSpace({f"x{i}": (-4.0, 4.0) for i in range(12)})
    problem = mvela.Problem(space, lambda config: sum((v - 1) ** 2 for v in config.values()))
    assert converge(problem, 45).stop_reason == "budget"


def test_the_solver_gets_its_chance_after_a_warm_start_and_a_design():
    done = converge().history
    assert len(converge(warm_start=done).history) == len(done) + 20
    assert converge(budget=319, design=300).stop_reason == "budget"


def test_failures_are_not_taken_for_convergence():
    done = converge().history
    optimizer = mvela.Optimizer(SPACE, 30, solver="random", warm_start=done, stop="converged")
    while trial := optimizer.ask():
        optimizer.tell(trial, None)
    assert optimizer.stop_reason == "budget"


def test_a_run_without_any_difference_is_not_called_converged():
    assert converge(mvela.Problem(SPACE, len), 40).stop_reason == "budget"


def test_ask_and_tell_takes_the_open_trials_after_the_end():
    optimizer = mvela.Optimizer(SPACE, solver="gp", seed=0, stop="converged")
    late = optimizer.ask()
    for _ in range(200):
        if trial := optimizer.ask():
            optimizer.tell(trial, bowl(trial.config))
    optimizer.tell(late, -1.0)
    assert (optimizer.stop_reason, optimizer.result().best_value) == ("converged", -1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stop": "soon"}, "stop"),
        ({"fidelity": ("epochs", 1, 9)}, "with a fidelity"),
        ({"metric": ["loss", "size"]}, "with several objectives"),
    ],
)
def test_what_cannot_be_judged_is_refused_at_the_start(options, message):
    with pytest.raises(ValueError, match=message):
        mvela.Optimizer(SPACE, 50, **{"stop": "converged"} | options)


def suggested(trial):
    return bowl({name: trial.suggest_float(name, -4, 4) for name in "xy"})


def test_the_sampler_ends_a_study_and_lets_it_go_on_when_asked_again():
    study = optuna.create_study(sampler=MvelaSampler(seed=0, solver="gp", stop="converged"))
    study.optimize(suggested, n_trials=200)
    count = len(study.trials)
    assert (20 <= count <= 130, study.best_value < 0.05) == (True, True)
    study.optimize(suggested, n_trials=10)
    assert len(study.trials) == count + 10
    for _ in range(15):  # outside `optimize` there is nothing to end, and nothing is raised
        trial = study.ask()
        study.tell(trial, suggested(trial))


def test_the_sampler_says_that_it_will_not_end_a_study_that_prunes():
    def pruning(trial):
        if suggested(trial) > 0:
            raise optuna.TrialPruned

    study = optuna.create_study(sampler=MvelaSampler(seed=0, stop="converged"))
    with pytest.warns(UserWarning, match="cannot judge pruned trials") as warned:
        study.optimize(pruning, n_trials=4)
    assert len(warned) == 1


def test_the_command_stops_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SPACE.to_json("space.json")
    line = f"optimize {__name__}:bowl --space space.json --budget 200 --stop converged --seed 0"
    assert json.loads(invoke(f"{line} --log a.jsonl --json").stdout)["stop_reason"] == "converged"
    assert "(the run has converged)" in invoke(f"{line} --log a.jsonl").stdout
