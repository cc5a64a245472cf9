"""Labels, such as a function's name or a property, predicted for groups that were held out."""

from typing import Any

import numpy as np
import pandas as pd

from mvela.core import checks
from mvela.selection.folds import grouped_folds
from mvela.selection.model import FLOAT32_LIMIT
from mvela.selection.tables import numbers


def classifier_input(features: pd.DataFrame) -> np.ndarray:
    """A feature table as scikit-learn's trees take it: NaN is kept, and infinity is not."""
    checks.instance_of("features", features, pd.DataFrame)
    return numbers("features", features).clip(-FLOAT32_LIMIT, FLOAT32_LIMIT)


def held_out_labels(
    classifier: Any,
    features: pd.DataFrame,
    labels: Any,
    *,
    groups: Any,
    folds: int = 10,
    seed: int = 0,
) -> np.ndarray:
    """Predict each row's label by a copy of the classifier that has not seen the row's group.

    Parameters
    ----------
    classifier : scikit-learn classifier
        An undefined feature reaches it as NaN, which trees and forests accept.
    features : DataFrame
        It has a row for each case and a column for each feature.
    labels : array of shape (rows,) or (rows, tasks)
        The true labels. Several tasks need a classifier that takes several outputs, as forests do.
    groups : array of shape (rows,)
        The group of each row, such as its problem. No group is on both sides of a fold.
    folds : int
        The number of folds. If there are fewer groups, each group is a fold.
    seed : int
        It fixes which groups form each fold.

    Returns
    -------
    ndarray
        The predicted labels, in the shape of `labels`.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> table, labels = pd.DataFrame({"x": [0, 9, 1, 8]}), ["low", "high", "low", "high"]
    >>> held_out_labels(DecisionTreeClassifier(), table, labels, groups=[1, 1, 2, 2]).tolist()
    ['low', 'high', 'low', 'high']
    """
    from sklearn.model_selection import cross_val_predict

    X, labels = classifier_input(features), np.asarray(labels)
    if len(labels) != len(X):
        raise ValueError(f"labels has {len(labels)} entries for {len(X)} rows of features.")
    codes, names = pd.factorize(labels.ravel(), sort=True)
    if (codes < 0).any():
        raise ValueError("labels has a missing entry; leave its row out.")
    codes = codes.reshape(len(X), -1)
    splits = grouped_folds(groups, len(X), folds, seed)
    known = codes if codes.shape[1] > 1 else codes[:, 0]
    predicted = cross_val_predict(classifier, X, known, cv=splits)
    return names[predicted].reshape(labels.shape)
