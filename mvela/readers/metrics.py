"""Any metric that a tool kept with its trials may serve as the objective."""

import math
from typing import Any

from mvela.core.trials import FINISHED, Trial
from mvela.readers.runs import Request, choose


def choose_objective(request: Request, optimised: list[str], trials: list[Trial]) -> str:
    """Return the metric that was asked for, or else the one that the tool optimised."""
    names = dict.fromkeys(optimised)
    if request.objective is not None:
        for trial in trials:
            names.update((name, None) for name, entry in trial.metrics.items() if _is_real(entry))
    return choose("objective", "objective", request.objective, names)


def take_values_from(metric: str, trials: list[Trial]) -> None:
    """Replace each value by a metric, and drop the learning curve, which was that of the value."""
    for trial in trials:
        entry = trial.metrics.get(metric, math.nan)
        trial.value = float(entry) if trial.state == FINISHED and _is_real(entry) else math.nan
        trial.intermediate_values = ()


def _is_real(entry: Any) -> bool:
    return isinstance(entry, int | float)
