"""Features of many samples, computed in parallel and joined into one table."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from mvela.features.catalogue import OBJECTIVE_SETS, Options, Selection, make_plan, names
from mvela.features.computation import compute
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
    """Compute the features of many `(X, y)` pairs, in `n_jobs` processes; -1 is one a core.

    The other arguments are as for `compute`, but no set may call the objective.

    Returns
    -------
    DataFrame
        One row a sample, indexed by position or by the keys of a mapping. Its
        `attrs["undefined"]` and `attrs["provenance"]` hold those of each row.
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
    import pandas as pd
    from joblib import Parallel, delayed

    sets = sets if sets is None or isinstance(sets, str) else tuple(sets)
    if paid := [prefix for prefix in make_plan(sets, options) if prefix in OBJECTIVE_SETS]:
        raise ValueError(
            f"The set {paid[0]} calls the objective, which a batch does not; compute it for each "
            "sample with that sample's objective."
        )
    job = partial(job, sets=sets, options=options)
    items = samples.items() if isinstance(samples, Mapping) else enumerate(samples)
    rows = dict(Parallel(n_jobs)(delayed(_row)(job, key, sample) for key, sample in items))
    table = pd.DataFrame(
        [list(row.values()) for row in rows.values()],
        index=pd.Index(list(rows)),
        columns=names(sets, options=options),
        dtype=float,
    )
    table.attrs["undefined"] = {key: row.undefined for key, row in rows.items()}
    table.attrs["provenance"] = {key: row.provenance for key, row in rows.items()}
    return table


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
