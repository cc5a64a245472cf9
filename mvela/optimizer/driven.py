"""The optimizer of `optimize`, which can do more since mvela calls the objective itself."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from mvela.core.log_format import Header
from mvela.core.problem import Problem
from mvela.core.trials import CHECK, FINISHED, INTERRUPTED, Trial
from mvela.optimizer.identity import changed_value, code_digest, qualified_name
from mvela.optimizer.loop import Optimizer
from mvela.optimizer.result import Result


class DrivenOptimizer(Optimizer):
    """An optimizer whose trials mvela evaluates itself, so that it can batch and check them."""

    _shares_log = False  # it holds the log until it is closed

    def __init__(
        self, problem: Problem, budget: int | None, time_limit: float | None, **arguments: Any
    ) -> None:
        self._time_limit = time_limit
        self._objective = qualified_name(problem.objective)
        self._code = code_digest(problem.objective)
        self._set_aside: list[Trial] = []
        for name in ("name", "maximize", "metric", "constraints", "fidelity"):
            arguments[name] = getattr(problem, name)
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
        if self._goal.fidelity:
            return False  # the pruner needs the open ones
        if self._queued or self._spent < self._schedule.design_size:
            return True
        setup = self._schedule.sole_solver_at(self._spent)
        return setup is not None and self._proposer.can_ask_ahead(setup)

    def supervise(self, trial: Trial, restarts: bool) -> float | None:
        """Return the level that a running trial goes on to, or None to cut it short."""
        assert self._goal.fidelity is not None
        if trial.id not in self._running:  # a check, or a late word of a trial that was lost
            return self._goal.fidelity.highest
        started = time.perf_counter()
        level = None
        if not trial.intermediate_values or self._supervisor.may_go_on(trial, restarts):
            level = self._supervisor.next_level(trial) if restarts else trial.fidelity + 1
        self._overhead += time.perf_counter() - started
        return level

    def last_heard_of(self, trial: Trial) -> Trial:
        """A trial whose worker was lost, with its steps so far. It counts as a full evaluation."""
        return replace(self._supervisor.under_way.get(trial.id, trial), budget_used=1.0)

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
        self._set_interrupted_trainings_aside()
        result = self.result()
        if stop_reason == "outage":
            history = result.history.with_pruned()
            outage = [trial.outage for trial in history.records]
            self._set_aside[:0] = compress(history.records, outage)
            kept = history.take(np.logical_not(outage)).without_pruned()
            result = replace(result, history=replace(kept, left_out=result.history.left_out))
        elif stop_reason != "interrupted":
            stop_reason = result.stop_reason or stop_reason
        return replace(result, stop_reason=stop_reason, set_aside=tuple(self._set_aside))

    def close(self) -> None:
        if self._log:
            with suppress(OSError, ValueError):  # a write that failed has been reported already
                self._log.flush()
            self._log.release()

    def _header(self, name: str | None, warm_start: str | None) -> Header:
        return super()._header(name, warm_start)._replace(objective=self._objective)

    def _set_interrupted_trainings_aside(self) -> None:
        """Their steps are kept in the log, but cost no budget. `close` writes them."""
        while self._supervisor.under_way:
            trial = self._supervisor.under_way.popitem()[1]
            if trial.id in self._running:
                self._set_aside.append(replace(trial, state=INTERRUPTED, label=""))
                if self._log:
                    self._log.trials.append(self._set_aside[-1])
