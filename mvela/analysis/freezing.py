"""Which parameters make so little difference that a search can leave them alone."""

import numpy as np

from mvela.analysis.space_model import SpaceModel
from mvela.core.space import Layout

LARGEST_EFFECT = 0.04


def idle_columns(model: SpaceModel) -> list[int]:
    ruled = _in_rules(model.layout)
    best = model.masked[model.costs.argmin()]
    return [
        column
        for column, effect in effects_of(model).items()
        if effect < LARGEST_EFFECT
        and model.layout.names[column] not in ruled
        and not np.isnan(best[column])
    ]


def effects_of(model: SpaceModel) -> dict[int, float]:
    return {
        column: float(np.ptp(profile.draws, axis=0).mean())
        for column, profile in model.profiles.items()
    }


def _in_rules(layout: Layout) -> set[str]:
    """The parameters that a condition or a forbidden clause looks at."""
    space = layout.space
    names = {name for name in space if space.children_of[name]}
    for clause in space.forbidden_clauses:
        for term in getattr(clause, "dlcs", [clause]):
            subjects = (getattr(term, role, None) for role in ("hyperparameter", "left", "right"))
            names |= {subject.name for subject in subjects if subject is not None}
    return names
