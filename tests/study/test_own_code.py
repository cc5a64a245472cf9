"""A study with a user's solver and feature set, which lie in a module beside the study file."""

import sys

import pytest
from click.testing import CliRunner
from distributed import LocalCluster

import mvela
from mvela.cli import main

MODULE = """
import ConfigSpace as cs
import numpy as np
import mvela

class Near:
    def __init__(self, space, *, seed, budget, centre=0.5):
        self.rng, self.centre = np.random.default_rng(seed), centre
    def ask(self):
        return {"x": self.centre + self.rng.uniform(-0.01, 0.01)}
    def tell(self, config, cost):
        pass

def best_place(X, y):
    return {"x": X[y.argmin(), 0]}

def loss(config):
    return {"loss": abs(config["x"] - 0.9), "size": 3}

def bowl(centre):
    space = cs.ConfigurationSpace({"x": (0.0, 1.0)})
    return mvela.Problem(space, lambda c: {"loss": abs(c["x"] - centre), "size": 3}, metric="loss")
"""
STUDY = """
solvers = [
    "beside:Near",
    { name = "high", solver = "beside:Near", options = { centre = 0.9 } },
    { name = "late", solver = "random", design = 20 },
]
budgets = 32
problems = [{ source = "beside:bowl", centre = [0.8, 0.88, 0.9, 0.92] }]
recipes.mine = { sets = ["beside:best_place"], encoding = "CatBoostEncoder", design_share = 0.4 }
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "project").mkdir()
    (folder / "beside.py").write_text(MODULE)
    (folder / "study.toml").write_text(STUDY)
    yield folder / "study.toml"
    sys.modules.pop("beside", None)


def test_two_settings_of_one_solver_are_compared_on_a_cluster_and_then_selected(file):
    # These workers start before the study is read, so its folder is not on their path.
    with LocalCluster(
        n_workers=1, threads_per_worker=1, dashboard_address="127.0.0.1:0"
    ) as cluster:
        assert mvela.study.run(file, cluster=cluster).failed == {}
    results = mvela.study.collect(file)
    assert results.costs().mean().idxmin() in ("high", "late")
    assert results.features("mine")["best_place.x"].between(0.7, 1).all()
    trials = results.sample("beside:bowl(centre=0.9)", "high").trials
    assert {(t.proposer, t.metrics["size"], round(t.config["x"], 1)) for t in trials} == {
        ("Near", 3, 0.9)
    }
    assert set(results.trace("beside:bowl(centre=0.9)", "Near")["metrics.size"]) == {3}

    selector = mvela.study.train(results)
    assert selector.solvers == list(results.cases("mine").costs) == ["Near", "high"]
    selector.save("mine.npz")
    mvela.write_space(results.sample("beside:bowl(centre=0.9)", "high").space, "s.yaml")
    line = "optimize beside:loss --metric loss --space s.yaml --budget 32 --selector mine.npz"
    refused = CliRunner().invoke(main, line.split())
    assert refused.exit_code == 1
    assert "--code" in refused.output
    done = CliRunner().invoke(main, f"{line} --code beside:Near --code beside:best_place".split())
    assert "evaluations: high" in done.output

    file.write_text(STUDY.replace("centre = 0.9 }", "centre = 0.1 }"))
    with pytest.raises(ValueError, match=r"solver high contradicts.*centre"):
        mvela.study.status(file)


def test_a_wrong_option_is_refused_before_any_task(file):
    file.write_text(STUDY.replace("{ centre = 0.9 }", "{ center = 0.9 }"))
    refused = CliRunner().invoke(main, ["study", "run", str(file)])
    assert "Its options are: centre" in refused.output
    assert not list(file.parent.glob("*.results/tasks/*"))


def edit_module(file, source):
    file.with_name("beside.py").write_text(source)
    exec(source, vars(sys.modules["beside"]))


def test_an_edited_objective_that_hangs_is_checked_within_the_time_out(file):
    problems = 'problems = {source="beside:bowl", centre=1}'
    file.write_text(f'solvers = "random"\nbudgets = 3\n{problems}')
    mvela.study.run(file, workers=1)
    file.write_text(f"trial_timeout = 0.5\n{file.read_text()}")
    edit_module(file, MODULE.replace('abs(c["x"] - centre)', '__import__("time").sleep(9999)'))
    assert mvela.study.run(file).done == 1


@pytest.mark.parametrize(("edit", "is_refused"), [("abs(centre - c[", False), ("abs(9 - c[", True)])
def test_an_edited_objective_is_refused_if_its_values_have_changed(edit, is_refused, file):
    file.write_text('solvers = "random"\nbudgets = 3\nproblems = {source="beside:bowl", centre=1}')
    mvela.study.run(file, workers=1)
    edited = MODULE.replace('abs(c["x"] - centre)', edit + '"x"])')
    edit_module(file, edited)
    if is_refused:
        with pytest.raises(ValueError, match=r"bowl\(centre=1\) has been edited: it now gives 8"):
            mvela.study.run(file)
    else:
        assert mvela.study.run(file).done == 1
