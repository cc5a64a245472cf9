"""Problems whose findings are known, for the tests and for experiments/report/findings.py."""

import math

import ConfigSpace as cs
import numpy as np

import mvela
from mvela.analysis.survey import Survey
from mvela.report.findings import findings_and_cautions
from tests.spaces import svm_space


def cube(dimension):
    return cs.ConfigurationSpace({f"x{i}": (-5.0, 5.0) for i in range(dimension)})


def on_cube(dimension, function):
    return lambda rng: mvela.Problem(
        cube(dimension), lambda c: function(np.array([c[f"x{i}"] for i in range(dimension)]), rng)
    )


def on_svm(function):
    return lambda rng: mvela.Problem(svm_space(), lambda c: function(c, rng))


def wells(x, _):
    return min(((x - 2.5) ** 2).sum(), ((x + 2.5) ** 2).sum() + 0.5)


def himmelblau(x, _):
    return (x[0] ** 2 + x[1] - 11) ** 2 + (x[0] + x[1] ** 2 - 7) ** 2


def rosenbrock(x, _):
    return 100 * (x[1] / 2.5 - (x[0] / 2.5) ** 2) ** 2 + (1 - x[0] / 2.5) ** 2


NOTHING = {"Smoothness": "no signal", "Basins": "unclear", "Parameters": "unclear"}
# Each problem, made from a generator, and the verdicts that are true of it.
KNOWN = {
    "sphere, 3-D": (
        on_cube(3, lambda x, _: x @ x),
        {
            "Smoothness": "smooth",
            "Basins": "one",
            "Parameters": "no clear winner",
            "Plateaus": "none",
        },
    ),
    "sphere, 10-D": (on_cube(10, lambda x, _: x @ x), {"Smoothness": "smooth", "Basins": "one"}),
    "noisy sphere": (
        on_cube(2, lambda x, rng: x @ x + rng.normal(0, 8)),
        {"Smoothness": "partly smooth", "Basins": "one"},
    ),
    "Rosenbrock's valley": (on_cube(2, rosenbrock), {"Smoothness": "smooth", "Basins": "one"}),
    "two wells": (on_cube(2, wells), {"Smoothness": "smooth", "Basins": "several"}),
    "Himmelblau": (on_cube(2, himmelblau), {"Basins": "several"}),
    "Rastrigin, 2-D": (
        on_cube(2, lambda x, _: (x**2 - 10 * np.cos(2 * np.pi * x)).sum()),
        {"Smoothness": "partly smooth", "Basins": "several"},
    ),
    "one of 8 matters": (
        on_cube(8, lambda x, _: x[3] ** 2 + 0.1 * x.sum()),
        {"Parameters": "x3 matters most", "Basins": "one"},
    ),
    "capped bowl": (on_cube(2, lambda x, _: min(x @ x, 20)), {"Plateaus": "plateau"}),
    "pure noise": (on_cube(5, lambda _, rng: rng.normal()), NOTHING),
    "pure noise, conditional": (
        on_svm(lambda _, rng: rng.normal()),
        NOTHING | {"Branches": "no clear winner"},
    ),
    "one good branch": (
        on_svm(lambda c, _: abs(math.log10(c["C"])) + 3 * (c["kernel"] != "rbf")),
        {"Branches": "kernel = rbf leads", "Parameters": "kernel matters most"},
    ),
    "a branch that fails": (
        on_svm(lambda c, rng: None if c["kernel"] == "poly" and rng.random() < 0.7 else c["C"]),
        {"Failures": "mostly where kernel = poly"},
    ),
    "random failures": (
        on_svm(lambda c, rng: None if rng.random() < 0.2 else c["C"]),
        {"Failures": "no pattern"},
    ),
}


def findings(sample):
    found, cautions = findings_and_cautions(Survey(sample, 0))
    return {finding.topic: finding for finding in found}, " ".join(cautions)


def sampled(name, n, seed):
    return mvela.sample(KNOWN[name][0](np.random.default_rng(seed)), n, method="random", seed=seed)
