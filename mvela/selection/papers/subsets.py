"""Feature selection by the SMS-GA of Mersmann et al. (2011): error against cost and size."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mvela.core import checks
from mvela.selection.papers.classification import held_out_labels

OBJECTIVES = ["error", "evaluations", "groups"]
_POPULATION, _CROSSOVER, _MUTATION = 20, 0.25, 0.05  # the paper's
_MAX_FLIPS = 2  # on average; the paper's rate would scatter a long string's small subsets
_STARTING_BITS = 4  # on average
_TREES = 20


class FeatureGroup(NamedTuple):
    """Features that come from one calculation, so that `pareto_features` takes all or none.

    Attributes
    ----------
    columns : list of str
        The names of the features.
    design : int
        The size of the design that they need. Groups with the same size share one design.
    evaluations : float
        The number of evaluations that they spend beyond the design.

    Examples
    --------
    >>> FeatureGroup(["ela_conv.conv_prob", "ela_conv.lin_prob"], design=100, evaluations=1000)
    FeatureGroup(columns=['ela_conv.conv_prob', 'ela_conv.lin_prob'], design=100, evaluations=1000)
    """

    columns: Sequence[str]
    design: int = 0
    evaluations: float = 0.0


def evaluations_of(chosen: Iterable[FeatureGroup]) -> float:
    """What the groups cost together, as in the paper's Table 3.

    >>> evaluations_of([FeatureGroup(["a"], 100), FeatureGroup(["b"], 100, 1000)])
    1100.0
    """
    chosen = list(chosen)
    return float(sum({group.design for group in chosen}) + sum(g.evaluations for g in chosen))


def pareto_features(
    features: pd.DataFrame,
    labels: Any,
    feature_groups: Mapping[str, FeatureGroup] | None = None,
    *,
    groups: Any,
    classifier: Any = None,
    budget: int = 500,
    runs: int = 1,
    folds: int = 5,
    seed: int = 0,
) -> pd.DataFrame:
    """Search for subsets of features that classify well, cost few evaluations, and are small.

    The search is the multi-objective genetic algorithm of Mersmann et al. (2011).

    Parameters
    ----------
    features : DataFrame
        It has a row for each case and a column for each feature.
    labels : array of shape (rows,) or (rows, tasks)
        The labels to predict. With several tasks, the error is that of the worst task.
    feature_groups : dict of FeatureGroup, optional
        The groups to choose from, by name. By default each column is a group that costs nothing.
    groups : array of shape (rows,)
        The group of each row, such as its problem. No group is on both sides of a fold.
    classifier : scikit-learn classifier, optional
        Its cross-validated error judges a subset. By default it is a random forest of 20 trees.
    budget : int
        The number of subsets that each search tries. It tries its first population, of up to 20,
        in any case.
    runs : int
        The number of independent searches, whose results are pooled.
    folds : int
        The number of folds. If there are fewer groups, each group is a fold.
    seed : int
        It fixes the searches, the folds and the default classifier.

    Returns
    -------
    DataFrame
        The subsets that no other one tried dominates, by rising error. Each has its `error`, its
        `evaluations`, its number of `groups`, and the tuple of the names `chosen`. The errors were
        selected for being low, so measure your choice again on fresh cases.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> features = pd.DataFrame({"peaks": [1, 9] * 6, "size": 3})
    >>> labels, tree = features["peaks"] > 1, DecisionTreeClassifier()
    >>> pareto_features(features, labels, groups=range(12), classifier=tree, budget=3)
       error  evaluations  groups    chosen
    0    0.0          0.0       1  (peaks,)
    """
    from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting
    from sklearn.ensemble import RandomForestClassifier

    offered = _checked_groups(features, feature_groups)
    checks.whole_number("budget", budget, 1)
    if classifier is None:
        classifier = RandomForestClassifier(_TREES, random_state=seed)
    tried: dict[tuple[str, ...], tuple[float, float, int]] = {}

    def objectives(bits: np.ndarray) -> tuple[float, float, int]:
        chosen = tuple(name for name, bit in zip(offered, bits, strict=True) if bit)
        if chosen not in tried:
            table = features[[column for name in chosen for column in offered[name].columns]]
            found = held_out_labels(
                classifier, table, labels, groups=groups, folds=folds, seed=seed
            )
            error = np.max(np.mean(found != np.asarray(labels), axis=0))
            tried[chosen] = error, evaluations_of(map(offered.__getitem__, chosen)), len(chosen)
        return tried[chosen]

    for run in range(checks.whole_number("runs", runs, 1)):
        _search(objectives, len(offered), budget, np.random.default_rng([seed, run]))
    table = pd.DataFrame(tried.values(), columns=OBJECTIVES).assign(chosen=list(tried))
    best = NonDominatedSorting().do(table[OBJECTIVES].to_numpy(), only_non_dominated_front=True)
    return table.iloc[best].sort_values(OBJECTIVES, ignore_index=True)


def _checked_groups(
    features: pd.DataFrame, feature_groups: Mapping[str, FeatureGroup] | None
) -> Mapping[str, FeatureGroup]:
    checks.instance_of("features", features, pd.DataFrame)
    if feature_groups is None:
        feature_groups = {name: FeatureGroup([name]) for name in features.columns}
    if len(feature_groups) < 2:
        raise ValueError(f"A choice needs 2 feature groups, got {len(feature_groups)}.")
    for name, group in feature_groups.items():
        checks.instance_of(f"feature_groups[{name!r}]", group, FeatureGroup)
        if len(group.columns) == 0 or not set(group.columns) <= set(features.columns):
            raise ValueError(
                f"The group {name!r} must list columns of features, got {group.columns!r}."
            )
    return feature_groups


def _search(
    objectives: Callable[[np.ndarray], Any], bits: int, budget: int, rng: np.random.Generator
) -> None:
    """Run SMS-EMOA on bit strings, one offspring at a time."""
    from pymoo.algorithms.moo.sms import SMSEMOA
    from pymoo.core.problem import ElementwiseProblem
    from pymoo.core.repair import Repair
    from pymoo.operators.crossover.ux import UniformCrossover
    from pymoo.operators.mutation.bitflip import BitflipMutation
    from pymoo.optimize import minimize

    def filled(strings: np.ndarray) -> np.ndarray:
        """No subset may be empty."""
        empty = np.flatnonzero(~strings.any(axis=1))
        strings[empty, rng.integers(bits, size=len(empty))] = True
        return strings

    class Subsets(ElementwiseProblem):
        def _evaluate(self, x: np.ndarray, out: dict[str, Any]) -> None:
            out["F"] = list(objectives(x))

    class NotEmpty(Repair):
        def _do(self, problem: Any, X: np.ndarray, **_: Any) -> np.ndarray:
            return filled(X.astype(bool))

    # Useful subsets are small, and a start from half of the bits spends a budget on shedding them.
    start = filled(rng.random((_POPULATION, bits)) < min(_STARTING_BITS / bits, 0.5))
    algorithm = SMSEMOA(
        pop_size=_POPULATION,
        n_offsprings=1,
        sampling=np.unique(start, axis=0),
        crossover=UniformCrossover(prob=_CROSSOVER),
        mutation=BitflipMutation(prob_var=min(_MUTATION, _MAX_FLIPS / bits)),
        repair=NotEmpty(),
    )
    problem = Subsets(n_var=bits, n_obj=len(OBJECTIVES), xl=0, xu=1, vtype=bool)
    minimize(problem, algorithm, ("n_eval", budget), seed=int(rng.integers(2**31)))
