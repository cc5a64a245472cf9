"""Level sets (Mersmann et al. 2011): which classifier can tell the best rows from the rest?"""

from itertools import combinations

import numpy as np

from mvela.features.classifiers.discriminants import CLASSIFIERS, cross_validate
from mvela.features.declarations import PERCENTS, Family, Option, several, whole
from mvela.features.landscape import Landscape, generator
from mvela.features.result import CONSTANT_Y, Undefined, Values, ratio
from mvela.models.threads import one_blas_thread

COST = "O(n d² + d³)"
FEATURES = (
    Family(
        "mmce_{lda,qda,mda}_{percents}",
        "Cross-validated error of {0} in finding the best {1} % of the rows.",
        "monotone",
        "affine",
    ),
    Family("{lda}_{qda,mda}_{percents}", "{0}'s error over {1}'s, at {2} %.", "monotone", "affine"),
    Family("{qda}_{mda}_{percents}", "{0}'s error over {1}'s, at {2} %.", "monotone", "affine"),
)
OPTIONS = {
    "percents": Option((10, 25, 50), "The quantiles of y that split the rows.", PERCENTS),
    "folds": Option(
        (10,), "The number of stratified folds, or the fold of each row.", several(whole(0))
    ),
    "components": Option(3, "MDA's Gaussians in each class.", whole(1, 100)),
    "rounds": Option(5, "MDA's rounds of expectation and maximisation.", whole(1, 1000)),
}
_MAX_OPERATIONS = 2e9  # in one fit


def compute(
    landscape: Landscape,
    wanted: tuple[str, ...],
    percents: tuple[int, ...],
    folds: tuple[int, ...],
    components: int,
    rounds: int,
) -> Values:
    distinct = landscape.distinct  # a repeated row would be tested on its own copy
    given = _given_folds(folds, landscape)
    if distinct.flat:
        raise Undefined(CONSTANT_Y)
    columns = distinct.columns[distinct.varying]
    d, n = columns.shape
    if d == 0:
        raise Undefined("no column varies")
    if (n + 10 * d) * d**2 > _MAX_OPERATIONS:
        raise Undefined("the classifiers are too large to fit")
    columns -= columns.mean(axis=1)[:, None]
    columns /= np.abs(columns).max(axis=1)[:, None]
    count = min(folds[0], n) if given is None else given.max() + 1
    draws = generator(landscape.seed, "ela_level").random((count, 2, components))
    ordered = np.sort(distinct.y)

    values: Values = {}
    with one_blas_thread():
        for percent in percents:
            suffix = f"{percent:02}"
            names = [name for name in wanted if name.endswith(suffix)]
            low = _below(distinct.y, ordered, percent)
            if not 2 <= np.count_nonzero(low) <= n - 2:
                reason = f"the split at {percent} % leaves fewer than 2 rows on one side"
                values.update(dict.fromkeys(names, reason))
            elif names:
                needed = np.array([any(kind in name for name in names) for kind in CLASSIFIERS])
                fold_of = _stratified(low, count) if given is None else given
                rates = cross_validate(columns, low, fold_of, needed, draws, rounds)
                values.update(_named(dict(zip(CLASSIFIERS, rates.tolist(), strict=True)), suffix))
    return values


def _named(errors: dict[str, float], suffix: str) -> Values:
    values: Values = {f"mmce_{kind}_{suffix}": error for kind, error in errors.items()}
    for first, second in combinations(errors, 2):
        reason = f"{second.upper()} makes no error"
        values[f"{first}_{second}_{suffix}"] = ratio(errors[first], errors[second], reason)
    return values


def _below(y: np.ndarray, ordered: np.ndarray, percent: int) -> np.ndarray:
    """Whether each y is under the interpolated quantile, or at it if ties leave none under it."""
    first_not_below = ordered[-(-percent * (len(y) - 1) // 100)]
    return y < first_not_below if first_not_below > ordered[0] else y == first_not_below


def _stratified(low: np.ndarray, count: int) -> np.ndarray:
    """Deal the folds out to the two classes, and give each class's to its rows in order."""
    dealt, leading = np.arange(len(low)) % count, low == low[0]
    size = np.count_nonzero(leading)
    fold_of = np.empty_like(dealt)
    fold_of[leading], fold_of[~leading] = np.sort(dealt[:size]), np.sort(dealt[size:])
    return fold_of


def _given_folds(folds: tuple[int, ...], landscape: Landscape) -> np.ndarray | None:
    """The fold of each distinct row, counted from 0, unless `folds` is only their number."""
    if len(folds) == 1 and folds[0] >= 2:
        return None
    if len(folds) == len(landscape.y):
        fold_of = np.unique(np.array(folds)[landscape.distinct.source_rows], return_inverse=True)[1]
        if fold_of.any():
            return fold_of
    raise ValueError(
        f"ela_level's folds must be a number from 2, or put each of the {len(landscape.y)} rows in "
        f"one of at least 2 folds; got {len(folds)} values, starting with {folds[0]}."
    )
