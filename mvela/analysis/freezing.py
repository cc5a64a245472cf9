"""Which parameters make so little difference that a search can leave them alone."""

import numpy as np

from mvela.analysis.space_model import SpaceModel
from mvela.core.space import Layout

_LARGEST_EFFECT = 0.08  # of a whole range, in standard deviations of the warped costs
_LEAST_FIT = 0.6  # a model that explains little finds no effects, though there may be some


def idle_columns(model: SpaceModel) -> list[int]:
    """The parameters of the best trial that change the cost little under all the drawn functions.

    One that a rule depends on is never among them, since it decides where the others are searched.
    """
    if model.fit < _LEAST_FIT:
        return []
    best, ruled = model.masked[model.costs.argmin()], _in_rules(model.layout)
    idle = [
        column
        for column, profile in model.profiles.items()
        if np.ptp(profile.draws, axis=0).mean() < _LARGEST_EFFECT
        and model.layout.names[column] not in ruled
        and not np.isnan(best[column])
    ]
    # If the best trials lie on a plateau, a search must still be able to leave it.
    return idle if len(idle) < len(model.profiles) else []


def _in_rules(layout: Layout) -> set[str]:
    """The parameters that a condition or a forbidden clause looks at."""
    space = layout.space
    names = {name for name in space if space.children_of[name]}
    for clause in space.forbidden_clauses:
        for term in getattr(clause, "dlcs", [clause]):
            subjects = (getattr(term, role, None) for role in ("hyperparameter", "left", "right"))
            names |= {subject.name for subject in subjects if subject is not None}
    return names
