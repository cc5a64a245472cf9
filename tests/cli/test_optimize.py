import json
import subprocess
import sys

import ConfigSpace as cs
import pandas as pd
import pytest
from click.testing import CliRunner

from mvela.cli import main
from mvela.solvers import SOLVERS
from tests.selectors import budget_selector

MODULE = """
calls = []

def loss(config):
    print("training")
    return config["x"]

def broken(config):
    raise RuntimeError("no data")

def interrupted(config):
    calls.append(config)
    if len(calls) > 4:
        raise KeyboardInterrupt
    return 1.0
"""


def invoke(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "train.py").write_text(MODULE)
    labels = ["=1+1", "[red]\x1b[2J", "-1", None]
    cs.ConfigurationSpace({"x": (0.0, 1.0), "@\x1bc": labels}).to_json(tmp_path / "space.json")
    yield tmp_path
    sys.modules.pop("train", None)


def test_the_demo_follows_the_advice_to_a_better_model():
    result = invoke("demo --budget 45")
    for part in (
        "Next step: Widen the range of components",
        "Landscape of 30 earlier trials",
        "Solver after 0",
        "Best of 45 evaluations",
        "model = ",
    ):
        assert part in result.stdout
    assert "failed" not in result.stdout
    before, after = result.stdout.split("went from ")[1].rstrip(".\n").split(" to ")
    assert float(after) > float(before) + 0.02
    assert "15/15" in result.stderr


def test_the_demo_keeps_its_story_out_of_json():
    assert json.loads(invoke("demo --budget 31 --json").stdout)["evaluations"] == 31
    assert json.loads(invoke("demo --budget 3 --json").stdout)["evaluations"] == 3


@pytest.mark.parametrize("solver", [*SOLVERS, "auto"])
@pytest.mark.parametrize("scenario", ["rbv2_xgboost", "rbv2_rpart"])
def test_each_solver_runs_on_yahpo(scenario, solver, yahpo_data):
    line = f"optimize {scenario} --instance 3 --solver {solver} --budget 48 --seed 0 --json"
    printed = json.loads(invoke(line).stdout)
    assert (printed["evaluations"], printed["failed"]) == (48, 0)
    assert 0.9 < printed["best_value"] <= 1


@pytest.mark.parametrize("name", ["train:loss", "train.py:loss"])
def test_a_users_function_with_a_users_selector(name, project):
    budget_selector().save("mine.npz")
    line = f"optimize {name} --space space.json --maximize --selector mine.npz --seed 0 --json"
    printed = json.loads(invoke(line).stdout)
    assert printed["best_value"] == printed["best_config"]["x"] > 0.9
    assert printed["decisions"][0]["solver"] == "pymoo"


def test_users_text_stays_text_in_the_terminal_and_the_table(project):
    result = invoke(
        "optimize train:loss --space space.json --solver random --seed 0 --output t.csv"
    )
    assert "\x1b" not in result.stdout
    table = pd.read_csv("t.csv", keep_default_na=False)
    assert set(table["'@\x1bc"]) == {"'=1+1", "[red]\x1b[2J", "-1", "None"}
    assert len(table) == 100


@pytest.mark.parametrize(
    ("function", "status", "rows", "message"),
    [("broken", 1, 100, "RuntimeError: no data"), ("interrupted", 130, 4, "was interrupted")],
)
def test_trials_are_written_however_the_run_ends(function, status, rows, message, project):
    result = invoke(f"optimize train:{function} --space space.json --solver random --output t.csv")
    assert (result.exit_code, len(pd.read_csv("t.csv"))) == (status, rows)
    assert message in result.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train:loss", "needs --space"),
        ("train:nope --space space.json", "has no attribute 'nope'"),
        ("train:calls --space space.json", "is a list, not a function"),
        ("train --space space.json", "has no colon"),
        ("train:loss --space space.json --solver tpe", "Unknown solver 'tpe'"),
        ("train:loss --space space.json --output train.py", "train.py exists"),
        ("train:loss --space space.json --output no/t.csv", "No such file or directory"),
        ("lcbench --data empty", "mvela data fetch lcbench --data empty"),
    ],
)
def test_bad_input_gets_a_message_before_any_evaluation(arguments, message, project):
    result = invoke(f"optimize {arguments}")
    assert result.exit_code != 0
    assert message in result.stderr
    assert "training" not in result.output


def test_an_earlier_run_gives_the_first_trial(project):
    line = "optimize train:loss --space space.json --solver gp"
    invoke(f"{line} --budget 8 --output first.csv")
    result = invoke(f"{line} --budget 2 --earlier first.csv --output second.csv")
    assert "Earlier run from first.csv" in result.stderr
    assert pd.read_csv("second.csv")["proposer"].tolist() == ["earlier", "gp"]


def test_workers_print_nothing_into_the_json_and_a_log_is_continued(project):
    line = "optimize train:loss --space space.json --log run.jsonl --json --time-limit 600"
    command = [sys.executable, "-m", "mvela", *line.split(), "--budget", "4", "--workers", "2"]
    first = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(first.stdout)["evaluations"] == first.stderr.count("training") == 4
    more = invoke(f"{line} --budget 6 --noisy")
    assert (json.loads(more.stdout)["evaluations"], more.stderr.count("training")) == (6, 2)


def test_a_time_limit_that_allows_no_trial_gives_an_empty_result(project):
    output = invoke("optimize train:loss --space space.json --time-limit 1e-9").stdout
    assert "Best of 0 evaluations (the time is up)" in output


def test_a_run_whose_new_trials_all_fail_is_no_success(project):
    invoke("optimize train:loss --space space.json --budget 3 --log first")
    result = invoke(
        "optimize train:broken --space space.json --budget 2 --warm-start sqlite:///first"
    )
    assert result.exit_code == 1
    assert "worked before now fail too" in result.stderr


def test_a_users_solver_runs_on_a_benchmark_with_options_after_a_first_configuration(yahpo_data):
    line = "optimize rbv2_xgboost --instance 3 --budget 12 --json"
    solver = '--solver tests.solvers.own_solvers:Climber --options {"keep":0.5} --first {}'
    found = json.loads(invoke(f"{line} {solver}").stdout)
    assert (found["evaluations"], found["decisions"][0]["solver"]) == (12, "Climber")
    assert "not JSON" in invoke(f"{line} --options {{keep:1}}").output
    assert "options are: keep" in invoke(f"{line} {solver.replace('keep', 'kept')}").output
