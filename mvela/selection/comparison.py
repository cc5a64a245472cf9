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
    """The tables on which selectors are compared. Each has a row for each case.

    A case is one occasion to choose a solver, such as one design on one problem.

    Attributes
    ----------
    features : DataFrame
        It has a column for each feature.
    costs : DataFrame
        It has a column for each solver, with what that solver costs alone. Lower is better.
    charged : DataFrame
        The costs including the price of the features, which is what a selector pays for its choice.
    labels : DataFrame
        The columns `problem`, `dataset` and `scenario` say where each case comes from.

    Examples
    --------
    >>> import pandas as pd
    >>> features = pd.DataFrame({"ruggedness": [0.1, 0.2, 0.9]})
    >>> costs = pd.DataFrame({"gp": [0.1, 0.2, 0.9], "random": 0.6})
    >>> labels = pd.DataFrame({"problem": ["a", "a", "b"], "dataset": "iris", "scenario": "svm"})
    >>> cases = Cases(features, costs, charged=costs + 0.05, labels=labels)
    >>> cases.groups("problem").tolist()
    ['a', 'a', 'b']
    """

    features: pd.DataFrame
    costs: pd.DataFrame
    charged: pd.DataFrame
    labels: pd.DataFrame

    def groups(self, held_out: str) -> np.ndarray:
        """Return the groups that validation must keep together.

        Parameters
        ----------
        held_out : {"row", "problem", "dataset", "scenario"}
            What a selector is not to have seen when it is tested.

        Returns
        -------
        ndarray
            The group of each case.
        """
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
    """Cross-validate selectors beside two baselines that need no evaluations.

    The baseline "best per scenario" takes the best solver of the case's scenario. "space only" is
    a `Selector` that sees only the kind of space and the budget, if the cases have such features.

    Parameters
    ----------
    cases : Cases or dict of Cases
        The cases. To compare recipes, give the cases of each under its name.
    selectors : dict, optional
        Selectors or scikit-learn estimators, each under its name. By default it is one `Selector`.
    held_out : list of {"row", "problem", "dataset", "scenario"}
        What a selector has not seen when it is tested. Each entry gets its own cross-validation,
        unless all cases share it. With "row", other designs of the same problem are seen.
    folds : int
        The number of folds. If there are fewer groups, each group is a fold.
    seed : int
        It fixes which groups form each fold.
    n_jobs : int
        The number of processes that share the folds.

    Returns
    -------
    dict of DataFrame
        Under each pair of what was held out and a selector's name is the table of `cross_validate`,
        joined to the labels. `gap_table` and `scenario_table` summarise it.

    Examples
    --------
    >>> from mvela.selection import Cases
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> import numpy as np
    >>> import pandas as pd
    >>> features = pd.DataFrame({"ruggedness": [0.1, 0.9] * 20, "size": np.arange(40) // 2 % 2})
    >>> costs = pd.DataFrame({"gp": features["ruggedness"], "random": 0.6})
    >>> labels = pd.DataFrame({"problem": range(40), "dataset": "iris", "scenario": "svm"})
    >>> cases = Cases(features, costs, costs, labels)
    >>> list(compare(cases, {"tree": DecisionTreeRegressor()}, folds=2))
    [('problem', 'tree'), ('problem', 'best per scenario')]
    """
    tables = {"": cases} if isinstance(cases, Cases) else cases
    outcomes = {}
    for kind in checks.names("held_out", held_out):
        for name, selector, table in _with_baselines(tables, selectors or {"selector": Selector()}):
            if len(set(groups := table.groups(kind))) > 1:
                options = {"charged": table.charged, "folds": folds, "seed": seed, "n_jobs": n_jobs}
                outcome = cross_validate(
                    selector, table.features, table.costs, groups=groups, **options
                )
                outcomes[kind, name] = pd.concat([table.labels, outcome], axis=1)
    return outcomes


