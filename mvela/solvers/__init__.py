"""The protocol of solvers, and the built-in ones. A library is imported when its solver runs."""

from mvela.core.goal import Goal
from mvela.solvers.base import Solver
from mvela.solvers.contract import check_solver
from mvela.solvers.teams import SOLVERS

__all__ = ["SOLVERS", "Goal", "Solver", "check_solver"]
