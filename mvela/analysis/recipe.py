"""The recipe that fixes how a selector's inputs are made."""

from dataclasses import dataclass
from itertools import pairwise
from numbers import Real

import numpy as np

from mvela import features
from mvela.analysis.pipeline import analyze
from mvela.analysis.preprocessing import ENCODINGS
from mvela.core import checks
from mvela.core.designs import METHODS, POINTS_PER_DIMENSION
from mvela.core.samples import Sample
from mvela.features.catalogue import make_plan
from mvela.solvers.teams import built_in_team

# Raised only if preprocessing changes; a feature whose definition changes gets a new name instead.
FEATURE_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How a selector's inputs are made. It is saved with the selector, so use matches training.

    Attributes
    ----------
    method : {"sobol", "lhs", "random"}
        Of the design that `solver="auto"` starts with.
    points_per_dimension, design_share
        The design has this many points a parameter, but at most this share of the budget.
    opening : str, optional
        A solver that runs in place of that design, until the first checkpoint.
    min_rows
        With fewer successful trials the selector is not consulted.
    checkpoints
        Shares of the budget at which it is consulted again, after the end of the design.
    encoding, sets
        As for `analyze`.
    """

    method: str = "sobol"
    points_per_dimension: int = POINTS_PER_DIMENSION
    design_share: float = 0.25
    opening: str | None = None
    min_rows: int = 12
    checkpoints: tuple[float, ...] = ()
    encoding: str = "target"
    sets: tuple[str, ...] = features.DEFAULT_SETS
    feature_version: int = FEATURE_VERSION

    def __post_init__(self) -> None:
        sets = (self.sets,) if isinstance(self.sets, str) else tuple(self.sets)
        object.__setattr__(self, "sets", sets)
        object.__setattr__(self, "checkpoints", tuple(self.checkpoints))
        checks.one_of("method", self.method, METHODS)
        checks.one_of("encoding", self.encoding, ENCODINGS)
        checks.whole_number("points_per_dimension", self.points_per_dimension, 1)
        if self.opening is not None:
            built_in_team(self.opening, "opening solver")
        checks.whole_number("min_rows", self.min_rows, 1)
        if paid := [name for name in make_plan(self.sets, None) if name in features.OBJECTIVE_SETS]:
            raise ValueError(f"sets has {paid[0]}, but a selector cannot call the objective.")
        if not (isinstance(self.design_share, Real) and 0 < float(self.design_share) <= 1):
            raise ValueError(f"design_share must be in (0, 1], got {self.design_share!r}.")
        if not all(a < b for a, b in pairwise((0, *self.checkpoints, 1))):
            raise ValueError(f"checkpoints must rise within (0, 1), got {self.checkpoints}.")
        if self.feature_version != FEATURE_VERSION:
            raise ValueError(
                f"feature_version is {self.feature_version}, but this mvela has version "
                f"{FEATURE_VERSION}; upgrade mvela."
            )

    def design_size(self, dimension: int, budget: int) -> int:
        return min(self.points_per_dimension * dimension, int(self.design_share * budget))

    def inputs(self, sample: Sample, budget: int) -> dict[str, float]:
        """Return one row for a selector: the features, the kind of space and the budget left."""
        layout = sample.layout
        varying = [parameter for parameter in layout.parameters if parameter.size > 1]
        categoricals = sum(not p.ordered for p in varying)
        return {
            **analyze(sample, sets=self.sets, encoding=self.encoding),
            "space.dimension": layout.dimension,
            "space.categorical_share": categoricals / max(layout.dimension, 1),
            "space.conditional_share": len(layout.conditions) / len(layout.names),
            "run.rows": int(np.count_nonzero(~sample.failed)),
            "run.budget_left": budget,
        }
