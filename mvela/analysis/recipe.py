"""The recipe that fixes how a selector's inputs are made."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from mvela import features
from mvela.analysis.encoders import encoding_name
from mvela.analysis.pipeline import analyze
from mvela.core import checks
from mvela.core.designs import METHODS, POINTS_PER_DIMENSION
from mvela.core.importing import code_by_name, require_code
from mvela.core.samples import Sample
from mvela.features.catalogue import listed_sets, own_sets, resolve_sets
from mvela.features.own_sets import SetFunction
from mvela.solvers.teams import built_in_team

# Raised only if preprocessing changes; a feature whose definition changes gets a new name instead.
FEATURE_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How a selector's inputs are made. It is saved with the selector, so use matches training.

    Attributes
    ----------
    method : {"sobol", "lhs", "random"}
        How the design that `solver="auto"` starts with is drawn.
    points_per_dimension, design_share
        The design has this many points for each parameter, but at most this share of the budget.
    opening : str, optional
        A built-in solver that runs in place of that design, until the first checkpoint.
    min_rows : int
        With fewer successful trials the selector is not consulted.
    checkpoints : list of float
        Shares of the budget at which it is consulted again, after the end of the design.
    encoding : str
        How categories become numbers: "target", "onehot", "target_cv", "shap", or the name of an
        encoder in category-encoders, such as "CatBoostEncoder".
    sets : list
        The features: built-in sets, single features, patterns such as "disp.ratio_*", and your own
        functions of `(X, y)`. A "module:function" is imported and replaced by the function.
    feature_version : int
        The version of the preprocessing. A recipe from another version is refused.

    Examples
    --------
    >>> def spread(X, y):
    ...     return {"sd": y.std()}
    >>> recipe = Recipe(sets=["nbc", spread], checkpoints=[0.5])
    >>> recipe.as_plain()["sets"]
    ('nbc', 'spread')
    >>> Recipe.from_plain(recipe.as_plain(), code=[spread]) == recipe
    True
    """

    method: str = "sobol"
    points_per_dimension: int = POINTS_PER_DIMENSION
    design_share: float = 0.25
    opening: str | None = None
    min_rows: int = 12
    checkpoints: tuple[float, ...] = ()
    encoding: str = "target"
    sets: tuple[str | SetFunction, ...] = features.DEFAULT_SETS
    feature_version: int = FEATURE_VERSION

    def __post_init__(self) -> None:
        object.__setattr__(self, "sets", listed_sets(self.sets))
        object.__setattr__(self, "checkpoints", tuple(self.checkpoints))
        checks.one_of("method", self.method, METHODS)
        object.__setattr__(self, "encoding", encoding_name(self.encoding))
        checks.whole_number("points_per_dimension", self.points_per_dimension, 1)
        if self.opening is not None:
            built_in_team(self.opening, "opening solver")
        checks.whole_number("min_rows", self.min_rows, 1)
        if paid := [
            name for name in resolve_sets(self.sets, None) if name in features.OBJECTIVE_SETS
        ]:
            raise ValueError(f"sets has {paid[0]}, but a selector cannot call the objective.")
        if taken := own_sets(self.sets).keys() & {"space", "run"}:
            raise ValueError(f"A selector has its own inputs {min(taken)}.*; rename your set.")
        if not (isinstance(self.design_share, Real) and 0 < float(self.design_share) <= 1):
            raise ValueError(f"design_share must be in (0, 1], got {self.design_share!r}.")
        if not all(a < b for a, b in pairwise((0, *self.checkpoints, 1))):
            raise ValueError(f"checkpoints must rise within (0, 1), got {self.checkpoints}.")
        if self.feature_version != FEATURE_VERSION:
            raise ValueError(
                f"feature_version is {self.feature_version}, but this mvela has version "
                f"{FEATURE_VERSION}; upgrade mvela."
            )

    def as_plain(self) -> dict[str, Any]:
        """Return the settings as data that JSON can hold.

        Returns
        -------
        dict
            An entry for each attribute. A feature set of your own appears as its bare name.
        """
        return vars(self) | {"sets": tuple(getattr(s, "__name__", s) for s in self.sets)}

    @classmethod
    def from_plain(cls, settings: Mapping[str, Any], code: Any = None) -> "Recipe":
        """Rebuild a recipe from stored settings, without importing anything that they name.

        Parameters
        ----------
        settings : dict
            What `as_plain` returned.
        code : list, optional
            Your own feature sets that the settings name, as functions or as "module:function".

        Returns
        -------
        Recipe
        """
        functions, own = code_by_name(code), own_set_names(settings)
        require_code(own, functions)
        sets: Any = [functions[name] if name in own else name for name in settings["sets"]]
        return cls(**{**settings, "sets": sets})

    def design_size(self, dimension: int, budget: int) -> int:
        """Return the size of the design that a run starts with.

        Parameters
        ----------
        dimension, budget : int
            The number of parameters, and that of the run's evaluations.

        Returns
        -------
        int
        """
        return min(self.points_per_dimension * dimension, int(self.design_share * budget))

    def inputs(self, sample: Sample, budget: int) -> dict[str, float]:
        """Return one row for a selector, exactly as `recommend` and `solver="auto"` make it.

        Parameters
        ----------
        sample : Sample
            The trials so far.
        budget : int
            The number of evaluations left.

        Returns
        -------
        dict
            The features, the kind of space ("space.*"), and the trials and budget ("run.*").
        """
        layout = sample.layout
        varying = [parameter for parameter in layout.parameters if parameter.size > 1]
        categoricals = sum(not p.ordered for p in varying)
        return {
            **analyze(sample, sets=self.sets, encoding=self.encoding),
            "space.dimension": layout.dimension,
            "space.categorical_share": categoricals / max(layout.dimension, 1),
            "space.conditional_share": len(layout.conditions) / len(layout.names),
            "run.rows": int(np.count_nonzero(~(sample.failed | sample.penalized))),
            "run.budget_left": budget,
        }


def own_set_names(settings: Mapping[str, Any]) -> list[str]:
    """The sets in a stored recipe that are not built in, and so need the caller's code."""
    names = map(str, settings["sets"])
    return [n for n in names if ":" in n or (n.isidentifier() and n not in features.SETS)]
