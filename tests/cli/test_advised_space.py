import json
import sys

import ConfigSpace as cs
import pandas as pd
import pytest

import mvela
from tests.cli.test_optimize import invoke

MODULE = """
def loss(config):
    return (config["x"] - 3.3) ** 2 + (config.get("y", 2.0) - 2.5) ** 2
"""


@pytest.fixture(autouse=True)
def first_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "narrow.py").write_text(MODULE)
    space = cs.ConfigurationSpace(dict.fromkeys(["x", "y", "idle"], (2.0, 3.0)))
    space.add(cs.Categorical("label", ["a", None, "=1"]), cs.Categorical("kind", ["with", "plain"]))
    space.add(cs.EqualsCondition(space["y"], space["kind"], "with"))
    mvela.write_space(space, "old.yaml")
    invoke(
        "optimize narrow:loss --space old.yaml --solver random --seed 0 --budget 120 "
        "--log old.jsonl --output old.csv"
    )
    yield
    sys.modules.pop("narrow", None)


@pytest.mark.parametrize("source", ["old.jsonl", "old.csv"])
def test_a_run_continues_in_the_advised_space_with_every_trial(source):
    advice = json.loads(invoke(f"analyze {source} --save-advised-space new.yaml --json").stdout)
    assert advice["advice"]["widen"] == {"x": "upper"}
    assert set(advice["advice"]["freeze"]) == {"idle", "label"}

    run = "optimize narrow:loss --space new.yaml --solver gp --seed 0 --log new.jsonl"
    assert invoke(f"{run} --budget 5 --warm-start {source}").exit_code == 0
    assert invoke(f"{run} --budget 10 --output new.csv").exit_code == 0
    old, new = pd.read_csv("old.csv"), pd.read_csv("new.csv")
    columns = ["x", "y", "idle", "label", "kind", "value"]
    pd.testing.assert_frame_equal(new[columns][:120], old[columns])
    assert new["idle"][120:].tolist() == pytest.approx([advice["advice"]["freeze"]["idle"]] * 10)
    assert new["value"].min() < 0.05 < old["value"].min()
    assert invoke("analyze new.jsonl --save-advised-space newer.yaml").exit_code == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--save-advised-space old.yaml", "exists"),
        ("--save-advised-space s.yaml --save-space s.yaml", "a file each"),
        ("--save-advised-space s.txt", ".yaml"),
    ],
)
def test_no_file_is_overwritten(options, message):
    result = invoke(f"analyze old.jsonl {options}")
    assert result.exit_code != 0
    assert message in result.output
