"""Compare the runs that stock.csv and mvela.csv share, and write regret.csv and overhead.csv.

A seed that stock SMAC has not finished on every problem of a kind of space is left out there.

Regret is 0 at the best cost that any run or 2,000 Sobol points found, and 1 at the median of
those points. Intervals are 95 % bootstrap intervals over problems, of the mean paired difference.
Problems with one space share a seed's initial design, so each seed's difference is given too.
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
    short = own[own["trials"] == SHORT].set_index("seed").filter(like="best")
    return (short - lowest) / (np.median(costs) - lowest)


def regret_rows(runs: pd.DataFrame) -> list[dict]:
    rows, rng = [], np.random.default_rng(0)
    for space, suite in problems().items():
        tables = [regrets(runs, space, problem) for problem in suite]
        by_seed = sum(tables).dropna() / len(suite)
        tables = [table.loc[by_seed.index] for table in tables]
        means = pd.DataFrame([table.mean() for table in tables])
        for column, trials in (("best_halfway", SHORT // 2), ("best", SHORT)):
            stock, ours = (means[f"{column}_{side}"].to_numpy() for side in SIDES)
            resampled = rng.choice(ours - stock, (10_000, len(suite))).mean(axis=1)
            low, high = np.quantile(resampled, [0.025, 0.975])
            row = {"space": space, "trials": trials, "pairs": sum(map(len, tables))}
            row |= {"stock": stock.mean(), "mvela": ours.mean()}
            row |= {"difference": np.mean(ours - stock), "low": low, "high": high}
            differences = by_seed[f"{column}_mvela"] - by_seed[f"{column}_stock"]
            rows.append(row | differences.add_prefix("seed_").to_dict())
    return rows


if __name__ == "__main__":
    stock, ours = (pd.read_csv(HERE / f"{side}.csv") for side in SIDES)
    runs = stock.merge(ours, on=COLUMNS[:4], suffixes=[f"_{side}" for side in SIDES])
    overhead = runs[runs["trials"] == LONG].filter(regex="space|overhead")
    overhead["ratio"] = overhead["overhead_ms_stock"] / overhead["overhead_ms_mvela"]
    for name, table in (("regret", pd.DataFrame(regret_rows(runs))), ("overhead", overhead)):
        table.to_csv(HERE / f"{name}.csv", index=False, float_format="%.4g")
        print(table.round(3).to_string(index=False))
