"""Optuna's regret bound on a slice of the held-out histories: every third problem.

    python -m experiments.advice.terminator

`Terminator` stops a study once this bound is below a threshold. The bound is kept as a share of
each problem's true spread, which no user knows, so that one threshold suits all problems.
"""

import itertools
import warnings

import optuna
import pandas as pd
from optuna import distributions
from optuna.terminator import RegretBoundEvaluator

import mvela
from experiments.advice.cases import CHECK_POINTS, histories_of
from experiments.advice.histories import HERE
from mvela.core.space import Number
from mvela.core.space.parameters import Parameter

BOUNDS = HERE / "work" / "terminator.parquet"
_EVERY = 3


def _distribution(parameter: Parameter) -> distributions.BaseDistribution:
    """Of a parameter's codes. An ordinal is the whole number of its level."""
    if isinstance(parameter, Number):
        kind = (
            distributions.IntDistribution if parameter.integer else distributions.FloatDistribution
        )
        return kind(*map(parameter.decode, (parameter.lower, parameter.upper)), log=parameter.log)
    if parameter.ordered:
        return distributions.IntDistribution(0, parameter.size - 1)
    return distributions.CategoricalDistribution(range(parameter.size))


def _optuna_trials(sample: mvela.Sample) -> list[optuna.trial.FrozenTrial]:
    ranges = {parameter.name: _distribution(parameter) for parameter in sample.layout.parameters}
    trials = []
    for row, (codes, cost) in enumerate(zip(sample.masked, sample.costs, strict=True)):
        active = {name: code for name, code in zip(ranges, codes, strict=True) if code == code}
        trial = optuna.trial.create_trial(
            params={name: ranges[name].to_external_repr(code) for name, code in active.items()},
            distributions={name: ranges[name] for name in active},
            **({"value": cost} if cost == cost else {"state": optuna.trial.TrialState.FAIL}),
        )
        trial.number = row
        trials.append(trial)
    return trials


def main() -> None:
    warnings.simplefilter("ignore")  # Optuna calls the evaluator experimental
    by_problem = itertools.groupby(histories_of("held_out"), lambda history: history.problem)
    rows = []
    for _, runs in itertools.islice(by_problem, 0, None, _EVERY):
        for history in runs:
            trials = _optuna_trials(history.sample.without_penalties())
            evaluator = RegretBoundEvaluator(seed=0)
            for count in (count for count in CHECK_POINTS if count < len(trials)):
                bound = evaluator.evaluate(trials[:count], optuna.study.StudyDirection.MINIMIZE)
                rows.append((history.problem, history.solver, count, bound / history.spread))
    pd.DataFrame(rows, columns=["problem", "solver", "trials", "bound"]).to_parquet(BOUNDS)


if __name__ == "__main__":
    main()
