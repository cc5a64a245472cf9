"""The feature sets, their selection by name, and the one entrance to computing them."""

import fnmatch
import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from mvela.features import disp, ela_distr, ela_meta, ic, nbc
from mvela.features.landscape import Landscape
from mvela.features.result import Features, Values

# Each set is a module with `NAMES` and `compute(landscape, wanted)`.
SETS = {"ela_meta": ela_meta, "ela_distr": ela_distr, "nbc": nbc, "disp": disp, "ic": ic}
DEFAULT_SETS = ("ela_meta", "ela_distr", "nbc", "disp", "ic")

MAX_ROWS = 100_000
MAX_COLUMNS = 2_000
_MAX_MAGNITUDE = 1e100  # squares and their sums must not overflow

Selection = str | Iterable[str] | None


def compute(X: ArrayLike, y: ArrayLike, sets: Selection = None) -> Features:
    """Compute landscape features from arrays, taken as they are.

    Parameters
    ----------
    X : array of shape (n, d)
        Finite numbers. Distances mix the columns, so give them a common scale.
    y : array of shape (n,)
        Finite costs: lower is better.
    sets : str or list of str, optional
        Sets, single features, or patterns such as "disp.ratio_*". By default `DEFAULT_SETS`.

    Returns
    -------
    Features
        Every feature asked for. One that the data do not define is NaN, with a reason.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((100, 2))
    >>> bowl = compute(X, ((X - 0.5) ** 2).sum(axis=1))
    >>> len(bowl), round(bowl["ela_meta.quad_simple.adj_r2"], 6)
    (39, 1.0)
    """
    plan = _plan(sets)
    landscape = Landscape(*_checked(X, y))
    rows, columns = landscape.X.shape
    values, undefined = {}, {}
    for prefix, wanted in plan.items():
        found: Values = dict.fromkeys(wanted, "there are no rows")
        if rows:
            found = SETS[prefix].compute(landscape, wanted)
        for short_name in wanted:
            name, value = f"{prefix}.{short_name}", found[short_name]
            if isinstance(value, str):
                values[name], undefined[name] = math.nan, value
            else:
                values[name] = float(value)
    return Features(values, undefined, {"rows": rows, "columns": columns})


def names(sets: Selection = None) -> list[str]:
    """Return the names that `compute` gives for `sets`, in its order."""
    return [f"{prefix}.{name}" for prefix, wanted in _plan(sets).items() for name in wanted]


def _plan(sets: Selection) -> dict[str, tuple[str, ...]]:
    if sets is None:
        return _resolve(DEFAULT_SETS)
    return _resolve((sets,) if isinstance(sets, str) else tuple(sets))


@lru_cache(maxsize=128)
def _resolve(patterns: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """Return, for each set, the names without their prefix that the patterns select."""
    known = [f"{prefix}.{name}" for prefix, module in SETS.items() for name in module.NAMES]
    plan: dict[str, tuple[str, ...]] = {}
    for pattern in patterns:
        glob = f"{pattern}.*" if pattern in SETS else str(pattern)
        matches = [name for name in known if fnmatch.fnmatchcase(name, glob)]
        if not matches:
            raise ValueError(
                f"Unknown feature or set {pattern!r}. The sets are {', '.join(SETS)}; "
                "mvela.features.names('*') lists their features."
            )
        for prefix, _, name in (match.partition(".") for match in matches):
            if name not in plan.setdefault(prefix, ()):
                plan[prefix] += (name,)
    return plan


def _checked(X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    matrix, costs = _numbers("X", X), _numbers("y", y)
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise ValueError(f"X must have the shape (rows, columns), got {matrix.shape}.")
    if costs.shape not in ((len(matrix),), (len(matrix), 1)):
        raise ValueError(
            f"y must hold one value for each of {len(matrix)} rows, got {costs.shape}."
        )
    if len(matrix) > MAX_ROWS or matrix.shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"X has the shape {matrix.shape}, but features take at most {MAX_ROWS:,} rows and "
            f"{MAX_COLUMNS:,} columns; use a subsample."
        )
    return matrix, costs.ravel()


def _numbers(name: str, given: ArrayLike) -> np.ndarray:
    remedy = "mvela.analyze takes samples with categories, inactive values and failures"
    try:
        array = np.array(given, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers only ({error}); {remedy}.") from None
    if not (usable := np.abs(array) <= _MAX_MAGNITUDE).all():
        place = np.argwhere(~usable)[0].tolist()
        raise ValueError(
            f"{name}{place} is {array[tuple(place)]}, but values must be finite and within "
            f"±{_MAX_MAGNITUDE:g}; {remedy}."
        )
    return array + 0.0  # turns -0.0 into 0.0, so that equal rows have equal bytes
