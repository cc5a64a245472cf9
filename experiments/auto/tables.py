"""The tables and the figure of docs/auto.md, from evaluation.toml's results and the side runs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from families import GROUPS, estimate, family_means
from matplotlib.figure import Figure
from side_runs import BUDGET, stored

import mvela
from mvela.selection import regret

HERE = Path(__file__).parent
BUDGETS = (25, 50, 100, 200)
SOLVERS = ("auto", "gp", "smac", "optuna", "pymoo", "random")


class Curves:
    """Each method's regret after 1, 2, ... evaluations, by problem and seed."""

    def __init__(self) -> None:
        self.results = results = mvela.study.collect(HERE / "evaluation.toml")
        parts = map(stored, ("earlier", "gp_sampler", "optuna_sampler"))
        self.side = side = pd.concat(parts, ignore_index=True)
        scales = results.problems
        lowest = side["costs"].map(np.nanmin).groupby(side["problem"]).min()
        scales["best_known"] = np.fmin(scales["best_known"], lowest.reindex(scales.index))

        runs, steps = results.runs, np.arange(1, BUDGETS[-1] + 1)
        keys = ["solver", "evaluations", "problem", "seed"]
        main = pd.DataFrame(results.regrets(steps), pd.MultiIndex.from_frame(runs[keys]), steps)
        so_far = np.fmin.accumulate(side["costs"].tolist(), axis=1)
        ends = scales.loc[side["problem"], ["best_known", "typical"]].to_numpy()
        index = pd.MultiIndex.from_frame(side.assign(evaluations=BUDGET)[keys])
        extra = pd.DataFrame(regret(so_far.T, *ends.T).T, index, steps[:BUDGET])
        self._regrets = pd.concat([main, extra]).sort_index()

    def of(self, solver: str, budget: int) -> pd.DataFrame:
        """The runs with this budget, or the long runs of a solver that ignores its budget."""
        runs = self._regrets.loc[solver]
        return runs.loc[budget if budget in runs.index else BUDGETS[-1]].loc[:, :budget]

    def means(self, runs: pd.DataFrame, group: str, like: pd.DataFrame | None = None) -> np.ndarray:
        """The mean curve in row 0, and below it one for each resample. `like` limits the runs."""
        by_problem = (runs if like is None else runs.loc[like.index]).groupby("problem").mean()
        return family_means(by_problem, self.results.problems["scenario"], group)


def needed(curves: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """The evaluations until each mean curve reaches its goal; one past its end if it never does."""
    return (curves > goals[:, None] + 1e-12).sum(axis=1) + 1


def regrets(curves: Curves) -> Iterator[dict]:
    for group in GROUPS:
        ends = {
            solver: np.array([curves.means(curves.of(solver, b), group)[:, -1] for b in BUDGETS])
            for solver in SOLVERS
        }
        for solver, end in ends.items():
            yield (
                {"group": group, "solver": solver, **dict(zip(BUDGETS, end[:, 0], strict=True))}
                | {"mean": end[:, 0].mean()}
                | estimate("auto_less_this", (ends["auto"] - end).mean(axis=0))
            )


def speed_ups(curves: Curves) -> Iterator[dict]:
    for group in GROUPS:
        short, long = (curves.means(curves.of("auto", b), group) for b in (BUDGET, BUDGETS[-1]))
        for rival in ("smac", "optuna"):
            goals = curves.means(curves.of(rival, BUDGET), group)[:, -1]
            within = needed(short, goals)
            evaluations = np.where(within <= BUDGET, within, needed(long, goals).clip(BUDGET + 1))
            yield {"group": group, "rival": rival} | estimate("speed_up", BUDGET / evaluations)


def against_sampler(curves: Curves) -> Iterator[dict]:
    theirs = curves.of("GPSampler", BUDGET)
    for group in GROUPS:
        sampler = curves.means(theirs, group)
        ours = curves.means(curves.of("gp", BUDGET), group, like=theirs)
        for spent in BUDGETS[:-1]:
            row = {"group": group, "evaluations": spent}
            row |= {"gp": ours[0, spent - 1], "sampler": sampler[0, spent - 1]}
            yield row | estimate("gp_less_sampler", (ours - sampler)[:, spent - 1])


def with_earlier_runs(curves: Curves) -> Iterator[dict]:
    related = curves.of("related", BUDGET)
    for group in ("all", "surrogates", "real tasks"):
        helped, misled, alone, smac = (
            curves.means(curves.of(name, BUDGET), group, like=related)
            for name in ("related", "unrelated", "auto", "smac")
        )
        row = {"group": group} | estimate("speed_up", BUDGET / needed(helped, smac[:, -1]))
        row |= estimate("speed_up_alone", BUDGET / needed(alone, smac[:, -1]))
        for spent in (25, 50, 75):
            row |= estimate(f"delay_at_{spent}", needed(misled, alone[:, spent - 1]) - spent)
        ends = {"related": helped, "unrelated": misled, "alone": alone, "smac": smac}
        yield row | {name: curve[0, -1] for name, curve in ends.items()}


def through_optuna(curves: Curves) -> Iterator[dict]:
    for group in GROUPS:
        sampler, auto, tpe = (
            curves.means(curves.of(name, BUDGET), group)
            for name in ("MvelaSampler", "auto", "optuna")
        )
        ours, direct = (BUDGET / needed(curve, tpe[:, -1]) for curve in (sampler, auto))
        yield {"group": group} | estimate("speed_up", ours) | estimate("kept", ours / direct)


def overheads(curves: Curves) -> Iterator[dict]:
    """Processor time outside the objective, set-up included."""
    for solver, seconds in curves.side.groupby("solver")["seconds"]:
        yield {"solver": solver, "runs": len(seconds), "ms_a_trial": 1000 * seconds.mean() / BUDGET}


def draw(curves: Curves) -> None:
    figure = Figure((10.5, 3.1), layout="constrained")
    groups = list(GROUPS)[2:]
    for group, ax in zip(groups, figure.subplots(1, len(groups)), strict=True):
        for solver in SOLVERS:
            curve = curves.means(curves.of(solver, BUDGETS[-1]), group)[0]
            style = "--" if solver == "gp" else "-"
            ax.semilogy(np.arange(10, len(curve) + 1), curve[9:], style, label=solver)
        ax.set(title=group, xlabel="evaluations")
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" if f"{y:e}"[0] in "25" else "")
        ax.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("mean regret")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(HERE / "curves.png", dpi=110)


if __name__ == "__main__":
    found = Curves()
    for make in (regrets, speed_ups, against_sampler, with_earlier_runs, through_optuna, overheads):
        table = pd.DataFrame(make(found))
        table.to_csv(HERE / f"{make.__name__}.csv", index=False, float_format="%.4f")
        print(
            make.__name__, table.to_string(index=False, float_format="%.4f"), sep="\n", end="\n\n"
        )
    draw(found)
