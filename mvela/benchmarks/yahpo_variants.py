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

_DESIGN_POINTS = 256


class _Extras(NamedTuple):
    fidelity: tuple[str, float, float]
    expense: str  # a target that conflicts with the quality of the model
    feasible_share: float = 0.25


_EXTRAS = {
    "lcbench": _Extras(("epoch", 1, 52), "time"),
    "nb301": _Extras(("epoch", 1, 98), "runtime"),
    "rbv2": _Extras(("trainsize", 1 / 27, 1.0), "timetrain"),
    "iaml": _Extras(("trainsize", 1 / 27, 1.0), "nf", 0.5),
}


def yahpo_variant(scenario: str, instance: str | int, kind: str, *, data: Folder = None) -> Problem:
    """Return a problem of YAHPO Gym with a fidelity, a constraint or two objectives.

    The first objective is the scenario's usual target. The expense that conflicts with it is the
    training time, or for the iaml scenarios the number of features that are used. This needs the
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
        that a quarter of a fixed design of 256 points is feasible, or for iaml a half. "front" has
        "log_expense", the logarithm of 1 plus the expense, as a second objective.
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
    plain, extras = yahpo(scenario, instance, data=data), _EXTRAS[scenario.partition("_")[0]]
    plain, target = replace(plain, name=f"{plain.name}/{kind}"), str(plain.name).split("/")[-1]
    surrogate = plain.objective
    assert isinstance(surrogate, YahpoSurrogate)
    if kind == "fidelity" and extras.fidelity[0] == "epoch":
        curve = partial(_learning_curve, surrogate)
        return replace(plain, objective=curve, vectorized=False, fidelity=extras.fidelity)
    if kind == "fidelity":
        return replace(plain, fidelity=extras.fidelity)

    column = metadata(scenario)["y_names"].index(extras.expense)
    both = replace(plain, objective=partial(_with_expense, surrogate, target, column))
    if kind == "front":
        return replace(
            both, metric=[target, "log_expense"], maximize=[plain.goal.maximize[0], False]
        )
    expenses = sample(replace(both, metric="expense"), _DESIGN_POINTS, seed=0).values
    bound = float(np.nanquantile(expenses, extras.feasible_share))
    return replace(both, metric=target, constraints={"expense": (None, bound)})


def _learning_curve(surrogate: YahpoSurrogate, config: Config) -> Iterator[float]:
    epochs = range(1, config["epoch"] + 1)
    yield from surrogate([config | {"epoch": epoch} for epoch in epochs]).tolist()


def _with_expense(
    surrogate: YahpoSurrogate, target: str, column: int, configs: Sequence[Config]
) -> dict[str, np.ndarray]:
    targets = surrogate.all_targets(configs)
    expense = np.maximum(targets[:, column], 0)  # a surrogate can predict less
    return {
        target: targets[:, surrogate.output],
        "expense": expense,
        "log_expense": np.log1p(expense),
    }
