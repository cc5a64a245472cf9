"""A cost-sensitive selector: it learns what each solver costs, not just which one won."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mvela.analysis import Recipe
from mvela.core import checks
from mvela.selection import fitting
from mvela.selection import model as storage
from mvela.selection.model import CostModel
from mvela.selection.tables import numbers, training_arrays
from mvela.solvers.teams import Team, built_in_team

Features: TypeAlias = pd.DataFrame | Mapping[str, float]


class Selector:
    """Chooses a solver for a case from its features.

    Extremely randomised trees predict each solver's cost over that of the single best solver, so
    a costly mistake weighs more than a near tie. A case that is unlike the training cases gets
    the single best solver.

    Parameters
    ----------
    recipe : Recipe, optional
        How `recommend` and `solver="auto"` make the features.
    trees : int
    min_cases_in_leaf : int, optional
        By default 5 or, if `fit` is given groups, whichever of 2, 10 and 50 predicts them best.
    seed : int

    Examples
    --------
    >>> features = pd.DataFrame({"ruggedness": np.linspace(0, 1, 50)})
    >>> costs = pd.DataFrame({"smac": features["ruggedness"], "random": 0.7})
    >>> Selector().fit(features, costs).predict(pd.DataFrame({"ruggedness": [0.1, 1.0]})).tolist()
    ['smac', 'random']
    """

    def __init__(
        self,
        recipe: Recipe | None = None,
        *,
        trees: int = 100,
        min_cases_in_leaf: int | None = None,
        seed: int = 0,
    ) -> None:
        self.recipe = Recipe() if recipe is None else recipe
        checks.instance_of("recipe", self.recipe, Recipe)
        if min_cases_in_leaf is not None:
            min_cases_in_leaf = checks.whole_number("min_cases_in_leaf", min_cases_in_leaf, 1)
        self.settings: dict[str, Any] = {
            "trees": checks.whole_number("trees", trees, 1),
            "min_cases_in_leaf": min_cases_in_leaf,
            "seed": checks.whole_number("seed", seed, 0),
        }
        self._model: CostModel | None = None

    @property
    def model(self) -> CostModel:
        if self._model is None:
            raise ValueError("This selector is not fitted; call fit, or use Selector.load.")
        return self._model

    @property
    def solvers(self) -> list[str]:
        return list(self.model.solvers)

    @property
    def single_best(self) -> str:
        """The solver with the lowest mean cost in training."""
        return self.model.solvers[self.model.mean_costs.argmin()]

    def team(self, name: str) -> Team:
        """What runs when the selector chooses `name`."""
        return built_in_team(name, "solver in the selector")

    def fit(self, features: pd.DataFrame, costs: pd.DataFrame, *, groups: Any = None) -> "Selector":
        """Learn from two tables with one row a case, and return the selector.

        Parameters
        ----------
        features : DataFrame
            Numbers; NaN and infinity are allowed.
        costs : DataFrame
            A column for each solver, lower being better, with the index of `features`.
        groups : array, optional
            The problem, or wider family, of each case. With it, the selector measures on held-out
            groups how large a predicted gain, and how familiar a case, must be before it leaves
            the single best solver.
        """
        X, C = training_arrays(features, costs)
        fixed, trees, seed = (self.settings[key] for key in ("min_cases_in_leaf", "trees", "seed"))
        if groups is None:
            settings = fitting.Settings(fixed) if fixed else fitting.Settings()
        else:
            settings = fitting.tune(
                X, C, groups, [fixed] if fixed else fitting.LEAF_SIZES, trees, seed
            )
        model = fitting.grow(X, C, settings, trees, seed)
        self._model = replace(model, features=list(features.columns), solvers=list(costs.columns))
        return self

    def scores(self, features: Features) -> pd.DataFrame:
        """Return each solver's predicted cost less the single best solver's; lower is better."""
        index = features.index if isinstance(features, pd.DataFrame) else None
        return pd.DataFrame(self.model.extra_costs(self.rows(features)), index, self.solvers)

    def is_familiar(self, features: Features) -> np.ndarray:
        """Whether each row is like the training cases. If not, it gets the single best solver."""
        return self.model.is_familiar(self.rows(features))

    def predict(self, features: Features) -> np.ndarray:
        """Return the name of the chosen solver for each row."""
        model, X = self.model, self.rows(features)
        chosen = model.choose(model.extra_costs(X), model.is_familiar(X), range(len(self.solvers)))
        return np.array(self.solvers, dtype=object)[chosen]

    def rows(self, features: Features) -> np.ndarray:
        """The columns that the selector was fitted on, in its order."""
        table = pd.DataFrame([dict(features)]) if isinstance(features, Mapping) else features
        checks.instance_of("features", table, pd.DataFrame)
        if missing := [name for name in self.model.features if name not in table.columns]:
            raise ValueError(f"features lacks columns that the selector was fitted on: {missing}.")
        return numbers("features", table[self.model.features])

    def save(self, path: str | PathLike[str]) -> None:
        """Write the selector and its recipe as plain arrays, with a format version."""
        storage.write(Path(path), self.model, self.recipe, self.settings)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Selector":
        """Read a saved selector. One from a newer mvela is refused."""
        model, recipe, settings = storage.read(Path(path))
        try:
            selector = cls(recipe, **settings)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Cannot load {path} as a selector: {error}") from error
        selector._model = model
        return selector
