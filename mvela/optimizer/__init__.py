"""The one ask/tell loop, and `optimize`, which runs it on a problem."""

from mvela.optimizer.loop import Optimizer
from mvela.optimizer.result import Decision, Result
from mvela.optimizer.run import optimize

__all__ = ["Decision", "Optimizer", "Result", "optimize"]
