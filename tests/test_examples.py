import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import mvela

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def output_of(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_an_optuna_study_is_explained_and_continued_in_both_ways():
    assert "kernel = 'poly'" in output_of("continue_optuna.py")
    assert "Smoothness" in Path("report.html").read_text("utf-8")
    study, continued = map(mvela.read_trials, ("svm.db", "continued.jsonl"))
    assert (len(study), len(continued), continued.space) == (55, 55 + 15, study.space)
    assert not any(config in study.configs for config in continued.configs[55:])
    at_random = study.values[:40].mean()
    assert study.values[40:].mean() > at_random < continued.values[55:].mean()


def test_the_automl_loop_stops_at_ctrl_c_and_resumes():
    folds = [np.full(3, 0.5), np.full(3, 0.6), KeyboardInterrupt]
    with (
        mock.patch("sklearn.model_selection.cross_val_score", side_effect=folds),
        pytest.raises(SystemExit, match="run it again"),
    ):
        runpy.run_path("automl_loop.py")
    [log] = Path("logs").glob("*.jsonl")
    begun = log.read_bytes().partition(b"\n")[2]
    assert len(mvela.read_trials(log)) == 2

    scores = dict(re.findall(r"(\w+): (0\.\d+)", output_of("automl_loop.py")))
    assert log.read_bytes().partition(b"\n")[2].startswith(begun)
    for name in ("iris", "wine", "cancer"):
        assert len(mvela.read_trials(f"logs/{name}.jsonl")) == 20
        assert float(scores[name]) > 0.85
    assert float(scores["digits"]) > 0.7


def test_a_selector_is_trained_on_own_problems_and_asked(monkeypatch):
    monkeypatch.chdir("own_selector")
    output = output_of("train_and_use.py")
    assert "64 of 64 tasks" in output
    assert "After 16 evaluations" in output
    assert float(output.split()[-1]) == pytest.approx(2.5, abs=0.1)
    assert mvela.Selector.load("selector.npz").solvers == ["gp", "optuna", "random"]


def test_a_solver_and_a_feature_set_of_ones_own_are_compared_and_selected():
    output = output_of("own_solver.py")
    assert set(re.findall(r"^(\w+) +\d\.\d+$", output, re.M)) == {
        "gp",
        "random",
        "HillClimber",
        "timid",
    }
    assert float(re.search(r"error is (\d\.\d+)", output)[1]) < 0.2
    with pytest.raises(ValueError, match="HillClimber"):
        mvela.Selector.load("selector.npz")
