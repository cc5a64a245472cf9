"""The processor time that a trial takes where `while trial.suggest_categorical(...)` nests 25 deep.

Each level has a gate and a float, and deeper is better. The study either digs its way down, or is
shown the full depth by its first trial. The times include Optuna's own, and go to depth.csv.
"""

import time
from pathlib import Path

import optuna
import pandas as pd
from run import SAMPLERS

DEPTH, TRIALS, SEEDS = 25, 200, 3


def objective(trial: optuna.Trial) -> float:
    depth, loss = 0, 0.0
    while depth < DEPTH and trial.suggest_categorical(f"more{depth}", [True, False]):
        loss += (trial.suggest_float(f"x{depth}", 0, 1) - 0.3) ** 2 - 1
        depth += 1
    trial.set_user_attr("depth", depth)
    return loss


def measured(sampler: str, starts_deep: bool, seed: int) -> dict[str, object]:
    study = optuna.create_study(sampler=SAMPLERS[sampler](seed=seed))
    if starts_deep:
        study.enqueue_trial({f"more{depth}": True for depth in range(DEPTH)})
    started = time.process_time()
    study.optimize(objective, TRIALS)
    ms = 1000 * (time.process_time() - started) / TRIALS
    depths = pd.Series([trial.user_attrs["depth"] for trial in study.trials])
    about = {"starts_deep": starts_deep, "sampler": sampler, "seed": seed}
    return about | {"ms": ms, "median_depth": depths.median(), "best": study.best_value}


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    measured("mvela", False, SEEDS)  # imports and the loading of compiled code are not timed
    table = pd.DataFrame(
        measured(sampler, starts_deep, seed)
        for starts_deep in (False, True)
        for seed in range(SEEDS)
        for sampler in SAMPLERS
    ).round(1)
    table.to_csv(Path(__file__).parent / "depth.csv", index=False)
    print(table)
