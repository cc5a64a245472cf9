"""Run what a study still lacks, and say how far it is."""

import json
import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any

import pyarrow.dataset as ds

from mvela.core.text import counted, shortened
from mvela.optimizer.workers import Lost, check_workers, open_workers, result_of
from mvela.study import traces
from mvela.study.algorithms import changed_solver
from mvela.study.definition import CODE, Study
from mvela.study.dispatch import results_of
from mvela.study.execution import EditCheck, JobRunner
from mvela.study.store import Store
from mvela.study.tasks import Task, TaskRow, stable_hash

StudyLike = Study | str | PathLike[str]
_COLUMNS = ("task", "error", "seconds", "versions", "name", "failed_trials", "trial_error")


@dataclass(frozen=True)
class Status:
    """How far a study, or one shard of it, has come.

    Attributes
    ----------
    tasks, done : int
        How many tasks there are, and how many have a result.
    failed : dict
        The error of each task that has only failed so far. The next run tries these again.
    seconds_spent, seconds_left : float
        Of one core. What is left is estimated from the most similar finished tasks, and is NaN
        until there is one.
    seconds_to_wait : float
        During a run, what is left at the pace of the workers so far; else NaN.
    versions : list of dict
        Each set of library versions that has made results.
    failed_trials : int
        How many evaluations failed within the tasks that are done.
    commonest_trial_error : str or None
        The error that most of those had.

    Examples
    --------
    >>> import mvela
    >>> problems = {"source": "sklearn_task", "learner": "svm", "dataset": "wine"}
    >>> settings = {"problems": problems, "solvers": "random", "budgets": 3, "results": "results"}
    >>> mvela.study.status(mvela.study.Study.from_dict(settings)).failed
    {}
    """

    tasks: int
    done: int
    failed: dict[str, str]
    seconds_spent: float
    seconds_left: float
    seconds_to_wait: float
    versions: list[dict[str, str]]
    failed_trials: int
    commonest_trial_error: str | None

    @property
    def trial_failures(self) -> str:
        """A sentence on the failed trials, which is empty if there are none."""
        if not self.failed_trials:
            return ""
        cause = shortened(self.commonest_trial_error or "", 300)
        return f"{counted(self.failed_trials, 'trial')} failed in these tasks, most with: {cause}"


def run(
    study: StudyLike,
    *,
    workers: int | None = None,
    cluster: Any = None,
    shard: str | None = None,
    on_progress: Callable[[Status], object] | None = None,
) -> Status:
    """Carry out the tasks that have no result yet. It may be stopped and run again at any time.

    Parameters
    ----------
    study : path or Study
        A study file, or what `Study.from_dict` made.
    workers : int, optional
        The number of local processes; by default one for each core.
    cluster : str, Dask cluster or Dask client, optional
        Use these workers instead. A string is the scheduler's address.
    shard : str, optional
        "i/n" does only the i-th of n parts, counted from 1.
    on_progress : callable, optional
        Called with the status at the start and after each result.

    Returns
    -------
    Status
        How many tasks are done, and the error of each that failed.

    Examples
    --------
    >>> import mvela
    >>> problems = {"source": "sklearn_task", "learner": "svm", "dataset": "wine"}
    >>> settings = {"problems": problems, "solvers": "random", "budgets": 3, "results": "results"}
    >>> run(mvela.study.Study.from_dict(settings), workers=1).done
    1
    """
    check_workers(workers, cluster)
    study = Study.load(study)
    jobs, store = _jobs(study, shard), Store(study.folder)
    new_definitions = store.unrecorded(study.definitions)
    ledger = _Ledger(jobs, store)
    missing = [left for job in jobs if (left := [t for t in job if t.key in ledger.open])]
    report = on_progress or (lambda status: None)
    report(ledger.status())
    _check_edited_objectives(study, store, new_definitions, cluster)
    if missing:
        ledger.check_same_algorithms(missing, study)
        if cluster is None:  # a cluster's workers may have data and libraries that are not here
            study.check()
        store.record(new_definitions)
        runner = JobRunner(str(study.base), study.trial_timeout)
        try:
            with open_workers(runner, workers, cluster, threads=1) as pool:
                for rows in results_of(missing, pool):
                    store.add(rows)
                    ledger.enter(rows)
                    report(ledger.status())
        finally:
            store.merge()
    return ledger.status()


def status(study: StudyLike, *, shard: str | None = None) -> Status:
    """Count a study's tasks and estimate the time left. It is safe while the study runs.

    Parameters
    ----------
    study : path or Study
        A study file, or what `Study.from_dict` made.
    shard : str, optional
        "i/n" counts only the i-th of n parts.

    Returns
    -------
    Status

    Examples
    --------
    >>> import mvela
    >>> problems = {"source": "sklearn_task", "learner": "svm", "dataset": "wine"}
    >>> settings = {"problems": problems, "solvers": "random", "budgets": 3, "results": "results"}
    >>> found = status(mvela.study.Study.from_dict(settings | {"seeds": 4}))
    >>> found.done, found.tasks
    (0, 4)
    """
    study = Study.load(study)
    store = Store(study.folder)
    store.unrecorded(study.definitions)
    return _Ledger(_jobs(study, shard), store).status()


