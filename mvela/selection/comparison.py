"""Selectors beside baselines that need no features, under each kind of fold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mvela.core import checks
from mvela.selection.folds import grouped_folds
from mvela.selection.learners import BestPerLabel
from mvela.selection.selector import Selector
from mvela.selection.validation import COSTS, cross_validate, gap_closed, gap_interval

HELD_OUT = ("row", "problem", "dataset", "scenario")
# Folds by row put other designs of a test problem into training, so they must be asked for.
HELD_OUT_BY_DEFAULT = HELD_OUT[1:]
_FREE_FEATURES = r"^(space\.|run\.budget_left)"  # known without any evaluation
_IMPORTANCE_FOLDS = 3

Outcomes = dict[tuple[str, str], pd.DataFrame]  # by what is held out, and the selector's name


@dataclass(frozen=True, eq=False)
class Cases:
    """Four tables with one row a case, such as one design on one problem.

    Attributes
    ----------
    features, costs, charged : DataFrame
        As for `cross_validate`.
    labels : DataFrame
        The columns `problem`, `dataset` and `scenario`.
    """

    features: pd.DataFrame
    costs: pd.DataFrame
    charged: pd.DataFrame
    labels: pd.DataFrame

    def groups(self, held_out: str) -> np.ndarray:
        checks.one_of("held_out", held_out, HELD_OUT)
        return np.arange(len(self.costs)) if held_out == "row" else self.labels[held_out].to_numpy()


def compare(
    cases: Cases | Mapping[str, Cases],
    selectors: Mapping[str, Any] | None = None,
    *,
    held_out: Sequence[str] = HELD_OUT_BY_DEFAULT,
    folds: int = 10,
    seed: int = 0,
    n_jobs: int = 1,
) -> Outcomes:
    """Cross-validate selectors, and two baselines that evaluate no design.

    The baselines are the best solver of the case's scenario, and a `Selector` that sees only the
    kind of space and the budget. A kind of fold that has only one group is left out.

    Parameters
    ----------
    cases : Cases, or a dict of them by recipe
    selectors : dict, optional
        Anything that `cross_validate` takes, by name; by default a `Selector`.
    held_out : list of {"row", "problem", "dataset", "scenario"}
    folds, seed, n_jobs : int

    Returns
    -------
    dict
        The tables of `cross_validate`, with the labels, by what was held out and the selector.
    """
    tables = {"": cases} if isinstance(cases, Cases) else cases
    outcomes = {}
    for kind in checks.names("held_out", held_out):
        for name, selector, table in _contestants(tables, selectors or {"selector": Selector()}):
            if len(set(groups := table.groups(kind))) > 1:
                options = {"charged": table.charged, "folds": folds, "seed": seed, "n_jobs": n_jobs}
                outcome = cross_validate(
                    selector, table.features, table.costs, groups=groups, **options
                )
                outcomes[kind, name] = pd.concat([table.labels, outcome], axis=1)
    return outcomes


def gap_table(outcomes: Outcomes) -> pd.DataFrame:
    """For each outcome the mean costs, the gap closed with its interval, and the fallbacks."""
    rows = []
    for (kind, name), outcome in outcomes.items():
        low, high = gap_interval(outcome, outcome["problem"])
        gap = {"gap_closed": gap_closed(outcome), "low": low, "high": high}
        means = outcome[[*COSTS, "fell_back"]].mean()
        rows.append({"held_out": kind, "name": name, **gap, **means})
    return pd.DataFrame(rows)


def scenario_table(outcomes: Outcomes, held_out: str) -> pd.DataFrame:
    """The thesis's Table 4.1: for each scenario and for all, the mean costs and the gaps closed."""
    named = {name: outcome for (kind, name), outcome in outcomes.items() if kind == held_out}
    first, rows = next(iter(named.values())), []
    for scenario in [*first["scenario"].unique(), None]:
        parts = {n: o[o["scenario"] == scenario] if scenario else o for n, o in named.items()}
        part = next(iter(parts.values()))
        rows.append(
            {"scenario": scenario or "all", "cases": len(part)}
            | dict(part[["virtual_best", "single_best"]].mean())
            | {name: part["selector"].mean() for name, part in parts.items()}
            | {f"gap closed: {name}": gap_closed(part) for name, part in parts.items()}
        )
    return pd.DataFrame(rows)


def feature_importance(cases: Cases, seed: int = 0) -> pd.Series:
    """By what share a selector's squared error on unseen problems grows if a feature is shuffled.

    Features that say the same thing cover for each other, and all get a low figure.
    """
    features, rng = cases.features, np.random.default_rng(seed)
    errors = np.zeros(features.shape[1] + 1)  # the last is without any shuffling
    for train, test in grouped_folds(
        cases.groups("problem"), len(features), _IMPORTANCE_FOLDS, seed
    ):
        model = (
            Selector(trees=30, seed=seed).fit(features.iloc[train], cases.charged.iloc[train]).model
        )
        X, true = features.to_numpy(dtype=float)[test], cases.charged.to_numpy()[test]
        for column in range(len(errors)):
            shuffled = np.where(np.arange(X.shape[1]) == column, rng.permutation(X), X)
            errors[column] += np.var(model.extra_costs(shuffled) - true, axis=1).sum()
    growth = (errors[:-1] - errors[-1]) / (errors[-1] or 1.0)
    return pd.Series(growth, features.columns, name="importance").sort_values(ascending=False)


def _contestants(
    tables: Mapping[str, Cases], selectors: Mapping[str, Any]
) -> Iterator[tuple[str, Any, Cases]]:
    for recipe, cases in tables.items():
        for name, selector in selectors.items():
            yield f"{name} ({recipe})" if recipe else name, selector, cases
    cases = next(iter(tables.values()))
    free = replace(cases, charged=cases.costs)
    yield "best per scenario", BestPerLabel(), replace(free, features=free.labels[["scenario"]])
    if (known := free.features.filter(regex=_FREE_FEATURES)).shape[1]:
        yield "space only", Selector(), replace(free, features=known)
