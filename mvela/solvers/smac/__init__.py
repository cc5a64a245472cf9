"""SMAC's hyperparameter facade, with its default settings."""

from mvela.solvers.smac.adapter import SmacSolver

__all__ = ["SmacSolver"]
