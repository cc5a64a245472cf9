"""Models that the solvers and the selector share."""
