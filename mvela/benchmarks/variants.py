"""Harder forms of other problems: BBOB with categories and conditions, and added noise."""

import zlib
from dataclasses import replace
from typing import Any

import ConfigSpace as cs
import numpy as np

from mvela.benchmarks.bbob_problems import bbob
from mvela.core import checks
from mvela.core.designs import sample
from mvela.core.problem import Problem
from mvela.core.space import Config

_BRANCHES = 3
_LEVELS = (3, 5, 8)
_SPREAD_POINTS = 128


def bbob_categorical(function: int, dimension: int, instance: int = 1) -> Problem:
    """A BBOB function whose every second coordinate is a choice of 3, 5 or 8 unordered values."""
    plain, rng = bbob(function, dimension, instance), _rng(function, dimension, instance)
    names = list(plain.space)
    levels = {
        name: rng.permutation(np.linspace(-4, 4, _LEVELS[place % len(_LEVELS)])).tolist()
        for place, name in enumerate(names[::2])
    }
    ranges: dict[str, Any] = dict.fromkeys(names, (-5.0, 5.0)) | levels
    name = f"bbob_categorical/f{function}/d{dimension}/i{instance}"
    return Problem(cs.ConfigurationSpace(ranges), plain.objective, name=name)


def bbob_conditional(function: int, dimension: int, instance: int = 1) -> Problem:
    """A BBOB function under a choice of three branches, in 4 or more dimensions.

    A branch frees its own share of the coordinates, and holds those of the other branches at
    values of its own. Every fourth coordinate is always free.
    """
    checks.whole_number("dimension", dimension, _BRANCHES + 1)
    plain, rng = bbob(function, dimension, instance), _rng(function, dimension, instance)
    names, branches = list(plain.space), list(range(1, _BRANCHES + 1))
    held = {b: dict(zip(names, rng.uniform(-3, 3, dimension), strict=True)) for b in branches}
    ranges: dict[str, Any] = dict.fromkeys(names, (-5.0, 5.0)) | {"branch": branches}
    space = cs.ConfigurationSpace(ranges)
    for place, name in enumerate(names):
        if branch := place % (_BRANCHES + 1):
            space.add(cs.EqualsCondition(space[name], space["branch"], branch))
    return Problem(
        space,
        lambda config: plain.objective(held[config["branch"]] | config),
        name=f"bbob_conditional/f{function}/d{dimension}/i{instance}",
    )


def with_noise(problem: Problem, level: float) -> Problem:
    """Add normal noise of `level` times the way from a small design's median to its best.

    A configuration always gets the same draw, as it would from a training run with a fixed seed.
    """
    if not (isinstance(level, int | float) and 0 <= level < np.inf):
        raise ValueError(f"noise must be a number from 0 up, got {level!r}.")
    costs = sample(problem, _SPREAD_POINTS, seed=0).costs
    deviation = level * (np.nanmedian(costs) - np.nanmin(costs))

    def noise(config: Config) -> float:
        return _rng(problem.name, sorted(config.items())).normal(0, deviation)

    def noisy(given: Any) -> Any:
        draws = list(map(noise, given)) if problem.vectorized else noise(given)
        return np.add(problem.objective(given), draws)

    return replace(problem, objective=noisy, name=f"{problem.name}/noise {level:g}")


def _rng(*identity: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(identity).encode()))
