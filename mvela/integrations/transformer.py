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
    """A scikit-learn transformer from a list of samples to a row of landscape features for each.

    It learns nothing, so it needs no `fit`. A feature that is undefined for a sample is NaN.

    Parameters
    ----------
    sets : str or list, optional
        The feature sets or single features to compute, by name or by a pattern such as "nbc.*".
        By default they are those in `mvela.features.DEFAULT_SETS`.
    encoding : str or encoder
        How categorical parameters become numbers, such as "target" or "onehot".
    seed : int
        It fixes the random parts of the preprocessing and of the features.
    options : dict, optional
        The settings of feature sets, as a dict for each set's name.
    n_jobs : int, optional
        The number of processes that share the samples; -1 is one for each core. By default the
        work is done in this process.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"x": (-1.0, 1.0)})
    >>> line = mvela.sample(mvela.Problem(space, lambda config: config["x"]), 64, seed=0)
    >>> bowl = mvela.sample(mvela.Problem(space, lambda config: config["x"] ** 2), 64, seed=0)
    >>> linear_fit = LandscapeFeatures("ela_meta.lin_simple.adj_r2")
    >>> linear_fit.transform([line, bowl]) > 0.9
    array([[ True],
           [False]])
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
        """Do nothing, since there is nothing to learn. Pipelines need this method.

        Parameters
        ----------
        X : list of Sample
            It is ignored.
        y : array, optional
            It is ignored.

        Returns
        -------
        LandscapeFeatures
            The transformer itself.
        """
        return self

    def transform(self, X: Iterable[Sample]) -> np.ndarray:
        """Compute the features of each sample.

        Parameters
        ----------
        X : list of Sample
            The samples, which may come from different spaces.

        Returns
        -------
        ndarray of shape (samples, features)
            Its columns are in the order of `get_feature_names_out()`.
        """
        if isinstance(X, Sample):
            raise TypeError("X must be a list of Samples; put the one Sample in a list.")
        return analyze_many(X, **self.get_params(deep=False)).to_numpy()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns that `transform` returns.

        Parameters
        ----------
        input_features : list of str, optional
            It is ignored, since samples have no columns.

        Returns
        -------
        ndarray of str
            The name of each feature.
        """
        return np.array(features.names(self.sets, options=self.options), dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        return tags
