"""Landscape features: numbers from a matrix `X` and its costs `y`."""

from mvela.features.batch import compute_many
from mvela.features.catalogue import (
    DEFAULT_SETS,
    OBJECTIVE_SETS,
    SAMPLE_SETS,
    SETS,
    SPACE_SETS,
    describe,
    names,
)
from mvela.features.computation import compute
from mvela.features.result import Features

__all__ = [
    "DEFAULT_SETS",
    "OBJECTIVE_SETS",
    "SAMPLE_SETS",
    "SETS",
    "SPACE_SETS",
    "Features",
    "compute",
    "compute_many",
    "describe",
    "names",
]
