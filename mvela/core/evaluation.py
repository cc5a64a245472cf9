"""Calls to an objective that record a failure instead of raising it."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mvela.core.trials import Config, Trial, end_trial


@dataclass(frozen=True)
class Evaluator:
    """What a worker needs of a problem. Calling it runs a trial, and fills in its result."""

    objective: Callable[[Any], Any]
    vectorized: bool
    metric: str | None

    def __call__(self, trial: Trial) -> Trial:
        config, started = dict(trial.config), time.perf_counter()  # the objective may change it
        try:
            result = self._call_batch([config])[0] if self.vectorized else self.objective(config)
        except Exception as error:
            result = error
        return end_trial(trial, result, self.metric, time.perf_counter() - started)

    def each(self, trials: Sequence[Trial]) -> Iterator[Trial]:
        """Run trials, in one call if the objective takes batches, and yield each as it ends."""
        if self.vectorized and len(trials) > 1:
            started = time.perf_counter()
            try:
                results = self._call_batch([dict(trial.config) for trial in trials])
            except Exception:  # the single calls below find the rows at fault and save the others
                pass
            else:
                seconds = (time.perf_counter() - started) / len(trials)
                for trial, result in zip(trials, results, strict=True):
                    yield end_trial(trial, result, self.metric, seconds)
                return
        yield from map(self, trials)

    def _call_batch(self, configs: list[Config]) -> list[Any]:
        returned = self.objective(configs)
        if isinstance(returned, Mapping):  # a column for each metric
            rows = zip(*map(_as_list, returned.values()), strict=True)
            results = [dict(zip(returned, row, strict=True)) for row in rows]
        else:
            results = _as_list(returned)
        if len(results) != len(configs):
            raise ValueError(
                f"The vectorized objective gave {len(results)} values for {len(configs)} "
                "configurations."
            )
        return results


def _as_list(column: Any) -> list[Any]:
    return list(column) if isinstance(column, list | tuple) else np.ravel(column).tolist()
