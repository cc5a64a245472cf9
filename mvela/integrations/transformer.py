"""Landscape features as a step of a scikit-learn pipeline."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from mvela.analysis import analyze_many
from mvela.core.samples import Sample
from mvela.features.catalogue import Options, Selection, names, own_sets


class LandscapeFeatures(TransformerMixin, BaseEstimator):
    """A scikit-learn transformer from a list of samples to a row of landscape features for each.

    With built-in sets it learns nothing, and needs no `fit`. With a set of your own, `fit` learns
    which keys the set returns, so that every later `transform` gives the same columns.

    Parameters
    ----------
    sets : str, function or list of them, optional
        Built-in sets, single features, patterns such as "disp.ratio_*", and your own functions of
        `(X, y)` or their "module:function". By default `mvela.features.DEFAULT_SETS`.
        None of them may call the objective.
    encoding : str or encoder
        How categories become numbers: "target", "onehot", "target_cv", "shap", the name of an
        encoder in category-encoders, or an encoder object. `mvela.preprocess` describes them.
    seed : int
        For the values of inactive parameters, the encoder, and the sets that draw random numbers.
    options : dict, optional
        For a set or a pattern of sets, its parameters: `{"cm_*": {"blocks": 4}}`.
    n_jobs : int, optional
        The number of processes; -1 is one for each core.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"x": (0.0, 1.0), "loss": ["l1", "l2"]})
    >>> problem = mvela.Problem(space, lambda config: config["x"] + (config["loss"] == "l1"))
    >>> samples = [mvela.sample(problem, 20, seed=seed) for seed in range(2)]
    >>> LandscapeFeatures("ela_distr").transform(samples).shape
    (2, 3)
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
        """Learn the keys of your own sets, if there are any.

        Parameters
        ----------
        X : list of Sample
        y
            Ignored.

        Returns
        -------
        LandscapeFeatures
            This transformer.
        """
        if own_sets(self.sets):
            self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[Sample], y: Any = None) -> np.ndarray:
        """Fit and transform, computing the features once."""
        table = self._table(X)
        self.columns_ = list(table.columns)
        return table.to_numpy()

    def transform(self, X: Iterable[Sample]) -> np.ndarray:
        """Compute the features of each sample.

        Parameters
        ----------
        X : list of Sample

        Returns
        -------
        ndarray of shape (samples, features)
        """
        columns = self.get_feature_names_out()
        return self._table(X).reindex(columns=columns).to_numpy()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns that `transform` returns.

        Parameters
        ----------
        input_features
            Ignored.

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self)
        known = self.columns_ if own_sets(self.sets) else names(self.sets, options=self.options)
        return np.array(known, dtype=object)

    def _table(self, X: Iterable[Sample]) -> Any:
        if isinstance(X, Sample):
            raise TypeError("X must be a list of Samples; put the one Sample in a list.")
        return analyze_many(X, **self.get_params(deep=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.input_tags.two_d_array = bool(own_sets(self.sets)), False
        return tags
