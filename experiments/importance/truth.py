"""The true importance: each parameter's share of the variance within the best tenth of a space."""

import numpy as np

from experiments.ranges.cases import Case, costs_at, problem_of, seed_of, stored
from mvela.analysis.variance_shares import main_effects

POINTS = {"surrogates_training": 20_000, "surrogates_held_out": 100_000}
BINS = 20


def true_shares(suite: str, case: Case) -> np.ndarray | None:
    """None if nothing varies within the best tenth."""

    def compute() -> np.ndarray:
        layout, rng = case.layout, np.random.default_rng(seed_of("truth", case.name))
        masked = layout.mask(layout.draw(rng.random((POINTS[suite], len(layout.names)))))
        costs = costs_at(problem_of(suite, case.name), layout, masked)
        best = np.argsort(costs, kind="stable")[: len(costs) // 10]
        return main_effects(masked[best], costs[best], BINS)

    effects = stored(f"{suite}/truth/{case.name}", compute)
    return effects / effects.sum() if effects.sum() > 0 else None
