"""Learning labels, such as a landscape's high-level properties, with a network."""

import copy
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax
from torch import Tensor
from torch.nn.functional import cross_entropy

from mvela.core import checks
from mvela.nn.cases import CasesLike, as_table
from mvela.nn.model import NeuralModel
from mvela.selection.folds import grouped_folds
from mvela.selection.tables import check_names


def _loss(class_counts: list[int], scores: Tensor, classes: Tensor) -> Tensor:
    """The mean cross-entropy of the properties, whose scores follow one another."""
    losses = map(cross_entropy, scores.split(class_counts, dim=1), classes.T)
    return torch.stack(list(losses)).mean()


class NeuralClassifier(NeuralModel):
    """A network that learns one or several labels, such as a landscape's high-level properties.

    It learns from samples, from features, or from both. This needs the extra `nn`.

    Parameters
    ----------
    view : Maps or Clouds, optional
        How the network sees a sample. Without a view it takes features only.
    epochs : int
        The number of passes over the training cases.
    batch_size : int
        The number of cases in each step of the optimiser, AdamW.
    learning_rate : float
        The highest learning rate. The rate rises to it, and then falls to 0.
    seed : int
        It fixes the first weights and the order of the cases.
    device : str, optional
        A device as PyTorch names it. By default it is a CUDA GPU if there is one.

    Examples
    --------
    >>> import pandas as pd
    >>> features = pd.DataFrame({"peaks": range(40)})
    >>> labels = pd.DataFrame({"multimodal": features["peaks"] > 20})
    >>> NeuralClassifier().fit(features, labels).predict({"peaks": 35})
       multimodal
    0        True
    """

    def fit(self, cases: CasesLike, labels: pd.DataFrame) -> Self:
        """Train a new network on labelled cases.

        Parameters
        ----------
        cases : DataFrame, list of Sample, Sample or mapping
            A table has a row for each case, with a column "sample" if there is a view, and any
            columns of features. One sample or one mapping counts as one row.
        labels : DataFrame
            It has a row for each case and a column for each property. A label is a text, a number
            or a truth value.

        Returns
        -------
        NeuralClassifier
            This classifier, fitted.
        """
        table, classes, numbers = _aligned(cases, labels), {}, []
        for name in labels.columns:
            codes, distinct = pd.factorize(labels[name], sort=True)
            classes[name] = distinct.tolist()
            numbers.append(codes)
            if codes.min() < 0 or not all(isinstance(c, str | int | float) for c in classes[name]):
                raise ValueError(f"Each label of {name!r} must be a text or a number, not blank.")
        loss = partial(_loss, [len(names) for names in classes.values()])
        shares = np.concatenate([np.bincount(codes) / len(codes) for codes in numbers])
        targets = torch.as_tensor(np.column_stack(numbers), dtype=torch.int64)
        return self._fit(table, classes, loss, targets, np.log(shares))

    def probabilities(self, cases: CasesLike) -> dict[str, pd.DataFrame]:
        """Estimate the probability of each class of each property.

        Parameters
        ----------
        cases : DataFrame, list of Sample, Sample or mapping
            A table has a row for each case, with a column "sample" if there is a view, and any
            columns of features. One sample or one mapping counts as one row.

        Returns
        -------
        dict of DataFrame
            For each property, a table with a row for each case and a column for each class.
        """
        scores, start, tables = self._run(self.network, cases), 0, {}
        for name, classes in self._output_names.items():
            part = scores.to_numpy()[:, start : start + len(classes)]
            tables[name] = pd.DataFrame(softmax(part, axis=1), scores.index, classes)
            start += len(classes)
        return tables

    def predict(self, cases: CasesLike) -> pd.DataFrame:
        """Predict the likeliest class of each property.

        Parameters
        ----------
        cases : DataFrame, list of Sample, Sample or mapping
            A table has a row for each case, with a column "sample" if there is a view, and any
            columns of features. One sample or one mapping counts as one row.

        Returns
        -------
        DataFrame
            It has a row for each case and a column for each property.
        """
        tables = self.probabilities(cases)
        return pd.DataFrame({name: table.idxmax(axis=1) for name, table in tables.items()})

    @staticmethod
    def _output_count(outcomes: Any) -> int:
        return sum(map(len, dict(outcomes).values()))


def cross_validate_labels(
    classifier: NeuralClassifier,
    cases: CasesLike,
    labels: pd.DataFrame,
    *,
    groups: Any,
    folds: int = 10,
    seed: int = 0,
) -> pd.DataFrame:
    """Predict each case's labels by a copy of the classifier that has not seen the case's group.

    Parameters
    ----------
    classifier : NeuralClassifier
        It is copied, and stays as it is.
    cases : DataFrame, list of Sample, Sample or mapping
        A table has a row for each case, with a column "sample" if there is a view, and any
        columns of features. One sample or one mapping counts as one row.
    labels : DataFrame
        The true labels, with a row for each case and a column for each property.
    groups : array of shape (rows,)
        The group of each row, such as its problem. No group is on both sides of a fold.
    folds : int
        The number of folds. If there are fewer groups, each group is a fold.
    seed : int
        It fixes which groups form each fold. `mvela.selection.cross_validate` makes the same folds.

    Returns
    -------
    DataFrame
        The predicted labels, with the rows and columns of `labels`.

    Examples
    --------
    >>> import pandas as pd
    >>> from mvela.nn import NeuralClassifier
    >>> features = pd.DataFrame({"peaks": [1, 9] * 10})
    >>> labels = pd.DataFrame({"multimodal": features["peaks"] > 1})
    >>> groups = [1] * 10 + [2] * 10
    >>> cross_validate_labels(NeuralClassifier(), features, labels, groups=groups).equals(labels)
    True
    """
    table, predicted = _aligned(cases, labels), labels.copy()
    for train, test in grouped_folds(groups, len(table), folds, seed):
        fitted = copy.copy(classifier).fit(table.iloc[train], labels.iloc[train])
        for column, (_, found) in enumerate(fitted.predict(table.iloc[test]).items()):
            predicted.iloc[test, column] = found.to_numpy()
    return predicted


def _aligned(cases: CasesLike, labels: pd.DataFrame) -> pd.DataFrame:
    """The table of the cases, once the labels are known to fit it."""
    checks.instance_of("labels", labels, pd.DataFrame)
    table = as_table(cases, labels.index)
    if labels.empty or not table.index.equals(labels.index):
        raise ValueError("labels needs a column, and a row for each case under its index.")
    check_names("labels", labels)
    return table
