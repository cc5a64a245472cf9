"""Six solvers' ranks on a 2-D function, and how well such rankings agree."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
from modcma import c_maes
from scipy import optimize

from mvela.selection import regret

Function = Callable[[np.ndarray], float]
BOUNDS = [(-5.0, 5.0)] * 2
SOLVED = 1e-8  # regrets below this tie


class BudgetSpentError(Exception):
    pass


def _local(method: str, f: Function, start: np.ndarray, seed: int) -> None:
    optimize.minimize(f, start, method=method, bounds=BOUNDS)


def _cma_es(f: Function, start: np.ndarray, seed: int) -> None:
    c_maes.utils.set_seed(seed)
    c_maes.fmin(f, start, 2.0, 10_000, bound_correction="SATURATE")


SOLVERS = {
    "random search": lambda f, start, seed: f(start),
    **{method: partial(_local, method) for method in ("Nelder-Mead", "Powell", "L-BFGS-B")},
    "differential evolution": lambda f, start, seed: optimize.differential_evolution(
        f, BOUNDS, popsize=5, rng=seed
    ),
    "CMA-ES": _cma_es,
}


def _values_seen(solver: Callable[..., None], f: Function, budget: int, seed: int) -> list[float]:
    """Restart the solver from random points until the budget is spent."""
    values, rng = [], np.random.default_rng(seed)

    def counted(x: np.ndarray) -> float:
        if len(values) == budget:
            raise BudgetSpentError
        values.append(float(f(x)))
        return values[-1]

    with suppress(BudgetSpentError):
        while True:
            solver(counted, rng.uniform(-5, 5, 2), int(rng.integers(2**31)))
    return values


def mean_ranks(f: Function, budget: int, seeds: range) -> pd.Series:
    """Each solver's rank by the best value found, averaged over the seeds."""
    seen = np.array([[_values_seen(s, f, budget, k) for s in SOLVERS.values()] for k in seeds])
    regrets = regret(seen.min(axis=2), seen.min(), typical=np.median(seen[:, 0]))
    return pd.DataFrame(regrets.clip(SOLVED), columns=list(SOLVERS)).rank(axis=1).mean()


def agreement(ranks: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Compare the rankings on the originals with others. Each table has one row a function."""
    original, own = ranks["original"], np.eye(len(ranks["original"]), dtype=bool)
    comparisons = {
        "the original again, with other seeds": ("again", own),
        "its imitation": ("imitation", own),
        "the other functions' imitations": ("imitation", ~own),
    }
    rows = []
    for name, (other, pairs) in comparisons.items():
        spearman = np.corrcoef(original.rank(axis=1), ranks[other].rank(axis=1))
        winners = original.to_numpy().argmin(axis=1), ranks[other].to_numpy().argmin(axis=1)
        rows.append(
            {
                "compared_with": name,
                "mean_spearman": spearman[: len(own), len(own) :][pairs].mean(),
                "same_winner": np.equal.outer(*winners)[pairs].mean(),
            }
        )
    return pd.DataFrame(rows)
