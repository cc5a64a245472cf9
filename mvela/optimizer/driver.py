"""Evaluate an optimizer's trials, here or on workers, until there is a reason to stop."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from mvela.core.all_failed import AllFailedError
from mvela.core.evaluation import Evaluator
from mvela.core.failures import is_hopeless
from mvela.core.trials import CHECK, FAILED, Trial, fail_trial
from mvela.optimizer.driven import DrivenOptimizer
from mvela.optimizer.outages import OutageWatch
from mvela.optimizer.result import Result
from mvela.optimizer.workers import Lost, Workers, result_of

Callback = Callable[[Trial, float], object]


_LARGEST_BATCH = 64  # so that a time limit holds, and an interruption loses little


class Driver:
    """Knows the reasons to stop that the optimizer does not: time, the callback and outages."""

    def __init__(
        self, optimizer: DrivenOptimizer, deadline: float, callback: Callback | None
    ) -> None:
        self._optimizer, self._deadline, self._callback = optimizer, deadline, callback
        so_far = optimizer.result()
        self._watch = OutageWatch(so_far.trials)
        # The errors of this call, for as long as the run has had no success of its own.
        is_unproven = _all_failed(so_far.history.records[so_far.warm_start_size :])
        self._first_errors: list[str] | None = [] if is_unproven else None
        self.stop_reason: str | None = None

    def run_here(self, evaluate: Evaluator) -> None:
        self._optimizer.check_objective(evaluate)
        while trial := self._next_trial(run_may_be_over=True):
            batch = [trial]
            for _ in range(_LARGEST_BATCH - 1 if evaluate.vectorized else 0):
                if not (self._optimizer.can_ask_ahead() and (further := self._ask())):
                    break
                batch.append(further)
            supervised = (evaluate(each, self._optimizer.supervise) for each in batch)
            results = evaluate.each(batch) if len(batch) > 1 else supervised
            # All of a batch is recorded before a callback gets the chance to raise.
            for ended in [self._record(each) for each in results]:
                self._call_back(ended)

    def run_on(self, pool: Workers) -> None:
        """Give each worker a new trial as soon as it is free, chosen from all results so far."""
        self._optimizer.check_objective(partial(self._evaluate_on, pool))
        try:
            while True:
                trial = pool.busy < pool.capacity() and self._next_trial(not pool.busy)
                if trial:
                    pool.submit(trial, (trial, False))
                elif not pool.busy:
                    return
                ended = self._next_ended(pool, wait=not trial)
                while ended:
                    self._call_back(self._record(ended))
                    ended = self._next_ended(pool, wait=False)
        finally:  # whatever ends the run, keep what has already been paid for
            for _ in range(pool.busy):
                with suppress(Exception, SystemExit):  # the first cause is the one to report
                    if (finished := pool.next_result(False)) and isinstance(finished[1], Trial):
                        self._record(finished[1])

    def conclude(self) -> Result:
        """End the run. If nothing has worked, resuming with a mended objective costs nothing."""
        trials = self._optimizer.history.records
        is_hopeless_run = self.stop_reason == "hopeless" or _all_failed(trials)
        if is_hopeless_run or self.stop_reason == "outage":
            self._optimizer.blame_outage(self._watch.streak)
        result = self._optimizer.final_result(self.stop_reason)
        if is_hopeless_run and len(result.history):
            raise AllFailedError(result.history)
        return result

    def _evaluate_on(self, pool: Workers, trial: Trial) -> Trial:
        ended = result_of(pool, trial)
        return fail_trial(trial, ended.message) if isinstance(ended, Lost) else ended

    def _next_ended(self, pool: Workers, wait: bool) -> Trial | None:
        while finished := pool.next_result(wait):
            (trial, is_second_try), result = finished
            if not isinstance(result, Lost):
                return result
            if is_second_try or not result.was_told_to_end:
                trial = self._optimizer.last_heard_of(trial)
                trial.seconds = result.seconds
                return fail_trial(trial, result.message)
            pool.submit(trial, (trial, True))  # if the whole job is ending, so will this process
        return None

    def _next_trial(self, run_may_be_over: bool) -> Trial | None:
        if self.stop_reason is None and time.monotonic() >= self._deadline:
            self.stop_reason = "time"
        if self.stop_reason:
            return None
        return self._check(False) or self._ask() or (self._check(True) if run_may_be_over else None)

    def _ask(self) -> Trial | None:
        if trial := self._optimizer.ask():
            self._watch.started(trial)
        return trial

    def _check(self, run_is_over: bool) -> Trial | None:
        if (worked := self._watch.trial_to_check(run_is_over)) is None:
            return None
        check = self._optimizer.check_of(worked)
        self._watch.started(check)
        return check

    def _record(self, trial: Trial) -> Trial:
        self._watch.ended(trial)
        self._optimizer.record(trial)
        if trial.state != FAILED:
            self._first_errors = None
        elif self._first_errors is not None:
            self._first_errors.append(trial.error or "")
            if is_hopeless(self._first_errors):
                self.stop_reason = "hopeless"
        if self._watch.is_outage:
            self.stop_reason = "outage"
        elif self.stop_reason == "hopeless" and self._first_errors is None:
            self.stop_reason = None  # a trial that was still under way has succeeded
        return trial

    def _call_back(self, trial: Trial) -> None:
        if self._callback and trial.proposer != CHECK:
            try:
                self._callback(trial.copy(), trial.value)
            except StopIteration:
                self.stop_reason = self.stop_reason or "callback"


def _all_failed(trials: Iterable[Trial]) -> bool:
    return all(trial.state == FAILED for trial in trials)
