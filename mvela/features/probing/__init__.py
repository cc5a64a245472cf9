"""Sets that call the objective. Their `compute` takes a `Probe` in place of a landscape."""
