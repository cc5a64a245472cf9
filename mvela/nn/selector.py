"""Choosing a solver with a network that is trained on what each choice costs."""

from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from mvela.core import checks
from mvela.nn.cases import CasesLike, as_table
from mvela.nn.model import NeuralModel
from mvela.nn.training import HoldBack
from mvela.selection.tables import training_arrays

_NEGLIGIBLE = 0.1  # is added to each regret, so that it has a logarithm
_STEEPEST = 4.0  # the log of the largest slope with which one case pulls on a score


def _loss(scores: Tensor, regrets: Tensor) -> Tensor:
    """The expected regret of a soft choice, plus the scores' gamma deviance.

    The first alone settles on the single best solver, where its gradient vanishes. The second is
    convex, and least where a score is the log of the solver's mean regret.
    """
    expected = (torch.softmax(-scores, dim=1) * regrets).sum(dim=1)
    shortfall = torch.log(regrets + _NEGLIGIBLE) - scores
    capped = shortfall.clamp(max=_STEEPEST)
    deviance = capped.exp() * (1 + shortfall - capped) - shortfall
    return expected.mean() + deviance.mean()


def _chosen_regret(scores: Tensor, regrets: Tensor) -> Tensor:
    return regrets.gather(1, scores.argmin(dim=1, keepdim=True)).mean()


class NeuralSelector(NeuralModel):
    """Chooses a solver, weighing each mistake by what it costs on that very case.

    See `NeuralModel` for the parameters. `mvela.selection.cross_validate` takes it.

    Examples
    --------
    >>> features = pd.DataFrame({"ruggedness": np.linspace(0, 1, 50)})
    >>> costs = pd.DataFrame({"smac": features["ruggedness"], "random": 0.7})
    >>> selector = NeuralSelector().fit(features, costs)
    >>> selector.predict(pd.DataFrame({"ruggedness": [0.1, 1.0]})).tolist()
    ['smac', 'random']
    """

    def fit(self, cases: CasesLike, costs: pd.DataFrame, *, groups: Any = None) -> Self:
        """Learn from cases and a column of costs for each solver, and return the selector.

        With `groups`, an eighth of them is held back, and the epoch whose choices cost least on
        those is kept. Training starts from the single best solver, which stays if none beats it.
        """
        checks.instance_of("costs", costs, pd.DataFrame)
        table = as_table(cases, costs.index)
        _, C = training_arrays(pd.DataFrame({"case": 0}, table.index), costs)
        regrets = C - C.min(axis=1, keepdims=True)
        regrets /= regrets.mean(axis=0).min() or regrets.mean() or 1.0  # the single best's is 1
        first_scores = np.log(regrets.mean(axis=0) + _NEGLIGIBLE)
        targets = torch.as_tensor(regrets, dtype=torch.float32)
        hold_back = None if groups is None else HoldBack(groups, _chosen_regret)
        return self._fit(table, list(costs.columns), _loss, targets, first_scores, hold_back)

    def scores(self, cases: CasesLike) -> pd.DataFrame:
        """Return a score for each solver, about the log of its expected regret; lower is better."""
        return self._run(self.network, cases).set_axis(self._outcomes, axis=1)

    def predict(self, cases: CasesLike) -> np.ndarray:
        """Return the name of the chosen solver for each case."""
        return self.scores(cases).idxmin(axis=1).to_numpy(dtype=object)

    @staticmethod
    def _count(outcomes: Any) -> int:
        return len(outcomes)
