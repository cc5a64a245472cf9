"""From a categorical's indices to numbers."""

import re
from functools import cache
from typing import Any, TypeGuard

import numpy as np

from mvela.core import checks
from mvela.core.space import Choice, Parameter

ENCODINGS = ("target", "onehot", "target_cv", "shap")
ROUNDING = 1e-12
_FOLDS = 5
_GRID = 2.0**24
_MAX_SHAP_ROWS = 10_000
_MAX_LEAVES = 1024  # explaining a row takes time in proportion to them


@cache
def encoding_name(name: str) -> str:
    """Return the exact name of a built-in encoding, or of a usable encoder in category-encoders.

    Case, separators and the suffix "Encoder" may differ. A built-in name wins, so "Target" is
    "target", and only "TargetEncoder" is the library's. No other module is ever searched.
    """
    checks.instance_of("encoding", name, str)
    for built_in in ENCODINGS:
        if _letters(name) == _letters(built_in):
            return built_in
    import category_encoders

    for exported in category_encoders.__all__:
        if _letters(exported) in (_letters(name), _letters(name) + "encoder"):
            try:  # some need classes as their target, or a further library
                _library_encoder(exported).fit([*"aaabbb"], np.linspace(0, 1, 6))
            except Exception as error:
                raise ValueError(
                    f"The encoding {exported} cannot be fitted to an objective's values; choose "
                    f"another. category-encoders says: {error}"
                ) from error
            return exported
    raise ValueError(
        f"Unknown encoding {name!r}; choose from {', '.join(ENCODINGS)}, or from the encoders of "
        f"category-encoders: {', '.join(sorted(category_encoders.__all__))}."
    )


def checked_encoding(encoding: Any, seed: int) -> Any:
    """Return the name of a built-in encoding, or else a seeded copy of a library's encoder."""
    if isinstance(encoding, str):
        name = encoding_name(encoding)
        return name if name in ENCODINGS else _seeded_clone(_library_encoder(name), seed)
    if isinstance(encoding, type) or not hasattr(encoding, "fit_transform"):
        raise TypeError(
            f"encoding must be {', '.join(map(repr, ENCODINGS))}, an encoder's name, or an "
            f"encoder object with fit_transform, got {encoding!r}."
        )
    return _seeded_clone(encoding, seed)


def encode(
    parameters: list[Parameter], points: np.ndarray, y: np.ndarray, encoding: Any, seed: int
) -> np.ndarray:
    """Scale the parameters to [0, 1], the categoricals by what `checked_encoding` returned."""
    if encoding in ("target_cv", "shap") and not y.any():
        encoding = "target"  # there is nothing to learn, and every code is 0
    if encoding == "shap":
        return _with_shap_values(parameters, points, y, seed)
    if encoding == "target_cv":
        encoding = cross_fitting_encoder(len(y), seed)
    columns = [_columns(p, c, y, encoding) for p, c in zip(parameters, points.T, strict=True)]
    return np.vstack(columns).T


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
    return X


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


def _library_encoder(name: str) -> Any:
    import category_encoders

    return getattr(category_encoders, name)()


def _letters(name: str) -> str:
    return re.sub(r"[-_ ]", "", name).lower()


def min_max(values: np.ndarray, negligible: float = 0.0) -> np.ndarray:
    shifted = values - values.min()
    extent = shifted.max()
    return shifted / extent if extent > negligible else np.zeros(len(values))


def target_codes(indices: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each row's category mean, less the overall mean, with empirical-Bayes shrinkage."""
    centred = y - y.sum() / len(y)
    variance = centred @ centred / len(y)
    if variance == 0:
        return centred
    counts = np.maximum(np.bincount(indices), 1)
    means = np.bincount(indices, centred) / counts
    within = np.bincount(indices, (centred - means[indices]) ** 2) / counts
    evidence = counts * variance
    return (means * evidence / (evidence + within))[indices]


def cross_fitting_encoder(rows: int, seed: int) -> Any:
    """An encoder that gives each row the codes learnt from the other folds."""
    from sklearn.preprocessing import TargetEncoder

    return _seeded_clone(TargetEncoder(cv=min(_FOLDS, rows)), seed)


def shap_values(X: np.ndarray, y: np.ndarray, categorical: list[int], seed: int) -> np.ndarray:
    """The SHAP values of the `categorical` columns, which hold indices, under a random forest."""
    if len(y) > _MAX_SHAP_ROWS:
        raise ValueError(
            f'encoding="shap" takes at most {_MAX_SHAP_ROWS:,} trials, got {len(y):,}; use a '
            'subsample, or encoding="target".'
        )
    from sklearn.ensemble import RandomForestRegressor

    from mvela.models.shapley import tree_shap

    # Rounding in y would decide between equally good splits, so it is put on a grid.
    y, X = np.rint(y * _GRID) / _GRID, X.copy()
    for column in categorical:
        X[:, column] = _ranks_by_mean(X[:, column].astype(np.intp), y)
    forest = RandomForestRegressor(max_leaf_nodes=_MAX_LEAVES, random_state=seed).fit(X, y)
    return tree_shap(forest.estimators_, X, categorical)


def _ranks_by_mean(indices: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Number the categories by mean y and then by first row, so that labels play no part."""
    _, first, category = np.unique(indices, return_index=True, return_inverse=True)
    means = np.bincount(category, y) / np.bincount(category)
    return np.lexsort((first, means)).argsort()[category]


def _seeded_clone(encoder: Any, seed: int) -> Any:
    from sklearn.base import clone
    from sklearn.model_selection import KFold

    encoder = clone(encoder)
    settings = encoder.get_params()
    if settings.get("target_type") == "auto":  # or a y of zeros and ones would count as classes
        encoder.set_params(target_type="continuous")
    if settings.get("cols") is not None:  # it is only ever shown a categorical
        encoder.set_params(cols=None)
    if settings.get("random_state", seed) is None:
        encoder.set_params(random_state=seed)
    elif settings.get("random_state") == "deprecated" and isinstance(settings["cv"], int):
        # scikit-learn's TargetEncoder would shuffle its folds with the global generator.
        encoder.set_params(cv=KFold(settings["cv"], shuffle=True, random_state=seed))
    return encoder


def apply_encoder(
    template: Any, parameter: Choice, indices: np.ndarray, y: np.ndarray
) -> np.ndarray:
    import pandas as pd
    from scipy import sparse
    from sklearn.base import clone

    # Text labels, because encoders pass numeric columns through and cannot sort mixed values.
    labels = np.array([f"{index:06}" for index in range(parameter.size)], dtype=object)
    frame = pd.DataFrame({parameter.name: pd.Series(labels[indices], dtype=object)})
    encoded = clone(template).fit_transform(frame, pd.Series(y))
    encoded = np.asarray(encoded.toarray() if sparse.issparse(encoded) else encoded, dtype=float)
    if not np.isfinite(encoded).all():
        raise ValueError(f"The encoder {template!r} gave NaN or infinity for {parameter.name!r}.")
    columns = [min_max(c, ROUNDING * abs(c).max()) for c in encoded.reshape(len(y), -1).T]
    return np.reshape(columns, (-1, len(y)))
