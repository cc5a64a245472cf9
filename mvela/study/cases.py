"""A study's features and runs, joined into cases for training and validating selectors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from mvela.selection import Cases

CELL = ["problem", "budget"]
_LEFT = "run.budget_left"


class CaseMaker(NamedTuple):
    """The tables of `Results` that cases are made of, and the `solvers` to choose among."""

    runs: pd.DataFrame
    problems: pd.DataFrame
    regrets: Callable[[np.ndarray], np.ndarray]
    solvers: list[str]

    def after_designs(
        self, designs: pd.DataFrame, features: pd.DataFrame, costs: pd.DataFrame, measure: str
    ) -> Cases:
        """One case a design, with its problem's costs over all seeds."""
        cells = pd.MultiIndex.from_frame(designs[CELL])
        kept = cells.isin(costs.index)
        if len(self.solvers) < 2 or not kept.any():
            raise ValueError(
                "No problem has the recipe's features and runs of all of 2 or more solvers; "
                "run the study first."
            )
        designs, costs = designs[kept], costs.loc[cells[kept], self.solvers]
        if measure == "regret":
            charged = self._regrets_after(designs)
        else:
            charged = costs + designs["trials"].to_numpy()[:, None]
        return self._cases(features[kept], costs, charged)

    def after_histories(self, features: pd.DataFrame) -> Cases:
        """Two cases a history: the regrets of its continuations halfway, and at their end."""
        keys = [*CELL, "seed"]
        runs = self.runs.join(features[_LEFT], on=keys).fillna({_LEFT: 0})
        inputs, costs = [], []
        for share in (0.5, 1):
            ends = runs["evaluations"] - runs[_LEFT] + np.ceil(share * runs[_LEFT])
            regrets = runs.assign(regret=self.regrets(ends.to_numpy(int)[:, None])[:, 0])
            table = regrets.pivot(index=keys, columns="solver", values="regret")
            costs.append(table.reindex(features.index, columns=self.solvers).dropna())
            shortened = features.assign(**{_LEFT: np.ceil(share * features[_LEFT])})
            inputs.append(shortened.loc[costs[-1].index])
        return self._cases(pd.concat(inputs), pd.concat(costs), pd.concat(costs))

    def _cases(self, features: pd.DataFrame, costs: pd.DataFrame, charged: pd.DataFrame) -> Cases:
        problems = features.index.get_level_values("problem")
        labels = self.problems.loc[problems, ["dataset", "scenario"]].reset_index()
        return Cases(*(part.reset_index(drop=True) for part in (features, costs, charged, labels)))

    def _regrets_after(self, designs: pd.DataFrame) -> pd.DataFrame:
        """Each solver's mean regret if it starts cold on the budget that the design has left."""
        runs = self.runs.join(designs.groupby(CELL)["trials"].first(), on=CELL)
        left = (runs["evaluations"] - runs["trials"].fillna(0)).to_numpy(int)[:, None]
        runs = runs[[*CELL, "solver"]].assign(later=self.regrets(left)[:, 0])
        pairs = designs[[*CELL, "regret"]].assign(case=range(len(designs))).merge(runs, on=CELL)
        pairs["regret"] = np.minimum(pairs["regret"], pairs["later"])
        return pairs.pivot_table("regret", "case", "solver")[self.solvers]