def _check_edited_objectives(
    study: Study, store: Store, new_definitions: dict[str, Any], cluster: Any
) -> None:
    """Refuse a problem whose objective has been edited, and no longer gives its stored values.

    It is evaluated as the study's tasks are: on a worker, and within `trial_timeout`.
    """
    specs = {spec.name: spec for spec in study.seeds}
    edited = {key: name for key, name in new_definitions.items() if key.startswith(CODE)}
    has_trials = ds.field("error").is_null() & ds.field("codes").is_valid()
    with_results = set(store.read(["problem"])["problem"].to_pylist()) if edited else set()
    if not (edited := {key: name for key, name in edited.items() if name in with_results}):
        return
    runner = JobRunner(str(study.base), study.trial_timeout)
    with open_workers(runner, 1, cluster, threads=1) as pool:
        for key, name in edited.items():
            if not (rows := store.read(traces.COLUMNS, has_trials & (ds.field("problem") == name))):
                continue
            change = result_of(pool, EditCheck(specs[name], rows.slice(0, 1).to_pylist()[0]))
            if isinstance(change, Lost):
                raise ChildProcessError(f"Cannot check the edited {name}. {change.message}")
            if change:
                raise ValueError(
                    f"The objective of {name} has been edited: {change}. Give the problem a new "
                    "argument, such as version = 2, or set `results` to another folder."
                )
            store.record({key: name})


def _jobs(study: Study, shard: str | None) -> list[list[Task]]:
    """Mixed, so that shards are even, and the first results give an estimate for all."""
    match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", "1/1" if shard is None else str(shard))
    if match is None or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError(f'shard must be like "3/8", with parts counted from 1; got {shard!r}.')
    jobs = sorted(study.jobs(), key=lambda job: stable_hash(job[0].key))
    return jobs[int(match[1]) - 1 :: int(match[2])]


class _Ledger:
    """Counts tasks, and times them by their kind."""

    def __init__(self, jobs: list[list[Task]], store: Store) -> None:
        self.open = {task.key: _kinds(task) for job in jobs for task in job}
        self._tasks = len(self.open)
        self._left = Counter(self.open.values())
        self._timed: dict[Any, list[float]] = defaultdict(lambda: [0.0, 0])
        self._failed: dict[str, str] = {}
        self._versions: dict[str, set[str]] = defaultdict(set)  # with the names that they ran
        self._trial_errors: Counter[str] = Counter()
        self.enter(store.read(_COLUMNS).to_pylist())
        self._started, self._spent_before = time.monotonic(), self._timed[()][0]

    def enter(self, rows: Iterable[TaskRow]) -> None:
        for row in rows:
            if row["task"] not in self.open:
                continue
            if row.get("error"):
                self._failed[row["task"]] = row["error"]
                continue
            self._failed.pop(row["task"], None)
            self._versions[row["versions"]].add(row["name"])
            if row.get("failed_trials"):
                self._trial_errors[row["trial_error"]] += int(row["failed_trials"])
            kinds = self.open.pop(row["task"])
            self._left[kinds] -= 1
            for kind in kinds:
                self._timed[kind][0] += row["seconds"]
                self._timed[kind][1] += 1

    def status(self) -> Status:
        spent, waited = self._timed[()][0], time.monotonic() - self._started
        left = sum(count * self._mean(kinds) for kinds, count in self._left.items() if count)
        return Status(
            tasks=self._tasks,
            done=self._tasks - len(self.open),
            failed=dict(self._failed),
            seconds_spent=spent,
            seconds_left=left,
            seconds_to_wait=left * waited / (spent - self._spent_before or math.nan),
            versions=[json.loads(text) for text in sorted(self._versions)],
            failed_trials=self._trial_errors.total(),
            commonest_trial_error=next((e for e, _ in self._trial_errors.most_common(1)), None),
        )

    def check_same_algorithms(self, missing: list[list[Task]], study: Study) -> None:
        """Refuse to add to the results of a solver whose method has changed since."""
        to_run = {task.name for job in missing for task in job}
        for versions, names in self._versions.items():
            for name in sorted(names & to_run):
                own = [study.solvers[name].solver] if name in study.solvers else []
                if changed := changed_solver([*own, *study.histories], versions):
                    raise ValueError(
                        f"The results of {name} in {study.folder} were made by another version of "
                        f"{changed}, and more runs would mix the two. Give the solver a new name, "
                        "or set `results` to another folder. The stored results still open."
                    )

    def _mean(self, kinds: tuple[Any, ...]) -> float:
        timed = (self._timed[kind] for kind in kinds)
        return next((seconds / count for seconds, count in timed if count), math.nan)


def _kinds(task: Task) -> tuple[Any, ...]:
    """The sets of tasks that this one is in, from the narrowest to all."""
    method = (task.kind, task.name, task.budget)
    return (*method, task.problem.scenario), method, ()
