"""Space-filling designs of legal points, and their evaluation."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.stats import qmc

from mvela.core import checks
from mvela.core.all_failed import AllFailedError
from mvela.core.failures import is_hopeless
from mvela.core.problem import Problem, evaluator_of
from mvela.core.samples import Sample
from mvela.core.space import Layout
from mvela.core.trials import Trial

METHODS = ("sobol", "lhs", "random")
POINTS_PER_DIMENSION = 50
MAX_POINTS = 1_000_000
_MAX_FORBIDDEN_IN_A_ROW = 500_000
_REFILL = 1024


def sample(
    problem: Problem, n: int | None = None, *, method: str = "sobol", seed: int | None = None
) -> Sample:
    """Evaluate a space-filling design.

    Parameters
    ----------
    problem : Problem
        The space and the objective. With a fidelity, every point is trained in full.
    n : int, optional
        The number of points, all legal; by default 50 for each parameter that can vary. Where
        the design repeats a configuration, the repeat shares the first one's evaluation.
    method : {"sobol", "lhs", "random"}
        A scrambled Sobol sequence, a Latin hypercube or independent draws.
    seed : int, optional
        The same seed gives the same points.

    Returns
    -------
    Sample
        The evaluated points, ready for `analyze` or as a warm start.

    Raises
    ------
    AllFailedError
        If all evaluations fail, or the first 25 fail with errors that point to a fault in the
        program, such as a `NameError`. This and any other exception that ends the run, Ctrl-C
        included, carries the trials made so far as its attribute `history`.

    Examples
    --------
    >>> from ConfigSpace import ConfigurationSpace
    >>> from mvela import Problem
    >>> problem = Problem(ConfigurationSpace({"x": (-1.0, 1.0)}), lambda config: config["x"] ** 2)
    >>> sample(problem, seed=0)
    Sample(50 trials, 0 failed, 1 parameters, minimize)
    """
    checks.instance_of("problem", problem, Problem)
    checks.one_of("method", method, METHODS)
    layout = Layout(problem.space)
    if n is None:
        n = POINTS_PER_DIMENSION * max(layout.dimension, 1)
    n = checks.whole_number("n", n, 1, MAX_POINTS)
    points = np.array(list(islice(legal_points(layout, n, method, np.random.default_rng(seed)), n)))

    masked = layout.mask(points)
    first_row: dict[bytes, int] = {}
    originals = [first_row.setdefault(point.tobytes(), row) for row, point in enumerate(masked)]
    configs = layout.configs(masked[list(first_row.values())])
    rows = zip(first_row.values(), configs, strict=True)
    fresh = evaluator_of(problem).each([Trial(*row, proposer=method) for row in rows])
    trials: list[Trial] = []

    def collected() -> Sample:
        return Sample.from_trials(layout, points[: len(trials)], trials, problem.goal.maximize[0])

    succeeded, errors = False, []
    try:
        for row, original in enumerate(originals):
            if original < row:
                trials.append(replace(trials[original], id=row, seconds=0.0))
                continue
            trials.append(next(fresh))
            succeeded = succeeded or trials[-1].error is None
            errors.append(trials[-1].error or "")
            # A batch is already paid for, so it is read to its end.
            if not (succeeded or (problem.vectorized and not problem.fidelity)) and is_hopeless(
                errors
            ):
                break
    except BaseException as error:
        error.history = collected()  # type: ignore[attr-defined]
        raise
    if not succeeded:
        raise AllFailedError(collected())
    return collected()


def legal_points(
    layout: Layout,
    n: int,
    method: str,
    rng: np.random.Generator,
    tilt: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> Iterator[np.ndarray]:
    """Yield legal relaxed points without end, the first `n` of them as one design.

    Forbidden points are skipped. Their places go to later points of the Sobol sequence, or to
    points of a further Latin hypercube. `tilt` may move the uniform numbers of the first design;
    a search that needs more points than that gets them from the whole space.
    """
    columns = len(layout.names)
    if method == "sobol":
        # Sobol points are balanced in blocks whose size is a power of two.
        uniform, size = qmc.Sobol(columns, rng=rng).random, 1 << (n - 1).bit_length()
    elif method == "lhs":
        uniform, size = qmc.LatinHypercube(columns, rng=rng).random, n
    else:
        uniform, size = lambda rows: rng.random((rows, columns)), n

    forbidden_in_a_row = 0
    while forbidden_in_a_row < _MAX_FORBIDDEN_IN_A_ROW:
        points = layout.draw(tilt(uniform(size)))
        legal = points[~layout.is_forbidden(layout.mask(points))]
        forbidden_in_a_row = 0 if len(legal) else forbidden_in_a_row + size
        yield from legal
        size, tilt = _REFILL, np.asarray
    raise ValueError(
        f"{forbidden_in_a_row:,} points in a row were forbidden. The space's forbidden clauses "
        "leave no legal points, or too few to draw; narrow the ranges instead."
    )
