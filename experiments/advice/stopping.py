"""Compare rules for stopping on stored histories, by the trials that each needs for a regret.

A rule is a matrix with a row for each threshold and a column for each history, which holds the
trial at which that history is stopped. A history that no threshold stops runs to its end.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from experiments.advice.cases import LENGTH, RUN

_RESAMPLES = 500


def stops_below(cases: pd.DataFrame, scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Stop at the first check point whose score is below the threshold. NaN never is."""
    table = cases.assign(score=scores).set_index([*RUN, "trials"])["score"].unstack()
    table[LENGTH] = -np.inf
    return table.columns.to_numpy()[(table.to_numpy() < thresholds[:, None, None]).argmax(axis=2)]


def stops_at_any_threshold(cases: pd.DataFrame, scores: np.ndarray) -> np.ndarray:
    return stops_below(cases, scores, np.nanquantile(scores, np.linspace(0, 1, 201)))


def simple_rules(regrets: np.ndarray) -> dict[str, np.ndarray]:
    """Every fixed budget, and every patience: a number of trials in a row without a new best."""
    trials = np.arange(1, LENGTH + 1)
    is_record = np.diff(regrets, prepend=np.inf) < 0
    waited = trials - np.maximum.accumulate(np.where(is_record, trials, 0), axis=1)
    waited[:, -1] = LENGTH
    return {
        "fixed budget": np.repeat(trials[:, None], len(regrets), axis=1),
        "patience": np.array([(waited >= patience).argmax(axis=1) + 1 for patience in trials]),
    }


def comparison(
    cases: pd.DataFrame, own: np.ndarray, rivals: dict[str, np.ndarray]
) -> Iterator[dict[str, Any]]:
    """For each rival, the trials of the stops `own` over those that it needs for their regret.

    Rivals get their best threshold for these very histories. Intervals resample the problems.
    """
    runs = cases.groupby(RUN)["regrets"].first()
    regrets, problems = np.stack(runs), pd.factorize(runs.index.get_level_values("problem"))[0]
    count = problems.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    weights = np.vstack([np.ones(count), draws])[:, problems]
    weights /= weights.sum(axis=1, keepdims=True)

    def means(stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean trials and the mean regret, each of shape (resamples, thresholds)."""
        return weights @ stops.T, weights @ regrets[np.arange(len(regrets)), stops - 1].T

    own_trials, own_regret = (mean[:, 0] for mean in means(own))
    for name, stops in (simple_rules(regrets) | rivals).items():
        needed = np.array(list(map(_trials_needed, *means(stops), own_regret)))
        ratios = own_trials / needed
        yield {
            "rival": name,
            "histories": len(regrets),
            "regret": own_regret[0],
            "regret_at_end": regrets[:, -1].mean(),
            "trials": own_trials[0],
            "rival_trials": needed[0],
            "ratio": ratios[0],
            "low": np.quantile(ratios[1:], 0.025),
            "high": np.quantile(ratios[1:], 0.975),
        }


def _trials_needed(trials: np.ndarray, regrets: np.ndarray, wanted: float) -> float:
    """The fewest mean trials at which a rule has the wanted regret, between its thresholds."""
    order = np.argsort(trials)
    trials, regrets = trials[order], np.minimum.accumulate(regrets[order])
    reached = int((regrets <= wanted + 1e-12).argmax())
    around = [reached, max(reached - 1, 0)]
    return float(np.interp(wanted, regrets[around], trials[around]))
