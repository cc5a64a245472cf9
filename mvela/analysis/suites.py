"""The features of fresh designs on many problems, and comparisons between such tables."""

import zlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from mvela import features
from mvela.analysis.pipeline import analyze
from mvela.analysis.preprocessing import preprocess
from mvela.core import checks
from mvela.core.designs import POINTS_PER_DIMENSION, sample
from mvela.core.problem import Problem
from mvela.core.space import Layout
from mvela.features.batch import feature_table
from mvela.features.catalogue import Selection, listed_sets, own_sets

if TYPE_CHECKING:
    import pandas as pd

_ROUNDING = 1e-6


def analyze_designs(
    problems: Mapping[Any, Problem],
    *,
    designs: int = 1,
    points_per_dimension: int = POINTS_PER_DIMENSION,
    method: str = "sobol",
    sets: Selection = None,
    normalise: bool = True,
    seed: int = 0,
) -> "pd.DataFrame":
    """Evaluate fresh designs on each problem, and compute their features.

    Parameters
    ----------
    problems : dict of Problem
        Under any keys, such as names or tuples.
    designs : int
        The number of designs for each problem.
    points_per_dimension : int
        A design has this many points for each parameter.
    method : {"sobol", "lhs", "random"}
        How the points are drawn.
    sets : str, function or list of them, optional
        Built-in sets, single features, patterns such as "disp.ratio_*", and your own functions of
        `(X, y)` or their "module:function". By default `mvela.features.DEFAULT_SETS`.
        None of them may call the objective.
    normalise : bool
        If False, the features see the objective's own values, not values from 0 to 1.
    seed : int
        A design depends only on this, its problem's key and its number.

    Returns
    -------
    DataFrame
        A row for each design. The index has the problem's key, spread over several levels if it
        is a tuple, and then the design's number. With a set of your own, `attrs["undefined"]`
        says for each row why a value is NaN.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"x": (0.0, 1.0), "loss": ["l1", "l2"]})
    >>> problem = mvela.Problem(space, lambda config: config["x"] + (config["loss"] == "l1"))
    >>> analyze_designs({"toy": problem}, designs=2, sets="ela_distr").index.tolist()
    [('toy', 0), ('toy', 1)]
    """
    checks.instance_of("problems", problems, Mapping)
    checks.whole_number("designs", designs, 1)
    checks.whole_number("points_per_dimension", points_per_dimension, 1)
    sets = listed_sets(sets)
    names, rows = features.names(sets), {}
    for key, problem in problems.items():
        checks.instance_of(f"problems[{key!r}]", problem, Problem)
        parts = key if isinstance(key, tuple) else (key,)
        size = points_per_dimension * max(Layout(problem.space).dimension, 1)
        for number in range(designs):
            identity = "/".join(map(str, (seed, *parts, number)))
            design = sample(problem, size, method=method, seed=zlib.crc32(identity.encode()))
            if checks.flag("normalise", normalise):
                found = analyze(design, sets=sets)
            else:
                design = design.without_penalties()
                found = features.compute(preprocess(design)[0], design.costs[~design.failed], sets)
            found.details.clear()  # the table has no use for them
            rows[*parts, number] = found
    table = feature_table(rows, names)
    if not own_sets(sets):  # Parquet cannot store attrs whose keys are tuples
        table.attrs.clear()
    return table


def feature_agreement(first: "pd.DataFrame", second: "pd.DataFrame") -> "pd.DataFrame":
    """Compare each feature in two tables whose rows belong together by their index.

    Parameters
    ----------
    first, second : DataFrame
        Tables of features with the same index and columns, such as those of two sets of designs.

    Returns
    -------
    DataFrame
        For each feature the share of rows in which it has `changed` by more than rounding, and
        its rank `correlation`, which is NaN if it is constant.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"a": [1.0, 2.0, 3.0], "b": [0.0, 1.0, 2.0]})
    >>> feature_agreement(table, table * [1, -1]).round(2).to_dict("list")
    {'changed': [0.0, 0.67], 'correlation': [1.0, -1.0]}
    """
    import pandas as pd

    if not (first.index.equals(second.index) and first.columns.equals(second.columns)):
        raise ValueError("The two tables must have the same index and the same columns.")
    same = np.isclose(first, second, rtol=_ROUNDING, atol=_ROUNDING**2, equal_nan=True)
    both = first.notna() & second.notna()
    ranks = [table.where(both).rank() for table in (first, second)]
    varies = (ranks[0].nunique() > 1) & (ranks[1].nunique() > 1)
    correlation = ranks[0].loc[:, varies].corrwith(ranks[1].loc[:, varies])
    return pd.DataFrame(
        {"changed": 1 - same.mean(axis=0), "correlation": correlation}, first.columns
    ).rename_axis("feature")
