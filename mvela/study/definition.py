"""A study file, checked and expanded into tasks."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from mvela import checks
from mvela.analysis import Recipe
from mvela.optimizer import Optimizer
from mvela.problem import Problem
from mvela.solvers import SOLVERS
from mvela.space import Layout
from mvela.study.sources import ProblemSpec
from mvela.study.suites import Table, as_list, expand, read_toml, settings, suite, taken
from mvela.study.tasks import Budget, Method, Task, fingerprint

MAX_TASKS = 2_000_000
_KEYS = ("suites", "problems", "solvers", "budgets", "seeds", "recipes", "reference", "results")
# The others say only how `auto` uses a selector, and may change without harm to stored features.
_FEATURE_SETTINGS = (
    "method",
    "points_per_dimension",
    "design_share",
    "encoding",
    "sets",
    "feature_version",
)


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Which solvers run on which problems, and where the results are kept.

    Make one with `Study.load` or `Study.from_dict`; docs/studies.md describes the settings.
    """

    seeds: Mapping[ProblemSpec, tuple[int, ...]]
    solvers: Mapping[str, Method]
    budgets: tuple[Budget, ...]
    recipes: Mapping[str, Recipe]
    reference: Budget | None
    folder: Path

    @classmethod
    def load(cls, path: "str | PathLike[str] | Study") -> "Study":
        """Read a study file. Its results lie beside it, in `<its name>.results` by default."""
        if isinstance(path, Study):
            return path
        file = Path(path).absolute()
        content = settings(str(path), read_toml(file), _KEYS)
        try:
            return cls.from_dict({"results": f"{file.stem}.results"} | content, file.parent)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{path}: {error}") from error

    @classmethod
    def from_dict(cls, content: Table, base: str | PathLike[str] = ".") -> "Study":
        """Make a study from what a file would hold. Paths and modules are found from `base`."""
        content, base = settings("the study", content, _KEYS), Path(base).absolute()
        for key in ("results", "budgets"):
            if not content.get(key):
                raise ValueError(f"The study has no {key}; add them.")
        recipes = content.get("recipes", {})
        checks.instance_of("recipes, a table of named tables,", recipes, dict)
        study = cls(
            seeds=_seeds_by_problem(content, base),
            solvers=_solvers(as_list(content.get("solvers", [])), base),
            budgets=tuple(dict.fromkeys(map(Budget.of, as_list(content["budgets"])))),
            recipes={name: _recipe(name, table) for name, table in recipes.items()},
            reference=Budget.of(content["reference"]) if "reference" in content else None,
            folder=base / Path(content["results"]).expanduser(),
        )
        if not (study.solvers or study.recipes):
            raise ValueError("The study has neither solvers nor recipes; add one.")
        checks.whole_number("The number of tasks", len(study), 1, MAX_TASKS)
        return study

    def __len__(self) -> int:
        each = len(self.budgets) * (len(self.solvers) + len(self.recipes))
        return each * sum(map(len, self.seeds.values())) + len(self.seeds) * bool(self.reference)

    def __repr__(self) -> str:
        return f"Study({len(self.seeds)} problems, {len(self):,} tasks, in {self.folder})"

    def jobs(self) -> Iterator[list[Task]]:
        """Yield the tasks that one worker does together: a run, or all recipes of a design."""
        for problem, seeds in self.seeds.items():
            if self.reference:
                yield [Task(problem, "random", None, self.reference, -1)]
            for seed in seeds:
                for budget in self.budgets:
                    for name, method in self.solvers.items():
                        yield [Task(problem, name, method, budget, seed)]
                    if self.recipes:
                        yield [
                            Task(problem, *named, budget, seed) for named in self.recipes.items()
                        ]

    def check(self) -> None:
        """Raise now what would fail everywhere: no problem can be made, or a solver's options."""
        problem = (
            next(filter(None, map(_built, self.seeds)), None) or next(iter(self.seeds)).build()
        )
        dimension = Layout(problem.space).dimension
        for method in self.solvers.values():
            largest = max(budget.evaluations(dimension) for budget in self.budgets)
            Optimizer(problem.space, largest, **method.options())

    @cached_property
    def meanings(self) -> dict[str, Any]:
        """What each name stands for. Stored results hold only while these stay the same."""
        found: dict[str, Any] = {
            f"recipe {name}": {setting: getattr(recipe, setting) for setting in _FEATURE_SETTINGS}
            for name, recipe in self.recipes.items()
        }
        for name, method in self.solvers.items():
            given = {key: value for key, value in asdict(method).items() if value is not None}
            if method.selector:
                given["selector"] = hashlib.sha256(Path(method.selector).read_bytes()).hexdigest()
            found[f"solver {name}"] = given
        for spec in self.seeds:
            if not spec.is_benchmark and (problem := _built(spec)):
                found[f"problem {spec.name}"] = fingerprint(problem)
        return found


def _built(spec: ProblemSpec) -> Problem | None:
    """A problem that cannot be made stops only its own tasks, which record why."""
    try:
        return spec.build()
    except Exception:
        return None


def _seeds_by_problem(content: Table, base: Path) -> dict[ProblemSpec, tuple[int, ...]]:
    usual = _seeds(content.get("seeds", 1))
    found: dict[ProblemSpec, tuple[int, ...]] = {}
    for entry in as_list(content.get("suites", [])):
        entry = entry if isinstance(entry, dict) else {"name": entry}
        entry = settings("a suite", entry, ["name", "scenarios", "take", "seeds"])
        specs = suite(entry.get("name", ""), base)
        if wanted := as_list(entry.get("scenarios", [])):
            for scenario in wanted:
                checks.one_of("scenario", scenario, dict.fromkeys(s.scenario for s in specs))
            specs = [spec for spec in specs if spec.scenario in wanted]
        seeds = _seeds(entry["seeds"]) if "seeds" in entry else usual
        for spec in taken(specs, entry.get("take")):
            found[spec] = tuple(sorted({*seeds, *found[spec]})) if spec in found else seeds
    for entry in as_list(content.get("problems", [])):
        found |= {spec: usual for spec in expand(entry, base) if spec not in found}
    if not found:
        raise ValueError("The study has no problems; name suites, or add problems.")
    return found


def _seeds(value: Any) -> tuple[int, ...]:
    if isinstance(value, list | tuple | range) and len(value):
        return tuple(sorted({checks.whole_number("A seed", seed, 0, 2**31) for seed in value}))
    return tuple(range(checks.whole_number("seeds", value, 1, MAX_TASKS)))


def _solvers(entries: list[Any], base: Path) -> dict[str, Method]:
    found: dict[str, Method] = {}
    for entry in entries:
        entry = entry if isinstance(entry, dict) else {"solver": entry}
        entry = settings("a solver", entry, ["name", *(field.name for field in fields(Method))])
        solver = entry["solver"] = str(entry.get("solver", "")).strip().lower()
        checks.one_of("solver", solver, ["auto", *SOLVERS])
        name = str(entry.pop("name", solver))
        if "portfolio" in entry:
            entry["portfolio"] = tuple(checks.names("portfolio", entry["portfolio"]))
        if "selector" in entry:
            entry["selector"] = str(base / entry["selector"])
        if found.setdefault(name, Method(**entry)) != Method(**entry):
            raise ValueError(f"Two different solvers are called {name!r}; give each a name.")
    return found


def _recipe(name: str, table: Any) -> Recipe:
    return Recipe(**settings(f"the recipe {name!r}", table, [f.name for f in fields(Recipe)]))
