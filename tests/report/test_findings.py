import json

import numpy as np
import pandas as pd
import pytest

import mvela
from mvela.analysis.survey import BOWL, Survey
from tests.report.known import KNOWN, cube, findings, sampled
from tests.selectors import budget_selector


@pytest.mark.parametrize("name", [name for name in KNOWN if "Rastrigin" not in name])
def test_verdicts_on_problems_whose_answer_is_known(name):
    found, cautions = findings(sampled(name, 400, 0))
    assert {topic: found[topic].verdict for topic in KNOWN[name][1]} == KNOWN[name][1]
    assert not cautions


def test_ripples_are_not_called_smooth():
    assert findings(sampled("Rastrigin, 2-D", 300, 0))[0]["Smoothness"].verdict == "partly smooth"


def test_the_direction_and_scale_change_no_verdict():
    sample = sampled("one good branch", 150, 0)
    flipped = mvela.Sample.from_records(
        sample.space, sample.configs, -1e6 * sample.values - 5, maximize=True
    )
    verdicts = [[each.verdict for each in findings(s)[0].values()] for s in (sample, flipped)]
    assert verdicts[0] == verdicts[1]


def test_rare_choices_do_not_turn_noise_into_signal():
    rng = np.random.default_rng(0)
    table = {"model": [f"m{i}" for i in rng.integers(80, size=120)], "x": rng.random(120)}
    sample = mvela.read_trials(table | {"y": rng.random(120)}, objective="y", maximize=False)
    assert mvela.analyze(sample)[BOWL] > 0.3
    assert findings(sample)[0]["Smoothness"].verdict == "no signal"


def test_feature_intervals_are_as_wide_as_fresh_samples_vary():
    measures = [Survey(sampled("noisy sphere", 200, seed), 0).features[BOWL] for seed in range(20)]
    spread = np.std([measure.value for measure in measures])
    assert np.mean([m.high - m.low for m in measures]) == pytest.approx(3.92 * spread, rel=0.4)


@pytest.mark.parametrize(("deviation", "verdict"), [(0, "none"), (0.01, "low"), (0.5, "high")])
def test_noise_is_measured_from_repeated_seeds(deviation, verdict):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": np.repeat(rng.random(100), 3), "seed": [0, 1, 2] * 100})
    table["y"] = table["x"] + rng.normal(0, deviation, 300)
    noise = findings(mvela.read_trials(table, objective="y", maximize=False))[0]["Noise"]
    assert noise.verdict == verdict
    assert noise.evidence[0].value == pytest.approx(deviation**2 / table["y"].var(), rel=0.25)
    assert ("no clear winner" in noise.text) == (deviation > 0)


def test_an_optimizers_sample_is_called_clustered():
    problem = KNOWN["sphere, 3-D"][0](None)
    found, cautions = findings(mvela.optimize(problem, 100, solver="optuna", seed=0).history)
    assert "The trials cluster" in cautions
    assert [measure.biased for measure in found["Basins"].evidence] == [False, True, True]


def test_places_among_the_reference_problems():
    bowl, noise = (findings(sampled(name, 300, 0))[0] for name in ("sphere, 3-D", "pure noise"))
    assert bowl["Smoothness"].evidence[1].place > 0.95
    assert noise["Smoothness"].evidence[0].place < 0.05


@pytest.mark.parametrize(
    ("values", "caution"),
    [
        (np.arange(13), "Too few trials"),
        ([1.0], "Too few trials"),
        ([None] * 30, "Too few trials"),
        (np.ones(30), "all 30 values are equal"),
    ],
)
def test_too_little_to_go_on_gives_no_confident_advice(values, caution):
    configs = [{"x0": x} for x in np.linspace(-5, 5, len(values))]
    sample = mvela.Sample.from_records(cube(1), configs, values)
    report = mvela.explain(sample, selector=budget_selector())
    assert caution in repr(report)
    assert caution in report.to_html()
    assert "Smoothness" not in report.findings
    assert "single best solver" in report.advice.reason
    json.dumps(report.to_dict(), allow_nan=False)


def test_the_largest_float_as_a_penalty_breaks_nothing():
    x = np.repeat(np.linspace(0, 1, 40), 2)
    table = {"x": x, "y": np.where(x > 0.7, np.finfo(float).max, x)}
    report = mvela.explain(mvela.read_trials(table, objective="y", maximize=False))
    assert report.findings["Failures"].verdict.startswith("mostly where x >= 0.7")
    assert "<img" in report.to_html()


def test_advice_is_the_selectors_and_says_where_it_was_not_trained():
    sample = sampled("sphere, 3-D", 300, 0)
    advice = mvela.explain(sample, 10, selector=budget_selector()).advice
    assert (advice.solver, advice.caveats) == ("random", ())
    advice = mvela.explain(sample, 1000).advice
    assert advice.solver == mvela.recommend(sample, 1000).solver
    assert "1,000 evaluations left (it saw" in advice.caveats[0]
    assert "gained nothing" in advice.caveats[1]


def test_the_largest_real_space_is_sampled_analysed_and_optimised(user_files):
    space = mvela.read_space(user_files / "spaces" / "sparrow_to_riss_old.pcs")
    problem = mvela.Problem(space, len)
    sample = mvela.read_trials(
        mvela.sample(problem, 200, seed=0).to_frame(), space=space, maximize=False
    )
    report = mvela.explain(sample)
    assert space.children_of[report.importance[0].name]  # what switches others on decides `len`
    assert "few for" in report.cautions[0]
    assert len(mvela.optimize(problem, 3, warm_start=sample, seed=0).history) == 203
