"""The BBOB functions (Hansen et al. 2009) and their mixed-integer forms (Tušar et al. 2019)."""

from ConfigSpace import ConfigurationSpace

from mvela.benchmarks.extra import import_extra
from mvela.core import checks
from mvela.core.problem import Problem

GROUPS = {
    "separable": range(1, 6),
    "moderate": range(6, 10),
    "ill_conditioned": range(10, 15),
    "multimodal": range(15, 20),
    "weak_structure": range(20, 25),
}
FUNCTIONS = range(1, 25)
_MIXINT_DIMENSIONS = (5, 10, 20, 40, 80, 160)
_MAX_DIMENSION = 1000
_MAX_INSTANCE = 100_000


def bbob(function: int, dimension: int, instance: int = 1) -> Problem:
    """Return one of the 24 BBOB functions (Hansen et al. 2009) as a problem to minimise.

    The package ioh computes the values, so this needs the extra `benchmarks`.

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
        Its parameters `x0`, `x1` and so on each run from -5 to 5.

    Examples
    --------
    >>> sphere = bbob(1, 2)
    >>> sphere.name
    'bbob/f1/d2/i1'
    >>> round(sphere.objective({"x0": 0.0, "x1": 0.0}), 2)
    80.88
    """
    _check(function, dimension, instance)
    ioh = import_extra("ioh")
    compute = ioh.get_problem(function, instance, dimension, ioh.ProblemClass.BBOB)
    names = coordinate_names(dimension)
    return Problem(
        ConfigurationSpace(dict.fromkeys(names, (-5.0, 5.0))),
        lambda config: compute([config[name] for name in names]),
        name=f"bbob/f{function}/d{dimension}/i{instance}",
    )


def bbob_mixint(function: int, dimension: int, instance: int = 1) -> Problem:
    """Return a function of COCO's mixed-integer suite (Tušar et al. 2019) as a problem.

    This needs the extra `benchmarks`.

    Parameters
    ----------
    function : int
        The number of the function, from 1 to 24.
    dimension : {5, 10, 20, 40, 80, 160}
        The number of parameters.
    instance : int
        The number of the instance, from 1 to 100,000. Each one shifts and rotates the function in
        its own way.

    Returns
    -------
    Problem
        It is minimised. The first four fifths of its parameters are integers with 2, 4, 8 or 16
        values, and the others are real numbers.

    Examples
    --------
    >>> problem = bbob_mixint(1, 5)
    >>> [(parameter.lower, parameter.upper) for parameter in problem.space.values()]
    [(0, 1), (0, 3), (0, 7), (0, 15), (-5.0, 5.0)]
    """
    _check(function, dimension, instance)
    if dimension not in _MIXINT_DIMENSIONS:
        raise ValueError(f"dimension must be one of {_MIXINT_DIMENSIONS}, got {dimension}.")
    options = f"dimensions: {dimension} function_indices: {function}"
    suite = import_extra("cocoex").Suite("bbob-mixint", f"instances: {instance}", options)
    compute, names = suite[0], coordinate_names(dimension)
    ranges = {}
    for column, bounds in enumerate(zip(compute.lower_bounds, compute.upper_bounds, strict=True)):
        kind = int if column < compute.number_of_integer_variables else float
        ranges[names[column]] = tuple(map(kind, bounds))
    return Problem(
        ConfigurationSpace(ranges),
        # The suite owns the function's memory, so it must live as long.
        lambda config, suite=suite: compute([config[name] for name in names]),  # type: ignore[misc]
        name=f"bbob_mixint/f{function}/d{dimension}/i{instance}",
    )


def group_of(function: int) -> str:
    checks.whole_number("function", function, FUNCTIONS[0], FUNCTIONS[-1])
    return next(name for name, members in GROUPS.items() if function in members)


def _check(function: int, dimension: int, instance: int) -> None:
    """COCO ends the process on a bad argument."""
    group_of(function)
    checks.whole_number("dimension", dimension, 2, _MAX_DIMENSION)
    checks.whole_number("instance", instance, 1, _MAX_INSTANCE)


def coordinate_names(dimension: int) -> list[str]:
    """Names that sort in the order of the coordinates."""
    return [f"x{column:0{len(str(dimension - 1))}}" for column in range(dimension)]
