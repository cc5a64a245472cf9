"""Random problems whose high-level properties are known by construction."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from ConfigSpace import ConfigurationSpace

from mvela.benchmarks.bbob_problems import coordinate_names
from mvela.benchmarks.shapes import FAMILIES, Frame, Function
from mvela.core import checks
from mvela.core.problem import Problem
from mvela.core.space import Config

PROPERTIES = ("multimodal", "global_structure", "funnel", "separable", "scaling")
_MAX_DIMENSION = 100
_REFERENCE_POINTS = 200
# Log10 of the condition number. A rotated sphere would still be separable, so it needs some.
_WELL_SCALED, _ROTATED, _BADLY_SCALED = (0, 2), (0.7, 2), (3, 6)
_WARPS: tuple[Callable[[np.ndarray], np.ndarray], ...] = (
    np.positive,
    np.positive,
    np.sqrt,
    np.square,
    np.log1p,
    np.tanh,
)


class ProblemWithProperties(NamedTuple):
    problem: Problem
    properties: dict[str, bool]


def generated(
    family: str, dimension: int, seed: int = 0, *, mixed: bool = False
) -> ProblemWithProperties:
    """Draw a random function whose high-level properties are known by construction.

    Parameters
    ----------
    family : str
        The kind of function. Those with one optimum are "bowl", "norm", "skewed", "wall", "steps",
        "slope", "ridge" and "valley". Those with several are "ripples", "walled_ripples", "waves",
        "rings", "funnels", "periodic", "field" and "wells".
    dimension : int
        The number of parameters, from 2 to 100.
    seed : int
        The same seed gives the same function.
    mixed : bool
        Whether about half of the parameters become integers or shuffled categories. The properties
        are then those of the continuous function beneath.

    Returns
    -------
    problem : Problem
        It is minimised, and its real parameters run from -5 to 5.
    properties : dict
        Whether each of "multimodal", "global_structure", "funnel", "separable" and "scaling" holds.

    Examples
    --------
    >>> problem, properties = generated("wells", 3)
    >>> properties["multimodal"], properties["funnel"]
    (True, False)
    """
    checks.one_of("family", family, FAMILIES)
    checks.whole_number("dimension", dimension, 2, _MAX_DIMENSION)
    rng = np.random.default_rng([checks.whole_number("seed", seed, 0), dimension, *family.encode()])
    declared = FAMILIES[family]._asdict()
    properties = {
        name: bool(rng.integers(2)) if declared[name] is None else declared[name]
        for name in PROPERTIES
    }
    frame = _frame(rng, dimension, properties["separable"], properties["scaling"])
    function = _warped(FAMILIES[family].build(frame), frame)
    names = coordinate_names(dimension)
    ranges: dict[str, Any] = dict.fromkeys(names, (-5.0, 5.0))
    if checks.flag("mixed", mixed):
        discrete = rng.permutation(dimension)[: 1 + rng.binomial(dimension - 2, 0.5)]
        ranges |= {names[column]: _discrete_range(rng) for column in discrete}

    def objective(configs: list[Config]) -> np.ndarray:
        return function(np.array([[config[name] for name in names] for config in configs], float))

    name = f"generated/{family}/d{dimension}/{seed}" + "/mixed" * mixed
    problem = Problem(ConfigurationSpace(ranges), objective, name=name, vectorized=True)
    return ProblemWithProperties(problem, properties)


def _frame(rng: np.random.Generator, dimension: int, separable: bool, scaling: bool) -> Frame:
    from scipy.stats import ortho_group

    exponent = rng.uniform(*(_BADLY_SCALED if scaling else _WELL_SCALED if separable else _ROTATED))
    # From one steep axis, through evenly graded ones, to one flat axis.
    grades = np.linspace(0, 1, dimension) ** np.exp(rng.normal(0, 1.5))
    return Frame(
        rng,
        centre=rng.uniform(-4, 4, dimension) * rng.uniform(0.2, 1),
        rotation=np.eye(dimension)[rng.permutation(dimension)]
        if separable
        else ortho_group.rvs(dimension, random_state=rng),
        stretch=10 ** (-exponent * grades / 2),
        reference_points=rng.uniform(-5, 5, (_REFERENCE_POINTS, dimension)),
    )


def _warped(function: Function, frame: Frame) -> Function:
    """Apply a rising function to the values, which changes none of the properties."""
    values, warp = function(frame.reference_points), _WARPS[frame.rng.integers(len(_WARPS))]
    floor = min(values.min(), 0)
    unit = values.mean() - floor

    def warped(X: np.ndarray) -> np.ndarray:
        heights = (function(X) - floor) / unit
        return np.sign(heights) * warp(np.abs(heights))

    return warped


def _discrete_range(rng: np.random.Generator) -> Any:
    if rng.integers(2):
        return -int(rng.integers(3, 6)), int(rng.integers(3, 6))
    return rng.permutation(np.linspace(-4, 4, rng.integers(2, 9))).tolist()
