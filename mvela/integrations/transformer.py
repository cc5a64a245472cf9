"""Landscape features as a step of a scikit-learn pipeline."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from mvela import features
from mvela.analysis import analyze_many
from mvela.core.samples import Sample
from mvela.features.catalogue import Options, Selection


class LandscapeFeatures(TransformerMixin, BaseEstimator):
    """From a list of samples to one row of features for each. An undefined feature is NaN.

    It learns nothing, so it needs no `fit`. The parameters are those of `mvela.analyze_many`.
    """

    def __init__(
        self,
        sets: Selection = None,
        *,
        encoding: Any = "target",
        seed: int = 0,
        options: Options = None,
        n_jobs: int | None = None,
    ) -> None:
        self.sets, self.encoding, self.seed = sets, encoding, seed
        self.options, self.n_jobs = options, n_jobs

    def fit(self, X: Iterable[Sample], y: Any = None) -> "LandscapeFeatures":
        """Do nothing."""
        return self

    def transform(self, X: Iterable[Sample]) -> np.ndarray:
        """Return an array of shape (samples, features)."""
        if isinstance(X, Sample):
            raise TypeError("X must be a list of Samples; put the one Sample in a list.")
        return analyze_many(X, **self.get_params(deep=False)).to_numpy()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns."""
        return np.array(features.names(self.sets, options=self.options), dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        return tags
