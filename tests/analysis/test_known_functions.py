"""Properties and nearest benchmarks, on functions that neither shipped file was made from."""

from dataclasses import replace

import ConfigSpace as cs
import numpy as np
import pytest

import mvela
from mvela.analysis import nearest_benchmarks, predict_properties
from mvela.analysis.shipped import knots_of, ranked, read_arrays
from mvela.benchmarks import bbob, generated
from mvela.benchmarks.shapes import FAMILIES
from tests.report.known import cube, findings, on_cube, sampled


def design(function, dimension=3, n=300):
    return mvela.sample(on_cube(dimension, lambda x, _: function(x))(None), n, seed=0)


def test_answers_on_fresh_functions_are_as_right_as_claimed():
    right = []
    for seed, family in enumerate([*FAMILIES] * 3, start=10_000):
        problem, truth = generated(family, 2 + seed % 5, seed, mixed=seed % 3 == 0)
        found = predict_properties(mvela.sample(problem, seed=seed))
        assert set(found.probabilities) == set(truth) and found.untested is None
        right += [answer.holds == truth[name] for name, answer in found.answers.items()]
    assert len(right) > 50 and np.mean(right) > 0.9


@pytest.mark.parametrize(
    ("function", "verdict"),
    [
        (lambda x: np.abs(x - 1) ** 1.5 @ [1, 2, 3], "separable"),
        (lambda x: (np.cumsum(x) ** 2).sum(), "interacting"),
    ],
)
def test_the_report_tells_separability(function, verdict):
    found, _ = findings(design(function))
    assert found["Separability"].verdict == verdict


def test_a_conditional_space_is_judged_in_its_largest_branch():
    space = cube(3)
    space.add(cs.Categorical("on", [True, False], weights=[3, 1]))
    space.add(cs.EqualsCondition(space["x2"], space["on"], True))
    rng = np.random.default_rng(0)
    configs = [
        dict(zip(["x0", "x1", "x2"], x, strict=True), on=True) for x in rng.uniform(-5, 5, (200, 3))
    ]
    configs += [{"x0": a, "x1": b, "on": False} for a, b in rng.uniform(-5, 5, (150, 2))]
    values = [
        c["x0"] ** 2 + c["x1"] ** 2 + c["x2"] if c["on"] else 50 * c["x0"] * c["x1"]
        for c in configs
    ]
    found = predict_properties(mvela.Sample.from_records(space, configs, values))
    assert found.trials == 200 and found.answers["separable"].holds


def with_failures():
    return design(lambda x: None if x[0] > 3 else x @ x)


def many_choices():
    space = cs.ConfigurationSpace({"x": (0.0, 1.0), "kind": list(range(9))})
    return mvela.sample(mvela.Problem(space, lambda c: c["x"] + c["kind"]), seed=0)


def only_integers():
    space = cs.ConfigurationSpace({"a": (0, 9), "b": (0, 9)})
    return mvela.sample(mvela.Problem(space, lambda c: c["a"] + c["b"]), seed=0)


def clustered():
    even = design(lambda x: x @ x, n=900)
    return even.take(even.values.argsort()[:150])


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: design(np.sum, 8, 79), "8 parameters take 80 trials"),
        (lambda: design(np.sum, 1), "not 2 to 20, but 1"),
        (with_failures, "more than 5% of the trials failed"),
        (many_choices, "more than 8 choices"),
        (only_integers, "no parameter is continuous"),
        (lambda: design(lambda x: 1.0), "do not differ"),
        (lambda: mvela.Sample.from_records(cube(1), [{"x0": 0.0}], [None]), "do not differ"),
        (clustered, "the trials cluster"),
    ],
)
def test_an_untested_kind_of_sample_gets_no_answers(make, reason):
    found = predict_properties(sample := make())
    assert reason in found.untested and not found.answers
    assert not {"Funnel", "Separability"} & set(findings(sample)[0])


def test_noise_gets_no_properties_or_neighbours_in_the_report():
    assert not {"Funnel", "Similar benchmarks"} & set(findings(sampled("pure noise", 300, 0))[0])


@pytest.mark.parametrize("function", [1, 5, 21])
def test_a_new_instance_finds_its_function_in_any_direction_and_scale(function):
    sample = mvela.sample(bbob(function, 3, 77), 450, method="random", seed=0)
    nearest = nearest_benchmarks(sample)
    assert any(each.name.startswith(f"bbob/f{function}/") for each in nearest)
    assert [each.distance for each in nearest] == sorted(each.distance for each in nearest)
    flipped = replace(sample, values=5 - 1e3 * sample.values, maximize=True)
    assert [each.name for each in nearest_benchmarks(flipped)] == [each.name for each in nearest]
    assert nearest[0].name in findings(sample)[0]["Similar benchmarks"].text


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: design(lambda x: 1.0), "all equal"),
        (lambda: design(np.sum, n=49), "needs 50 successful trials, got 49"),
        (lambda: design(np.sum, 21, 60), "at most 20 parameters, got 21"),
    ],
)
def test_a_sample_that_cannot_be_compared_is_refused(make, reason):
    with pytest.raises(ValueError, match=reason):
        nearest_benchmarks(make())
    assert "Similar benchmarks" not in findings(make())[0]


def test_ranks_put_ties_and_undefined_values_in_the_middle():
    knots = knots_of(np.c_[np.arange(101.0), np.zeros(101)])
    found = ranked(np.array([[25, 0], [np.nan, np.inf]]), knots)
    assert found.ravel() == pytest.approx([-0.5, 0, 0, 1])


def test_a_file_of_another_version_is_refused(tmp_path):
    np.savez(tmp_path / "model.npz", format_version=2)
    with pytest.raises(ValueError, match="format version 2"):
        read_arrays(tmp_path / "model.npz")
