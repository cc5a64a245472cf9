"""The real tasks with learning curves, subsets of the data, a limit on size, or two objectives."""

import math
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from mvela.benchmarks.real.tasks import RealTask
from mvela.core import checks
from mvela.core.designs import sample
from mvela.core.problem import Problem
from mvela.core.space import Config

_STEPS, _SMALLEST_SHARE = 27, 1 / 9
_DESIGN_POINTS, _FEASIBLE_SHARE = 16, 0.25


def real_variant(learner: str, dataset: str, kind: str) -> Problem:
    """Return a real tuning task with a fidelity, a constraint or two objectives.

    Parameters
    ----------
    learner : str
        "forest", "lightgbm", "linear", "mlp", "neighbours", "network", "nystroem", "svm", "tree",
        "xgboost", or "pipeline_a" or "pipeline_b", which each choose among three of those.
    dataset : str
        One of 24 names, such as "abalone", "diamonds", "digits" or "mnist". It sets the loss.
    kind : {"fidelity", "rows", "constraint", "front"}
        "rows" is called with a share of the training rows, from 1/9. With "fidelity", networks,
        linear models and boosting yield the loss after each of 27 steps, and any other learner is
        called with a share of the rows. "constraint" bounds the model's "size" at the lower
        quartile of a fixed design of 16 points, which this call trains. "front" has its logarithm,
        "log_size", as a second objective beside the "loss".

    Returns
    -------
    Problem
        It is minimised.

    Examples
    --------
    >>> real_variant("linear", "digits", "fidelity").fidelity
    ('steps', 1, 27)
    """
    checks.one_of("kind", kind, ("fidelity", "rows", "constraint", "front"))
    task = RealTask(learner, dataset)
    problem = partial(Problem, task.space, name=f"real/{learner}/{dataset}/{kind}")
    if kind == "fidelity" and task.in_steps:
        return problem(partial(_learning_curve, task), fidelity=("steps", 1, _STEPS))
    if kind in ("fidelity", "rows"):
        on_a_share = partial(_loss_on_a_share, learner, dataset)
        return problem(on_a_share, fidelity=("training_share", _SMALLEST_SHARE, 1.0))
    measures = partial(_loss_and_size, task)
    if kind == "front":
        return problem(measures, metric=["loss", "log_size"])
    return problem(measures, metric="loss", constraints={"size": (None, _limit(learner, dataset))})


def _learning_curve(task: RealTask, config: Config) -> Iterator[float]:
    config.pop("steps", None)
    yield from task.learning_curve(config)


def _loss_on_a_share(learner: str, dataset: str, config: Config) -> float:
    return RealTask(learner, dataset, config.pop("training_share")).validation_loss(config)


def _loss_and_size(task: RealTask, config: Config) -> dict[str, float]:
    measures = task.loss_and_size(config)
    return measures | {"log_size": math.log10(max(measures["size"], 1))}


@cache
def _limit(learner: str, dataset: str) -> float:
    task = RealTask(learner, dataset)
    sizes = sample(Problem(task.space, task.loss_and_size, metric="size"), _DESIGN_POINTS, seed=0)
    return float(np.nanquantile(sizes.values, _FEASIBLE_SHARE))
