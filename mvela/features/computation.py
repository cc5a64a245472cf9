"""The entrance to computing features, and the loop over the sets."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mvela.core import checks
from mvela.features.catalogue import (
    OBJECTIVE_SETS,
    Options,
    Requests,
    Selection,
    module_of,
    resolve_sets,
)
from mvela.features.inputs import checked_arrays, checked_box
from mvela.features.landscape import Landscape
from mvela.features.own_sets import call_own_set
from mvela.features.result import Features, Undefined, Values

if TYPE_CHECKING:
    from mvela.features.probing.probe import Probe

NO_ROWS = "there are no rows"


def compute(
    X: ArrayLike,
    y: ArrayLike,
    sets: Selection = None,
    *,
    f: Callable[[np.ndarray], Any] | None = None,
    seed: int | None = 0,
    bounds: tuple[ArrayLike, ArrayLike] | None = None,
    options: Options = None,
    vectorized: bool = False,
    max_evaluations: int | None = None,
) -> Features:
    """Compute landscape features from arrays, taken as they are.

    Parameters
    ----------
    X : array of shape (n, d)
        Finite numbers. Distances mix the columns, so give them a common scale.
    y : array of shape (n,)
        Finite costs: lower is better.
    sets : str, function or list of them, optional
        Sets, single features, or patterns such as "disp.ratio_*". By default `DEFAULT_SETS`. One
        of `OBJECTIVE_SETS` runs only if its name is spelt out. A set of your own is a function
        `my_set(X, y)` that returns a dict of numbers, or "module:my_set"; its features are called
        "my_set.<key>". If it raises, it gives only "my_set.*", which is NaN.
    f : callable, optional
        For `OBJECTIVE_SETS`: the function from a row of `X` to its `y`. A value that is not finite
        is a failed evaluation. An exception ends the call, and carries the points and values so
        far as its attribute `history`.
    seed : int
        For the sets that draw random numbers.
    bounds : (lower, upper), optional
        Each one number, or one a column: the box that cells divide and `f` is called in. By
        default the unit cube if `X` lies in it and covers over half of each side, and otherwise
        the smallest box that holds `X`.
    options : dict, optional
        For a set or a pattern of sets, its parameters: `{"cm_*": {"blocks": 4}}`.
    vectorized : bool
        Whether `f` takes an array of shape (m, d) and returns m values.
    max_evaluations : int, optional
        For all sets together; by default a million. Sets shrink their work to fit.

    Returns
    -------
    Features
        Every feature asked for. One that the data do not define is NaN, with a reason.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).random((100, 2))
    >>> def bowl(x):
    ...     return ((x - 0.5) ** 2).sum(axis=-1)
    >>> found = compute(X, bowl(X))
    >>> len(found), round(found["ela_meta.quad_simple.adj_r2"], 6)
    (39, 1.0)
    >>> compute(X, bowl(X), "ela_local", f=bowl)["ela_local.n_loc_opt.abs"]
    1.0
    """
    requests = resolve_sets(sets, options)
    matrix, costs = checked_arrays(X, y)
    box = None if bounds is None else checked_box(bounds, matrix)
    landscape = Landscape(matrix, costs, box, checked_seed(seed))
    if not calls_objective(requests, f, "f=, the function from a row of X to its y"):
        return compute_requests(requests, landscape)

    from mvela.features.probing.probe import Probe

    if not callable(f):
        raise TypeError(f"f must be a function, got {f!r}.")
    if len(costs) == 0:
        return compute_requests(requests, landscape)
    batched = checks.flag("vectorized", vectorized)
    probe = Probe(f, landscape, vectorized=batched, max_evaluations=max_evaluations)
    return compute_requests(requests, landscape, probe, probe.history)


def checked_seed(seed: Any) -> int | None:
    return None if seed is None else checks.whole_number("seed", seed, 0)


def calls_objective(requests: Requests, objective: Any, argument: str) -> bool:
    """Whether a set needs the objective. If so, it must have been given."""
    needing = [prefix for prefix in requests if prefix in OBJECTIVE_SETS]
    if needing and objective is None:
        raise ValueError(f"The set {needing[0]} calls the objective; pass {argument}.")
    return bool(needing)


def compute_requests(
    requests: Requests,
    landscape: Landscape,
    probe: "Probe | str" = NO_ROWS,
    history: Callable[[], Any] = lambda: None,
) -> Features:
    """Compute each set. `probe` is the objective, or why there is none; `history` has its calls."""
    rows, columns = landscape.X.shape
    provenance: dict[str, Any] = {"rows": rows, "columns": columns}
    # These come first: an option that does not fit the sample must raise before anything is spent.
    found = {
        prefix: _compute_set(prefix, requests, landscape if rows else NO_ROWS)
        for prefix in requests
        if prefix not in OBJECTIVE_SETS
    }
    details = landscape.details
    if len(found) < len(requests):
        probing = [prefix for prefix in OBJECTIVE_SETS if prefix in requests]
        try:
            for position, prefix in enumerate(probing):
                if not isinstance(probe, str):
                    probe.begin(prefix, sets_left=len(probing) - position)
                found[prefix] = _compute_set(prefix, requests, probe)
        except BaseException as error:
            error.history = history()  # type: ignore[attr-defined]
            raise
        provenance.update(evaluations=dict.fromkeys(probing, 0), failed_evaluations=0, capped=[])
        if not isinstance(probe, str):
            provenance.update(probe.report())
            details = details | probe.details

    values, undefined = {}, {}
    for prefix, request in requests.items():
        for key in found[prefix] if request.function else request.wanted:
            name, value = f"{prefix}.{key}", found[prefix][key]
            if isinstance(value, str):
                values[name], undefined[name] = math.nan, value
            else:
                values[name] = float(value)
    return Features(values, undefined, provenance, history(), details)


def _compute_set(prefix: str, requests: Requests, source: "Landscape | Probe | str") -> Values:
    wanted, options, function = requests[prefix]
    if isinstance(source, str):
        return dict.fromkeys(wanted, source)
    if function and isinstance(source, Landscape):
        return call_own_set(function, source.X, source.y)
    try:
        return module_of(prefix).compute(source, wanted, **options)
    except Undefined as reason:
        return dict.fromkeys(wanted, str(reason))
