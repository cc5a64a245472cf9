"""Spaces and objectives that several test modules use."""

import math

import ConfigSpace as cs
import numpy as np
from ConfigSpace import forbidden

import mvela


def svm_space():
    space = cs.ConfigurationSpace(
        {
            "kernel": ["linear", "rbf", "poly"],
            "C": cs.Float("C", (1e-3, 1e3), log=True),
            "gamma": cs.Float("gamma", (1e-4, 10), log=True),
            "degree": (2, 5),
            "loss": ["squared", "hinge"],
            "penalty": ["l2", "l1"],
        }
    )
    space.add(
        cs.InCondition(space["gamma"], space["kernel"], ["rbf", "poly"]),
        cs.EqualsCondition(space["degree"], space["kernel"], "poly"),
        cs.ForbiddenAndConjunction(
            cs.ForbiddenEqualsClause(space["penalty"], "l1"),
            cs.ForbiddenEqualsClause(space["loss"], "hinge"),
        ),
    )
    return space


def svm_loss(config):
    """Lowest next to the forbidden pair, which draws solvers towards it."""
    fit = (math.log10(config["C"]) - 1) ** 2 + (math.log10(config.get("gamma", 1)) + 2) ** 2
    return fit + config.get("degree", 1) - (config["penalty"] == "l1") - (config["loss"] == "hinge")


def svm_problem():
    return mvela.Problem(svm_space(), svm_loss)


def random_space(seed):
    """Every kind of parameter, under random nested conditions and forbidden clauses."""
    rng = np.random.default_rng(seed)
    parameters = [
        cs.Categorical("word", ["a", "b", "c"], weights=[1, 2, 3]),
        cs.OrdinalHyperparameter("size", ["low", "mid", "high"]),
        cs.Integer("count", (1, 6), log=True),
        cs.Integer("offset", (-3, 3)),
        cs.Float("rate", (1e-3, 1.0), log=True),
        cs.Float("bell", (0.0, 1.0), distribution=cs.Normal(0.5, 0.2)),
        cs.Categorical("switch", [True, False]),
        cs.Constant("fixed", "on"),
    ]
    parameters = [parameters[i] for i in rng.permutation(len(parameters))]

    def pick(options):
        return options[rng.integers(len(options))]

    def value_of(parameter):
        if isinstance(parameter, cs.Constant):
            return parameter.value
        if isinstance(parameter, cs.hyperparameters.FloatHyperparameter):
            return 0.4
        if isinstance(parameter, cs.hyperparameters.IntegerHyperparameter):
            return int(rng.integers(parameter.lower, parameter.upper + 1))
        return pick(getattr(parameter, "choices", None) or parameter.sequence)

    def condition(child, parents, depth):
        if depth and rng.random() < 0.5:
            parts = (condition(child, parents, depth - 1) for _ in range(2))
            return pick([cs.AndConjunction, cs.OrConjunction])(*parts)
        parent = pick(parents)
        kinds = [cs.EqualsCondition, cs.NotEqualsCondition]
        kinds += [cs.LessThanCondition, cs.GreaterThanCondition] * parent.ORDERABLE
        return pick(kinds)(child, parent, value_of(parent))

    def clause():
        subject = pick(parameters)
        kinds = [forbidden.ForbiddenEqualsClause]
        if subject.ORDERABLE:
            kinds += [forbidden.ForbiddenLessThanEqualsClause, forbidden.ForbiddenGreaterThanClause]
        return pick(kinds)(subject, value_of(subject))

    while True:
        space = cs.ConfigurationSpace()
        space.add(parameters)
        try:
            for i in range(2, len(parameters)):
                if rng.random() < 0.6:
                    space.add(condition(parameters[i], parameters[:i], 2))
            space.add(cs.ForbiddenAndConjunction(clause(), clause()))
            space.add(cs.ForbiddenEqualsRelation(space["count"], space["offset"]))
        except ValueError:  # the default configuration came out forbidden
            continue
        return space


def assert_legal(space, config):
    """ConfigSpace's own validator: active values only, all of them, and nothing forbidden."""
    cs.Configuration(space, values=config)


class Recorder:
    """An objective that keeps the configurations it was called with."""

    def __init__(self, function):
        self.function, self.calls = function, []

    def __call__(self, config):
        self.calls.append(dict(config))
        return self.function(config)

    def distinct_calls(self):
        return len({repr(config) for config in self.calls})
