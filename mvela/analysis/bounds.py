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
    """Trials may crowd a bound for no reason, so the cost must also fall towards it."""
    return clues["slope_z"] > 0


def clues_of_bounds(model: SpaceModel) -> Iterator[tuple[int, Side, Clues]]:
    """Yield the column, the side and the clues of each bound of a numeric range."""
    profiles, positions = model.profiles, model.cube.positions(model.masked)
    effects = {column: np.ptp(profile.draws.mean(axis=1)) for column, profile in profiles.items()}
    for column, profile in profiles.items():
        if range_of(model.layout.parameters[column]) is None:
            continue
        count = len(profile.rows)
        for end, side in enumerate(SIDES):
            # From here on, the trials run from the best, and the steps from this bound inwards.
            distances = np.abs(positions[profile.rows, column] - end)
            draws = profile.draws[::-1] if end else profile.draws
            rises = draws - draws[0]
            mean = rises.mean(axis=1)
            nearness = np.average(distances, weights=np.exp(-np.arange(count) / 2))
            chance = (rises[2:].min(axis=0) > 0).mean()
            clues = {
                "best_distance": np.log(distances[0] + 0.02),
                "leaders_distance": np.log(nearness + 0.02),
                "mean_distance": distances.mean(),
                "leaders_rank": rankdata(distances)[:5].mean() / count,
                "slope_z": np.arcsinh(mean[2] / (rises[2].std() + 1e-6)),
                "edge_slope_z": np.arcsinh(mean[1] / (rises[1].std() + 1e-6)),
                "slope_share": mean[2] / (effects[column] + 0.05),
                "lead": np.arcsinh(5 * mean[2:].min()),
                "chance_best": chance,
                "effect": np.log(effects[column] / (max(effects.values()) + 1e-9) + 0.05),
                "branch_behind": np.log(model.merit[profile.rows[0]] - model.merit.min() + 0.05),
                "trials": np.log(count),
                "parameters": np.log(model.layout.dimension),
                "fit": max(model.fit, 0.0),
                "noise": np.log(model.gp.kernel.noise),
            }
            yield column, side, {name: float(value) for name, value in clues.items()}


@cache
def _weights() -> dict[str, Any]:
    return json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
