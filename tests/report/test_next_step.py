import dataclasses
import json
import sys

import ConfigSpace as cs
import pytest

import mvela
from mvela.cli.output import write_trials
from mvela.report.next_step import next_step
from tests.cli.test_optimize import invoke

SPACE = cs.ConfigurationSpace({"x": (-4.0, 4.0), "y": (-4.0, 4.0)})


def score(config):
    """The best x lies past its upper bound."""
    return -((config["x"] - 6) ** 2) - 4 * config["y"] ** 2


PROBLEM = mvela.Problem(SPACE, score, maximize=True)


@pytest.fixture(scope="module")
def report():
    return mvela.explain(mvela.optimize(PROBLEM, 40, solver="gp", seed=0).history, 15)


def test_text_page_and_data_lead_with_the_same_step(report):
    headline, page = "Widen the range of x, then go on", report.to_html()
    assert repr(report).startswith(f"Next step: {headline}\n  The highest value in 40 trials is -4")
    assert page.index(headline) < page.index("Best so far") < page.index("Findings")
    data = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert (data["next_step"]["headline"], data["advice"]["widen"]) == (headline, {"x": "upper"})
    assert report.advice == mvela.advise(report.sample, 15)


def test_the_line_in_python_follows_the_advice(report):
    [line] = next_step(report.sample, report.advice).code.values()
    names = {"mvela": mvela, "dataclasses": dataclasses, "problem": PROBLEM, "report": report}
    assert eval(line, names).best_value > -2  # the old range ends at -4


def test_the_line_for_a_shell_follows_the_advice(report, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    write_trials(report.sample, tmp_path / "trials.csv")
    text = invoke("analyze trials.csv --budget 15 --save-advised-space advised.yaml").stdout
    [line] = [line for line in text.splitlines() if line.startswith("    mvela optimize")]
    line = line.removeprefix("    mvela ").replace("MODULE:FUNCTION", f"{__name__}:score")
    printed = json.loads(invoke(f"{line} --json --seed 0").stdout)
    assert (printed["evaluations"], printed["best_value"] > -2) == (55, True)


@pytest.mark.parametrize(
    ("changes", "headline", "words"),
    [
        ({"chance": 0.8, "gain": (0.0104, 0.25, 1234)}, "Go on, since", "by 0.01 to 1200."),
        ({"chance": 0.3, "gain": (0, 0, 0.5)}, "Go on if trials are cheap", "more than 0.5."),
        ({"chance": 0.001, "gain": (0, 0, 0)}, "Stop, since little", "is 1%."),
        ({"chance": 0.05, "is_undirected": True}, "Stop, or change to gp", "like random ones"),
        ({"within_noise": 7, "noise": 0.0123}, "", "best 7 trials are within the noise"),
        ({"freeze": {"y": 0.25}}, "", "by fixing y = 0.25."),
    ],
)
def test_the_words_follow_the_numbers(report, changes, headline, words):
    advice = dataclasses.replace(report.advice, widen={}, solver="gp", **changes)
    step = next_step(report.sample, advice)
    assert step.headline.startswith(headline)
    assert words in " ".join(step.answers.values())


def test_a_withheld_answer_comes_with_its_reason(report):
    text = " ".join(repr(mvela.explain(report.sample.head(9))).split())
    assert "There is no forecast. It takes 20 successful trials, and there are 9." in text
    assert "nan" not in text.split("Caution")[0]
