"""Measure the shipped forecast on the held-out families: python -m experiments.advice.tables

Intervals are at 95 %, from resampling the problems.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from experiments.advice import stopping
from experiments.advice.cases import RUN, gains_within, stored_cases
from experiments.advice.histories import HERE
from experiments.advice.terminator import BOUNDS
from experiments.advice.train import SHIPPED_GROUPS, fitted
from mvela.analysis.expectation import WORTHWHILE
from mvela.optimizer.stopping import HORIZON, LEAST_GAIN
from mvela.selection import gain_model
from mvela.selection.forecast import INTERVAL
from mvela.selection.gain_model import GainModel

MEASURED_AT = (25, 50, 100, 150, 200)  # trials
ABLATIONS = {  # each is fitted with two networks
    "landscape features alone": ("landscape",),
    "progress": ("progress", "search"),
    "progress and landscape features": ("progress", "search", "landscape"),
    "shipped inputs": SHIPPED_GROUPS,
    "shipped inputs and landscape features": (*SHIPPED_GROUPS, "landscape"),
}
_RESAMPLES = 500
Rows = Iterator[dict[str, Any]]


def chances_of(model: GainModel, cases: pd.DataFrame, budget: int) -> np.ndarray:
    """What `Forecast` gets from the model, for each case; NaN if the forecast is withheld."""
    X = cases[model.inputs].replace([np.inf, -np.inf], np.nan).to_numpy()
    return model.chances(X, budget * cases["success_rate"].to_numpy()[:, None, None])


def outcomes_of(model: GainModel, cases: pd.DataFrame, budget: int) -> pd.DataFrame:
    """A withheld forecast misses its outcome, and gets the chance 0."""
    chances = chances_of(model, cases, budget)
    quantiles = [gain_model.quantiles_of(row[gain_model.SHOWN_SPREAD], INTERVAL) for row in chances]
    low, median, high = np.transpose(quantiles) * cases["shown_spread"].to_numpy()
    gain = gains_within(cases, budget)
    chance = chances[:, gain_model.TRUE_SPREAD, gain_model.LEVELS == WORTHWHILE][:, 0]
    table = cases[["problem", "family", "solver", "is_real", "trials"]].assign(
        gain=gain,
        chance=np.nan_to_num(chance),
        is_withheld=np.isnan(chance),
        is_tie=(gain == 0) & (low == 0),
        is_covered=(low <= gain) & (gain <= high),
        is_above_median=gain > median,
    )
    return table.dropna(subset="gain")


def groups_of(table: pd.DataFrame) -> dict[str, np.ndarray]:
    groups = {"all": table["is_real"] | True, "real tasks": table["is_real"]}
    groups |= {"the others": ~table["is_real"]}
    groups |= {f"after {name}": table["solver"] == name for name in sorted(set(table["solver"]))}
    return {name: rows.to_numpy() for name, rows in groups.items() if rows.any()}


def estimate(
    name: str, table: pd.DataFrame, measure: Callable[[np.ndarray], float]
) -> dict[str, float]:
    """`measure` takes the rows of a resample."""
    problems, rng = list(table.groupby("problem").indices.values()), np.random.default_rng(0)
    draws = rng.integers(len(problems), size=(_RESAMPLES, len(problems)))
    values = [measure(np.concatenate([problems[i] for i in draw])) for draw in draws]
    low, high = np.nanquantile(values, [0.025, 0.975])
    return {name: measure(np.arange(len(table))), f"{name}_low": low, f"{name}_high": high}


def auc_of(table: pd.DataFrame, column: str = "chance") -> Callable[[np.ndarray], float]:
    scores, is_worthwhile = table[column].to_numpy(), table["gain"].to_numpy() > WORTHWHILE

    def auc(rows: np.ndarray) -> float:
        ranks = rankdata(scores[rows])[is_worthwhile[rows]]
        return (ranks.mean() - (len(ranks) + 1) / 2) / (len(rows) - len(ranks))

    return auc


def accuracy(table: pd.DataFrame) -> dict[str, Any]:
    counted = table[~table["is_tie"]]
    covered = counted["is_covered"].to_numpy()
    return {
        "cases": len(table),
        "withheld": table["is_withheld"].sum(),
        "ties_at_zero": table["is_tie"].mean(),
        **estimate("coverage", counted, lambda rows: covered[rows].mean()),
        "coverage_of_gains": table["is_covered"][table["gain"] > 0].mean(),
        **estimate("auc", table, auc_of(table)),
        "mean_chance": table["chance"].mean(),
        "share_worthwhile": (table["gain"] > WORTHWHILE).mean(),
    }


def forecast_rows(model: GainModel, cases: pd.DataFrame) -> Rows:
    for budget in (50, 10, 25, 100, 200):
        table = outcomes_of(model, cases, budget)
        groups = groups_of(table)
        if budget == 50:
            groups |= {f"at {n} trials": (table["trials"] == n).to_numpy() for n in MEASURED_AT}
        for name, rows in list(groups.items())[: None if budget == 50 else 2]:
            yield {"budget": budget, "histories": name} | accuracy(table[rows])


def calibration(table: pd.DataFrame) -> pd.DataFrame:
    """The bins are those of the report's three verdicts."""
    bins = pd.cut(table["chance"], [0, 0.15, 0.5, 1], include_lowest=True).rename("chances")
    grouped = table.assign(is_worthwhile=table["gain"] > WORTHWHILE).groupby(["is_real", bins])
    means = {"mean_chance": ("chance", "mean"), "share_worthwhile": ("is_worthwhile", "mean")}
    return grouped.agg(cases=("chance", "size"), **means).reset_index()


