"""From a mixed, conditional sample to numbers in the unit cube."""

from mvela.preprocessing.steps import ENCODINGS, preprocess, relaxed_points

__all__ = ["ENCODINGS", "preprocess", "relaxed_points"]
