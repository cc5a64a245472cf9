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
from mvela.nn.cases import CasesLike, as_table, check_names
from mvela.nn.model import NeuralModel
from mvela.selection.folds import grouped_folds


def _loss(class_counts: list[int], scores: Tensor, classes: Tensor) -> Tensor:
    """The mean cross-entropy of the properties, whose scores follow one another."""
    losses = map(cross_entropy, scores.split(class_counts, dim=1), classes.T)
    return torch.stack(list(losses)).mean()


class NeuralClassifier(NeuralModel):
    """Learns one or several properties at once; see `NeuralModel` for the parameters.

    Examples
    --------
    >>> features = pd.DataFrame({"peaks": np.arange(40)})
    >>> labels = pd.DataFrame({"multimodal": features["peaks"] > 20})
    >>> NeuralClassifier().fit(features, labels).predict({"peaks": 35})
       multimodal
    0        True
    """

    def fit(self, cases: CasesLike, labels: pd.DataFrame) -> Self:
        """Learn from cases and a column of labels for each property, and return the classifier."""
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
        """Return for each property a table with a row for each case and a column for each class."""
        scores, start, tables = self._run(self.network, cases), 0, {}
        for name, classes in self._outcomes.items():
            part = scores.to_numpy()[:, start : start + len(classes)]
            tables[name] = pd.DataFrame(softmax(part, axis=1), scores.index, classes)
            start += len(classes)
        return tables

    def predict(self, cases: CasesLike) -> pd.DataFrame:
        """Return the likeliest class of each property, with a row for each case."""
        tables = self.probabilities(cases)
        return pd.DataFrame({name: table.idxmax(axis=1) for name, table in tables.items()})

    @staticmethod
    def _count(outcomes: Any) -> int:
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

    The folds are those of `mvela.selection.cross_validate`. The result is shaped like `labels`.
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