def gap_table(outcomes: Outcomes) -> pd.DataFrame:
    """Summarise a comparison by the share of the gap that each selector closes.

    The gap is that between the single best solver and the best solver of each case.

    Parameters
    ----------
    outcomes : dict of DataFrame
        What `compare` has returned.

    Returns
    -------
    DataFrame
        It has a row for each kind of fold (`held_out`) and selector (`name`). `gap_closed` has a
        95 % interval from `low` to `high`. `selector`, `single_best` and `virtual_best` are mean
        costs, and `fell_back` is the share of cases that the selector found unlike those it knew.

    Examples
    --------
    >>> from mvela.selection import Cases, compare
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> import numpy as np
    >>> import pandas as pd
    >>> features = pd.DataFrame({"ruggedness": [0.1, 0.9] * 20, "size": np.arange(40) // 2 % 2})
    >>> costs = pd.DataFrame({"gp": features["ruggedness"], "random": 0.6})
    >>> labels = pd.DataFrame({"problem": range(40), "dataset": "iris", "scenario": "svm"})
    >>> cases = Cases(features, costs, costs, labels)
    >>> outcomes = compare(cases, {"tree": DecisionTreeRegressor()}, folds=2)
    >>> gap_table(outcomes).set_index("name")["gap_closed"].round(2).to_dict()
    {'tree': 1.0, 'best per scenario': 0.0}
    """
    rows = []
    for (kind, name), outcome in outcomes.items():
        low, high = gap_interval(outcome, outcome["problem"])
        gap = {"gap_closed": gap_closed(outcome), "low": low, "high": high}
        means = outcome[[*COSTS, "fell_back"]].mean()
        rows.append({"held_out": kind, "name": name, **gap, **means})
    return pd.DataFrame(rows)


def scenario_table(outcomes: Outcomes, held_out: str) -> pd.DataFrame:
    """Summarise a comparison for each scenario, and for all of them together.

    Parameters
    ----------
    outcomes : dict of DataFrame
        What `compare` has returned.
    held_out : {"row", "problem", "dataset", "scenario"}
        The kind of fold whose outcomes are shown.

    Returns
    -------
    DataFrame
        It has a row for each `scenario` and a last one for "all". The columns hold the number of
        `cases`, the mean costs of the virtual best solver, the single best solver and each
        selector, and the share of the gap between the first two that each selector closes.

    Examples
    --------
    >>> from mvela.selection import Cases, compare
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> import numpy as np
    >>> import pandas as pd
    >>> features = pd.DataFrame({"ruggedness": [0.1, 0.9] * 20, "size": np.arange(40) // 2 % 2})
    >>> costs = pd.DataFrame({"gp": features["ruggedness"], "random": 0.6})
    >>> labels = pd.DataFrame({"problem": range(40), "dataset": "iris", "scenario": "svm"})
    >>> cases = Cases(features, costs, costs, labels)
    >>> outcomes = compare(cases, {"tree": DecisionTreeRegressor()}, folds=2)
    >>> scenario_table(outcomes, "problem")[["scenario", "cases", "virtual_best", "tree"]]
      scenario  cases  virtual_best  tree
    0      svm     40          0.35  0.35
    1      all     40          0.35  0.35
    """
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
    """Measure how much a selector relies on each feature, by shuffling that feature.

    Features that say the same thing cover for each other, so they all get a low figure.

    Parameters
    ----------
    cases : Cases
        The cases, from at least two problems.
    seed : int
        It fixes the folds, the selector and the shuffling.

    Returns
    -------
    Series
        For each feature, the share by which the selector's squared error on unseen problems grows
        when the feature is shuffled. The most important feature comes first.

    Examples
    --------
    >>> from mvela.selection import Cases
    >>> import numpy as np
    >>> import pandas as pd
    >>> features = pd.DataFrame({"ruggedness": [0.1, 0.9] * 20, "size": np.arange(40) // 2 % 2})
    >>> costs = pd.DataFrame({"gp": features["ruggedness"], "random": 0.6})
    >>> labels = pd.DataFrame({"problem": range(40), "dataset": "iris", "scenario": "svm"})
    >>> feature_importance(Cases(features, costs, costs, labels)).index.tolist()
    ['ruggedness', 'size']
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


def _with_baselines(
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
