"""Features of many samples, computed in parallel and joined into one table."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from mvela.core.importing import parallel
from mvela.features.catalogue import (
    OBJECTIVE_SETS,
    Options,
    Selection,
    listed_sets,
    names,
    resolve_sets,
)
from mvela.features.computation import compute
from mvela.features.own_sets import placeholder_for
from mvela.features.result import Features

if TYPE_CHECKING:
    import pandas as pd


def compute_many(
    samples: Iterable[tuple[Any, Any]] | Mapping[Any, tuple[Any, Any]],
    sets: Selection = None,
    *,
    seed: int | None = 0,
    bounds: tuple[Any, Any] | None = None,
    options: Options = None,
    n_jobs: int = -1,
) -> "pd.DataFrame":
    """Compute the landscape features of many pairs of arrays, in parallel.

    Parameters
    ----------
    samples : list or dict of (X, y)
        Each `X` has the shape (n, d), and its `y` holds n costs, lower being better.
    sets : str, function or list of them, optional
        Built-in sets, single features, patterns such as "disp.ratio_*", and your own functions of
        `(X, y)` or their "module:function". By default `mvela.features.DEFAULT_SETS`.
        None of them may call the objective.
    seed : int
        For the sets that draw random numbers.
    bounds : (lower, upper), optional
        Each one number, or one for each column: the box that the cell sets divide. By default it
        is inferred from each `X`.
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
    >>> import numpy as np
    >>> X = np.random.default_rng(0).random((50, 2))
    >>> samples = {"slope": (X, X.sum(axis=1)), "bowl": (X, ((X - 0.5) ** 2).sum(axis=1))}
    >>> table = compute_many(samples, "ela_meta", n_jobs=1)
    >>> table["ela_meta.lin_simple.adj_r2"].idxmax()
    'slope'
    """
    job = partial(_compute_pair, seed=seed, bounds=bounds)
    return tabulate(job, samples, sets, options, n_jobs)


def tabulate(
    job: Callable[..., Features],
    samples: Iterable[Any] | Mapping[Any, Any],
    sets: Selection,
    options: Options,
    n_jobs: int,
) -> "pd.DataFrame":
    """Call `job(sample, sets=, options=)` for each sample."""
    from joblib import delayed

    sets = listed_sets(sets)
    if paid := [prefix for prefix in resolve_sets(sets, options) if prefix in OBJECTIVE_SETS]:
        raise ValueError(
            f"The set {paid[0]} calls the objective, which a batch does not; compute it for each "
            "sample with that sample's objective."
        )
    job = partial(job, sets=sets, options=options)
    items = samples.items() if isinstance(samples, Mapping) else enumerate(samples)
    rows = dict(parallel(n_jobs)(delayed(_row)(job, key, sample) for key, sample in items))
    return feature_table(rows, names(sets, options=options))


def feature_table(rows: Mapping[Any, Features], expected: list[str]) -> "pd.DataFrame":
    """Join rows under the `expected` names. A user's set may have given each row other keys."""
    import pandas as pd

    columns = with_returned_keys(expected, rows.values())
    values = [[row.get(name, math.nan) for name in columns] for row in rows.values()]
    table = pd.DataFrame(values, pd.Index(list(rows)), columns, dtype=float)
    table.attrs["undefined"] = {key: _reasons(row, columns) for key, row in rows.items()}
    table.attrs["provenance"] = {key: row.provenance for key, row in rows.items()}
    return table


def with_returned_keys(expected: list[str], rows: Iterable[Iterable[str]]) -> list[str]:
    """Replace each "my_set.*" by the names that the set gave in any of the rows, if it gave any."""
    returned: dict[str, list[str]] = {}
    for name in dict.fromkeys(chain.from_iterable(rows)):
        if name != placeholder_for(name):
            returned.setdefault(placeholder_for(name), []).append(name)
    return [column for name in expected for column in returned.get(name, [name])]


def _reasons(row: Features, columns: list[str]) -> dict[str, str]:
    absent = "the set did not return this key for this sample"
    return {
        name: row.undefined.get(name) or row.undefined.get(placeholder_for(name), absent)
        for name in columns
        if name in row.undefined or name not in row
    }


def _compute_pair(pair: Any, **arguments: Any) -> Features:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise TypeError(f"samples must hold (X, y) pairs, got a {type(pair).__name__}.")
    return compute(pair[0], pair[1], **arguments)


def _row(job: Callable[[Any], Features], key: Any, sample: Any) -> tuple[Any, Features]:
    try:
        features = job(sample)
    except (TypeError, ValueError) as error:
        error.add_note(f"This concerns the sample {key!r}.")
        raise
    features.details.clear()  # the table has no use for them, and they would be sent back
    return key, features
