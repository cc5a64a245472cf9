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
_REFERENCE_POINTS = 128


def bbob_categorical(function: int, dimension: int, instance: int = 1) -> Problem:
    """Return a BBOB function in which every second coordinate is a categorical parameter.

    Each of those has 3, 5 or 8 values, in a shuffled order. This needs the extra `benchmarks`.

    Parameters
    ----------
    function : int
        The number of the function, from 1 to 24.
    dimension : int
        The number of parameters, from 2 to 1,000.
    instance : int
        The number of the instance, from 1 to 100,000. Each one shifts and rotates the function in
        its own way.

    Returns
    -------
    Problem
        It is minimised. Its other parameters are real numbers from -5 to 5.

    Examples
    --------
    >>> problem = bbob_categorical(1, 4)
    >>> sorted(problem.space["x0"].choices)
    [-4.0, 0.0, 4.0]
    """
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
    """Return a BBOB function whose coordinates depend on a choice of three branches.

    Each branch makes its own share of the coordinates active, and holds those of the other
    branches at values of its own. Every fourth coordinate is always active. This needs the extra
    `benchmarks`.

    Parameters
    ----------
    function : int
        The number of the function, from 1 to 24.
    dimension : int
        The number of coordinates, from 4 to 1,000.
    instance : int
        The number of the instance, from 1 to 100,000. Each one shifts and rotates the function in
        its own way.

    Returns
    -------
    Problem
        It is minimised. Its parameters are the coordinates and the categorical `branch`.

    Examples
    --------
    >>> problem = bbob_conditional(1, 4)
    >>> problem.space.conditions
    [x1 | branch == 1, x2 | branch == 2, x3 | branch == 3]
    """
    checks.whole_number("dimension", dimension, _BRANCHES + 1)
    plain, rng = bbob(function, dimension, instance), _rng(function, dimension, instance)
    names, branches = list(plain.space), list(range(1, _BRANCHES + 1))
    constants = {b: dict(zip(names, rng.uniform(-3, 3, dimension), strict=True)) for b in branches}
    ranges: dict[str, Any] = dict.fromkeys(names, (-5.0, 5.0)) | {"branch": branches}
    space = cs.ConfigurationSpace(ranges)
    for place, name in enumerate(names):
        if branch := place % (_BRANCHES + 1):
            space.add(cs.EqualsCondition(space[name], space["branch"], branch))
    return Problem(
        space,
        lambda config: plain.objective(constants[config["branch"]] | config),
        name=f"bbob_conditional/f{function}/d{dimension}/i{instance}",
    )


def with_noise(problem: Problem, level: float) -> Problem:
    """Return a copy of a problem whose values have normally distributed noise added.

    A configuration always gets the same noise, as it would from a training run with a fixed seed.
    To find the size of the noise, this call evaluates the problem at 128 points.

    Parameters
    ----------
    problem : Problem
        The problem without noise.
    level : float
        The standard deviation of the noise, as a share of the distance between the median and the
        best value of those points.

    Returns
    -------
    Problem
        It has the same space and the same direction.

    Examples
    --------
    >>> from mvela.benchmarks import bbob
    >>> sphere, origin = bbob(1, 2), {"x0": 0.0, "x1": 0.0}
    >>> noisy = with_noise(sphere, 0.1)
    >>> bool(noisy.objective(origin) == noisy.objective(origin) != sphere.objective(origin))
    True
    """
    if not (isinstance(level, int | float) and 0 <= level < np.inf):
        raise ValueError(f"noise must be a number from 0 up, got {level!r}.")
    if problem.metric or problem.fidelity:
        raise ValueError("noise needs a problem that returns one number, without a fidelity.")
    costs = sample(problem, _REFERENCE_POINTS, seed=0).costs
    deviation = level * (np.nanmedian(costs) - np.nanmin(costs))

    def noise(config: Config) -> float:
        return _rng(problem.name, sorted(config.items())).normal(0, deviation)

    def noisy(given: Any) -> Any:
        draws = list(map(noise, given)) if problem.vectorized else noise(given)
        return np.add(problem.objective(given), draws)

    return replace(problem, objective=noisy, name=f"{problem.name}/noise {level:g}")


def _rng(*identity: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(identity).encode()))
