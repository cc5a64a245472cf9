"""The tables and the figure of docs/auto.md, from the stored runs.

Every comparison is on the tasks and seeds that both methods have. Families weigh the same, and the
95 % intervals are paired, from resampling the tasks within each family.
"""

import sys
from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from runs import HERE, WORK, Run, tasks_of
from variants import time_limit

sys.path.insert(0, str(HERE.parents[1]))
from experiments.families import estimate, family_means

TRIALS, SEEDS = 100, 3
REAL, OTHERS = tasks_of("real_set_aside"), tasks_of("auto_evaluation")
GROUPS = {
    "real tasks": REAL,
    "all": REAL + OTHERS,
    "surrogates": [task for task in OTHERS if task[0].startswith(("rbv2", "lcbench", "iaml"))],
    "BBOB": [task for task in OTHERS if task[0].startswith("bbob")],
    "real tables": [task for task in OTHERS if task[0].startswith(("hpo", "nasbench"))],
}
RIVALS = (
    "auto",
    "optuna",
    "smac",
    "GPSampler",
    "HEBO",
    "StockSMAC",
    "random",
    "no_prior",
    "MvelaSampler",
)


@cache
def stored(method: str) -> dict[tuple[str, str, int], dict]:
    runs = [Run(*task, method, seed) for task in REAL + OTHERS for seed in range(SEEDS)]
    return {(run.learner, run.dataset, run.seed): run.stored() for run in runs if run.path.exists()}


@cache
def scale(task: tuple[str, str]) -> tuple[float, float]:
    """The best value of any run, and its distance from the median of random configurations."""
    runs = [stored(folder.name).get((*task, s)) for folder in WORK.iterdir() for s in range(SEEDS)]
    best = min(np.nanmin(run["values"]) for run in runs if run)
    return best, np.median(np.nan_to_num(stored("random")[*task, 0]["values"], nan=np.inf)) - best


def regrets(key: tuple, run: dict) -> np.ndarray:
    best, spread = scale(key[:2])
    return np.fmin((np.fmin.accumulate(run["values"]) - best) / spread, 1)


def shared(tasks: list, *methods: str) -> list[tuple]:
    return [
        k for k in stored(methods[0]) if k[:2] in tasks and all(k in stored(m) for m in methods)
    ]


def means(keys: list[tuple], rows: list) -> np.ndarray:
    """The mean of the runs' rows in row 0, and below it one mean for each resample."""
    by_task = pd.DataFrame(rows).groupby(["/".join(key[:2]) for key in keys]).mean()
    families = by_task.index.to_series().str.split("/").str[0]
    if len(families) < 3 * families.nunique():  # too few to resample within each family
        families[:] = "pooled"
    return family_means(by_task, families)


def curves(method: str, keys: list[tuple]) -> np.ndarray:
    return means(keys, [regrets(key, stored(method)[key])[:TRIALS] for key in keys])


