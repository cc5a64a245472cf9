"""Compare the runs that stock.csv and mvela.csv share, and write regret.csv and overhead.csv.

A seed that stock SMAC has not finished on every problem is left out.

Regret is 0 at the best cost that any run or 2,000 Sobol points found, and 1 at the median of
those points. Intervals are 95 % bootstrap intervals over problems, of the mean paired difference.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from problems import problems
from run import COLUMNS, LONG, SHORT

import mvela

HERE = Path(__file__).parent
SIDES = ("stock", "mvela")


def regrets(runs: pd.DataFrame, space: str, problem: mvela.Problem) -> pd.DataFrame:
    own = runs[(runs["space"] == space) & (runs["problem"] == problem.name)]
    costs = mvela.sample(problem, 2000, seed=0).costs
    lowest = min(costs.min(), own.filter(like="best").min(axis=None))
    short = own[own["trials"] == SHORT].filter(like="best")
    return (short - lowest) / (np.median(costs) - lowest)


def regret_rows(runs: pd.DataFrame) -> list[dict]:
    rows, rng = [], np.random.default_rng(0)
    for space, suite in problems().items():
        tables = [regrets(runs, space, problem) for problem in suite]
        means = pd.DataFrame([table.mean() for table in tables])
        for column, trials in (("best_halfway", SHORT // 2), ("best", SHORT)):
            stock, ours = (means[f"{column}_{side}"].to_numpy() for side in SIDES)
            resampled = rng.choice(ours - stock, (10_000, len(suite))).mean(axis=1)
            low, high = np.quantile(resampled, [0.025, 0.975])
            row = {"space": space, "trials": trials, "pairs": sum(map(len, tables))}
            row |= {"stock": stock.mean(), "mvela": ours.mean()}
            rows.append(row | {"difference": np.mean(ours - stock), "low": low, "high": high})
    return rows


if __name__ == "__main__":
    stock, ours = (pd.read_csv(HERE / f"{side}.csv") for side in SIDES)
    runs = stock.merge(ours, on=COLUMNS[:4], suffixes=[f"_{side}" for side in SIDES])
    per_seed = runs[runs["trials"] == SHORT].groupby("seed").size()
    runs = runs[runs["seed"].map(per_seed) == per_seed.max()]
    overhead = runs[runs["trials"] == LONG].filter(regex="space|overhead")
    overhead["ratio"] = overhead["overhead_ms_stock"] / overhead["overhead_ms_mvela"]
    for name, table in (("regret", pd.DataFrame(regret_rows(runs))), ("overhead", overhead)):
        table.to_csv(HERE / f"{name}.csv", index=False, float_format="%.4g")
        print(table.round(3).to_string(index=False))
