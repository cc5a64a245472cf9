"""The shape of the large-scale trend, and what it leaves over, in four views of y.

A heavy tail hides the good region from a fit to y itself, so each model is also fitted in ways that
the worst rows cannot dominate. Each column is scaled to [-1, 1] by its own range.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy import linalg, special
from scipy.stats import rankdata

from mvela.features.declarations import Family, Option
from mvela.features.landscape import Landscape, generator
from mvela.features.result import CONSTANT_Y, Undefined, Values
from mvela.models.threads import one_blas_thread

COST = "O(m d⁴ + d⁶) for m = min(n, 5,000) random rows"
_VIEWS: dict[str, tuple[str, Literal["affine", "monotone"]]] = {
    "raw": ("fitted to y", "affine"),
    "log": ("fitted to the logarithm of y's height over the best row", "affine"),
    "rank": ("fitted to the normal scores of y's ranks", "monotone"),
    "relative": ("fitted to y with errors divided by that height", "affine"),
}
_PERCENTS = (1, 5, 25, 50, 75, 95)
_MISFIT = "Log10 of 1 less the adjusted R² of"
_EIGENVALUE = "absolute eigenvalue of the quadratic's Hessian over the largest"
_MEANINGS = {
    "misfit.plane": f"{_MISFIT} a plane",
    "misfit.bowl": f"{_MISFIT} a plane with squares",
    "misfit.additive": f"{_MISFIT} a sum of one polynomial of degree 6 for each column",
    "misfit.quadratic": f"{_MISFIT} a full quadratic",
    "gain.curves": "The bowl's misfit less the additive model's",
    "gain.pairs": "The additive model's misfit less that with the products of pairs added",
    "eigen.second": f"Log10 of the second largest {_EIGENVALUE}",
    "eigen.median": f"Log10 of the median {_EIGENVALUE}",
    "eigen.least": f"Log10 of the smallest {_EIGENVALUE}",
    "eigen.balance": "Sum of those eigenvalues over the sum of their sizes; 1 if convex",
    "coupling": "Share of the Hessian's squared entries that lies off the diagonal",
    "tilt": "Share of the quadratic's variance that its linear terms hold",
    "residual.skewness": "Skewness of the quadratic's residuals",
    "residual.tails": "Log10 of their fourth moment over their squared variance",
    "residual.growth": "Correlation of their size with the fitted value",
    "residual.neighbours": "Correlation of each row's residual with that of its nearest row",
}
FEATURES = (
    *(
        Family(f"{view}.{name}", f"{meaning}, {how}.", invariance, "affine")
        for view, (how, invariance) in _VIEWS.items()
        for name, meaning in _MEANINGS.items()
    ),
    Family(
        f"height_{{{','.join(f'{percent:02}' for percent in _PERCENTS)}}}",
        "Log10 of the height of y's {0} % quantile over that of the next, or of the worst.",
    ),
)
OPTIONS: dict[str, Option] = {}
_MAX_ROWS, _MAX_COLUMNS = 5_000, 50
_DEGREE = 6
_LIFT = 0.1  # of the median height, added so that the best row has a logarithm
_LEAST_LIFT = 1e-100  # beside a huge penalty, the squares of smaller ones would vanish
_FLOOR = 1e-6  # smaller shares count as this, since rounding would decide them
_RIDGE = 1e-8  # for each row; it settles dependent terms, such as those of one-hot columns
_TOO_FEW = "the model has as many free terms as there are rows"


def compute(landscape: Landscape, wanted: tuple[str, ...]) -> Values:
    distinct = landscape.distinct
    rows = np.sort(generator(landscape.seed, "trend").permutation(len(distinct.y))[:_MAX_ROWS])
    sample = Landscape(distinct.X[rows], distinct.y[rows])
    if sample.flat:
        raise Undefined(CONSTANT_Y)
    if not 0 < sample.varying.sum() <= _MAX_COLUMNS:
        raise Undefined(f"needs 1 to {_MAX_COLUMNS} columns that vary")
    lowest, highest = (side[sample.varying] for side in sample.span)
    X = 2 * (sample.X[:, sample.varying] - lowest) / (highest - lowest) - 1
    terms, nearest = _Terms.of(X), Landscape(np.ascontiguousarray(X), sample.y).neighbours[1]
    heights = (sample.y - sample.y.min()) / np.ptp(sample.y)
    lifted = heights + max(_LIFT * np.median(heights[heights > 0]), _LEAST_LIFT)
    scores = special.ndtri(rankdata(sample.y) / (len(rows) + 1))
    with one_blas_thread():
        even, relative = _Models(terms, np.ones(len(rows))), _Models(terms, lifted.min() / lifted)
        fits = even.fit(heights), even.fit(np.log(lifted)), even.fit(scores), relative.fit(heights)

    values: Values = dict.fromkeys(wanted, _TOO_FEW)
    for view, by_model in zip(_VIEWS, fits, strict=True):
        found = _misfits({model: fit.misfit for model, fit in by_model.items()})
        if fit := by_model.get("quadratic"):
            found |= _shape(terms, fit.weights) | _leftovers(terms, fit, nearest)
        values |= {f"{view}.{name}": value for name, value in found.items()}
    steps = -np.diff(_log(np.percentile(heights, [*_PERCENTS, 100])))
    return values | {f"height_{p:02}": step for p, step in zip(_PERCENTS, steps, strict=True)}


class _Terms(NamedTuple):
    """Legendre polynomials of single columns, and products of two columns."""

    values: np.ndarray  # (rows, terms)
    degrees: np.ndarray  # 0 for a product
    owners: np.ndarray  # (2, terms): the columns that a term is made of

    @classmethod
    def of(cls, X: np.ndarray) -> "_Terms":
        steps = (np.diff(np.sort(X, axis=0), axis=0) > _FLOOR).sum(axis=0)
        columns, below = np.nonzero(np.arange(_DEGREE) < steps[:, None])
        first, second = np.triu_indices(X.shape[1], 1)
        single = legvander(X, _DEGREE)[:, columns, below + 1]
        values = np.hstack([single, X[:, first] * X[:, second]])
        owners = np.array([np.r_[columns, first], np.r_[columns, second]])
        return cls(values, np.r_[below + 1, 0 * first], owners)


class _TrendFit(NamedTuple):
    weights: np.ndarray  # 0 for the terms that the model lacks
    residuals: np.ndarray
    misfit: float


class _Models:
    """Least squares with each row's error times its `emphasis`, for the models that rows allow."""

    def __init__(self, terms: _Terms, emphasis: np.ndarray) -> None:
        self._emphasis, degrees = emphasis, terms.degrees
        self._values = self._centred(terms.values.T)
        gram = self._values @ self._values.T + _RIDGE * (emphasis @ emphasis) * np.eye(len(degrees))
        models = {
            "plane": degrees == 1,
            "bowl": (degrees == 1) | (degrees == 2),
            "additive": degrees > 0,
            "quadratic": degrees <= 2,
            "all": degrees >= 0,
        }
        self._factors = {
            model: (used, linalg.cho_factor(gram[used][:, used], check_finite=False))
            for model, used in models.items()
            if used.sum() < len(emphasis) - 1
        }

    def fit(self, y: np.ndarray) -> dict[str, _TrendFit]:
        target = self._centred(y)
        target /= np.sqrt(target @ target / (len(y) - 1))
        moments, fits = self._values @ target, {}
        for model, (used, factor) in self._factors.items():
            weights = np.zeros(len(used))
            weights[used] = linalg.cho_solve(factor, moments[used], check_finite=False)
            residuals = target - weights @ self._values
            misfit = _log(residuals @ residuals / (len(y) - 1 - used.sum()))
            fits[model] = _TrendFit(weights, residuals, float(misfit))
        return fits

    def _centred(self, values: np.ndarray) -> np.ndarray:
        means = np.average(values, axis=-1, weights=self._emphasis**2, keepdims=True)
        return (values - means) * self._emphasis


