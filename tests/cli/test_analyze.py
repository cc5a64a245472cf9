import io
import json
import math
import sys

import ConfigSpace as cs
import pandas as pd
import pytest

import mvela
from mvela.cli.output import write_table, write_trials
from tests.cli.test_optimize import invoke
from tests.spaces import svm_problem

CHOICES = {
    "flag": [True, False],
    "limit": [None, 3],
    "digit": ["0", "1", "01"],
    "layers": [(64, 32), (32,)],
    "=label": ["=1+1", "'@quoted", "NA", "a,\nb", "", "1,000"],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    write_trials(mvela.sample(svm_problem(), 100, seed=0), tmp_path / "svm.csv")
    return tmp_path


def test_from_a_file_to_text_page_and_space(folder):
    text = invoke("analyze svm.csv --html r.html --save-space s.yaml").stdout
    for part in (
        "100 finished, 0 failed",
        "inferred from the trials",
        "if kernel = 'poly'",
        "Next 100",
    ):
        assert part in text
    assert "Smoothness" in (folder / "r.html").read_text("utf-8")
    printed = json.loads(invoke("analyze svm.csv --space s.yaml --json").stdout)
    assert printed["source"]["space"] == "given"
    assert printed["best"]["value"] == pytest.approx(pd.read_csv("svm.csv")["value"].min())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("analyze svm.csv --html svm.csv", "choose from .html"),
        ("analyze svm.csv --save-space svm.csv", "svm.csv exists"),
        ("features svm.csv --output svm.csv", "svm.csv exists"),
        ("analyze svm.csv --maximize", "direction is to minimise"),
        ("analyze svm.csv --fidelity high", "not a valid float"),
        ("optimize a:b --objective loss", "are for --warm-start"),
    ],
)
def test_bad_input_gets_a_message_and_leaves_the_file(line, message, folder):
    before = (folder / "svm.csv").read_bytes()
    result = invoke(line)
    assert (result.exit_code != 0, (folder / "svm.csv").read_bytes()) == (True, before)
    assert message in result.stderr


def test_a_feature_table_for_many_files(folder):
    (folder / "=bad.csv").write_text("x,y\n1,2\n")
    result = invoke("features svm.csv =bad.csv --sets nbc,ic.h_max")
    table = pd.read_csv(io.StringIO(result.stdout))
    expected = mvela.analyze(mvela.read_trials("svm.csv"), sets=["nbc", "ic.h_max"])
    assert table.loc[0, list(expected)].tolist() == pytest.approx(list(expected.values()))
    assert (table.loc[1, "file"], table.loc[1, "error"][:9]) == ("'=bad.csv", "'=bad.csv")
    assert result.exit_code == 1


def test_minus_infinity_is_a_number_to_scripts_and_no_formula(folder):
    write_table(pd.DataFrame({"a": [-math.inf, 1.0]}), folder / "t.csv")
    assert "inf" not in (folder / "t.csv").read_text()
    assert pd.read_csv("t.csv")["a"].astype(float).tolist() == [-math.inf, 1.0]


def test_a_runs_output_reads_back_with_the_declared_values(folder):
    space = cs.ConfigurationSpace(CHOICES | {"value": (0.0, 1.0), "direction": ["up", "down"]})
    space.add(cs.EqualsCondition(space["limit"], space["flag"], True))
    problem = mvela.Problem(space, lambda c: c["value"] / (c["value"] < 0.9), maximize=True)
    written = mvela.sample(problem, 60, seed=0)
    write_trials(written, folder / "t.csv")
    sample = mvela.read_trials("t.csv", space=space)
    assert repr(sample.configs) == repr(written.configs)
    assert (sample.maximize, sample.errors) == (True, written.errors)
    pd.testing.assert_frame_equal(sample.to_frame(), written.to_frame())
    assert json.loads(invoke("analyze t.csv --json").stdout)["trials"] == 60


def test_a_warm_start_is_kept_and_not_run_again(folder):
    (folder / "again.py").write_text("from tests.spaces import svm_loss as loss")
    svm_problem().space.to_json(folder / "space.json")
    line = "optimize again:loss --space space.json --warm-start svm.csv --budget 5 --output t.csv"
    result = invoke(line)
    assert "Landscape of 100 earlier trials" in result.stdout
    sample = mvela.read_trials("t.csv")
    assert (len(sample), sample.configs[:100]) == (105, mvela.read_trials("svm.csv").configs)
