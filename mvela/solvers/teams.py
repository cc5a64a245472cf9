"""From what a user writes for a solver to the class that runs, with its options."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any, TypeAlias

from ConfigSpace import ConfigurationSpace

from mvela.core import checks
from mvela.core.importing import imported_function
from mvela.solvers.base import Solver

SOLVERS = {
    "smac": "SmacSolver",
    "optuna": "OptunaSolver",
    "pymoo": "PymooSolver",
    "random": "RandomSolver",
    "gp": "GpSolver",
}

# Raise a number when that solver's method changes, so that no study averages two methods under one
# name. That of "auto" is for the shipped selector.
REVISIONS = {"smac": 2, "optuna": 1, "pymoo": 1, "random": 1, "gp": 3, "auto": 2}

# A built-in solver's name, a class, "module:Class", or such texts joined by "+".
SolverLike: TypeAlias = str | type


@dataclass(frozen=True)
class SolverSetup:
    """One solver, which is a built-in one's name or a user's class, and its own options."""

    solver: str | type
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.solver if isinstance(self.solver, str) else self.solver.__name__

    @cached_property
    def key(self) -> tuple[str | type, str]:
        """It is equal for equal setups, which share one running solver."""
        return self.solver, repr(self.options)

    def start(self, space: ConfigurationSpace, seed: int, budget: int | None, **run: Any) -> Solver:
        """Make the solver. It is given those facts about the `run` that its constructor names."""
        kind = self.load()
        signature = inspect.signature(kind)
        keywords = {name: fact for name, fact in run.items() if name in signature.parameters}
        keywords |= {"seed": seed, "budget": budget}
        try:
            return kind(space, **keywords, **self.options)
        except TypeError as error:
            known = [name for name in list(signature.parameters)[1:] if name not in keywords]
            raise ValueError(
                f"Cannot call {self.name}(space, seed=, budget=, **options): "
                f"{str(error).rstrip('.')}. Its options are: {', '.join(known) or 'none'}."
            ) from error

    def load(self) -> type:
        """Return the class. A built-in solver's library is imported only now."""
        if not isinstance(self.solver, str):
            return self.solver
        try:
            return getattr(import_module(f"mvela.solvers.{self.solver}"), SOLVERS[self.solver])
        except Exception as error:  # a clash of versions can raise anything during an import
            raise ImportError(
                f"The solver {self.solver!r} cannot be imported: {error!r}. Reinstall mvela's "
                "dependencies, or leave this solver out."
            ) from error


# Solvers that take turns, one trial each. Most teams have one member.
Team: TypeAlias = tuple[SolverSetup, ...]


def team_of(solver: SolverLike | Team, options: Any = None, folder: str = ".") -> Team:
    """Check a solver as the user gave it, and import any "module:Class", first from `folder`.

    `options` are the solver's own. For several solvers they map each one's name to its own.
    Never pass a name from a data file, such as a selector: use `built_in_team` for that.
    """
    if isinstance(solver, tuple) and all(isinstance(part, SolverSetup) for part in solver):
        team = solver
    else:
        parts = solver.split("+") if isinstance(solver, str) else [solver]
        team = tuple(SolverSetup(_name_or_class(part, folder)) for part in parts)
    if options is None:
        return team
    checks.instance_of("options", options, Mapping)
    if len(team) == 1:
        return with_options(team, {team[0].name: options})
    check_options_by_name(options, [member.name for member in team])
    return with_options(team, options)


def built_in_team(name: str, what: str = "solver") -> Team:
    """The team that a name such as "gp" or "gp+smac" stands for. Nothing is imported."""
    parts = name.split("+") if isinstance(name, str) else [name]
    for part in parts:
        checks.one_of(what, part, SOLVERS)
    return tuple(map(SolverSetup, parts))


def team_name(team: Team) -> str:
    """A built-in solver goes by its name, and a user's by that of its class."""
    return "+".join(member.name for member in team)


def with_options(team: Team, options_by_name: Mapping[str, Mapping[str, Any]]) -> Team:
    return tuple(
        SolverSetup(member.solver, {**member.options, **options_by_name.get(member.name, {})})
        for member in team
    )


def check_options_by_name(options: Any, names: list[str]) -> None:
    checks.instance_of("options", options, Mapping)
    for name, own in options.items():
        if name not in names or not isinstance(own, Mapping):
            raise ValueError(
                f"With several solvers ({', '.join(names)}), options maps a solver's name to its "
                f"settings, as in {{'gp': {{'caution': 1.0}}}}; got {name!r}: {own!r}."
            )


def _name_or_class(solver: Any, folder: str) -> str | type:
    if isinstance(solver, str) and ":" not in solver:
        if solver not in SOLVERS:
            raise ValueError(
                f"Unknown solver {solver!r}; choose from auto, {', '.join(SOLVERS)}, or give "
                'your own as a class or as "module:Class".'
            )
        return solver
    kind = imported_function(solver, folder) if isinstance(solver, str) else solver
    can_tell = hasattr(kind, "tell") or hasattr(kind, "tell_trial")
    if not (isinstance(kind, type) and hasattr(kind, "ask") and can_tell):
        raise TypeError(
            f"A solver must be a name, or a class with the methods ask and tell; got {kind!r}."
        )
    if kind.__name__ in (*SOLVERS, "auto"):
        raise ValueError(f"The solver {kind!r} has the name of a built-in one; rename it.")
    return kind
