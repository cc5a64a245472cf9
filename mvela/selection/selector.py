"""A cost-sensitive selector: it learns what each solver costs, not just which one won."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvela import checks
from mvela.analysis import Recipe
from mvela.models.forest import Forest
from mvela.selection import model as storage
from mvela.selection.model import CostModel, made_finite
from mvela.selection.validation import Folds, grouped_folds

_INNER_FOLDS = 5
_LEAF_SIZES = (5, 20, 80)
_FLOAT32_LIMIT = 1e30  # trees split in single precision


class Selector:
    """Chooses a solver for a case from its features.

    Extremely randomised trees predict each solver's cost over that of the single best solver, so
    a costly mistake weighs more than a near tie.

    Parameters
    ----------
    recipe : Recipe, optional
        How `recommend` and `solver="auto"` make the features.
    trees : int
    min_cases_in_leaf : int, optional
        By default 5 or, if `fit` is given groups, whichever of 5, 20 and 80 predicts them best.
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
            groups how large a predicted gain must be before it leaves the single best solver.
        """
        X, C = _training_arrays(features, costs)
        fixed = self.settings["min_cases_in_leaf"]
        sizes = _LEAF_SIZES if fixed is None else (fixed,)
        size, margin = sizes[0], 0.0
        if groups is not None:
            folds = grouped_folds(groups, len(X), _INNER_FOLDS, self.settings["seed"])
            held_out = {size: self._held_out(X, C, folds, size) for size in sizes}
            size = min(sizes, key=lambda size: np.var(np.subtract(*held_out[size]), axis=1).sum())
            margin = _best_margin(*held_out[size])
        names, solvers = list(features.columns), list(costs.columns)
        self._model = replace(
            self._grow(X, C, size), features=names, solvers=solvers, margin=margin
        )
        return self

    def scores(self, features: pd.DataFrame | Mapping[str, float]) -> pd.DataFrame:
        """Return each solver's predicted cost less the single best solver's; lower is better."""
        table = pd.DataFrame([dict(features)]) if isinstance(features, Mapping) else features
        checks.instance_of("features", table, pd.DataFrame)
        if missing := [name for name in self.model.features if name not in table.columns]:
            raise ValueError(f"features lacks columns that the selector was fitted on: {missing}.")
        extra = self.model.extra_costs(_numbers("features", table[self.model.features]))
        return pd.DataFrame(extra, index=table.index, columns=self.solvers)

    def predict(self, features: pd.DataFrame | Mapping[str, float]) -> np.ndarray:
        """Return the name of the chosen solver for each row."""
        chosen = self.model.choose(self.scores(features).to_numpy(), range(len(self.solvers)))
        return np.array(self.solvers, dtype=object)[chosen]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the selector and its recipe as plain arrays, with a format version."""
        storage.write(Path(path), self.model, self.recipe, self.settings)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Selector":
        """Read a saved selector. One from a newer mvela is refused."""
        model, recipe, settings = storage.read(Path(path))
        selector = cls(recipe, **settings)
        selector._model = model
        return selector

    def _held_out(self, X: np.ndarray, C: np.ndarray, folds: Folds, leaf_size: int) -> np.ndarray:
        """Each case's predicted and true extra costs, from the folds that it is not in."""
        predicted, true = both = np.empty((2, *C.shape))
        for train, test in folds:
            model = self._grow(X[train], C[train], leaf_size)
            predicted[test] = model.extra_costs(X[test])
            true[test] = C[test] - C[test][:, [model.mean_costs.argmin()]]
        return both

    def _grow(self, X: np.ndarray, C: np.ndarray, leaf_size: int) -> CostModel:
        """Fit a model that has no names and no margin yet."""
        from sklearn.ensemble import ExtraTreesRegressor

        ranges = np.array([_range(column[np.isfinite(column)]) for column in X.T]).T
        mean_costs = C.mean(axis=0)
        extra = C - C[:, [mean_costs.argmin()]]
        scale = np.abs(extra).max() or 1.0  # trees do not split on tiny differences
        learner = ExtraTreesRegressor(
            self.settings["trees"],
            min_samples_leaf=leaf_size,
            random_state=self.settings["seed"],
        ).fit(made_finite(X, ranges), extra / scale)
        forest = Forest.from_sklearn(learner.estimators_)
        forest = replace(forest, values=forest.values * scale)
        return CostModel([], [], mean_costs, ranges, forest, margin=0.0)


def _range(finite: Sequence[float] | np.ndarray) -> np.ndarray:
    quantiles = np.quantile(finite, [0, 0.5, 1]) if len(finite) else np.zeros(3)
    return quantiles.clip(-_FLOAT32_LIMIT, _FLOAT32_LIMIT)


def _best_margin(predicted: np.ndarray, true: np.ndarray) -> float:
    """The threshold on the predicted gain at which acting on it has paid most."""
    expected = -predicted.min(axis=1)
    realised = -true[np.arange(len(true)), predicted.argmin(axis=1)]
    order = np.argsort(-expected, kind="stable")
    acted_on = np.r_[0.0, np.cumsum(realised[order])].argmax()
    return float(np.r_[expected[order], 0.0][acted_on])


def _training_arrays(features: pd.DataFrame, costs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    for name, table, columns in (("features", features, 1), ("costs", costs, 2)):
        checks.instance_of(name, table, pd.DataFrame)
        if len(table) == 0 or table.shape[1] < columns:
            raise ValueError(f"{name} needs a row and {columns} column(s), got {table.shape}.")
        if table.columns.has_duplicates or not all(isinstance(c, str) for c in table.columns):
            raise ValueError(f"{name} needs distinct text column names, got {list(table.columns)}.")
    if not features.index.equals(costs.index):
        raise ValueError("features and costs must have the same index, with one row a case.")
    C = _numbers("costs", costs)
    if not np.isfinite(C).all():
        row, column = np.argwhere(~np.isfinite(C))[0]
        raise ValueError(
            f"costs has {C[row, column]} for {costs.columns[column]!r} in row "
            f"{costs.index[row]!r}; give a failed run a finite penalty."
        )
    return _numbers("features", features), C


def _numbers(name: str, table: pd.DataFrame) -> np.ndarray:
    try:
        return table.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers only: {error}.") from None
