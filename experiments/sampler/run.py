"""`MvelaSampler` against Optuna's default TPE on 200 generated objectives.

It appends each run to runs.csv, skips those that are there, and writes summary.csv.
"""

import csv
import math
import time
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from objectives import CHANGE, KINDS, Objective, illegal_values, repeats, run_study

from mvela.integrations import MvelaSampler

HERE = Path(__file__).parent
OBJECTIVES, TRIALS = 200, 50
SAMPLERS = {"mvela": MvelaSampler, "tpe": optuna.samplers.TPESampler}
COLUMNS = ["seed", "kind", "sampler", "best", "repeats", "illegal", "infeasible", "ms"]
SOLVED, WORST = 1e-3, 10  # losses beyond these count as these; a random trial has about 1


def measured(seed: int, sampler: str) -> list[object]:
    objective, started = Objective(seed), time.process_time()
    study = run_study(objective, lambda worker: SAMPLERS[sampler](seed=4 * seed + worker), TRIALS)
    ms = round(1000 * (time.process_time() - started) / TRIALS, 1)
    feasible = [t for t in study.trials if max(t.constraints.values(), default=0) <= 0]
    first = CHANGE if objective.kind == "changing" else 0
    best = min((trial.value for trial in feasible if trial.number >= first), default=math.inf)
    counts = repeats(study), len(illegal_values(study)), TRIALS - len(feasible)
    return [seed, objective.kind, sampler, f"{best:.4g}", *counts, ms]


def run_missing(path: Path, seeds: range) -> pd.DataFrame:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    if not path.exists():
        path.write_text(",".join(COLUMNS) + "\n")
    done = set(pd.read_csv(path).set_index(["seed", "sampler"]).index)
    with path.open("a", buffering=1) as file:
        for task in ((seed, sampler) for seed in seeds for sampler in SAMPLERS):
            if task not in done:
                csv.writer(file, lineterminator="\n").writerow(measured(*task))
    return pd.read_csv(path)


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    """By kind: TPE's best loss over mvela's, as a geometric mean with a 95 % bootstrap interval."""
    rng, rows = np.random.default_rng(0), {}
    for kind in (*KINDS, "all"):
        chosen = runs if kind == "all" else runs[runs.kind == kind]
        paired = chosen.pivot(index="seed", columns="sampler")
        logs = np.log(paired["best"].clip(SOLVED, WORST))
        gains = (logs.tpe - logs.mvela).to_numpy()
        low, high = np.quantile(rng.choice(gains, (10_000, len(gains))).mean(1), [0.025, 0.975])
        row = {"ratio": np.exp(gains.mean()), "low": np.exp(low), "high": np.exp(high)}
        row |= {"wins": (gains > 0).sum(), "losses": (gains < 0).sum()}
        for sampler in SAMPLERS:
            for count in ("repeats", "illegal", "infeasible"):
                row[f"{sampler}_{count}_%"] = 100 * paired[count][sampler].mean() / TRIALS
            row[f"{sampler}_ms"] = paired["ms"][sampler].mean()
        rows[kind] = row
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("kind").round(2)


if __name__ == "__main__":
    table = summary(run_missing(HERE / "runs.csv", range(OBJECTIVES)))
    table.to_csv(HERE / "summary.csv")
    print(table.to_string())
