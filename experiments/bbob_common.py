"""What the studies on BBOB share: their command line, cache, tables and figures."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from inspect import getmodule
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Memory
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy.stats import gmean

import mvela
from mvela.analysis import analyze_designs
from mvela.analysis.shipped import FORMAT_VERSION
from mvela.benchmarks.bbob_problems import FUNCTIONS
from mvela.selection import cross_validate

CLASSIC_SETS = (*mvela.features.DEFAULT_SETS, "fitness_distance", "pca")
ALL_SETS = (*CLASSIC_SETS, "trend")
DIMENSION = "space.dimension"


@dataclass(frozen=True)
class Output:
    """Where a study writes, and whether it is the quick run that only shows that it works."""

    folder: Path
    quick: bool

    @property
    def functions(self) -> range:
        return FUNCTIONS[::4] if self.quick else FUNCTIONS

    def cached(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Keep results in work/, so that a stopped study resumes. Delete it to start afresh."""
        return Memory(self.folder / "work", verbose=0).cache(function)

    def ship(self, path: Path, **arrays: Any) -> None:
        """Write a data file of the package. A quick run must not replace it."""
        target = self.folder / path.name if self.quick else path
        np.savez_compressed(target, format_version=FORMAT_VERSION, **arrays)

    def table(self, name: str, table: pd.DataFrame) -> None:
        table.to_csv(self.folder / f"{name}.csv", index=False, float_format="%.4f")
        print(f"{name}\n{table.to_string(index=False, float_format='%.3f', max_rows=60)}\n")

    @contextmanager
    def figure(self, name: str, width: float, height: float) -> Iterator[Figure]:
        figure = Figure((width, height), layout="constrained")
        FigureCanvasAgg(figure)  # scikit-learn measures text on it
        yield figure
        figure.savefig(self.folder / f"{name}.png", dpi=30 if self.quick else 100)

    def suite_features(
        self, source: str, dimensions: Iterable[int], instances: Iterable[int], **options: Any
    ) -> pd.DataFrame:
        """`analyze_designs` on the functions of a source such as "bbob"."""
        cells = [(f, d) for d in dimensions for f in self.functions]
        compute, instances = self.cached(_cell_features), list(instances)
        table = pd.concat(compute(source, *cell, instances, options) for cell in cells)
        return table.rename_axis(["function", "dimension", "instance", "design"])

    def solver_features(self, **options: Any) -> pd.DataFrame:
        """Five designs on five instances of each cell of the twelve solvers' table."""
        dimensions, count = ([2], 2) if self.quick else ([2, 3, 5, 10], 5)
        table = self.suite_features(
            "bbob", dimensions, range(1, count + 1), designs=count, **options
        )
        return table.assign(**{DIMENSION: level(table, "dimension")})


def _cell_features(
    source: str, function: int, dimension: int, instances: list[int], options: dict[str, Any]
) -> pd.DataFrame:
    make = getattr(mvela.benchmarks, source)
    problems = {(function, dimension, i): make(function, dimension, i) for i in instances}
    return analyze_designs(problems, **options)


def twelve_solver_scores(
    selector: Any, features: pd.DataFrame, groups: Any, folds: int, *, charged: bool = True
) -> dict[str, float]:
    """Cross-validate a selector on the relative ERT of the twelve solvers, after 50 D points."""
    table, cells = mvela.benchmarks.twelve_solvers(), features.index.droplevel([2, 3])
    costs, paid = (
        each.loc[cells].set_axis(features.index)
        for each in (table.relative_ert, table.charged(50 * charged))
    )
    outcome = cross_validate(selector, features, costs, groups=groups, charged=paid, folds=folds)
    ert = outcome["selector"]
    return {
        "mean": ert.mean(),
        "median": ert.median(),
        "geometric_mean": gmean(ert),
        "unsolved": (ert >= costs.to_numpy().max()).mean(),
    }


def level(table: pd.DataFrame, name: str) -> Any:
    return table.index.get_level_values(name).to_numpy()


def command(run: Callable[..., None], **paths: str) -> None:
    """Call a study's `run(output)`. `paths` names its optional files, each with its help."""
    module = getmodule(run)
    parser = argparse.ArgumentParser(description=module.__doc__)
    parser.add_argument("--quick", action="store_true", help="a tiny run, into work/quick")
    parser.add_argument("--output", type=Path, help="another folder for the results")
    for name, about in paths.items():
        parser.add_argument(f"--{name}", type=Path, default=argparse.SUPPRESS, help=about)
    arguments = vars(parser.parse_args())
    quick, here = arguments.pop("quick"), Path(module.__file__).parent
    folder = arguments.pop("output") or (here / "work" / "quick" if quick else here)
    folder.mkdir(parents=True, exist_ok=True)
    run(Output(folder, quick), **arguments)
