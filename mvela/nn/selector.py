"""Choosing a solver with a network that is trained on what each choice costs."""

from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from mvela.core import checks
from mvela.nn.cases import CasesLike, as_table
from mvela.nn.model import NeuralModel
from mvela.nn.training import EarlyStopping
from mvela.selection.tables import training_arrays

_REGRET_OFFSET = 0.1  # is added to each regret, so that it has a logarithm
_MAX_LOG_SLOPE = 4.0  # the log of the largest slope with which one case pulls on a score


def _loss(scores: Tensor, regrets: Tensor) -> Tensor:
    """The expected regret of a soft choice, plus the scores' gamma deviance.

    The first alone settles on the single best solver, where its gradient vanishes. The second is
    convex, and least where a score is the log of the solver's mean regret.
    """
    expected = (torch.softmax(-scores, dim=1) * regrets).sum(dim=1)
    shortfall = torch.log(regrets + _REGRET_OFFSET) - scores
    capped = shortfall.clamp(max=_MAX_LOG_SLOPE)
    deviance = capped.exp() * (1 + shortfall - capped) - shortfall
    return expected.mean() + deviance.mean()


def _chosen_regret(scores: Tensor, regrets: Tensor) -> Tensor:
    return regrets.gather(1, scores.argmin(dim=1, keepdim=True)).mean()


class NeuralSelector(NeuralModel):
    """A network that chooses a solver, and weighs each mistake by what it costs on that case.

    It learns from samples, from features, or from both. `mvela.selection.cross_validate` can judge
    it. This needs the extra `nn`.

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
    >>> features = pd.DataFrame({"ruggedness": [0.1, 0.9] * 10})
    >>> costs = pd.DataFrame({"smac": features["ruggedness"], "random": 0.6})
    >>> NeuralSelector().fit(features, costs).save("selector.safetensors")
    >>> NeuralSelector.load("selector.safetensors").predict(features.head(2)).tolist()
    ['smac', 'random']
    """

    def fit(self, cases: CasesLike, costs: pd.DataFrame, *, groups: Any = None) -> Self:
        """Train a new network on what each solver costs on each case.

        Parameters
        ----------
        cases : DataFrame, list of Sample, Sample or mapping
            A table has a row for each case, with a column "sample" if there is a view, and any
            columns of features. One sample or one mapping counts as one row.
        costs : DataFrame
            It has a row for each case and a column for each solver. Lower is better.
        groups : array of shape (rows,), optional
            The group of each case, such as its problem. An eighth of the groups is then held back,
            and the epoch whose choices cost least on those is kept. Training starts from the single
            best solver, which stays the choice if no epoch beats it.

        Returns
        -------
        NeuralSelector
            This selector, fitted.
        """
        checks.instance_of("costs", costs, pd.DataFrame)
        table = as_table(cases, costs.index)
        _, cost_matrix = training_arrays(pd.DataFrame({"case": 0}, table.index), costs)
        regrets = cost_matrix - cost_matrix.min(axis=1, keepdims=True)
        regrets /= regrets.mean(axis=0).min() or regrets.mean() or 1.0  # the single best's is 1
        initial_scores = np.log(regrets.mean(axis=0) + _REGRET_OFFSET)
        targets = torch.as_tensor(regrets, dtype=torch.float32)
        stopping = None if groups is None else EarlyStopping(groups, _chosen_regret)
        return self._fit(table, list(costs.columns), _loss, targets, initial_scores, stopping)

    def scores(self, cases: CasesLike) -> pd.DataFrame:
        """Score each solver by about the logarithm of its expected regret. Lower is better.

        Parameters
        ----------
        cases : DataFrame, list of Sample, Sample or mapping
            A table has a row for each case, with a column "sample" if there is a view, and any
            columns of features. One sample or one mapping counts as one row.

        Returns
        -------
        DataFrame
            It has a row for each case and a column for each solver.
        """
        return self._run(self.network, cases).set_axis(self._output_names, axis=1)

    def predict(self, cases: CasesLike) -> np.ndarray:
        """Choose the solver with the lowest score for each case.

        Parameters
        ----------
        cases : DataFrame, list of Sample, Sample or mapping
            A table has a row for each case, with a column "sample" if there is a view, and any
            columns of features. One sample or one mapping counts as one row.

        Returns
        -------
        ndarray of str
            The name of the solver for each case.
        """
        return self.scores(cases).idxmin(axis=1).to_numpy(dtype=object)
