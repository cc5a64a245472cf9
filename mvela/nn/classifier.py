"""Learning labels, such as a landscape's high-level properties, with a network."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax
from torch import Tensor
from torch.nn.functional import cross_entropy

from mvela import checks
from mvela.nn.cases import Cases, as_table
from mvela.nn.model import NeuralModel


@dataclass(frozen=True)
class _Labels:
    """Targets are a class number for each property, whose scores follow one another."""

    class_counts: list[int]

    def loss(self, scores: Tensor, classes: Tensor) -> Tensor:
        losses = map(cross_entropy, scores.split(self.class_counts, dim=1), classes.T)
        return torch.stack(list(losses)).mean()

    def error(self, scores: Tensor, classes: Tensor) -> Tensor:
        chosen = [part.argmax(dim=1) for part in scores.split(self.class_counts, dim=1)]
        return (torch.stack(chosen, dim=1) != classes).float().mean()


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

    def fit(self, cases: Cases, labels: pd.DataFrame, *, groups: Any = None) -> Self:
        """Learn from cases and a column of labels for each property, and return the classifier.

        With `groups`, an eighth of them is held back, and the epoch with the fewest errors on
        those is kept.
        """
        checks.instance_of("labels", labels, pd.DataFrame)
        table = as_table(cases, labels.index)
        if labels.empty or not table.index.equals(labels.index):
            raise ValueError("labels needs a column, and a row for each case under its index.")
        if labels.columns.has_duplicates or not all(isinstance(n, str) for n in labels.columns):
            raise ValueError(f"labels needs distinct text column names, got {list(labels)}.")
        classes, numbers = {}, []
        for name in labels.columns:
            codes, distinct = pd.factorize(labels[name], sort=True)
            classes[name] = distinct.tolist()
            numbers.append(codes)
            if codes.min() < 0 or not all(isinstance(c, str | int | float) for c in classes[name]):
                raise ValueError(f"Each label of {name!r} must be a text or a number, not blank.")
        goal = _Labels([len(names) for names in classes.values()])
        shares = np.concatenate([np.bincount(codes) / len(codes) for codes in numbers])
        targets = torch.as_tensor(np.column_stack(numbers), dtype=torch.int64)
        return self._fit(table, classes, goal, targets, np.log(shares), groups)

    def probabilities(self, cases: Cases) -> dict[str, pd.DataFrame]:
        """Return for each property a table with a row for each case and a column for each class."""
        scores, start, tables = self._run(self.network, cases), 0, {}
        for name, classes in self._outcomes.items():
            part = scores.to_numpy()[:, start : start + len(classes)]
            tables[name] = pd.DataFrame(softmax(part, axis=1), scores.index, classes)
            start += len(classes)
        return tables

    def predict(self, cases: Cases) -> pd.DataFrame:
        """Return the likeliest class of each property, with a row for each case."""
        tables = self.probabilities(cases)
        return pd.DataFrame({name: table.idxmax(axis=1) for name, table in tables.items()})

    @staticmethod
    def _count(outcomes: Any) -> int:
        return sum(map(len, dict(outcomes).values()))
