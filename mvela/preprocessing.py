"""From a mixed, conditional sample to numbers in the unit cube (Prager 2023, section 4.3)."""

from typing import Any

import numpy as np

from mvela import checks
from mvela.problem import Sample
from mvela.space import Choice, Parameter

ENCODINGS = ("target", "onehot")
_ROUNDING = 1e-12


def preprocess(
    sample: Sample, *, encoding: Any = "target", seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Relax the conditions, scale the objective, encode the categoricals and rescale.

    Parameters
    ----------
    sample : Sample
        Its failed trials are left out.
    encoding : {"target", "onehot"} or encoder
        "target" gives each category its mean y, shrunk towards the overall mean as scikit-learn's
        `TargetEncoder(smooth="auto")` does. An encoder from scikit-learn or category-encoders is
        cloned and fitted to each categorical.
    seed : int
        For the inactive values that the sample lacks, which are drawn at random, and for an
        encoder that has no seed of its own.

    Returns
    -------
    X : ndarray of shape (successful trials, columns)
        In [0, 1], in the space's order of parameters. Numbers are scaled by their bounds, in log
        space if declared so, ordinals by their rank, and encoded columns by their own range.
    y : ndarray of shape (successful trials,)
        From 0 for the best trial to 1 for the worst; all 0 if they are equal.
    """
    checks.instance_of("sample", sample, Sample)
    if isinstance(encoding, str):
        checks.one_of("encoding", encoding, ENCODINGS)
    elif isinstance(encoding, type) or not hasattr(encoding, "fit_transform"):
        raise TypeError(
            f"encoding must be {' or '.join(map(repr, ENCODINGS))} or an encoder object with "
            f"fit_transform, got {encoding!r}."
        )
    else:
        encoding = _seeded_clone(encoding, seed)
    layout, succeeded = sample.layout, ~sample.failed
    points = sample.points[succeeded]
    if len(points) == 0:
        return points, np.empty(0)
    if np.isnan(points).any():
        points = layout.relax(points, np.random.default_rng(seed))
    y = _min_max(sample.costs[succeeded] / 2)  # halved, so that the range cannot overflow
    columns = [
        _columns(p, c, y, encoding) for p, c in zip(layout.parameters, points.T, strict=True)
    ]
    return np.vstack(columns).T.clip(0, 1), y


def _columns(parameter: Parameter, codes: np.ndarray, y: np.ndarray, encoding: Any) -> np.ndarray:
    """One parameter's encoded columns, of shape (n,) or (columns, n)."""
    if not isinstance(parameter, Choice) or parameter.ordered or parameter.size == 1:
        return parameter.position(codes)
    indices = codes.astype(np.intp)
    if encoding == "target":
        return _min_max(_target_codes(indices, y), _ROUNDING)
    if encoding == "onehot":
        return indices == np.arange(parameter.size)[:, None]
    return _apply_encoder(encoding, parameter, indices, y)


def _min_max(values: np.ndarray, negligible: float = 0.0) -> np.ndarray:
    shifted = values - values.min()
    extent = shifted.max()
    return shifted / extent if extent > negligible else np.zeros(len(values))


def _target_codes(indices: np.ndarray, y: np.ndarray) -> np.ndarray:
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


def _apply_encoder(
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
    columns = [_min_max(c, _ROUNDING * abs(c).max()) for c in encoded.reshape(len(y), -1).T]
    return np.reshape(columns, (-1, len(y)))
