"""Landscape features: numbers from a matrix `X` and its costs `y`."""

from mvela.features.catalogue import DEFAULT_SETS, SETS, compute, names
from mvela.features.result import Features

__all__ = ["DEFAULT_SETS", "SETS", "Features", "compute", "names"]
