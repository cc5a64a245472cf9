"""Problems, their evaluated samples, and the designs that choose where to evaluate."""

from mvela.problem.designs import sample
from mvela.problem.objective import Problem
from mvela.problem.samples import AllFailedError, Sample, Source

__all__ = ["AllFailedError", "Problem", "Sample", "Source", "sample"]