def ablation_rows(shipped: GainModel, training: pd.DataFrame, cases: pd.DataFrame) -> Rows:
    table = outcomes_of(shipped, cases, 50)
    table["patience"] = -cases["progress.trials_since_best"].fillna(np.inf)
    for name, groups in ABLATIONS.items():
        table[name] = outcomes_of(fitted(training, groups, networks=2), cases, 50)["chance"]
    for group, rows in list(groups_of(table).items())[:2]:
        part = table[rows]
        for name in ("patience", *ABLATIONS):
            auc, usual = auc_of(part, name), auc_of(part, "shipped inputs")
            change = estimate("change", part, lambda rows, a=auc, b=usual: a(rows) - b(rows))
            yield {"histories": group, "inputs": name} | estimate("auc", part, auc) | change


def noise_table(cases: pd.DataFrame) -> pd.DataFrame:
    """How often noise is claimed, and how large it is then said to be."""
    is_smooth = cases["family"].str.contains("lcbench|rbv2|iaml")
    kinds = {"added noise": cases["true_noise"] > 0, "smooth surrogates": is_smooth}
    kinds |= {"BBOB": cases["family"].str.startswith("bbob"), "real tasks": cases["is_real"]}
    table = cases.assign(
        problems=np.select(list(kinds.values()), list(kinds), "tables"),
        is_claimed=cases["within_noise"] > 0,
        size=cases["noise"] / cases["true_noise"].replace(0, np.nan),
    )
    table["is_exaggerated"] = (table["size"] > 1.5).where(table["size"].notna()).astype(float)
    columns = {"cases": ("size", "size"), "claimed": ("is_claimed", "mean")}
    columns |= {"median_size": ("size", "median"), "exaggerated": ("is_exaggerated", "mean")}
    return table.groupby("problems").agg(**columns).reset_index()


def stopping_rows(cases: pd.DataFrame) -> Rows:
    """The cases need the column `expected_gain`."""
    for name, rows in groups_of(cases).items():
        part, rivals = cases[rows], {}
        own = stopping.stops_below(part, part["expected_gain"], np.array([LEAST_GAIN]))
        if "bound" in part:
            rivals["Terminator"] = stopping.stops_at_any_threshold(part, part["bound"])
        else:  # no rule can know the regret, so this shows what a perfect model of it could do
            regrets = np.stack(part["regrets"])[np.arange(len(part)), part["trials"] - 1]
            rivals["the true regret"] = stopping.stops_at_any_threshold(part, regrets)
        for row in stopping.comparison(part, own, rivals):
            yield {"group": name} | row


def write(name: str, rows: Rows | pd.DataFrame) -> None:
    table = pd.DataFrame(rows).round(4)
    table.to_csv(HERE / f"{name}.csv", index=False)
    print(table.to_string(), end="\n\n")


def main() -> None:
    model, cases = gain_model.shipped_model(), stored_cases("held_out")
    measured = cases[cases["trials"].isin(MEASURED_AT)]
    write("forecast", forecast_rows(model, measured))
    write("calibration", calibration(outcomes_of(model, measured, 50)))
    write("noise", noise_table(measured))
    write("ablation", ablation_rows(model, stored_cases("training"), measured))

    all_succeed = cases.assign(success_rate=np.ceil(cases["success_rate"]))
    chances = chances_of(model, all_succeed, HORIZON)[:, gain_model.TRUE_SPREAD]
    cases["expected_gain"] = gain_model.mean_of(chances)
    write("stopping", stopping_rows(cases))
    write("terminator", stopping_rows(cases.merge(pd.read_parquet(BOUNDS), on=[*RUN, "trials"])))


if __name__ == "__main__":
    main()
