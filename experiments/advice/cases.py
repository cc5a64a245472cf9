"""Cut stored histories at check points, and keep each cut's inputs and its future in work/.

python -m experiments.advice.cases training
python -m experiments.advice.cases held_out
"""

from collections.abc import Iterator
from typing import Any

import click
import numpy as np
import pandas as pd

import mvela
from experiments.advice.histories import HERE, History, histories, real_histories
from mvela.optimizer.stopping import is_check_point
from mvela.selection.forecast import Forecast, obstacle_to_forecast

LENGTH = 250  # of a history
CHECK_POINTS = [trials for trials in range(LENGTH) if is_check_point(trials)]
REAL_SUITES = {"training": "real_training", "held_out": "real_set_aside"}
RUN = ["problem", "solver"]  # the columns that name a history


def histories_of(part: str) -> Iterator[History]:
    for study in sorted(HERE.glob(f"surrogates_{part}*.toml")):
        yield from histories(study)
    yield from real_histories(REAL_SUITES[part])


def regrets_of(history: History, length: int = LENGTH) -> np.ndarray:
    """The regret after each trial. It stays as it is once a small space is used up."""
    regrets = (np.fmin.accumulate(history.sample.costs) - history.best_known) / history.spread
    return np.pad(np.nan_to_num(regrets, nan=1), (0, length - len(regrets)), mode="edge")


def case_of(history: History, trials: int, length: int = LENGTH) -> dict[str, Any]:
    """A withheld forecast has no inputs."""
    sample = history.sample.head(trials)
    case = {
        "problem": history.problem,
        "family": history.family,
        "solver": history.solver,
        "is_real": history.built is None,
        "trials": trials,
        "regrets": regrets_of(history, length),
        "true_noise": history.noise / history.spread,
    }
    if obstacle_to_forecast(sample):
        return case
    forecast = Forecast(sample)
    noise, within_noise = forecast.noise_among_best()
    features = mvela.analyze(sample)
    return case | {
        "shown_spread": forecast.spread / history.spread,
        "success_rate": forecast.success_rate,
        "noise": noise / history.spread,
        "within_noise": within_noise,
        **forecast.inputs,
        **{f"landscape.{name}": value for name, value in features.items()},
    }


def stored_cases(part: str) -> pd.DataFrame:
    return pd.read_parquet(HERE / "work" / f"{part}.parquet")


def gains_within(cases: pd.DataFrame, budget: int) -> np.ndarray:
    """What each case went on to gain, as a share of the true spread; NaN past the history's end."""
    regrets, trials = np.stack(cases["regrets"]), cases["trials"].to_numpy()
    rows, length = np.arange(len(cases)), regrets.shape[1]
    gains = regrets[rows, trials - 1] - regrets[rows, np.minimum(trials + budget, length) - 1]
    return np.where(trials + budget <= length, gains, np.nan)


@click.command()
@click.argument("part", type=click.Choice(list(REAL_SUITES)))
def main(part: str) -> None:
    cases = [
        case_of(history, trials)
        for history in histories_of(part)
        for trials in CHECK_POINTS
        if trials < len(history.sample)
    ]
    pd.DataFrame(cases).to_parquet(HERE / "work" / f"{part}.parquet")


if __name__ == "__main__":
    main()
