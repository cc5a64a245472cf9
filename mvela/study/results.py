"""A study's stored results as tables."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds

from mvela.core import checks
from mvela.core.samples import Sample
from mvela.selection import Cases, measures
from mvela.study import progress, traces
from mvela.study.cases import CELL, CaseMaker
from mvela.study.definition import Study
from mvela.study.running import StudyLike
from mvela.study.store import Store
from mvela.study.tasks import FEATURES, REFERENCE, RUN, Budget, TaskRow

RUN_LENGTHS = {"ert": measures.ert, "capped_run_length": measures.capped_run_length}
MEASURES = ("regret", *RUN_LENGTHS)
_COLUMNS = [
    *CELL,
    "task",
    "kind",
    "name",
    "seed",
    "dimension",
    "evaluations",
    "maximize",
    "seconds",
]
_OPENING = 5  # trials with which each solver explores, standing in for a random sample


def collect(study: StudyLike) -> "Results":
    """Read the finished tasks of a study. It need not be complete.

    Parameters
    ----------
    study : path or Study
        A study file, or what `Study.from_dict` made.

    Returns
    -------
    Results

    Examples
    --------
    >>> import mvela
    >>> problems = {"source": "sklearn_task", "learner": "svm", "dataset": "wine"}
    >>> settings = {"problems": problems, "solvers": "random", "budgets": 3, "results": "results"}
    >>> study = mvela.study.Study.from_dict(settings)
    >>> status = mvela.study.run(study, workers=1)
    >>> collect(study)
    Results(1 of 1 tasks)
    """
    return Results(Study.load(study))


class Results:
    """The finished tasks of a study, as tables. `mvela.study.collect` makes one.

    Parameters
    ----------
    study : Study
        It is kept under this name.

    Attributes
    ----------
    runs : DataFrame
        One row a run, with its best value, regret, run length and whether it reached the target.
        With several objectives the value is the hypervolume, as a share of that of all runs.
    problems : DataFrame
        For each problem its labels, and the best known and the typical cost, which scale regret.
        A cost is a value, signed so that lower is better.

    Examples
    --------
    >>> import mvela
    >>> problems = {"source": "sklearn_task", "learner": "svm", "dataset": "wine"}
    >>> settings = {"problems": problems, "solvers": "random", "budgets": 3, "results": "results"}
    >>> study = mvela.study.Study.from_dict(settings)
    >>> status = mvela.study.run(study, workers=1)
    >>> results = Results(study)
    >>> results.runs[["solver", "regret"]].to_dict("records")
    [{'solver': 'random', 'regret': 0.0}]
    >>> len(results.trace(results.runs["problem"].iloc[0], "random"))
    3
    """

    def __init__(self, study: Study) -> None:
        self.study, self._store = study, Store(study.folder)
        self._specs = {spec.name: spec for spec in study.seeds}
        self._store.unrecorded(study.definitions)
        columns = [
            *_COLUMNS,
            "values",
            "budget_used",
            "all_costs",
            "feature_names",
            "feature_values",
        ]
        stored = self._store.read(columns, ds.field("error").is_null())
        tasks = stored.select(_COLUMNS).to_pandas()
        order = {task.key: place for place, job in enumerate(study.jobs()) for task in job}
        tasks = tasks[[key in order for key in tasks["task"].tolist()]].drop_duplicates("task")
        if tasks.empty:
            raise ValueError(f"{study.folder} has no results of this study yet; run it first.")
        tasks = tasks.assign(place=tasks["task"].map(order)).sort_values(["place", "name"])
        self._tasks = tasks.drop(columns="place")  # indexed by the row in `stored`
        self._feature_lists = stored.select(["feature_names", "feature_values"])
        values, signs = list(_arrays(stored["values"])), np.where(tasks["maximize"], -1.0, 1.0)
        self._costs = {
            row: sign * values[row] for row, sign in zip(tasks.index, signs, strict=True)
        }
        self._all_costs = list(_arrays(stored["all_costs"]))
        self.problems = self._describe_problems()
        budget_used = list(_arrays(stored["budget_used"]))
        for row in (row for row in tasks.index if len(budget_used[row])):
            self._costs[row] = progress.by_evaluation(self._costs[row], budget_used[row])

    def __repr__(self) -> str:
        return f"Results({len(self._tasks):,} of {len(self.study):,} tasks)"

    @cached_property
    def runs(self) -> pd.DataFrame:
        runs = self._of_kind(RUN).rename(columns={"name": "solver"})
        lengths: dict[int, tuple[int, bool]] = {}
        for rows in runs.groupby(CELL).groups.values():
            pooled = np.concatenate([self._costs[row] for row in rows])
            is_hopeless = np.isnan(pooled).all()  # no trial is feasible
            target = np.nan if is_hopeless else np.nanquantile(pooled, measures.THESIS_QUANTILE)
            lengths |= {row: measures.run_length(self._costs[row], target) for row in rows}
        best = self._best_costs(runs.index)
        return runs.assign(
            best_value=np.where(runs["maximize"], -best, best),
            regret=self._regrets(runs["problem"], best),
            run_length=[lengths[row][0] for row in runs.index],
            solved=[lengths[row][1] for row in runs.index],
        ).drop(columns=["task", "kind"])

    def regrets(self, evaluations: Any) -> np.ndarray:
        """Give each run's regret after some numbers of evaluations.

        Parameters
        ----------
        evaluations : array of int
            A list for all runs, or a matrix with a row for each.

        Returns
        -------
        ndarray of shape (runs, numbers)
            In the order of the table `runs`.
        """
        wanted = np.broadcast_to(evaluations, (len(self.runs), np.shape(evaluations)[-1]))
        found = np.empty(wanted.shape)
        for place, row in enumerate(self.runs.index):
            so_far = np.fmin.accumulate(np.append(np.nan, self._costs[row]))
            found[place] = so_far.take(wanted[place], mode="clip")
        return self._regrets(self.runs["problem"], found)

    def costs(
        self, measure: str = "regret", *, budget: Any = None, seeds: Any = None
    ) -> pd.DataFrame:
        """Each solver's cost over its runs, for each problem and budget that all have run on.

        Parameters
        ----------
        measure : {"regret", "ert", "capped_run_length"}
            The mean regret, the expected running time, or the mean run length up to the budget.
        budget : int or str, optional
            Use only this one of the study's budgets.
        seeds : list of int, optional
            Use only these runs.

        Returns
        -------
        DataFrame
            A row for each problem and budget, and a column for each solver.
        """
        checks.one_of("measure", measure, MEASURES)
        runs = self.runs if seeds is None else self.runs[self.runs["seed"].isin(seeds)]
        runs = runs if budget is None else runs[runs["budget"] == self.budget(budget)]
        cells = runs.groupby([*CELL, "solver"], sort=False)
        costs = cells["regret"].mean()
        if measure in RUN_LENGTHS:
            lengths, solved, budgets = runs[["run_length", "solved", "evaluations"]].to_numpy(int).T
            found = {
                cell: min(
                    RUN_LENGTHS[measure](lengths[rows], solved[rows]),
                    measures.unsolved_penalty(budgets[rows[0]], len(rows)),
                )
                for cell, rows in cells.indices.items()
            }
            costs = pd.Series([found[cell] for cell in costs.index], costs.index, float)
        return costs.unstack("solver").reindex(columns=list(self.study.solvers)).dropna()

    def designs(self, recipe: str) -> pd.DataFrame:
        """List the designs or histories that a recipe's features were computed on.

        Parameters
        ----------
        recipe : str
            Its name in the study.

        Returns
        -------
        DataFrame
            One row for each, with its number of `trials` and its own `regret`.
        """
        checks.one_of("recipe", recipe, self.study.recipes)
        designs = self._of_kind(FEATURES).query("name == @recipe")
        return designs.assign(
            trials=[len(self._costs[row]) for row in designs.index],
            regret=self._regrets(designs["problem"], self._best_costs(designs.index)),
        )

    def features(self, recipe: str) -> pd.DataFrame:
        """Give the features that a recipe computed.

        Parameters
        ----------
        recipe : str
            Its name in the study.

        Returns
        -------
        DataFrame
            One row for each problem, budget and seed.
        """
        designs = self.designs(recipe)
        lists = self._feature_lists.take(designs.index.to_numpy()).to_pydict().values()
        rows = [dict(zip(*row, strict=True)) for row in zip(*lists, strict=True)]
        return pd.DataFrame(rows, pd.MultiIndex.from_frame(designs[[*CELL, "seed"]]), dtype=float)

    def cases(self, recipe: str, measure: str = "regret", *, budget: Any = None) -> Cases:
        """Each design's features with its problem's costs, to train and validate selectors on.

        A design is charged to the selector. Run lengths grow by its size. For regret the solver
        has that much less budget, and the design's own best value counts.

        In a study with histories a case is a history, and its costs are the regrets of the runs
        that continue it: once at their end and once halfway there.

        Parameters
        ----------
        recipe : str
            Its name in the study.
        measure : {"regret", "ert", "capped_run_length"}
            What a solver costs.
        budget : int or str, optional
            Use only this one of the study's budgets.

        Returns
        -------
        Cases
            With a cost for each solver in the study's `portfolio`.
        """
        maker = CaseMaker(self.runs, self.problems, self.regrets, list(self.study.portfolio))
        features = self.features(recipe)
        if not self.study.histories:
            costs = self.costs(measure, budget=budget)
            return maker.after_designs(self.designs(recipe), features, costs, measure)
        checks.one_of("measure for a study with histories", measure, ["regret"])
        if budget is not None:
            features = features[features.index.isin([self.budget(budget)], level="budget")]
        return maker.after_histories(features)

    def trace(self, problem: str, name: str, seed: int = 0, budget: Any = None) -> pd.DataFrame:
        """Give every trial of one run or design, also of one that failed.

        Parameters
        ----------
        problem, name : str
            The problem and the solver or recipe, as the table `runs` names them.
        seed : int
            The seed of the task.
        budget : int or str, optional
            One of the study's budgets; by default the last.

        Returns
        -------
        DataFrame
            One row a trial, with its parameters, value and metrics. Choices are given as text.
        """
        return traces.as_table(self._stored_trials(problem, name, seed, budget))

    def sample(self, problem: str, name: str, seed: int = 0, budget: Any = None) -> Sample:
        """Give the trials of one run or design, for which the problem is made again.

        Parameters
        ----------
        problem, name : str
            The problem and the solver or recipe, as the table `runs` names them.
        seed : int
            The seed of the task.
        budget : int or str, optional
            One of the study's budgets; by default the last.

        Returns
        -------
        Sample
            To analyse, or to use as a warm start.
        """
        row = self._stored_trials(problem, name, seed, budget)
        return traces.as_sample(row, self._specs[problem].build())

    def budget(self, budget: Any = None) -> str:
        """Spell a budget as the tables do.

        Parameters
        ----------
        budget : int or str, optional
            One of the study's budgets; by default the last.

        Returns
        -------
        str
            Such as "100" or "50 D".
        """
        label = str(self.study.budgets[-1] if budget is None else Budget.of(budget))
        checks.one_of("budget", label, list(map(str, self.study.budgets)))
        return label

    def _stored_trials(self, problem: str, name: str, seed: int, budget: Any) -> TaskRow:
        # With histories, the seed has fixed the budget.
        label = None if self.study.histories else self.budget(budget)
        keys = [
            task.key
            for job in self.study.jobs()
            for task in job
            if (task.problem.name, task.name, task.seed) == (problem, name, seed)
            and label in (None, str(task.budget))
        ]
        where = ds.field("task").isin(pa.array(keys, pa.string())) & ds.field("codes").is_valid()
        if not (rows := self._store.read([*traces.COLUMNS, "error"], where).to_pylist()):
            raise ValueError(f"There are no trials of {name!r} on {problem!r} with seed {seed}.")
        return min(rows, key=lambda row: bool(row["error"]))

    def _of_kind(self, kind: str) -> pd.DataFrame:
        tasks = self._tasks[self._tasks["kind"] == kind]
        return tasks.join(self.problems[["scenario", "dataset"]], on="problem")

    def _describe_problems(self) -> pd.DataFrame:
        """This also gives the runs with several objectives their costs, which need all runs."""
        tasks, specs = self._tasks, self._specs
        searching = [name for name, m in self.study.solvers.items() if m.solver != "random"]
        is_random = ((tasks["kind"] != RUN) | ~tasks["name"].isin(searching)).to_numpy()
        is_random = is_random & (not self.study.histories)
        is_reference, rows = (tasks["kind"] == REFERENCE).to_numpy(), {}
        for problem, places in tasks.groupby("problem", sort=False).indices.items():
            stored = tasks.index[places]
            has_front = len(self._all_costs[stored[0]]) > 0
            every = [
                self._all_costs[row].reshape(len(self._costs[row]), -1)
                if has_front
                else self._costs[row]
                for row in stored
            ]
            source = is_reference[places] if is_reference[places].any() else is_random[places]
            random = [every[i] for i in np.flatnonzero(source)] or [c[:_OPENING] for c in every]
            pooled = np.concatenate(random)
            if has_front:
                shares = progress.hypervolume_shares(every, pooled)
                self._costs |= {row: -share for row, share in zip(stored, shares, strict=True)}
                tasks.loc[stored, "maximize"] = True
                best_known, typical = -1.0, 0.0
            else:
                pooled = pooled[~np.isnan(pooled)]
                best_known = np.fmin.reduce(np.concatenate(every))
                typical = np.median(pooled) if len(pooled) else np.nan
            rows[problem] = {
                "scenario": specs[problem].scenario,
                "dataset": specs[problem].dataset,
                "best_known": best_known,
                "typical": typical,
            }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("problem")

    def _best_costs(self, rows: pd.Index) -> np.ndarray:
        return np.array([np.fmin.reduce(self._costs[row]) for row in rows])

    def _regrets(self, problems: pd.Series, costs: np.ndarray) -> np.ndarray:
        scales = self.problems.loc[problems, ["best_known", "typical"]].to_numpy()
        return measures.regret(costs.T, *scales.T).T


def _arrays(column: pa.ChunkedArray) -> Iterator[np.ndarray]:
    """Each row's list as a view, without a Python object for each number."""
    for chunk in column.chunks:
        numbers = chunk.values.to_numpy(zero_copy_only=False)
        yield from np.split(numbers, chunk.offsets.to_numpy())[1:-1]
