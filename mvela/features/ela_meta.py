"""Linear and quadratic meta-models (Mersmann et al. 2011): how simple is the landscape?"""

from contextlib import nullcontext

import numpy as np

from mvela.features import polynomials
from mvela.features.declarations import Family, Option
from mvela.features.landscape import Landscape
from mvela.features.regression import Fit, regress
from mvela.features.result import CONSTANT_Y, Undefined, Values, ratio
from mvela.models.threads import one_blas_thread

_LINEAR = tuple(
    f"lin_simple.{name}" for name in ("intercept", "coef.min", "coef.max", "coef.max_by_min")
)
COST = "O(n d⁴ + d⁶)"
_FIT = "Adjusted R² of a"
FEATURES = (
    Family("lin_simple.adj_r2", f"{_FIT} plane."),
    Family("lin_simple.intercept", "The plane's intercept.", "none", "none"),
    Family("lin_simple.coef.{min,max}", "{0} of the plane's absolute slopes.", "shift", "shift"),
    Family("lin_simple.coef.max_by_min", "Largest over smallest of them.", "affine", "uniform"),
    Family("lin_w_interact.adj_r2", f"{_FIT} plane with products of pairs."),
    Family("quad_simple.adj_r2", f"{_FIT} plane with squares."),
    Family(
        "quad_simple.cond",
        "Largest over smallest absolute coefficient of the squares.",
        "affine",
        "uniform",
    ),
    Family(
        "quad_w_interact.adj_r2",
        f"{_FIT} model with all products of linear and square terms, up to x²z².",
    ),
    Family("quad_full.adj_r2", f"{_FIT} full second-order model."),
)
OPTIONS: dict[str, Option] = {}
_THREADED_OPERATIONS = 1e10  # from this many in the largest fit, more threads pay
_TOO_FEW = "the model has as many free terms as there are rows"


def compute(landscape: Landscape, wanted: tuple[str, ...]) -> Values:
    rows, columns = landscape.X.shape
    small = rows * min(2 * columns**2, rows) ** 2 < _THREADED_OPERATIONS
    with one_blas_thread() if small else nullcontext():
        return _fit_models(landscape, wanted)


def _fit_models(landscape: Landscape, wanted: tuple[str, ...]) -> Values:
    y = landscape.y
    if landscape.flat:
        level = dict(zip(_LINEAR, (y[0], 0.0, 0.0), strict=False)) if len(y) > 1 else {}
        return {**dict.fromkeys(wanted, CONSTANT_Y), **level}
    z = landscape.standard_y
    columns = landscape.columns[landscape.varying]
    if len(columns) == 0:
        raise Undefined("no column varies")
    means = columns.mean(axis=1)
    columns -= means[:, None]
    basis = polynomials.Basis.of(columns)

    fit, slopes = regress(columns, z)
    values: Values = {"lin_simple.adj_r2": adjusted_r2(fit, len(z))}
    if fit.rank < len(z):
        slopes = slopes * ((y.max() - y.min()) / (z.max() - z.min()))
        sizes = np.sort(np.abs(slopes))
        least, most = sizes[0], sizes[-1]
        summary = y.mean() - slopes @ means, least, most, ratio(most, least, "a slope is 0")
        values.update(zip(_LINEAR, summary, strict=True))
    else:
        values.update(dict.fromkeys(_LINEAR, _TOO_FEW))

    if "quad_simple.adj_r2" in wanted or "quad_simple.cond" in wanted:
        values.update(_quad_simple(columns, basis.degrees > 1, z))
    models = [model for model in polynomials.MODELS if f"{model}.adj_r2" in wanted]
    fits = polynomials.fit_nested(basis, z, models, len(landscape.distinct.y))
    for model in models:
        values[f"{model}.adj_r2"] = (
            adjusted_r2(fits[model], len(z)) if model in fits else "the model is too large to fit"
        )
    return values


def _quad_simple(columns: np.ndarray, curved: np.ndarray, z: np.ndarray) -> Values:
    """A two-valued column gets no square, which would add nothing."""
    squares = columns[curved] ** 2
    fit, slopes = regress(np.vstack([columns, squares - squares.mean(axis=1)[:, None]]), z)
    curvatures = np.abs(slopes[len(columns) :])
    condition: float | str = _TOO_FEW
    if len(curvatures) == 0:
        condition = "no column has more than two values"
    elif fit.rank < len(z):
        condition = ratio(curvatures.max(), curvatures.min(), "a quadratic coefficient is 0")
    return {"quad_simple.adj_r2": adjusted_r2(fit, len(z)), "quad_simple.cond": condition}


def adjusted_r2(fit: Fit, rows: int) -> float | str:
    # The standardised y has the total sum of squares rows - 1, which cancels.
    return 1 - fit.squared_error / (rows - fit.rank) if fit.rank < rows else _TOO_FEW
