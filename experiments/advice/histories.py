"""The stored runs of a study, each with the scale on which its regret is measured."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.dataset as ds

import mvela
from experiments.real_tasks.runs import Run, tasks_of
from mvela.study import traces
from mvela.study.sources import ProblemSpec
from mvela.study.store import Store
from mvela.study.tasks import RUN

HERE = Path(__file__).parent
SOLVERS = ("gp", "optuna", "random")


class History(NamedTuple):
    problem: str
    family: str
    solver: str
    seed: int
    sample: mvela.Sample
    best_known: float  # the lowest cost of any run on the problem
    spread: float  # the median cost of random configurations, less `best_known`
    built: mvela.Problem | None  # None for a real task
    noise: float = 0.0  # the standard deviation of the noise that was added, if any


def histories(study_file: Path | str) -> Iterator[History]:
    """Yield the finished runs, problem by problem. A problem without a spread is left out."""
    results = mvela.study.collect(HERE / study_file)
    wanted = (ds.field("kind") == RUN) & ds.field("error").is_null()
    columns = ["problem", "name", "seed", *traces.COLUMNS]
    stored = Store(results.study.folder).read(columns, wanted)
    for spec in results.study.seeds:
        if spec.name not in results.problems.index:
            continue
        best_known, typical = results.problems.loc[spec.name, ["best_known", "typical"]]
        if not typical > best_known:
            continue
        problem, rows = spec.build(), stored.filter(ds.field("problem") == spec.name).to_pylist()
        noise = _added_noise(spec, problem)
        for (solver, seed), row in sorted({(r["name"], r["seed"]): r for r in rows}.items()):
            sample, spread = traces.as_sample(row, problem), typical - best_known
            about = spec.name, spec.scenario, solver, seed
            yield History(*about, sample, best_known, spread, problem, noise)


def real_histories(suite: str) -> Iterator[History]:
    """Yield the runs of `experiments/real_tasks` on each task for which all solvers have one."""
    for learner, dataset in tasks_of(suite):
        runs = {solver: Run(learner, dataset, solver) for solver in SOLVERS}
        if not all(run.path.exists() for run in runs.values()):
            continue
        samples = {solver: run.history() for solver, run in runs.items()}
        best_known = min(np.nanmin(sample.costs) for sample in samples.values())
        spread = np.nanmedian(samples["random"].costs) - best_known
        for solver, sample in samples.items():
            name = f"{learner}/{dataset}"
            yield History(name, learner, solver, 0, sample, best_known, spread, None)


def _added_noise(spec: ProblemSpec, problem: mvela.Problem) -> float:
    if not spec.noise:
        return 0.0
    noisy, clean = (mvela.sample(p, 256, seed=1) for p in (problem, replace(spec, noise=0).build()))
    return float(np.nanstd(noisy.values - clean.values))
