"""The command keeps every finished trial, however it ends, and replaces no one else's file."""

import json
import os
import re
import shlex
import signal
import sys
from pathlib import Path

import ConfigSpace as cs
import pytest
from click.testing import CliRunner

import mvela
from mvela.cli import main

MODULE = """
import os, pathlib, signal, sys, time
calls = []

def loss(config):
    calls.append(config)
    if len(calls) == 5:
        exec(os.environ.get("ON_FIFTH_CALL", ""))
    return config["x"]
"""
SCRIPT = """
import argparse, json
parser = argparse.ArgumentParser()
parser.add_argument("--x", type=float)
parser.add_argument("--k", type=int, default=0)
given = parser.parse_args()
assert given.k != 1, "one is no good"
print("training")
print(json.dumps({"loss": given.x + given.k, "k": given.k}))
"""
RUN = "optimize job:loss --space space.json --solver random"


def invoke(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("job.py").write_text(MODULE)
    cs.ConfigurationSpace({"x": (0.0, 1.0)}).to_json(tmp_path / "space.json")
    yield
    sys.modules.pop("job", None)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("os.kill(os.getpid(), signal.SIGTERM); time.sleep(9)", 143),
        ("os.kill(os.getpid(), signal.SIGHUP); time.sleep(9)", 129),
        ("try: signal.raise_signal(signal.SIGTERM)\nexcept KeyboardInterrupt: pass", 143),
        ("sys.exit(0)", 130),
    ],
)
def test_a_signal_or_an_exit_ends_it_as_ctrl_c_does_and_it_says_how_to_resume(
    ending, status, monkeypatch
):
    monkeypatch.setenv("ON_FIFTH_CALL", ending)
    previous = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
    try:
        ended = invoke(f"{RUN} --budget 9 --output t.csv")
    finally:
        signal.signal(signal.SIGHUP, previous)
    assert (ended.exit_code, len(mvela.read_trials("t.csv"))) == (status, 4)
    assert "Best of 4 evaluations (the run was interrupted)" in ended.stdout
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL

    resume = re.search(r"To resume, add (--log \S+)\.", ended.stderr)[1]
    assert invoke(f"{RUN} --budget 9 --output t.csv {resume}").exit_code == 0
    assert (len(mvela.read_trials("t.csv")), len(sys.modules["job"].calls)) == (9, 10)


def test_the_same_line_resumes_but_replaces_only_its_own_table():
    for budget in (2, 3, 3):
        assert invoke(f"{RUN} --budget {budget} --log run.jsonl --output t.csv").exit_code == 0
    assert len(mvela.read_trials("t.csv")) == len(mvela.read_trials("run.jsonl")) == 3
    assert "t.csv exists" in invoke(f"{RUN} --log other.jsonl --output t.csv").stderr
    with Path("t.csv").open("a") as table:
        table.write("my notes")
    assert "t.csv exists" in invoke(f"{RUN} --log run.jsonl --output t.csv").stderr
    assert "both name" in invoke(f"{RUN} --log new.csv --output ./new.csv").stderr
    assert len(sys.modules["job"].calls) == 3


def test_a_file_that_appears_or_a_change_of_folder_costs_nothing(tmp_path, monkeypatch):
    Path("elsewhere").mkdir()
    meddling = "for f in ('t.csv', 'elsewhere/t.csv'): open(f, 'w').close()\nos.chdir('elsewhere')"
    monkeypatch.setenv("ON_FIFTH_CALL", meddling)
    assert "t-2.csv" in invoke(f"{RUN} --budget 7 --output t.csv").stderr
    [log] = tmp_path.glob("**/*.jsonl")
    assert len(mvela.read_trials(tmp_path / "t-2.csv")) == len(mvela.read_trials(log)) == 7
    assert [path.read_text() for path in tmp_path.glob("**/t.csv")] == ["", ""]


def test_a_time_limit_alone_sets_no_budget():
    Path("job.py").write_text(MODULE.replace("== 5", "== 130").replace("exec(", "sys.exit("))
    assert json.loads(invoke(f"{RUN} --time-limit 3600 --json").stdout)["evaluations"] == 129


def test_a_run_that_never_starts_leaves_no_log():
    assert invoke(f"{RUN} --design 500").exit_code == 1
    assert not list(Path().glob("**/*.jsonl"))


def test_a_script_is_tuned_as_it_is_and_continued_in_a_narrower_space():
    Path("script.py").write_text(SCRIPT)
    line = f"""optimize --command "'{sys.executable}' -S script.py --k {{k}} --x {{x}}" --json"""
    line += " --space space.json --metric loss --solver random --seed 0"

    def run(lowest, more):
        space = cs.ConfigurationSpace({"x": (lowest, 1.0), "use": [True, False], "k": (1, 2)})
        space.add(cs.EqualsCondition(space["k"], space["use"], True))
        space.to_json("space.json")
        return json.loads(invoke(f"{line} {more}").stdout)

    assert "one is no good" in run(-1.0, "--budget 12 --log run.jsonl --workers 2")["failures"]
    trials = mvela.read_trials("run.jsonl").trials
    for trial in trials:
        if (k := trial.config.get("k", 0)) == 1:
            assert "one is no good" in trial.error
        else:
            assert trial.metrics == {"loss": trial.config["x"] + k, "k": k}
    fitting = sum(trial.config["x"] >= 0 for trial in trials)
    found = run(0.0, "--budget 1 --warm-start run.jsonl")
    assert (found["warm_start"], *found["left_out"].values()) == (fitting, 12 - fitting)
