"""Preprocess a sample and compute its features."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from mvela.analysis.encoders import encoding_name
from mvela.analysis.preprocessing import preprocess
from mvela.core.problem import Problem
from mvela.core.samples import Sample
from mvela.core.space.cube import Cube
from mvela.features import Features
from mvela.features.batch import tabulate
from mvela.features.catalogue import SPACE_SETS, Options, Selection, resolve_sets
from mvela.features.computation import calls_objective, checked_seed, compute_requests
from mvela.features.inputs import checked_arrays
from mvela.features.landscape import Box, Landscape, Structure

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

    Parameters
    ----------
    sample : Sample
        Its failed trials and its penalties are left out, and counted in the result's `provenance`.
    sets : str, function or list of them, optional
        Built-in sets, single features, patterns such as "disp.ratio_*", and your own functions of
        `(X, y)` or their "module:function". By default `mvela.features.DEFAULT_SETS`.
        Your function gets what `mvela.preprocess` returns, and its features are "my_set.<key>".
    encoding : str or encoder
        How categories become numbers: "target", "onehot", "target_cv", "shap", the name of an
        encoder in category-encoders, or an encoder object. `mvela.preprocess` describes them.
    seed : int
        For the values of inactive parameters, the encoder, and the sets that draw random numbers.
    options : dict, optional
        For a set or a pattern of sets, its parameters: `{"cm_*": {"blocks": 4}}`.
    problem : Problem, optional
        The sample's problem, for the sets that call the objective. They move the floats that are
        active in the best trial, and hold the other parameters at that trial's values.
    max_evaluations : int, optional
        For those sets together; by default a million. They shrink their work to fit.

    Returns
    -------
    Features
        A mapping from names to values. One that the data do not define is NaN, with a reason. New
        evaluations are its `history`, or that attribute of an exception such as Ctrl-C.

    Examples
    --------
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
    requests = resolve_sets(sets, options)
    probing = calls_objective(requests, problem, "problem=, the Problem that the sample is of")
    checked_seed(seed)
    X, y = checked_arrays(*preprocess(sample, encoding=encoding, seed=seed))
    unit_cube = Box(np.zeros(X.shape[1]), np.ones(X.shape[1]))
    landscape = Landscape(X, y, unit_cube, seed, negated=sample.maximize)
    if not requests.keys().isdisjoint(SPACE_SETS):
        landscape.structure = _structure(sample.without_penalties())
    if probing:
        from mvela.analysis.slices import compute_on_slice

        result = compute_on_slice(requests, landscape, sample, problem, max_evaluations, seed)
    else:
        result = compute_requests(requests, landscape)
    result.provenance.update(
        failed=int(sample.failed.sum()),
        encoding=encoding_name(encoding) if isinstance(encoding, str) else type(encoding).__name__,
        inactive="relaxed" if sample.layout.conditions else "none",
    )
    if penalties := int(sample.penalized.sum()):
        result.provenance["penalties"] = penalties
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
    """Compute the landscape features of many samples, in parallel.

    Parameters
    ----------
    samples : list or dict of Sample
        They may come from different spaces.
    sets : str, function or list of them, optional
        Built-in sets, single features, patterns such as "disp.ratio_*", and your own functions of
        `(X, y)` or their "module:function". By default `mvela.features.DEFAULT_SETS`.
        None of them may call the objective.
    encoding : str or encoder
        How categories become numbers: "target", "onehot", "target_cv", "shap", the name of an
        encoder in category-encoders, or an encoder object. `mvela.preprocess` describes them.
    seed : int
        For the values of inactive parameters, the encoder, and the sets that draw random numbers.
    options : dict, optional
        For a set or a pattern of sets, its parameters: `{"cm_*": {"blocks": 4}}`.
    n_jobs : int
        The number of processes; -1 is one for each core.

    Returns
    -------
    DataFrame
        A row for each sample, indexed by its position or its key. For each row,
        `attrs["undefined"]` says why a value is NaN, and `attrs["provenance"]` what it rests on.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"x": (0.0, 1.0), "loss": ["l1", "l2"]})
    >>> problem = mvela.Problem(space, lambda config: config["x"] + (config["loss"] == "l1"))
    >>> samples = {size: mvela.sample(problem, size, seed=0) for size in (20, 40)}
    >>> analyze_many(samples, sets="ela_distr", n_jobs=1).shape
    (2, 3)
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