def needed(curve: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """The trials until each mean curve reaches its goal; one past its end if it never does."""
    return (curve > goals[:, None] + 1e-12).sum(axis=1) + 1


def overhead_ms(method: str, keys: list[tuple], trials: int) -> float:
    runs = [stored(method)[key] for key in keys]
    return (
        1000 * np.mean([r["clock"][trials - 1] - sum(r["seconds"][:trials]) for r in runs]) / trials
    )


def against_rivals() -> Iterator[dict]:
    for group, tasks in GROUPS.items():
        for rival in RIVALS:
            keys = shared(tasks, "gp", rival)
            if not keys or (group == "all" and len({key[:2] for key in keys}) < len(tasks)):
                continue
            ours, theirs = curves("gp", keys), curves(rival, keys)
            for n in (n for n in (25, 50, 100) if n <= theirs.shape[1]):
                row = {"group": group, "rival": rival, "runs": len(keys), "trials": n}
                row |= {"gp": ours[0, n - 1], "theirs": theirs[0, n - 1]}
                row |= estimate("gp_less_theirs", (ours[:, n - 1] - theirs[:, n - 1]))
                row |= estimate("speed_up", n / needed(ours, theirs[:, n - 1]))
                yield row | {
                    f"{who}_ms": overhead_ms(m, keys, n)
                    for who, m in (("gp", "gp"), ("their", rival))
                }


def stock_smac() -> Iterator[dict]:
    keys = shared(REAL, "StockSMAC", "smac")
    stock, ours = curves("StockSMAC", keys), curves("smac", keys)
    for n in (25, 50, 100):
        row = {"runs": len(keys), "trials": n, "stock": stock[0, n - 1], "smac": ours[0, n - 1]}
        yield row | estimate("stock_less_smac", (stock - ours)[:, n - 1])


def test_losses() -> Iterator[dict]:
    """The chosen setting's test loss, on the task's scale of validation regret."""
    for rival in RIVALS:
        if not (keys := shared(REAL, "gp", rival)):
            continue
        for n in stored(rival)[keys[0]]["test"]:
            losses = [
                [
                    (stored(m)[k]["test"][n] - scale(k[:2])[0]) / scale(k[:2])[1]
                    for m in ("gp", rival)
                ]
                for k in keys
            ]
            ours, theirs = means(keys, losses).T
            row = {"rival": rival, "runs": len(keys), "trials": int(n)}
            yield (
                row
                | {"gp": ours[0], "theirs": theirs[0]}
                | estimate("gp_less_theirs", ours - theirs)
            )


def with_earlier_runs() -> Iterator[dict]:
    families = {key[0]: [t for t in REAL + OTHERS if t[0] == key[0]] for key in stored("related")}
    for group, tasks in ({g: GROUPS[g] for g in ("real tasks", "surrogates")} | families).items():
        keys = shared(tasks, "related", "gp", "smac")
        helped, alone, smac = (curves(method, keys) for method in ("related", "gp", "smac"))
        row = {"group": group, "runs": len(keys)}
        row |= estimate("speed_up", TRIALS / needed(helped, smac[:, -1]))
        row["speed_up_alone"] = TRIALS / needed(alone, smac[:, -1])[0]
        for n in (10, 25, 50, 100):
            row |= estimate(f"related_less_alone_at_{n}", (helped - alone)[:, n - 1])
        keys = shared(tasks, "unrelated", "gp")
        misled, alone = (curves(method, keys) for method in ("unrelated", "gp"))
        for n in (25, 50, 75):
            row |= estimate(
                f"delay_at_{n}", needed(misled, alone[:, n - 1]) - needed(alone, alone[:, n - 1])
            )
        yield row


def under_a_time_limit() -> Iterator[dict]:
    """The limit is TPE's mean time for 100 trials. "gp" is not told of it, and "timed" is."""
    keys, shares = shared(REAL, "timed", "gp", "optuna"), np.arange(1, 101) / 100

    def by_time(method: str, key: tuple) -> np.ndarray:
        run = stored(method)[key]
        done = np.searchsorted(run["clock"], shares * time_limit(*key[:2]))
        return np.r_[1, regrets(key, run)][done]

    found = {m: means(keys, [by_time(m, key) for key in keys]) for m in ("timed", "gp", "optuna")}
    for method, curve in found.items():
        row = {"method": method, "runs": len(keys), "at_half": curve[0, 49], "at_end": curve[0, -1]}
        yield row | estimate("share_of_time", needed(curve, found["optuna"][:, -1]) / 100)


def draw() -> None:
    figure = Figure((10.5, 3.1), layout="constrained")
    groups, names = [g for g in GROUPS if g != "all"], {"optuna": "TPE", "smac": "SMAC"}
    for group, ax in zip(groups, figure.subplots(1, len(groups)), strict=True):
        for method in ("gp", "optuna", "smac", "random"):
            curve = curves(method, shared(GROUPS[group], method))[0]
            ax.semilogy(np.arange(5, TRIALS + 1), curve[4:], label=names.get(method, method))
        ax.set(title=group, xlabel="trials")
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" if f"{y:e}"[0] in "25" else "")
        ax.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("mean regret")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(HERE / "curves.png", dpi=110)


if __name__ == "__main__":
    for make in (against_rivals, stock_smac, test_losses, with_earlier_runs, under_a_time_limit):
        table = pd.DataFrame(make())
        table.to_csv(HERE / f"{make.__name__}.csv", index=False, float_format="%.4f")
        print(make.__name__, table.to_csv(index=False, float_format="%.3f"), sep="\n")
    draw()
