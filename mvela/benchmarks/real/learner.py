"""What a real task needs of a learner, and a short way to write its search space."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import ConfigSpace as cs
import numpy as np

from mvela.benchmarks.real.data import Examples
from mvela.core.space import Config

STEPS = 27  # of every learner that trains in steps


class TrainedModel(NamedTuple):
    """`predict` gives the target or the probability of class 1. `size` counts what is stored, such
    as weights or leaves."""

    predict: Callable[[np.ndarray], np.ndarray]
    size: Callable[[], int]


class TunedLearner(NamedTuple):
    """`train(config, rows, classifies)` yields the model after each step, or just once.

    A model is valid only until the next step. `train_at_once` is for a library that reaches the
    same last model sooner without the steps.
    """

    space: Callable[[], cs.ConfigurationSpace]
    train: Callable[[Config, Examples, bool], Iterator[TrainedModel]]
    in_steps: bool = False
    train_at_once: Callable[[Config, Examples, bool], Iterator[TrainedModel]] | None = None

    def final_model(self, config: Config, rows: Examples, classifies: bool) -> TrainedModel:
        *_, last = (self.train_at_once or self.train)(config, rows, classifies)
        return last


def search_space(
    logarithmic: dict[str, Any], others: dict[str, Any], **when: Any
) -> cs.ConfigurationSpace:
    """`when` gives a parameter's parent, and the parent's values that switch it on."""
    space = cs.ConfigurationSpace(others)
    for name, bounds in logarithmic.items():
        space.add((cs.Integer if isinstance(bounds[0], int) else cs.Float)(name, bounds, log=True))
    for name, (parent, *values) in when.items():
        space.add(cs.InCondition(space[name], space[parent], values))
    return space


def choice_of(**learners: TunedLearner) -> TunedLearner:
    """A pipeline whose parameter "model" chooses a learner. The others are named "learner:name"."""

    def space() -> cs.ConfigurationSpace:
        joined = cs.ConfigurationSpace({"model": list(learners)})
        for name, learner in learners.items():
            parent = {"parent": joined["model"], "value": name}
            joined.add_configuration_space(name, learner.space(), parent_hyperparameter=parent)
        return joined

    def train(config: Config, rows: Examples, classifies: bool) -> Iterator[TrainedModel]:
        own = {name.partition(":")[2]: value for name, value in config.items() if ":" in name}
        yield learners[config["model"]].final_model(own, rows, classifies)

    return TunedLearner(space, train)
