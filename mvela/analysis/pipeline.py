"""Preprocess a sample and compute its features."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from mvela.analysis.preprocessing import preprocess
from mvela.core.problem import Problem
from mvela.core.samples import Sample
from mvela.core.space.cube import Cube
from mvela.features import Features
from mvela.features.batch import tabulate
from mvela.features.catalogue import SPACE_SETS, Options, Selection, make_plan
from mvela.features.computation import calls_objective, carry_out, checked_seed
from mvela.features.inputs import checked_arrays
from mvela.features.landscape import Box, Landscape
from mvela.features.structure import Structure

if TYPE_CHECKING:
    import pandas as pd


def analyze(
    sample: Sample,
    *,
    sets: Selection = None,
    encoding: Any = "target",
    seed: int = 0,
    options: Options = None,
    problem: Problem | None = None,
    max_evaluations: int | None = None,
) -> Features:
    """Compute the landscape features of a sample.

    `sets`, `options` and `max_evaluations` are as for `mvela.features.compute`; `encoding` is as
    for `preprocess`, and `seed` serves both. Failed trials are left out, and counted in the
    result's `provenance`.

    Sets that call the objective need the sample's `problem`. They move the floats that are active
    in the best trial, and hold the other parameters at that trial's values. Their evaluations are
    the result's `history`, or that attribute of an exception such as Ctrl-C.

    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"x": (0.0, 1.0), "loss": ["l1", "l2"]})
    >>> problem = mvela.Problem(space, lambda config: config["x"] + (config["loss"] == "l1"))
    >>> sample = mvela.sample(problem, seed=0)
    >>> round(analyze(sample)["ela_meta.lin_simple.adj_r2"], 6)
    1.0
    >>> found = analyze(sample, sets="ela_conv", problem=problem, max_evaluations=100)
    >>> found["ela_conv.lin_prob"], found.provenance["held"], len(found.history)
    (1.0, {'loss': 'l2'}, 100)
    """
    plan = make_plan(sets, options)
    probing = calls_objective(plan, problem, "problem=, the Problem that the sample is of")
    checked_seed(seed)
    X, y = checked_arrays(*preprocess(sample, encoding=encoding, seed=seed))
    unit_cube = Box(np.zeros(X.shape[1]), np.ones(X.shape[1]))
    landscape = Landscape(X, y, unit_cube, seed, negated=sample.maximize)
    if not plan.keys().isdisjoint(SPACE_SETS):
        landscape.structure = _structure(sample)
    if probing:
        from mvela.analysis.slices import carry_out_on_slice

        result = carry_out_on_slice(plan, landscape, sample, problem, max_evaluations, seed)
    else:
        result = carry_out(plan, landscape)
    result.provenance.update(
        failed=len(sample) - len(y),
        encoding=encoding if isinstance(encoding, str) else type(encoding).__name__,
        inactive="relaxed" if sample.layout.conditions else "none",
    )
    return result


def analyze_many(
    samples: Iterable[Sample] | Mapping[Any, Sample],
    *,
    sets: Selection = None,
    encoding: Any = "target",
    seed: int = 0,
    options: Options = None,
    n_jobs: int = -1,
) -> "pd.DataFrame":
    """Analyse many samples in `n_jobs` processes, and return one row for each.

    The table is as for `mvela.features.compute_many`, and the other arguments as for `analyze`.
    """
    return tabulate(partial(analyze, encoding=encoding, seed=seed), samples, sets, options, n_jobs)


def _structure(sample: Sample) -> Structure:
    cube, depths = Cube(sample.layout), dict[str, int]()
    for name in sample.layout.names:  # parents come first
        depths[name] = max((depths[p.name] + 1 for p in sample.space.parents_of[name]), default=0)
    columns = (
        cube.positions(sample.masked[~sample.failed]),
        cube.levels,
        np.array([*depths.values()]),
    )
    positions, levels, levels_down = (array[..., cube.varies] for array in columns)
    return Structure(positions, levels, levels_down, int(sample.failed.sum()))
