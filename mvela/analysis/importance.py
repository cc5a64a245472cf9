"""What matters among good settings: each parameter's share of the variance in the best tenth."""

import numpy as np

from mvela.analysis.evidence import Measure
from mvela.analysis.space_model import SpaceModel
from mvela.analysis.variance_shares import main_effects

MEANING = "share of the variance among the best tenth of the space"
_POINTS, _FEWEST_POINTS, _MOST_BATCHES = 3000, 500, 20
_BINS = 6
_LEAST_FIT = 0.2  # below it, the shares were no better than equal ones


def importance_of(model: SpaceModel) -> tuple[Measure, ...]:
    """The mean share over the model's drawn functions, for each parameter that varies.

    Each function has its own best tenth among random points of the space. The largest share comes
    first. There are none if the model explains too little, or if hardly any point is legal.
    """
    points = _random_points(model)
    if model.fit < _LEAST_FIT or len(points) < _FEWEST_POINTS:
        return ()
    shares = []
    for costs in model.draws_at(points).T:
        best = np.argsort(costs)[: len(costs) // 10]
        effects = main_effects(points[best], costs[best], _BINS)
        if np.ptp(costs[best]) < 1e-9:  # one configuration fills a tenth of a small space
            effects = main_effects(points, costs, _BINS)
        if effects.sum() > 0:
            shares.append(effects / effects.sum())
    if not shares:
        return ()
    draws, parameters = np.transpose(shares), model.layout.parameters
    means = draws.mean(axis=1)
    return tuple(
        Measure.from_draws(parameters[column].name, MEANING, means[column], draws[column])
        for column in np.argsort(-means, kind="stable")
        if parameters[column].size > 1
    )


def _random_points(model: SpaceModel) -> np.ndarray:
    layout = model.layout
    points = np.empty((0, len(layout.names)))
    for _ in range(_MOST_BATCHES):
        drawn = layout.mask(layout.draw(model.rng.random((_POINTS, len(layout.names)))))
        points = np.vstack([points, drawn[~layout.is_forbidden(drawn)]])
        if len(points) >= _POINTS:
            break
    return points[:_POINTS]
