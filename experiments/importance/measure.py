"""The error of the importance, against Optuna's fANOVA and PED-ANOVA on the same histories.

    python -m experiments.importance.measure surrogates_held_out

The error is half the sum of the absolute differences from the true shares, so it runs from 0 to 1.
An answer that is withheld has the error 1. It writes errors.csv.
The intervals are 95 % bootstrap intervals over problems.
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import pandas as pd
from optuna import distributions, importance

import mvela
from experiments.importance.truth import true_shares
from experiments.ranges.cases import SIZES, SOLVERS, Run, all_runs, interval, seed_of, stored
from mvela.analysis.space_advice import advise_on_space
from mvela.core.space import Number, Parameter

RIVALS = ("fanova", "ped_anova", "ped_anova_global", "equal_shares")


def distribution_of(parameter: Parameter) -> distributions.BaseDistribution:
    """A choice is given by its index, so that an ordinal keeps its order."""
    if isinstance(parameter, Number):
        kind = (
            distributions.IntDistribution if parameter.integer else distributions.FloatDistribution
        )
        return kind(
            parameter.decode(parameter.lower), parameter.decode(parameter.upper), log=parameter.log
        )
    if parameter.ordered:
        return distributions.IntDistribution(0, parameter.size - 1)
    return distributions.CategoricalDistribution(range(parameter.size))


def study_of(sample: mvela.Sample, points: np.ndarray) -> optuna.Study:
    study, parameters = optuna.create_study(), sample.layout.parameters
    known = {parameter.name: distribution_of(parameter) for parameter in parameters}
    for point, cost in zip(points[~sample.failed], sample.costs[~sample.failed], strict=True):
        values = {
            parameter.name: code if parameter.size == np.inf else int(code)
            for parameter, code in zip(parameters, point.tolist(), strict=True)
            if not np.isnan(code)
        }
        active = {name: known[name] for name in values}
        study.add_trial(optuna.trial.create_trial(params=values, distributions=active, value=cost))
    return study


def rivals_shares(sample: mvela.Sample) -> dict[str, dict[str, float]]:
    """fANOVA drops a parameter that any trial lacks, so it gets random values for inactive ones."""
    study = study_of(sample, sample.masked)
    filled = study_of(sample, sample.layout.relax(sample.masked, np.random.default_rng(0)))
    evaluators = {
        "fanova": (filled, importance.FanovaImportanceEvaluator(seed=0)),
        "ped_anova": (study, importance.PedAnovaImportanceEvaluator()),
        "ped_anova_global": (
            study,
            importance.PedAnovaImportanceEvaluator(evaluate_on_local=False),
        ),
    }
    return {
        name: importance.get_param_importances(given, evaluator=evaluator)
        for name, (given, evaluator) in evaluators.items()
    }


def errors_of(run: Run, size: int, true: np.ndarray) -> dict[str, float]:
    sample, names = run.sample.head(size), run.case.layout.names
    ours = advise_on_space(sample).importance
    shares = {"mvela": {each.name: each.value for each in ours}, **rivals_shares(sample)}
    shares["equal_shares"] = dict.fromkeys(names, 1 / len(names))
    errors = {
        method: np.abs([found.get(name, 0) for name in names] - true).sum() / 2 if found else 1.0
        for method, found in shares.items()
    }
    covered = [each.low <= true[names.index(each.name)] <= each.high for each in ours]
    return errors | {"covered": np.mean(covered or 0)}


def all_errors(suite: str) -> Iterator[dict[str, Any]]:
    """fANOVA is slow, so each run is judged at one of its lengths, and these take turns."""
    for run in all_runs(suite):
        if run.cut is None and (true := true_shares(suite, run.case)) is not None:
            size = SIZES[(seed_of(run.case.name) + SOLVERS.index(run.solver)) % len(SIZES)]
            errors = stored(f"{suite}/errors/{run.key}", lambda a=(run, size, true): errors_of(*a))
            facts = {"problem": run.case.name, "family": run.case.family, "solver": run.solver}
            yield facts | {"trials": size, "conditional": bool(run.case.layout.conditions)} | errors


def summary(rows: pd.DataFrame) -> dict[str, float]:
    found = {"histories": len(rows), **rows[["mvela", *RIVALS, "covered"]].mean()}
    for rival in RIVALS:
        found |= interval(f"ratio_to_{rival}", rows[["mvela", rival]], rows["problem"])
    return found


def main(suite: str) -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        rows = pd.DataFrame(all_errors(suite))
    table = {"all": summary(rows), "conditional": summary(rows[rows["conditional"]])}
    for column in ("solver", "trials", "family"):
        table |= {value: summary(part) for value, part in rows.groupby(column)}
    frame = pd.DataFrame.from_dict(table, orient="index").round(3)
    frame.to_csv(Path(__file__).with_name("errors.csv"), index_label="group")
    print(frame.filter(regex="^(?!.*_(low|high)$)").to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
