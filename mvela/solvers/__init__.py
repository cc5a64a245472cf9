"""One adapter a solver. Each library is imported when its solver is first used."""

from collections.abc import Callable, Sequence
from importlib import import_module

from mvela.core import checks
from mvela.core.space import Layout
from mvela.solvers.interface import Proposal, Solver

__all__ = ["SOLVERS", "Proposal", "Solver", "members", "solver_class"]

SOLVERS = {
    "smac": "SmacSolver",
    "optuna": "OptunaSolver",
    "pymoo": "PymooSolver",
    "random": "RandomSolver",
    "gp": "GpSolver",
}


def members(solver: str, what: str = "solver", also: Sequence[str] = ()) -> list[str]:
    """The solvers that take turns under a name such as "gp+smac". `also` is for the message."""
    names = solver.split("+") if isinstance(solver, str) else [solver]
    for name in names:
        checks.one_of(what, name, [*also, *SOLVERS] if len(names) == 1 else SOLVERS)
    return names


def solver_class(name: str) -> Callable[[Layout, int | None, int], Solver]:
    """Import a solver. The result takes the layout, the budget if there is one, and a seed."""
    try:
        return getattr(import_module(f"mvela.solvers.{name}"), SOLVERS[name])
    except Exception as error:  # a clash of versions can raise anything during an import
        raise ImportError(
            f"The solver {name!r} cannot be imported: {error!r}. Reinstall mvela's dependencies, "
            "or leave this solver out."
        ) from error
