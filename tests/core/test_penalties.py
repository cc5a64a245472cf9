import math
import sys

import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace

import mvela
from mvela.core.penalties import is_penalty

SPACE = ConfigurationSpace({"x": (-5.0, 5.0), "y": (-5.0, 5.0)})
PENALTIES = {
    "1e3": lambda x: 1e3,
    "1e3 + x": lambda x: 1e3 + x,
    "9999": lambda x: 9999,
    "1e10 + x": lambda x: 1e10 + x,
    "1e8 * (6 + x)": lambda x: 1e8 * (6 + x),
    "two tiers": lambda x: 1e6 if x < 4 else 1e300,
    "largest float": lambda x: sys.float_info.max,
}


def bowl(penalty, limit=2.0, maximize=False, shift=0.0):
    def objective(config):
        x, y = config["x"], config["y"]
        cost = penalty(x) if x > limit else (x + 3) ** 2 + (y - 1 - shift) ** 2
        return -cost if maximize else cost

    return mvela.Problem(SPACE, objective, maximize=maximize)


def failure(x):
    return math.inf


@pytest.mark.parametrize("penalty", PENALTIES.values(), ids=PENALTIES)
@pytest.mark.parametrize("limit", [4.8, 2.0, -4.0])  # one or two trials, some, and nearly all
@pytest.mark.parametrize("maximize", [False, True])
def test_exactly_the_penalties_are_marked_and_the_values_are_kept(penalty, limit, maximize):
    problem = bowl(penalty, limit, maximize)
    sample = mvela.sample(problem, 64, seed=0)
    assert sample.penalized.tolist() == [config["x"] > limit for config in sample.configs]
    assert sample.without_penalties().failed.tolist() == sample.penalized.tolist()
    assert sample.values.tolist() == [problem.objective(config) for config in sample.configs]


def test_a_round_penalty_is_found_beside_values_with_a_large_offset():
    assert is_penalty(np.array([480.2, 475.9, 1000, 491.3])).tolist() == [0, 0, 1, 0]


HONEST = {
    "log-uniform over 12 decades": lambda rng: 10 ** rng.uniform(0, 12, 50),
    "log-normal": lambda rng: rng.lognormal(5, 3, 50),
    "a converged run": lambda rng: np.r_[rng.random(40) * 1e-9, rng.uniform(1e3, 1e6, 10)],
    "whole millions from zero": lambda rng: 1e6 * rng.integers(4, size=30) ** 2,
    "a plateau at chance": lambda rng: np.r_[rng.uniform(0.01, 0.02, 40), [0.9] * 10],
    "two groups with an offset": lambda rng: 3e4 + np.r_[rng.random(25), 5e4 + rng.random(25)],
    "far better values": lambda rng: np.r_[rng.random(45), [-1e10] * 5],
}


@pytest.mark.parametrize("draw", HONEST.values(), ids=HONEST)
def test_honest_values_are_no_penalties(draw):
    assert not any(is_penalty(draw(np.random.default_rng(seed))).any() for seed in range(20))


@pytest.mark.parametrize("solver", ["gp", "auto", "smac"])
@pytest.mark.parametrize(
    ("name", "limit", "maximize", "noisy"),
    [("1e3", 2.0, False, False), ("1e10 + x", -2.0, True, False), ("two tiers", 2.0, False, True)],
)
def test_a_run_with_a_penalty_is_the_run_with_failures(solver, name, limit, maximize, noisy):
    with_penalty, with_failure = (
        mvela.optimize(bowl(bad, limit, maximize), 18, solver=solver, noisy=noisy, seed=0)
        for bad in (PENALTIES[name], failure)
    )
    assert with_penalty.history.configs == with_failure.history.configs
    assert with_penalty.best_config == with_failure.best_config
    assert not with_penalty.history.failed.any()


@pytest.mark.parametrize("bad", [failure, PENALTIES["1e3"]])
def test_the_model_starts_early_where_nine_settings_in_ten_are_bad(bad):
    results = [mvela.optimize(bowl(bad, -4.0), 36, solver="gp", seed=seed) for seed in range(3)]
    assert np.median([result.best_value for result in results]) < 1.25  # the optimum is 1


def test_earlier_runs_teach_the_same_with_a_penalty_as_with_failures():
    def run(bad):
        earlier = [mvela.sample(bowl(bad, shift=shift), 24, seed=0) for shift in (-0.5, 0.5)]
        result = mvela.optimize(bowl(bad), 12, solver="gp", earlier=earlier, seed=0)
        return result.history.configs, result.earlier_weights

    assert run(PENALTIES["largest float"]) == run(failure)


@pytest.mark.parametrize(("name", "maximize"), [("1e3", False), ("1e10 + x", True)])
def test_features_and_findings_are_those_with_failures(name, maximize):
    problems = [bowl(bad, maximize=maximize) for bad in (PENALTIES[name], failure)]
    samples = [mvela.sample(problem, 80, seed=0) for problem in problems]
    sets = ["ela_meta", "nbc", "mixed", "ela_conv"]
    found, expected = (
        mvela.analyze(sample, sets=sets, problem=problem, max_evaluations=200)
        for sample, problem in zip(samples, problems, strict=True)
    )
    np.testing.assert_equal(dict(found), dict(expected))
    count = expected.provenance["failed"]
    assert (found.provenance["failed"], found.provenance["penalties"]) == (0, count)
    assert mvela.recommend(samples[0], 50) == mvela.recommend(samples[1], 50)

    report, expected = (mvela.explain(sample) for sample in samples)
    assert f"That includes {count} with a value of" in report.findings["Failures"].text
    verdicts = [{topic: f.verdict for topic, f in r.findings.items()} for r in (report, expected)]
    assert verdicts[0] == verdicts[1]
    assert (report.importance, report.advice) == (expected.importance, expected.advice)


def test_bare_arrays_are_taken_as_they_are():
    X = np.random.default_rng(0).random((30, 2))
    y = np.where(X[:, 0] > 0.8, 1e10, X[:, 1])
    assert mvela.features.compute(X, y, "ela_distr").provenance["rows"] == 30
