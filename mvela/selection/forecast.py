"""What more trials of the same search will gain, and whether noise hides the best trial."""

import math
from functools import cached_property

import numpy as np

from mvela.analysis import expectation, progress
from mvela.analysis.survey import MIN_TRIALS
from mvela.core.samples import Sample
from mvela.core.text import counted, listing
from mvela.core.trials import PRUNED
from mvela.selection import gain_model

INTERVAL = (0.1, 0.5, 0.9)
# Without repeated runs, noise is claimed only if it makes up so much of the variance among the
# better trials, and so much of the spread. Below that, a smooth function's fine detail passes too.
_NOISE_SHARE, _NOTICEABLE_NOISE = 0.1, 0.005
_FEWEST_WITHIN_NOISE = 3
_SPREAD_CORRECTIONS = (0.5, 5)  # the smallest and the largest factor


class Forecast:
    """The forecast for one history, which `obstacle_to_forecast` must have passed.

    Only successful trials enter it. Failed and infeasible ones shrink the budget by their share
    among the later half of the trials.
    """

    def __init__(self, sample: Sample, seed: int = 0) -> None:
        succeeded = ~(sample.failed | sample.penalized)
        later = succeeded[len(sample) // 2 :]
        self.success_rate = float(later.sum() + 1) / (len(later) + 1)
        self.successes, self._seed = sample.take(succeeded), seed
        self._gaps, self.spread = progress.gaps_and_spread(self.successes)

    @cached_property
    def inputs(self) -> dict[str, float]:
        trials, gaps = self.successes, self._gaps
        groups = {
            "progress": progress.progress_inputs(trials, gaps, self.spread),
            "search": progress.search_inputs(trials, gaps),
            "model": expectation.inputs_from_all_trials(trials, gaps, self._seed),
            "local_model": expectation.inputs_from_better_trials(trials, gaps, self._seed),
        }
        return {
            f"{group}.{name}": float(value)
            for group, inputs in groups.items()
            for name, value in inputs.items()
        }

    def gain(self, budget: int) -> tuple[float, float, float]:
        """The quantiles `INTERVAL` of the improvement within a budget, in the user's units."""
        chances = self._chances(budget * self.success_rate)[gain_model.SHOWN_SPREAD]
        low, median, high = (gain_model.quantiles_of(chances, INTERVAL) * self.spread).tolist()
        return low, median, high

    def chance_of_worthwhile_gain(self, budget: int) -> float:
        chances = self._chances(budget * self.success_rate)[gain_model.TRUE_SPREAD]
        return chances[gain_model.LEVELS == expectation.WORTHWHILE].item()

    def worthwhile_gain(self, budget: int) -> float:
        """The gain in the user's units that has the chance of a worthwhile one.

        That corrects the spread of the first trials, which is too small if they were well chosen.
        """
        share = 1 - self.chance_of_worthwhile_gain(budget)
        chances = self._chances(budget * self.success_rate)[gain_model.SHOWN_SPREAD]
        [level] = gain_model.quantiles_of(chances, (share,))
        lowest, highest = expectation.WORTHWHILE * np.array(_SPREAD_CORRECTIONS)
        return float(np.clip(level, lowest, highest)) * self.spread

    def expected_gain(self, successes: int) -> float:
        """The mean improvement within so many successful trials, as a share of the true spread."""
        return float(gain_model.mean_of(self._chances(successes)[gain_model.TRUE_SPREAD]))

    def noise_among_best(self) -> tuple[float, int]:
        """The noise's standard deviation, and how many trials lie within twice that of the best.

        It is what the model of the better trials cannot explain. Unless that is clear, this
        returns NaN and 0.
        """
        noise = 10 ** self.inputs["local_model.noise"]
        share = 10 ** self.inputs["local_model.noise_share"]
        within = int((self._gaps <= 2 * noise).sum())
        if share < _NOISE_SHARE or noise < _NOTICEABLE_NOISE or within < _FEWEST_WITHIN_NOISE:
            return math.nan, 0
        return noise * self.spread, within

    def _chances(self, successes: float) -> np.ndarray:
        model = gain_model.shipped_model()
        row = np.array([[self.inputs[name] for name in model.inputs]])
        return model.chances(row, successes)[0]


def obstacle_to_forecast(sample: Sample) -> str | None:
    """Why a history is unlike those on which the forecast was tested, in a sentence; else None."""
    successes = sample.take(~(sample.failed | sample.penalized))
    if sample.other_objectives:
        return "The run has several objectives, so the gain in one of them says too little."
    if cut_short := count_cut_short(sample):
        return (
            f"{counted(cut_short, 'trial')} stopped short of full training, and the forecast is "
            "only tested on searches that train every trial fully."
        )
    if len(successes) < MIN_TRIALS:
        return f"It takes {MIN_TRIALS} successful trials, and there are {len(successes)}."
    if _is_sorted(successes.values) and successes.values[0] == successes.values[-1]:
        return "All values are equal, so there is no progress to go by."
    if _is_sorted(successes.values) and len(np.unique(successes.values)) > 3:
        return "The trials are sorted by their value, so the progress of the search is unknown."
    columns = zip(sample.layout.names, successes.masked.T, strict=True)
    swept = [name for name, codes in columns if _is_sorted(codes) and _changes_late(codes)]
    if swept:
        return (
            f"The trials are in the order of {listing(swept, 3)}, as in a grid, so the earlier "
            "ones do not show what later ones will bring."
        )
    return None


def count_cut_short(sample: Sample) -> int:
    """The trials that were pruned, or that a reader left out for their lower fidelity."""
    reasons = (reason for reason in sample.left_out if reason.startswith((PRUNED, "at another ")))
    return sum(sample.left_out[reason] for reason in reasons) + sum(
        trial.state == PRUNED for trial in sample.records
    )


def _is_sorted(numbers: np.ndarray) -> bool:
    return bool(np.all(numbers[1:] >= numbers[:-1]) or np.all(numbers[1:] <= numbers[:-1]))


def _changes_late(codes: np.ndarray) -> bool:
    """A solver may settle on a value during its opening, but a sweep keeps moving after it."""
    return bool(codes[progress.OPENING // 2] != codes[-1])
