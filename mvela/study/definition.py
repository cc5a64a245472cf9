"""A study, and its expansion into tasks."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from mvela.analysis import Recipe
from mvela.core import checks
from mvela.core.problem import Problem
from mvela.core.space import Layout
from mvela.optimizer.identity import code_digest
from mvela.optimizer.loop import Optimizer
from mvela.solvers.teams import Team
from mvela.study.entries import (
    MAX_TASKS,
    read_budgets,
    read_histories,
    read_problems,
    read_recipe,
    read_solvers,
)
from mvela.study.sources import ProblemSpec
from mvela.study.suites import TomlTable, as_list, read_toml, settings
from mvela.study.tasks import Budget, Fork, Method, Task, stable_hash

CODE = "code"  # begins the name of each version of an objective that a folder has accepted
_KEYS = (
    "suites",
    "problems",
    "solvers",
    "budgets",
    "seeds",
    "recipes",
    "histories",
    "reference",
    "trial_timeout",
    "results",
)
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

    Make one with `Study.load` or `Study.from_dict`.

    Attributes
    ----------
    seeds : mapping
        For each problem, the seeds that it is run with.
    solvers, recipes : mapping
        By their names in the study.
    budgets : tuple
        The numbers of evaluations that each solver runs for.
    own_budgets : mapping
        The budgets of the solvers that do not run at all of them.
    histories : tuple of str
        In a study of continuations, the solvers that make the trials to continue from.
    reference : budget or None
        The size of a random sample of each problem, which sets the scale of regret.
    trial_timeout : float or None
        The seconds after which an evaluation is ended, and counts as a failure.
    folder, base : Path
        Where the results are kept, and where paths and the user's modules are looked for.

    Examples
    --------
    >>> Study.from_dict({
    ...     "problems": {"source": "sklearn_task", "learner": "svm", "dataset": "wine"},
    ...     "solvers": ["gp", {"name": "bold", "solver": "gp", "options": {"caution": 1.0}}],
    ...     "budgets": 20,
    ...     "seeds": 3,
    ...     "results": "wine.results",
    ... }).solvers.keys()
    dict_keys(['gp', 'bold'])
    """

    seeds: Mapping[ProblemSpec, tuple[int, ...]]
    solvers: Mapping[str, Method]
    budgets: tuple[Budget, ...]
    recipes: Mapping[str, Recipe]
    own_budgets: Mapping[str, tuple[Budget, ...]]
    histories: tuple[str, ...]
    reference: Budget | None
    trial_timeout: float | None
    folder: Path
    base: Path

    @classmethod
    def load(cls, path: "str | PathLike[str] | Study") -> "Study":
        """Read a study file, and import the user's modules that it names.

        Parameters
        ----------
        path : path
            A TOML file with the settings of `from_dict`. By default its results lie beside it, in
            `<its name>.results`.

        Returns
        -------
        Study
        """
        if isinstance(path, Study):
            return path
        if isinstance(path, dict):
            raise TypeError(
                "A study is a path or a Study; make one of a dict with Study.from_dict."
            )
        file = Path(path).absolute()
        content = settings(str(path), read_toml(file), _KEYS)
        try:
            return cls.from_dict({"results": f"{file.stem}.results"} | content, file.parent)
        except (TypeError, ValueError, RuntimeError) as error:  # deep nesting; an unknown ~user
            raise ValueError(f"{path}: {error}") from error

    @classmethod
    def from_dict(cls, content: TomlTable, base: str | PathLike[str] = ".") -> "Study":
        """Make a study from what a file would hold.

        Parameters
        ----------
        content : dict
            It needs `problems` or `suites`, `solvers` or `recipes`, `budgets`, and the folder
            `results`. It may have `seeds`, `histories`, `reference` and `trial_timeout`. A solver
            is a name, a class, "module:Class", or a dict with a `name`, the `solver` and its
            `options`.
        base : path
            The folder from which paths and modules are found.

        Returns
        -------
        Study
        """
        content, base = settings("the study", content, _KEYS), Path(base).absolute()
        for key in ("results", "budgets"):
            if not content.get(key):
                raise ValueError(f"The study has no {key}; add them, above the first [table].")
        if not isinstance(content["results"], str | PathLike):
            raise TypeError(f"results must be a folder's path, got {content['results']!r}.")
        recipes = content.get("recipes", {})
        checks.instance_of("recipes, a table of named tables,", recipes, dict)
        solvers, own_budgets = read_solvers(as_list(content.get("solvers", [])), base)
        if (timeout := content.get("trial_timeout")) is not None:
            checks.positive_number("trial_timeout, in seconds,", timeout)
        study = cls(
            seeds=read_problems(content, base),
            solvers=solvers,
            budgets=read_budgets(content["budgets"]),
            own_budgets=own_budgets,
            histories=read_histories(content.get("histories", []), base),
            recipes={name: read_recipe(name, table, base) for name, table in recipes.items()},
            reference=Budget.of(content["reference"]) if "reference" in content else None,
            trial_timeout=timeout,
            folder=base / Path(content["results"]).expanduser(),
            base=base,
        )
        if not (study.solvers or study.recipes):
            raise ValueError("The study has neither solvers nor recipes; add one.")
        with_checkpoints = [bool(recipe.checkpoints) for recipe in study.recipes.values()]
        if study.histories and with_checkpoints != [True]:
            raise ValueError("A study with histories needs exactly one recipe, with checkpoints.")
        if not study.histories and any(recipe.opening for recipe in study.recipes.values()):
            raise ValueError("A recipe with an opening has no design; add histories to the study.")
        for name, budgets in own_budgets.items():
            if study.histories or not set(budgets) <= set(study.budgets):
                raise ValueError(
                    f"The budgets of {name} must be among the study's, without histories."
                )
        checks.whole_number("The number of tasks", len(study), 1, MAX_TASKS)
        return study

    def __len__(self) -> int:
        budgets = self.budgets[:1] if self.histories else self.budgets
        each = sum(len(self.own_budgets.get(name, budgets)) for name in self.solvers)
        each += len(budgets) * len(self.recipes)
        return each * sum(map(len, self.seeds.values())) + len(self.seeds) * bool(self.reference)

    def __repr__(self) -> str:
        return f"Study({len(self.seeds)} problems, {len(self):,} tasks, in {self.folder})"

    @property
    def portfolio(self) -> dict[str, Team]:
        """The solvers that a selector is trained and validated on.

        "auto" is left out, and so is a solver with a design of its own, since a selector's choice
        takes over after the design.
        """
        return {name: m.team for name, m in self.solvers.items() if m.team and not m.design}

    def jobs(self) -> Iterator[list[Task]]:
        """Expand the study into its work.

        Yields
        ------
        list of Task
            The tasks that one worker does together: one run, or all that share their trials.
        """
        for problem, seeds in self.seeds.items():
            if self.reference:
                yield [Task(problem, "random", None, self.reference, -1)]
            for seed in seeds:
                if self.histories:
                    yield self._forked(problem, seed)
                    continue
                for budget in self.budgets:
                    for name, method in self.solvers.items():
                        if budget in self.own_budgets.get(name, self.budgets):
                            yield [Task(problem, name, method, budget, seed)]
                    if self.recipes:
                        yield [
                            Task(problem, *named, budget, seed) for named in self.recipes.items()
                        ]

    def _forked(self, problem: ProblemSpec, seed: int) -> list[Task]:
        """One history, of an arbitrary budget and checkpoint, which each solver continues."""
        [recipe] = self.recipes.values()
        solver = self.histories[(stable_hash(problem.name) + seed) % len(self.histories)]
        lot, place = divmod(stable_hash(f"{problem.name} | fork {seed}"), len(self.budgets))
        fork = Fork(solver, recipe.checkpoints[lot % len(recipe.checkpoints)], recipe.min_rows)
        named: tuple[tuple[str, Any], ...] = (*self.recipes.items(), *self.solvers.items())
        return [Task(problem, *entry, self.budgets[place], seed, fork) for entry in named]

    def check(self) -> None:
        """Raise now what would fail everywhere: no problem can be made, or a solver's options."""
        problem = (
            next(filter(None, map(_built, self.seeds)), None) or next(iter(self.seeds)).build()
        )
        dimension = Layout(problem.space).dimension
        for method in self.solvers.values():
            largest = max(budget.evaluations(dimension) for budget in self.budgets)
            Optimizer(problem.space, largest, **method.arguments(next(iter(self.seeds))))

    @cached_property
    def definitions(self) -> dict[str, Any]:
        """What each name stands for. Stored results hold only while these stay the same."""
        found: dict[str, Any] = {
            f"recipe {name}": {setting: recipe.as_plain()[setting] for setting in _FEATURE_SETTINGS}
            for name, recipe in self.recipes.items()
        }
        for name, method in self.solvers.items():
            found[f"solver {name}"] = method.definition()
            for scenario, spec in {spec.scenario: spec for spec in self.seeds}.items():
                if file := method.selector_file(spec):
                    digest = hashlib.sha256(Path(file).read_bytes()).hexdigest()
                    found[f"selector of {name} on {scenario}"] = {"SHA-256": digest}
        for spec in self.seeds:
            if not spec.is_benchmark and (problem := _built(spec)):
                found[f"problem {spec.name}"] = _fingerprint(problem)
                found[f"{CODE} {code_digest(problem.objective)} of {spec.name}"] = spec.name
        return found


def _fingerprint(problem: Problem) -> str:
    """What can be seen of a problem without paying for an evaluation."""
    described = re.sub(r" at 0x\w+", "", str(problem.space))  # choices may be any object
    goal = problem.goal.as_plain()
    further = {name: goal[name] for name in ("objectives", "constraints", "fidelity") if goal[name]}
    direction = "maximize" if goal["maximize"] else "minimize"
    return f"{direction} over {described}{further or ''}"


def _built(spec: ProblemSpec) -> Problem | None:
    """A problem that cannot be made stops only its own tasks, which record why."""
    try:
        return spec.build()
    except Exception:
        return None
