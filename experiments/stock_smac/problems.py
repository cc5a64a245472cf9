"""Twelve problems for each kind of space. Those of `development` share no instance with them."""

import copy
from dataclasses import replace

import ConfigSpace as cs

import mvela
from mvela.benchmarks import bbob_conditional, bbob_mixint, yahpo, yahpo_instances


def with_forbidden_clauses(problem: mvela.Problem) -> mvela.Problem:
    space = copy.deepcopy(problem.space)
    above, below = cs.ForbiddenGreaterThanClause, cs.ForbiddenLessThanClause
    if "num_layers" in space:  # large networks, and large steps on small batches
        pairs = [
            (above(space["num_layers"], 2), above(space["max_units"], 256)),
            (above(space["learning_rate"], 0.01), below(space["batch_size"], 64)),
        ]
    elif "booster" in space:  # long runs of the slow booster, or on most of the data
        pairs = [
            (cs.ForbiddenEqualsClause(space["booster"], "dart"), above(space["nrounds"], 100)),
            (above(space["subsample"], 0.7), above(space["nrounds"], 500)),
        ]
    else:
        pairs = [
            (cs.ForbiddenEqualsClause(space["x0"], 1), above(space["x2"], 3)),
            (below(space["x1"], 2), above(space["x3"], 9)),
        ]
    space.add([cs.ForbiddenAndConjunction(*pair) for pair in pairs])
    return replace(problem, space=space)


def problems(development: bool = False) -> dict[str, list[mvela.Problem]]:
    def tasks(scenario: str, start: int, count: int = 4) -> list[mvela.Problem]:
        instances = yahpo_instances(scenario)[start + 16 * development :][:count]
        return [yahpo(scenario, instance) for instance in instances]

    functions = (2, 7, 17, 22) if development else (1, 8, 15, 21)
    mixed = [bbob_mixint(function, 5, 1) for function in functions]
    branching = [bbob_conditional(function, 8) for function in functions]
    unrestricted = tasks("lcbench", 4) + tasks("rbv2_xgboost", 8) + mixed
    return {
        "flat": tasks("rbv2_rpart", 0) + tasks("lcbench", 0) + mixed,
        "conditional": tasks("rbv2_xgboost", 0, 8) + branching,
        "forbidden": [with_forbidden_clauses(problem) for problem in unrestricted],
    }
