"""Problems with a known best configuration, their cut spaces, and the histories on both.

The histories on intact spaces are the stored runs of a study. All else is computed here once, and
kept in work/.

    python -m experiments.ranges.cases SUITE...
"""

import pickle
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import mvela
from experiments.advice.histories import HERE as STUDIES, History, histories, real_histories
from mvela.core.space import Layout, Number
from mvela.core.space.cube import Cube
from mvela.core.space.limits import SIDES, Side, range_of
from mvela.core.trials import Trial, end_trial
from mvela.readers.revision import revised_space

WORK = Path(__file__).with_name("work")
SOLVERS = ("gp", "optuna", "random")
SIZES = (25, 50, 100, 200)

# The definition of a cut. It was fixed before any method was tried.
GAP = (0.1, 0.3)  # of the original range, between the new bound and the best configuration
LEAST_KEPT = 0.3  # of the original range
LEAST_COST = 0.02  # of the spread, by which the best that is left falls behind the tenth best known
LEADERS = 10
AT_BOUND = 0.05  # of the range; to name a bound so near to the best configuration is no false alarm


class Cut(NamedTuple):
    name: str
    side: Side
    values: list[Any]  # the bounds or the levels that are left
    cost: float  # as a share of the spread


@dataclass
class Case:
    """`reference` has masked points and their costs without added noise, the best first."""

    name: str
    family: str
    layout: Layout
    maximize: bool
    spread: float
    reference: tuple[np.ndarray, np.ndarray]
    cuts: list[Cut] = field(default_factory=list)

    def bounds_at_best(self) -> set[tuple[str, Side]]:
        positions = Cube(self.layout).positions(self.reference[0][0])
        return {
            (parameter.name, side)
            for parameter, position in zip(self.layout.parameters, positions, strict=True)
            for end, side in enumerate(SIDES)
            if range_of(parameter) and abs(position - end) <= AT_BOUND
        }


def stored(name: str, compute: Callable[[], Any]) -> Any:
    path = WORK / (re.sub(r"[^\w/.-]+", "_", name) + ".pickle")
    if not path.exists():
        result = compute()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(result))
    return pickle.loads(path.read_bytes())


def seed_of(*identity: object) -> int:
    return zlib.crc32(repr(identity).encode())


def runs_by_problem(suite: str) -> Iterator[tuple[str, dict[str, History]]]:
    """For each problem, a stored run of each solver."""
    is_real = suite.startswith("real")
    found = real_histories(suite) if is_real else histories(f"{suite}.toml")
    for name, group in groupby(found, lambda run: run.problem):
        runs = list(group)
        if is_real:
            problem = mvela.benchmarks.real_task(*name.split("/"))
            runs = [run._replace(problem=problem.name, built=problem) for run in runs]
        yield runs[0].problem, {run.solver: run for run in runs}


def problem_of(suite: str, name: str, with_noise: bool = False) -> mvela.Problem:
    if suite.startswith("real"):
        return mvela.benchmarks.real_task(*name.split("/")[1:])
    specs = mvela.study.Study.load(STUDIES / f"{suite}.toml").seeds
    spec = next(spec for spec in specs if spec.name == name)
    return (spec if with_noise else replace(spec, noise=0)).build()


def interval(name: str, parts: pd.DataFrame, problems: pd.Series) -> dict[str, float]:
    """The ratio of the sums of two columns, with a 95 % bootstrap interval over problems."""
    sums = parts.groupby(problems[parts.index]).sum().to_numpy()
    if not sums[:, 1].any():
        return {}
    drawn = sums[np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))].sum(axis=1)
    low, high = np.quantile(drawn[:, 0] / drawn[:, 1].clip(min=1e-12), [0.025, 0.975])
    return {name: sums[:, 0].sum() / sums[:, 1].sum(), f"{name}_low": low, f"{name}_high": high}


def costs_at(problem: mvela.Problem, layout: Layout, masked: np.ndarray) -> np.ndarray:
    configs = layout.configs(masked)
    if problem.vectorized:
        values = np.asarray(problem.objective(configs), dtype=float)
    else:
        values = np.array([_value_or_nan(problem, config) for config in configs], dtype=float)
    return np.nan_to_num(-values if problem.maximize else values, nan=np.inf, posinf=np.inf)


