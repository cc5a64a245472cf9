"""The stored runs of a study, each with the scale on which its regret is measured."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow.dataset as ds

import mvela
from mvela.study import traces
from mvela.study.store import Store
from mvela.study.tasks import RUN

HERE = Path(__file__).parent


class History(NamedTuple):
    problem: str
    family: str
    solver: str
    seed: int
    sample: mvela.Sample
    best_known: float  # the lowest cost of any run on the problem
    spread: float  # the median cost of random configurations, less `best_known`
    built: mvela.Problem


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
        for (solver, seed), row in sorted({(r["name"], r["seed"]): r for r in rows}.items()):
            sample, spread = traces.as_sample(row, problem), typical - best_known
            yield History(
                spec.name, spec.scenario, solver, seed, sample, best_known, spread, problem
            )
