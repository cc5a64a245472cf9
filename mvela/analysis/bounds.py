"""Which bounds the optimum probably lies past.

A logistic model weighs the clues of each bound. `experiments/ranges/train.py` fits it to ranges
that were cut on purpose, and chooses its threshold by the false alarms on intact spaces.
"""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import rankdata

from mvela.analysis.space_model import SpaceModel
from mvela.core.space.limits import SIDES, Side, range_of

WEIGHTS_FILE = Path(__file__).with_name("bounds.json")
_LEAST_LEAD = 0.1  # which is 2 % of the standard deviation of the warped costs
Clues = dict[str, float]


def bounds_to_pass(model: SpaceModel) -> dict[int, Side]:
    """By column, the side on which the objective would probably go on improving."""
    weights = _weights()
    scores = [
        (sum(weight * clues[name] for name, weight in weights["clues"].items()), column, side)
        for column, side, clues in clues_of_bounds(model)
        if is_improving(clues)
    ]
    # If both sides of a range pass, the likelier one comes last and stays.
    return {column: side for score, column, side in sorted(scores) if score > weights["threshold"]}


def is_improving(clues: Clues) -> bool:
    """Trials may crowd a bound for no reason, so the cost must also be falling there."""
    return clues["slope"] > 0 and clues["lead"] > _LEAST_LEAD


def clues_of_bounds(model: SpaceModel) -> Iterator[tuple[int, Side, Clues]]:
    """Yield the column, the side and the clues of each bound of a numeric range."""
    positions = model.cube.positions(model.masked)
    for column, (rows, draws) in model.profiles.items():
        if range_of(model.layout.parameters[column]) is None:
            continue
        for end, side in enumerate(SIDES):
            # The trials run from the best, and the steps of the profile from this bound inwards.
            distances = np.abs(positions[rows, column] - end)
            rises = (draws[::-1] if end else draws) - draws[-end]
            nearness = np.average(distances, weights=np.exp(-np.arange(len(rows)) / 2))
            clues = {
                # The fall over the last tenth of the range, in its standard deviations.
                "slope": np.arcsinh(rises[1].mean() / (rises[1].std() + 1e-6)),
                # By how much, and in what share of the draws, the bound beats all the inner steps.
                "lead": np.arcsinh(5 * rises[2:].mean(axis=1).min()),
                "chance_best": (rises[2:].min(axis=0) > 0).mean(),
                # How near the best trials are to the bound, as such and compared with the others.
                "leaders_distance": np.log(nearness + 0.02),
                "leaders_rank": rankdata(distances)[:5].mean() / len(rows),
                # How far the best trial that has this parameter is behind the best of all.
                "branch_behind": np.log(model.merit[rows[0]] - model.merit.min() + 0.05),
                "trials": np.log(len(rows)),
                "parameters": np.log(model.layout.dimension),
                "fit": max(model.fit, 0.0),
            }
            yield column, side, {name: float(value) for name, value in clues.items()}


@cache
def _weights() -> dict[str, Any]:
    return json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
