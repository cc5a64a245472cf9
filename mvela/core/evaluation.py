"""Calls to an objective that record a failure instead of raising it."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any, Protocol

import numpy as np

from mvela.core.goal import Fidelity, Goal
from mvela.core.steps import add_step, finish, prune
from mvela.core.trials import RUNNING, UNUSABLE_RESULT, Config, Trial, fail_trial


class Supervise(Protocol):
    def __call__(self, trial: Trial, restarts: bool, /) -> float | None:
        """Return the level that a running trial goes on to, or None to cut it short.

        `restarts` says that the objective trains afresh for each level, and so is no generator.
        """


class Evaluator:
    """What a worker needs of a problem. Calling it runs a trial, and fills in its result."""

    def __init__(self, objective: Callable[[Any], Any], vectorized: bool, goal: Goal) -> None:
        self.objective, self.vectorized, self.goal = objective, vectorized, goal
        self._is_generator = False  # it is known once the objective has returned one

    def __call__(self, trial: Trial, supervise: Supervise | None = None) -> Trial:
        """Without `supervise`, a problem with a fidelity is trained in full."""
        trial.seconds = 0.0
        if self.goal.fidelity is None:
            result = _timed(trial, self.call, dict(trial.config))  # the objective may change it
            return self.goal.end(trial, result, trial.seconds)
        return self._train(trial, self.goal.fidelity, supervise)

    def each(self, trials: Sequence[Trial]) -> Iterator[Trial]:
        """Run trials, in one call if the objective takes batches, and yield each as it ends."""
        if self.vectorized and len(trials) > 1 and self.goal.fidelity is None:
            started = time.perf_counter()
            try:
                results = self._call_batch([dict(trial.config) for trial in trials])
            except Exception:  # the single calls below find the rows at fault and save the others
                pass
            else:
                seconds = (time.perf_counter() - started) / len(trials)
                for trial, result in zip(trials, results, strict=True):
                    yield self.goal.end(trial, result, seconds)
                return
        yield from map(self, trials)

    def _train(self, trial: Trial, fidelity: Fidelity, supervise: Supervise | None) -> Trial:
        """Call the objective at ever higher levels, unless it turns out to be a generator."""
        while True:
            level: float | None = fidelity.highest
            if supervise and not self._is_generator:
                level = supervise(trial, True)
            if level is None:
                return prune(trial)
            result = _timed(trial, self.call, trial.config | {fidelity.name: level})
            if isinstance(result, Generator):
                self._is_generator = True
                if level == fidelity.highest:
                    return self._follow(result, trial, fidelity, supervise)
                result.close()  # it has not begun, and is made anew to plan for all its steps
            elif add_step(self.goal, trial, result, level).state != RUNNING:
                return trial
            elif level == fidelity.highest:
                return finish(self.goal, trial)

    def _follow(
        self, steps: Generator, trial: Trial, fidelity: Fidelity, supervise: Supervise | None
    ) -> Trial:
        """Take a generator's steps until it ends, fails or is cut short."""
        with closing(steps):  # also after Ctrl-C
            if not fidelity.is_whole:
                return fail_trial(
                    trial,
                    f"{UNUSABLE_RESULT} It is a generator, whose steps are counted from 1, so the "
                    f"levels of {fidelity.name!r} must be whole numbers.",
                )
            while trial.state == RUNNING:
                # It is resumed after its last step too, so that it can save its model.
                result, is_trained = _timed(trial, next, steps), trial.fidelity == fidelity.highest
                if isinstance(result, StopIteration):
                    finish(self.goal, trial, result.value)
                elif is_trained:
                    finish(self.goal, trial, result if isinstance(result, Exception) else None)
                elif add_step(self.goal, trial, result).state == RUNNING:
                    may_stop = trial.fidelity < fidelity.highest
                    if may_stop and supervise and supervise(trial, False) is None:
                        prune(trial)
            if isinstance(error := _timed(trial, type(steps).close, steps), Exception):
                self.goal.end(trial, error, trial.seconds)
        return trial

    def call(self, config: Config) -> Any:
        """What the objective returns for one configuration."""
        return self._call_batch([config])[0] if self.vectorized else self.objective(config)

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


def _timed(trial: Trial, call: Callable[[Any], Any], argument: Any) -> Any:
    """Return what a call returns or raises, and add its time to the trial's."""
    started = time.perf_counter()
    try:
        return call(argument)
    except Exception as error:
        return error
    finally:
        trial.seconds += time.perf_counter() - started


def _as_list(column: Any) -> list[Any]:
    return list(column) if isinstance(column, list | tuple) else np.ravel(column).tolist()
