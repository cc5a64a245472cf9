"""The four steps of Prager (2023), section 4.3."""

from typing import Any, TypeGuard

import numpy as np

from mvela.analysis.encoders import (
    ENCODINGS,
    ROUNDING,
    apply_encoder,
    cross_fitting_encoder,
    encoding_name,
    library_encoder,
    min_max,
    seeded_clone,
    shap_values,
    target_codes,
)
from mvela.core import checks
from mvela.core.samples import Sample
from mvela.core.space import Choice, Parameter


def preprocess(
    sample: Sample, *, encoding: Any = "target", seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Relax the conditions, scale the objective, encode the categoricals and rescale.

    Parameters
    ----------
    sample : Sample
        Its failed trials are left out, and so are its penalties, which `sample.penalized` marks.
    encoding : {"target", "onehot", "target_cv", "shap"}, str or encoder
        "target" gives each category its mean y, shrunk towards the overall mean as scikit-learn's
        `TargetEncoder(smooth="auto")` does, and "target_cv" learns those codes from the other four
        of five folds. "shap" gives each cell its SHAP value under a random forest. An encoder from
        scikit-learn or category-encoders is cloned and fitted to each categorical. One from
        category-encoders may also be named, as "CatBoostEncoder" or "catboost".
    seed : int
        For the inactive values that the sample lacks, which are drawn at random, for the folds and
        the forest, and for an encoder that has no seed of its own.

    Returns
    -------
    X : ndarray of shape (successful trials, columns)
        In [0, 1], in the space's order of parameters. Numbers are scaled by their bounds, in log
        space if declared so, ordinals by their rank, and encoded columns by their own range.
    y : ndarray of shape (successful trials,)
        From 0 for the best trial to 1 for the worst; all 0 if they are equal.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"x": (0.0, 1.0), "loss": ["l1", "l2"]})
    >>> problem = mvela.Problem(space, lambda config: config["x"] + (config["loss"] == "l1"))
    >>> X, y = preprocess(mvela.sample(problem, 16, seed=0), encoding="onehot")
    >>> X.shape, float(y.min()), float(y.max())
    ((16, 3), 0.0, 1.0)
    """
    checks.instance_of("sample", sample, Sample)
    if isinstance(encoding, str):
        if (encoding := encoding_name(encoding)) not in ENCODINGS:
            encoding = seeded_clone(library_encoder(encoding), seed)
    elif isinstance(encoding, type) or not hasattr(encoding, "fit_transform"):
        raise TypeError(
            f"encoding must be {', '.join(map(repr, ENCODINGS))}, an encoder's name, or an "
            f"encoder object with fit_transform, got {encoding!r}."
        )
    else:
        encoding = seeded_clone(encoding, seed)
    sample = sample.without_penalties()
    parameters, points = sample.layout.parameters, relaxed_points(sample, seed)
    if len(points) == 0:
        return points, np.empty(0)
    y = min_max(sample.costs[~sample.failed] / 2)  # halved, so that the range cannot overflow
    if encoding in ("target_cv", "shap") and not y.any():
        encoding = "target"  # there is nothing to learn, and every code is 0
    if encoding == "shap":
        return _with_shap_values(parameters, points, y, seed), y
    if encoding == "target_cv":
        encoding = cross_fitting_encoder(len(y), seed)
    columns = [_columns(p, c, y, encoding) for p, c in zip(parameters, points.T, strict=True)]
    return np.vstack(columns).T.clip(0, 1), y


def relaxed_points(sample: Sample, seed: int) -> np.ndarray:
    """The successful trials, with a code for every parameter."""
    points = sample.points[~sample.failed]
    if np.isnan(points).any():
        return sample.layout.relax(points, np.random.default_rng(seed))
    return points


def _is_categorical(parameter: Parameter) -> TypeGuard[Choice]:
    return not parameter.ordered and parameter.size > 1


def _with_shap_values(
    parameters: list[Parameter], points: np.ndarray, y: np.ndarray, seed: int
) -> np.ndarray:
    X = np.array([p.position(codes) for p, codes in zip(parameters, points.T, strict=True)]).T
    if categorical := [column for column, p in enumerate(parameters) if _is_categorical(p)]:
        X[:, categorical] = points[:, categorical]
        for column, values in zip(categorical, shap_values(X, y, categorical, seed), strict=True):
            X[:, column] = min_max(values, ROUNDING)
    return X.clip(0, 1)


def _columns(parameter: Parameter, codes: np.ndarray, y: np.ndarray, encoding: Any) -> np.ndarray:
    """One parameter's encoded columns, of shape (n,) or (columns, n)."""
    if not _is_categorical(parameter):
        return parameter.position(codes)
    indices = codes.astype(np.intp)
    if encoding == "target":
        return min_max(target_codes(indices, y), ROUNDING)
    if encoding == "onehot":
        return indices == np.arange(parameter.size)[:, None]
    return apply_encoder(encoding, parameter, indices, y)
