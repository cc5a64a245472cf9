"""Gaussian-process optimisation on the relaxed space."""

from mvela.solvers.gp.solver import GpSolver

__all__ = ["GpSolver"]
