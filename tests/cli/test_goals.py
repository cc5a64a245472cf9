"""`mvela optimize` with steps, constraints and several objectives."""

import json
import shlex
import sys

import ConfigSpace as cs
import numpy as np
import psutil
import pytest
from click.testing import CliRunner

import mvela
from mvela.cli import main
from mvela.core.evaluation import Evaluator
from mvela.core.goal import Goal
from mvela.optimizer.command import Command

MODULE = """
def measures(config):
    return {"accuracy": config["x"], "size": 10 * config["x"]}

def curve(config):
    for epoch in range(config["epochs"]):
        print("training")
        yield {"accuracy": config["x"] + 1 / (epoch + 1), "size": 10 * config["x"]}
"""
SCRIPT = """
import json, os, sys, time
x, epochs = float(sys.argv[1]), int(sys.argv[2])
print(json.dumps({"pid": os.getpid()}))
for epoch in range(1, epochs + 1):
    print("Epoch", epoch)
    print(json.dumps({"loss": x + 1 / epoch, "pid": os.getpid()}))
    time.sleep(60 * (x == 1))
print(json.dumps({"size": 7}))
"""
LINE = cs.ConfigurationSpace({"x": (0.0, 1.0)})
COMMAND = f"{shlex.quote(sys.executable)} -S script.py {{x}} {{epochs}}"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    (tmp_path / "models.py").write_text(MODULE)
    (tmp_path / "script.py").write_text(SCRIPT)
    LINE.to_json(tmp_path / "space.json")
    yield
    sys.modules.pop("models", None)


def invoke(line):
    words = shlex.split(f"optimize --space space.json --solver random --seed 0 --budget 15 {line}")
    return CliRunner().invoke(main, words, catch_exceptions=False)


def test_steps_and_a_constraint_reach_the_result_and_the_table():
    line = "models:curve --metric accuracy:max --constraint 'size <= 7' --steps epochs:1:5"
    found = json.loads(invoke(f"{line} --pruner median --json --output all.csv --log log").stdout)
    table = mvela.read_trials("all.csv")
    assert found["left_out"] == table.left_out
    assert found["left_out"]["pruned"] > 0
    assert found["best_value"] == np.nanmax(table.values) == found["best_config"]["x"] + 0.2 < 0.9
    assert (table.layout.names, found["infeasible"]) == (["x"], table.failed.sum())
    text = invoke(f"{line} --pruner median --log log").stdout
    for part in ("maximise, size <= 7", "Pruning after 0 evaluations: median", "were cut short"):
        assert part in text


def test_several_objectives_give_a_front_and_features_for_each():
    line = "models:measures --maximize --metric accuracy --metric size:min --constraint 2<=size<=8"
    found = json.loads(invoke(f"{line} --json").stdout)
    sizes = [trial["metrics"]["size"] for trial in found["front"]]
    assert len(sizes) == 15 - found["infeasible"]
    assert 2 <= min(sizes) < max(sizes) <= 8
    assert list(found["features_by_objective"]) == ["accuracy", "size"]
    assert f"The front has {len(sizes)} trials" in invoke(line).stdout


@pytest.mark.parametrize("bound", ["size>=11", "11<=size", "size>=11 --constraint size<=12"])
def test_without_a_feasible_trial_the_command_names_the_nearest(bound):
    result = invoke(f"models:measures --metric accuracy --constraint {bound}")
    assert (result.exit_code, "Best of" in result.stdout) == (0, False)
    assert "No trial is feasible" in result.stdout


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--constraint size", "latency<=50"),
        ("--constraint size<=big", "latency<=50"),
        ("--constraint 1<=size>=2", "latency<=50"),
        ("--constraint size<=1 --constraint size<=2", "bounded twice"),
        ("--constraint 5<=size<=1", "crossed"),
        ("--constraint sise<=1", "no entry 'sise'"),
        ("--steps 27", "epochs:1:27"),
        ("--steps epochs:27:1", "lowest first"),
        ("--pruner asha", "Unknown pruner"),
    ],
)
def test_a_bad_option_is_named(option, message):
    result = invoke(f"models:measures --metric accuracy {option}")
    assert result.exit_code != 0
    assert message in result.stderr


def test_a_script_gives_a_result_a_line():
    options = "--metric loss --constraint size<=9 --steps epochs:1:3 --budget 8 --pruner median"
    found = json.loads(invoke(f"--command {shlex.quote(COMMAND)} {options} --json").stdout)
    assert found["best_value"] == found["best_config"]["x"] + 1 / 3
    assert (found["failed"], 7 < found["budget_used"] <= 8) == (0, True)


def test_a_script_that_is_cut_short_is_ended():
    goal = Goal.of("loss", fidelity=("epochs", 1, 3))
    evaluate = Evaluator(Command(COMMAND, LINE, goal), False, goal)
    trial = evaluate(mvela.Trial(0, {"x": 1.0}), lambda trial, restarts: 3 if restarts else None)
    assert (trial.state, trial.intermediate_values) == ("pruned", ((1, 2),))
    assert not psutil.pid_exists(trial.metrics["pid"])
