"""Evaluate an optimizer's trials, here or on workers, until there is a reason to stop."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from mvela.core.evaluation import Evaluator
from mvela.core.failures import is_hopeless
from mvela.core.problem import Problem
from mvela.core.samples import AllFailedError
from mvela.core.trials import CHECK, FINISHED, Trial, fail_trial
from mvela.optimizer.identity import changed_value, code_digest, qualified_name
from mvela.optimizer.loop import Optimizer
from mvela.optimizer.outages import OutageWatch
from mvela.optimizer.result import Result
from mvela.optimizer.workers import Lost, Workers

Callback = Callable[[Trial, float], object]


_LARGEST_BATCH = 64  # so that a time limit holds, and an interruption loses little


class DrivenOptimizer(Optimizer):
    """An optimizer whose trials mvela evaluates itself, so that it can batch and check them."""

    def __init__(self, problem: Problem, budget: int | None, **arguments: Any) -> None:
        self._objective = qualified_name(problem.objective)
        self._code = code_digest(problem.objective)
        self._set_aside: list[Trial] = []
        arguments.update(maximize=problem.maximize, metric=problem.metric, name=problem.name)
        super().__init__(problem.space, budget, **arguments)

    def check_objective(self, evaluate: Callable[[Trial], Trial]) -> None:
        """Refuse to resume if the objective's code was edited, and now gives other values."""
        if self._log is None or self._log.header.code == self._code:
            return

        def recorded(trial: Trial) -> Trial:
            self.record(check := evaluate(self.check_of(trial)))
            return check

        may_tell = self._log.header.code is not None and not self._noisy
        if may_tell and (change := changed_value(self._log.resumed.trials, recorded)):
            raise ValueError(
                f"Cannot continue the log: the objective has been edited, and {change}. Name a new "
                "log; to learn from this one's trials, pass them as an earlier run."
            )
        self._log.header = self._log.header._replace(code=self._code)
        self._log.rewrite()

    def can_ask_ahead(self) -> bool:
        """Whether the next trial would be no better for waiting on the open ones."""
        if self._queued or self._spent < self._schedule.design_size:
            return True
        setup = self._schedule.sole_solver_at(self._spent)
        return setup is not None and self._proposer.can_ask_ahead(setup)

    def check_of(self, trial: Trial) -> Trial:
        return Trial(next(self._ids), dict(trial.config), proposer=CHECK)

    def record(self, trial: Trial) -> None:
        if trial.proposer != CHECK:
            return super().record(trial)
        trial.outage = trial.state != FINISHED
        self._set_aside.append(trial)
        return self._write(trial)

    def blame_outage(self, failures: list[Trial]) -> None:
        """Mark failures that say nothing of their configurations, so that resuming forgets them."""
        for trial in failures:
            trial.outage = True
        if self._log and failures:
            self._log.rewrite()

    def final_result(self, stop_reason: str | None) -> Result:
        result = self.result()
        if stop_reason == "outage":
            history, outage = result.history, [trial.outage for trial in result.history.records]
            self._set_aside[:0] = compress(history.records, outage)
            kept = replace(history.take(np.logical_not(outage)), left_out=history.left_out)
            result = replace(result, history=kept)
        elif stop_reason != "interrupted":
            stop_reason = result.stop_reason or stop_reason
        return replace(result, stop_reason=stop_reason, set_aside=tuple(self._set_aside))

    def close(self) -> None:
        if self._log:
            with suppress(OSError, ValueError):  # a write that failed has been reported already
                self._log.flush()
            self._log.release()


class Driver:
    """Knows the reasons to stop that the optimizer does not: time, the callback and outages."""

    def __init__(
        self, optimizer: DrivenOptimizer, deadline: float, callback: Callback | None
    ) -> None:
        self._optimizer, self._deadline, self._callback = optimizer, deadline, callback
        so_far = optimizer.result()
        self._watch = OutageWatch(so_far.history.trials)
        # The errors of this call, for as long as the run has had no success of its own.
        is_unproven = so_far.history.failed[so_far.warm_start_size :].all()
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
            # All of a batch is recorded before a callback gets the chance to raise.
            for ended in [self._record(each) for each in evaluate.each(batch)]:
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
        is_hopeless_run = self.stop_reason == "hopeless" or self._optimizer.history.failed.all()
        if is_hopeless_run or self.stop_reason == "outage":
            self._optimizer.blame_outage(self._watch.streak)
        result = self._optimizer.final_result(self.stop_reason)
        if is_hopeless_run and len(result.history):
            raise AllFailedError(result.history)
        return result

    def _evaluate_on(self, pool: Workers, trial: Trial) -> Trial:
        pool.submit(trial, (trial, False))
        while not (ended := self._next_ended(pool, wait=True)):
            pass
        return ended

    def _next_ended(self, pool: Workers, wait: bool) -> Trial | None:
        while finished := pool.next_result(wait):
            (trial, is_second_try), result = finished
            if not isinstance(result, Lost):
                return result
            if is_second_try or not result.was_told_to_end:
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
        if trial.state == FINISHED:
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
