"""A cost-sensitive selector: it learns what each solver costs, not just which one won."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from mvela.analysis.recipe import Recipe, own_set_names
from mvela.core import checks
from mvela.core.importing import code_by_name, require_code
from mvela.features.catalogue import own_sets
from mvela.selection import model as storage, portfolios
from mvela.selection.model import CostModel
from mvela.solvers.teams import SOLVERS, SolverLike, Team, team_of

if TYPE_CHECKING:
    import pandas as pd

FeatureRows: TypeAlias = "pd.DataFrame | Mapping[str, float]"


class Selector:
    """Chooses a solver for a case from its features.

    Extremely randomised trees predict each solver's cost over that of the single best solver, so
    a costly mistake weighs more than a near tie. A case that is unlike the training cases gets
    the single best solver. The class follows scikit-learn's conventions: `clone`, `get_params`,
    `set_params` and `check_is_fitted` work, and the parameters are checked by `fit`.

    Parameters
    ----------
    recipe : Recipe, optional
        How `recommend` and `solver="auto"` make the features; by default `Recipe()`.
    portfolio : dict, optional
        For a cost column's name, what runs under it: a class, "module:Class", a built-in solver's
        name, or a solver with options from `mvela.solvers.teams.team_of(solver, options)`.
        A column that has a built-in solver's name needs no entry.
    trees : int
        The number of trees.
    min_cases_in_leaf : int, optional
        By default 5 or, if `fit` is given groups, whichever of 2, 10 and 50 predicts them best.
    seed : int
        For the trees, and the folds on which they are tuned.

    Attributes
    ----------
    recipe_ : Recipe
        The recipe that it was fitted with.
    model_ : CostModel
        The trees and the training cases, as plain arrays.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> features = pd.DataFrame({"ruggedness": np.linspace(0, 1, 50)})
    >>> costs = pd.DataFrame({"smac": features["ruggedness"], "random": 0.7})
    >>> Selector().fit(features, costs).save("selector.npz")
    >>> Selector.load("selector.npz").predict(pd.DataFrame({"ruggedness": [0.1, 1.0]})).tolist()
    ['smac', 'random']
    """

    def __init__(
        self,
        recipe: Recipe | None = None,
        *,
        portfolio: Mapping[str, SolverLike | Team] | None = None,
        trees: int = 100,
        min_cases_in_leaf: int | None = None,
        seed: int = 0,
    ) -> None:
        self.recipe, self.portfolio = recipe, portfolio
        self.trees, self.min_cases_in_leaf, self.seed = trees, min_cases_in_leaf, seed

    # These three stand in for scikit-learn's BaseEstimator, which takes a second to import.
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the selector's parameters.

        Parameters
        ----------
        deep : bool
            It has no effect, since no parameter is an estimator.

        Returns
        -------
        dict
        """
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> "Selector":
        """Change parameters, for the next `fit`.

        Parameters
        ----------
        **params
            New values, under the names that the constructor takes.

        Returns
        -------
        Selector
            This selector.
        """
        for name in params:
            checks.one_of("parameter", name, self.get_params())
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=True, multi_output=True))

    @property
    def model(self) -> CostModel:
        """`model_`, or scikit-learn's `NotFittedError`, a `ValueError`, if there is none yet."""
        if not hasattr(self, "model_"):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError("This selector is not fitted; call fit, or use Selector.load.")
        return self.model_

    @property
    def solvers(self) -> list[str]:
        """The names that it chooses among: the cost columns that it was fitted on."""
        return list(self.model.solvers)

    @property
    def single_best(self) -> str:
        """The solver with the lowest mean cost in training."""
        return self.model.solvers[self.model.mean_costs.argmin()]

    def team(self, name: str) -> Team:
        """Return what runs when the selector chooses `name`. The name itself is never imported.

        Parameters
        ----------
        name : str
            A key of `portfolio`, a built-in solver's name, or several of these joined by "+".

        Returns
        -------
        tuple of SolverSetup
            The solvers that take turns, each with its options. Most teams have one member.
        """
        if self.portfolio and name in self.portfolio:
            return team_of(self.portfolio[name])
        if "+" in name:
            return sum(map(self.team, name.split("+")), ())
        if name not in SOLVERS:
            raise ValueError(
                f"Unknown solver in the selector {name!r}: it is none of {', '.join(SOLVERS)}. "
                f"Say what runs under that name with Selector(portfolio={{{name!r}: MySolver}})."
            )
        return team_of(name)

    def fit(
        self, features: "pd.DataFrame", costs: "pd.DataFrame", *, groups: Any = None
    ) -> "Selector":
        """Learn from two tables that have one row for each case.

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

        Returns
        -------
        Selector
            This selector.
        """
        from mvela.selection import fitting
        from mvela.selection.tables import training_arrays

        recipe = Recipe() if self.recipe is None else self.recipe
        checks.instance_of("recipe", recipe, Recipe)
        portfolios.checked_teams(self.portfolio)
        trees, fixed, seed = self._checked_settings().values()
        X, C = training_arrays(features, costs)
        if groups is None:
            settings = fitting.Settings(fixed) if fixed else fitting.Settings()
        else:
            settings = fitting.tune(
                X, C, groups, [fixed] if fixed else fitting.LEAF_SIZES, trees, seed
            )
        model = fitting.grow(X, C, settings, trees, seed)
        self.model_ = replace(model, features=list(features.columns), solvers=list(costs.columns))
        self.recipe_ = recipe
        return self

    def scores(self, features: FeatureRows) -> "pd.DataFrame":
        """Predict each solver's cost less that of the single best solver.

        Parameters
        ----------
        features : DataFrame or dict
            A row for each case, or one case, with the features that the selector was fitted on.

        Returns
        -------
        DataFrame
            A row for each case and a column for each solver; lower is better.
        """
        import pandas as pd

        index = features.index if isinstance(features, pd.DataFrame) else None
        return pd.DataFrame(self.model.extra_costs(self.rows(features)), index, self.solvers)

    def is_familiar(self, features: FeatureRows) -> np.ndarray:
        """Tell which cases are like the training cases. Any other gets the single best solver.

        Parameters
        ----------
        features : DataFrame or dict
            A row for each case, or one case, with the features that the selector was fitted on.

        Returns
        -------
        ndarray of bool
        """
        return self.model.is_familiar(self.rows(features))

    def predict(self, features: FeatureRows, portfolio: Sequence[str] | None = None) -> np.ndarray:
        """Choose a solver for each case.

        Parameters
        ----------
        features : DataFrame or dict
            A row for each case, or one case, with the features that the selector was fitted on.
        portfolio : list of str, optional
            The solvers to choose among; by default all that the selector knows.

        Returns
        -------
        ndarray of str
            The names of the chosen solvers.
        """
        model, X = self.model, self.rows(features)
        chosen = model.choose(model.extra_costs(X), model.is_familiar(X), model.allowed(portfolio))
        return np.array(self.solvers, dtype=object)[chosen]

    def rows(self, features: FeatureRows) -> np.ndarray:
        """Pick the features that the selector was fitted on, in its order.

        Parameters
        ----------
        features : DataFrame or dict
            A row for each case, or one case.

        Returns
        -------
        ndarray of shape (cases, features)
            A key that one of your own feature sets did not return is NaN.
        """
        needed = self.model.features
        if not isinstance(features, Mapping):
            import pandas as pd

            checks.instance_of("features", features, pd.DataFrame)
        # A user's set that was called left some name, if only "my_set.*" for its failure.
        called = own_sets(self.recipe_.sets).keys() & {str(n).partition(".")[0] for n in features}
        if missing := [n for n in needed if not (n in features or n.partition(".")[0] in called)]:
            raise ValueError(f"features lacks columns that the selector was fitted on: {missing}.")
        try:
            if isinstance(features, Mapping):
                return np.array([[features.get(name) for name in needed]], dtype=float)
            table = features.loc[:, features.columns.isin(needed)].reindex(columns=needed)
            return table.to_numpy(dtype=float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise ValueError(f"features must hold numbers only: {error}.") from None

    def save(self, path: str | PathLike[str]) -> None:
        """Write the selector as plain arrays and JSON. Your own code is stored by its name only.

        Parameters
        ----------
        path : path
            The file to write, or to replace.
        """
        about = {
            "portfolio": portfolios.as_plain(self.portfolio, self.solvers),
            "recipe": self.recipe_.as_plain(),
            "settings": self._checked_settings(),
        }
        storage.write(Path(path), self.model, about)

    @classmethod
    def load(cls, path: str | PathLike[str], code: Any = None) -> "Selector":
        """Read a saved selector. Nothing that the file names is imported or run.

        Parameters
        ----------
        path : path
            A file that `save` wrote. One from a newer mvela is refused.
        code : list, optional
            Your own feature sets and solvers that the selector uses: functions, classes, or their
            "module:name". They are matched by name, and an error lists any that are missing.

        Returns
        -------
        Selector
        """
        named = code_by_name(code)
        try:
            model, header = storage.read(Path(path))
            recipe, stored = header["recipe"], header.get("portfolio", {})  # since format 3
            require_code([*own_set_names(recipe), *portfolios.own_solver_names(stored)], named)
            recipe = Recipe.from_plain(recipe, named.values())
            portfolio = portfolios.from_plain(stored, named)
            selector = cls(recipe, portfolio=portfolio or None, **header["settings"])
            selector._checked_settings()
        except Exception as error:  # zipfile and NumPy raise all kinds
            if isinstance(error, OSError) and error.filename:
                raise
            cause = str(error).removesuffix(".")
            raise ValueError(f"Cannot load {path} as a selector: {cause}.") from error
        selector.model_, selector.recipe_ = model, recipe
        return selector

    def _checked_settings(self) -> dict[str, Any]:
        leaf = self.min_cases_in_leaf
        if leaf is not None:
            leaf = checks.whole_number("min_cases_in_leaf", leaf, 1)
        return {
            "trees": checks.whole_number("trees", self.trees, 1),
            "min_cases_in_leaf": leaf,
            "seed": checks.whole_number("seed", self.seed, 0),
        }