def _value_or_nan(problem: mvela.Problem, config: dict[str, Any]) -> float:
    try:
        return problem.objective(config)
    except (ValueError, ArithmeticError):  # a model that diverged
        return np.nan


def best_first(masked: np.ndarray, costs: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    distinct = np.unique(np.nan_to_num(masked, nan=-np.inf), axis=0, return_index=True)[1]
    rows = distinct[np.argsort(costs[distinct], kind="stable")[:count]]
    return masked[rows], costs[rows]


def evolved(
    problem: mvela.Problem,
    layout: Layout,
    start: tuple[np.ndarray, np.ndarray],
    generations: int,
    confine: Callable[[np.ndarray], np.ndarray] = lambda points: points,
) -> tuple[np.ndarray, np.ndarray]:
    """Improve the best points by mutation, with 120 evaluations a generation."""
    cube, rng = Cube(layout), np.random.default_rng(0)
    masked, costs = best_first(*start, 200)
    for _ in range(generations):
        parents = layout.relax(masked[(len(masked) * rng.random(120) ** 6).astype(int)], rng)
        new = layout.mask(confine(cube.mutated(parents, 0.5 * 0.02 ** rng.random(120), rng)))
        masked, costs = np.vstack([masked, new]), np.r_[costs, costs_at(problem, layout, new)]
        masked, costs = best_first(masked, costs, 200)
    return masked, costs


def case_of(suite: str, runs: dict[str, History]) -> Case:
    """A real task is known through its stored runs; any other also through a long search."""
    first, is_real = next(iter(runs.values())), suite.startswith("real")
    problem = problem_of(suite, first.problem)
    layout, rng = Layout(problem.space), np.random.default_rng(seed_of(first.problem))
    masked = np.vstack([run.sample.masked for run in runs.values()])
    if is_real:
        costs = np.concatenate([run.sample.costs for run in runs.values()])
        known = best_first(masked, np.nan_to_num(costs, nan=np.inf), len(costs))
        random = np.nan_to_num(runs["random"].sample.costs, nan=np.inf)
        reference, spread = known, float(np.median(random) - known[1][0])
    else:
        drawn = layout.mask(layout.draw(rng.random((2000, len(layout.names)))))
        masked = np.vstack([drawn, masked])
        known = masked, costs_at(problem, layout, masked)
        reference = evolved(problem, layout, known, 25)
        spread = float(np.median(known[1][: len(drawn)]) - reference[1][0])
    case = Case(first.problem, first.family, layout, problem.maximize, spread, reference)

    def cost_of(column: int, low: float, high: float) -> float:
        def confine(points: np.ndarray) -> np.ndarray:
            points = points.copy()
            points[:, column] = points[:, column].clip(low, high)
            return points

        def behind(costs: np.ndarray) -> float:
            return (costs.min(initial=np.inf) - reference[1][LEADERS - 1]) / spread

        inside = ~((known[0][:, column] < low) | (known[0][:, column] > high))
        masked, costs = known[0][inside], known[1][inside]
        if behind(costs) >= LEAST_COST:
            moved = layout.mask(layout.relax(confine(reference[0][:LEADERS]), rng))
            masked, costs = (
                np.vstack([masked, moved]),
                np.r_[costs, costs_at(problem, layout, moved)],
            )
        if behind(costs) >= LEAST_COST and not is_real:
            costs = evolved(problem, layout, (masked, costs), 10, confine)[1]
        return behind(costs)

    wanted = 1 if is_real else 2
    for column, side, codes in _possible_cuts(layout, reference[0][0], rng) if spread > 0 else ():
        if (cost := cost_of(column, *codes)) >= LEAST_COST:
            parameter = layout.parameters[column]
            kept = codes if isinstance(parameter, Number) else range(codes[0], codes[1] + 1)
            case.cuts.append(Cut(parameter.name, side, list(map(parameter.decode, kept)), cost))
            if len(case.cuts) == wanted:
                break
    return case


def _possible_cuts(
    layout: Layout, best: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[int, Side, tuple[Any, Any]]]:
    """In a random order, a column, the side that is cut off, and the codes of the new bounds."""
    for column in rng.permutation(len(best)).tolist():
        parameter, gap = layout.parameters[column], rng.uniform(*GAP)
        if range_of(parameter) is None or np.isnan(best[column]):
            continue
        position = parameter.position(best[column])
        side: Side = "lower" if position < 0.5 else "upper"
        inwards = 1 if side == "lower" else -1
        if isinstance(parameter, Number):
            low, high = parameter.lower, parameter.upper
            bound = float(f"{parameter.at(position + inwards * gap):.4g}")
        else:
            low, high = 0, parameter.size - 1
            bound = round((position + inwards * gap) * high)
        if bound == best[column]:  # of a whole number with few values
            bound = round(bound + inwards)
        codes = (bound, high) if side == "lower" else (low, bound)
        kept = parameter.position(codes[1]) - parameter.position(codes[0])
        if kept >= LEAST_KEPT and (parameter.size == np.inf or codes[1] - codes[0] >= 2):
            yield column, side, codes


def in_space(problem: mvela.Problem, space: Any) -> mvela.Problem:
    """The problem in another space. Tables and surrogates know nothing past their own bounds, so
    there they give the value of the nearest configuration that they have."""
    if problem.name.startswith(("real", "bbob_c")):
        return replace(problem, space=space)
    ranges = {p.name: (p, range_of(p)) for p in Layout(problem.space).parameters if range_of(p)}

    def nearest(config: dict[str, Any]) -> dict[str, Any]:
        config = dict(config)
        for name in config.keys() & ranges.keys():
            (parameter, known), value = ranges[name], config[name]
            if isinstance(parameter, Number):
                config[name] = min(max(value, known[0]), known[1])
            else:
                config[name] = min(known, key=lambda level: abs(level - value))
        return config

    def objective(given: Any) -> Any:
        return problem.objective(
            list(map(nearest, given)) if problem.vectorized else nearest(given)
        )

    return replace(problem, space=space, objective=objective)


def run_on_cut(runs: dict[str, History], cut: Cut, solver: str, budget: int) -> mvela.Sample:
    problem = runs[solver].built
    space = revised_space(problem.space, {cut.name: cut.values}, {})
    if solver == "random" and problem.name.startswith("real"):
        # The stored random trials that lie in the cut space are random trials of it, and are free.
        fitted = mvela.Optimizer(space, warm_start=runs[solver].sample, solver="random").history
        return fitted
    seed = seed_of(problem.name, cut.name, solver)
    result = mvela.optimize(replace(problem, space=space), budget, solver=solver, seed=seed)
    return result.history


def bare(sample: mvela.Sample) -> mvela.Sample:
    """With new records of the values alone, so that stored ones need not fit today's Trial."""
    trials = [end_trial(Trial(row, {}), value) for row, value in enumerate(sample.values.tolist())]
    return mvela.Sample.from_trials(sample.layout, sample.points, trials, sample.maximize)


class Run(NamedTuple):
    case: Case
    cut: Cut | None
    solver: str
    sample: mvela.Sample

    @property
    def key(self) -> str:
        return f"{self.case.name} {self.cut.name if self.cut else 'intact'} {self.solver}"


def build(suite: str) -> list[Run]:
    """A cut space gets random search, and gp or TPE in turn."""
    found = []
    budget = 200 if suite == "surrogates_held_out" else 100
    for name, runs in runs_by_problem(suite):
        case = stored(f"{suite}/cases/{name}", lambda runs=runs: case_of(suite, runs))
        if not case.spread > 0:
            continue
        found += [Run(case, None, solver, run.sample) for solver, run in runs.items()]
        for cut in case.cuts:
            in_turn = SOLVERS[seed_of(name, cut.name) % 2]
            for solver in (in_turn, "random"):
                sample = stored(
                    f"{suite}/runs/{name} {cut.name} {solver}",
                    lambda given=(runs, cut, solver, budget): run_on_cut(*given),
                )
                found.append(Run(case, cut, solver, sample))
    return found


def all_runs(suite: str) -> list[Run]:
    runs = stored(f"{suite}/all", lambda: build(suite))
    return [run._replace(sample=bare(run.sample)) for run in runs]


if __name__ == "__main__":
    from experiments.ranges import cases  # so that the stored classes have their module's name

    for given in sys.argv[1:]:
        made = cases.all_runs(given)
        print(given, len(made), "runs,", sum(run.cut is not None for run in made), "on cut spaces")
