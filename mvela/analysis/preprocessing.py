"""The four steps of Prager (2023), section 4.3."""

from typing import Any

import numpy as np

from mvela.analysis.encoders import checked_encoding, encode, min_max
from mvela.core import checks
from mvela.core.samples import Sample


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
    sample = sample.without_penalties()
    encoding, points = checked_encoding(encoding, seed), relaxed_points(sample, seed)
    if len(points) == 0:
        return points, np.empty(0)
    y = min_max(sample.costs[~sample.failed] / 2)  # halved, so that the range cannot overflow
    return encode(sample.layout.parameters, points, y, encoding, seed).clip(0, 1), y


def relaxed_points(sample: Sample, seed: int) -> np.ndarray:
    """The successful trials, with a code for every parameter."""
    points = sample.points[~sample.failed]
    if np.isnan(points).any():
        return sample.layout.relax(points, np.random.default_rng(seed))
    return points