def _misfits(misfits: dict[str, float]) -> Values:
    values: Values = {f"misfit.{model}": misfit for model, misfit in misfits.items()}
    for name, small, large in (("curves", "bowl", "additive"), ("pairs", "additive", "all")):
        if large in misfits:
            values[f"gain.{name}"] = misfits[small] - misfits[large]
    return values


def _shape(terms: _Terms, weights: np.ndarray) -> Values:
    hessian = np.zeros((terms.owners.max() + 1,) * 2)
    curved = (terms.degrees == 0) | (terms.degrees == 2)
    first, second = terms.owners[:, curved]
    # The second Legendre polynomial has the second derivative 3.
    hessian[first, second] = hessian[second, first] = weights[curved] * (1 + 2 * (first == second))
    variances = weights**2 * terms.values.var(axis=0)
    values: Values = {"tilt": variances[~curved].sum() / max(variances.sum(), _FLOOR)}
    eigenvalues = np.linalg.eigvalsh(hessian)
    sizes = np.sort(np.abs(eigenvalues))
    if sizes[-1] < _FLOOR:
        names = [name for name in _MEANINGS if name.startswith(("eigen.", "coupling"))]
        return values | dict.fromkeys(names, "the trend is a plane")
    return values | {
        "eigen.second": _log(sizes[-2] / sizes[-1]) if len(sizes) > 1 else "needs 2 columns",
        "eigen.median": _log(np.median(sizes) / sizes[-1]),
        "eigen.least": _log(sizes[0] / sizes[-1]),
        "eigen.balance": eigenvalues.sum() / sizes.sum(),
        "coupling": 1 - (hessian.diagonal() ** 2).sum() / (hessian**2).sum(),
    }


def _leftovers(terms: _Terms, fit: _TrendFit, nearest: np.ndarray) -> Values:
    residuals, fitted = fit.residuals - fit.residuals.mean(), terms.values @ fit.weights
    if residuals.var() < _FLOOR:
        names = [name for name in _MEANINGS if name.startswith("residual.")]
        return dict.fromkeys(names, "the quadratic fits exactly")
    standard = residuals / residuals.std()
    squares = standard**2
    return {
        "residual.skewness": (squares * standard).mean(),
        "residual.tails": np.log10((squares**2).mean()),
        "residual.growth": _correlation(np.abs(standard), fitted),
        "residual.neighbours": _correlation(standard, standard[nearest]),
    }


def _correlation(a: np.ndarray, b: np.ndarray) -> float | str:
    spread = a.std() * b.std()
    return (a - a.mean()) @ b / len(a) / spread if spread > _FLOOR else "a side does not vary"


def _log(shares: np.ndarray) -> np.ndarray:
    return np.log10(np.maximum(shares, _FLOOR))
