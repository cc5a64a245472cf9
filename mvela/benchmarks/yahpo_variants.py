"""YAHPO Gym's problems with their fidelities and their further targets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mvela.benchmarks.yahpo_data import Folder
from mvela.benchmarks.yahpo_problems import yahpo
from mvela.benchmarks.yahpo_surrogate import YahpoSurrogate, metadata
from mvela.core import checks
from mvela.core.designs import sample
from mvela.core.problem import Problem
from mvela.core.space import Config

_DESIGN_POINTS, _FEASIBLE_SHARE = 256, 0.25
_SMALLEST_EXPENSE = 1e-4  # a surrogate can predict 0 or less, which has no logarithm


class _Family(NamedTuple):
    fidelity: tuple[str, float, float]
    expense: str  # a target that conflicts with the quality of the model


_FAMILIES = {
    "lcbench": _Family(("epoch", 1, 52), "time"),
    "nb301": _Family(("epoch", 1, 98), "runtime"),
    "rbv2": _Family(("trainsize", 1 / 27, 1.0), "memory"),
    "iaml": _Family(("trainsize", 1 / 27, 1.0), "rammodel"),
}


def yahpo_variant(scenario: str, instance: str | int, kind: str, *, data: Folder = None) -> Problem:
    """Return a problem of YAHPO Gym with a fidelity, a constraint or two objectives.

    The first objective is the scenario's usual target. The expense that conflicts with it is the
    training time for lcbench and nb301, and the memory for the other scenarios. This needs the
    extra `benchmarks`, and the data that `fetch_yahpo` downloads.

    Parameters
    ----------
    scenario : str
        The learner and its search space, such as "rbv2_xgboost" or "lcbench".
    instance : str or int
        The data set, which is one of `yahpo_instances(scenario)`.
    kind : {"fidelity", "constraint", "front"}
        With "fidelity", lcbench and nb301 yield after each epoch, and the other scenarios are
        called with a share of the training rows, from 1/27. "constraint" bounds the "expense" so
        that a quarter of a fixed design of 256 points is feasible. "front" has its logarithm,
        "log_expense", as a second objective.
    data : path, optional
        The folder of the data. By default it is the one that `$MVELA_YAHPO_DATA` names, or else
        one in the user's data directory, which `mvela data fetch` fills.

    Returns
    -------
    Problem

    Examples
    --------
    >>> yahpo_variant("lcbench", 3945, "fidelity").fidelity  # doctest: +SKIP
    ('epoch', 1, 52)
    """
    checks.one_of("kind", kind, ("fidelity", "constraint", "front"))
    plain, family = yahpo(scenario, instance, data=data), _FAMILIES[scenario.partition("_")[0]]
    plain, target = replace(plain, name=f"{plain.name}/{kind}"), str(plain.name).split("/")[-1]
    if kind == "fidelity" and family.fidelity[0] == "epoch":
        curve = partial(_learning_curve, plain.objective)
        return replace(plain, objective=curve, vectorized=False, fidelity=family.fidelity)
    if kind == "fidelity":
        return replace(plain, fidelity=family.fidelity)

    column = metadata(scenario)["y_names"].index(family.expense)
    both = replace(plain, objective=partial(_with_expense, plain.objective, target, column))
    if kind == "front":
        return replace(
            both, metric=[target, "log_expense"], maximize=[plain.goal.maximize[0], False]
        )
    expenses = sample(replace(both, metric="expense"), _DESIGN_POINTS, seed=0).values
    bound = float(np.nanquantile(expenses, _FEASIBLE_SHARE))
    return replace(both, metric=target, constraints={"expense": (None, bound)})


def _learning_curve(surrogate: YahpoSurrogate, config: Config) -> Iterator[float]:
    epochs = range(1, config["epoch"] + 1)
    yield from surrogate([config | {"epoch": epoch} for epoch in epochs]).tolist()


def _with_expense(
    surrogate: YahpoSurrogate, target: str, column: int, configs: Sequence[Config]
) -> dict[str, np.ndarray]:
    targets = surrogate.all_targets(configs)
    expense = np.maximum(targets[:, column], _SMALLEST_EXPENSE)
    return {
        target: targets[:, surrogate.output],
        "expense": expense,
        "log_expense": np.log10(expense),
    }
