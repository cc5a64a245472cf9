"""One unit of a study's work."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from mvela.analysis import Recipe
from mvela.core import checks
from mvela.core.designs import MAX_POINTS
from mvela.selection import Selector
from mvela.selection.shipped import shipped_file
from mvela.solvers.teams import Team, team_name
from mvela.study.sources import ProblemSpec

RUN, FEATURES, REFERENCE = "run", "features", "reference"

TaskRow = dict[str, Any]  # of the store's table


class Budget(NamedTuple):
    """A number of evaluations, in all or for each tuned parameter."""

    amount: int
    per_dimension: bool

    @classmethod
    def of(cls, value: Any) -> "Budget":
        match = re.fullmatch(r"\s*(\d+)\s*([*x]?\s*d)?\s*", str(value), re.IGNORECASE)
        if match is None:
            raise ValueError(f'A budget is a whole number or like "100 D", got {value!r}.')
        return cls(checks.whole_number("A budget", int(match[1]), 1, MAX_POINTS), bool(match[2]))

    def evaluations(self, dimension: int) -> int:
        return self.amount * max(dimension, 1) if self.per_dimension else self.amount

    def __str__(self) -> str:
        return f"{self.amount} D" if self.per_dimension else str(self.amount)


@dataclass(frozen=True)
class Method:
    """One entry of a study's `solvers`: a solver, and the arguments that `optimize` gets for it."""

    team: Team | None  # with its options; None for "auto"
    design: int | None = None
    pruner: str | None = None
    # These are for "auto" only.
    options: dict[str, Any] | None = None
    portfolio: tuple[Any, ...] | None = None
    selector: str | None = None  # a shipped one's name, or a path that may contain {scenario}
    code: tuple[Any, ...] = ()  # the user's solvers and feature sets that the selector needs

    @property
    def solver(self) -> str:
        return team_name(self.team) if self.team else "auto"

    def selector_file(self, problem: ProblemSpec) -> str | None:
        if self.selector is None:
            return None
        return str(
            shipped_file(self.selector) or self.selector.replace("{scenario}", problem.scenario)
        )

    def arguments(self, problem: ProblemSpec) -> dict[str, Any]:
        file = self.selector_file(problem)
        return {
            "solver": self.team or "auto",
            "design": self.design,
            "pruner": self.pruner or "auto",
            "options": self.options,
            "portfolio": self.portfolio,
            "selector": file and Selector.load(file, code=self.code),
        }

    def definition(self) -> dict[str, Any]:
        """What the stored results depend on, as plain data."""
        options = {member.name: member.options for member in self.team or () if member.options}
        names = [getattr(entry, "__name__", entry) for entry in self.portfolio or ()]
        given = {
            "solver": self.solver,
            "design": self.design,
            "pruner": self.pruner,
            "options": options or self.options,
            "portfolio": names or None,
            "selector": bool(self.selector) or None,
        }
        return {setting: value for setting, value in given.items() if value is not None}


class Fork(NamedTuple):
    """The start that runs share: `solver` spends `share` of the budget, but at least `fewest`."""

    solver: str
    share: float
    fewest: int

    def trials(self, budget: int) -> int:
        return min(max(int(self.share * budget), self.fewest), budget - 1)


class Task(NamedTuple):
    """On one problem: a solver's run, a design's features, or a random sample for reference."""

    problem: ProblemSpec
    name: str
    method: Method | Recipe | None
    budget: Budget
    seed: int
    fork: Fork | None = None

    @property
    def kind(self) -> str:
        if self.method is None:
            return REFERENCE
        return FEATURES if isinstance(self.method, Recipe) else RUN

    @property
    def key(self) -> str:
        after = "" if self.fork is None else " | after {} for {:g} or {}".format(*self.fork)
        return f"{self.problem.name} | {self.kind} {self.name} | {self.budget} | {self.seed}{after}"

    @property
    def random_seed(self) -> int:
        """The same for all solvers and recipes, so that they can be compared in pairs."""
        return stable_hash(f"{self.problem.name} | {self.seed}")


def stable_hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:7])
