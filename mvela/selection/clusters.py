"""Problems grouped by their features."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mvela.core import checks
from mvela.selection.comparison import Cases

_MAX_CLUSTERS = 8
_SILHOUETTE_SAMPLE = 2000


def cluster_problems(cases: Cases, seed: int = 0, *, count: int | None = None) -> pd.DataFrame:
    """Group problems by k-means on their landscape features.

    Each feature is turned into ranks, which are averaged over the cases of each problem.

    Parameters
    ----------
    cases : Cases
        The features, costs and labels of the cases.
    seed : int
        It fixes the starting points of k-means.
    count : int, optional
        The number of clusters. By default it is the one from 2 to 8 with the best silhouette.

    Returns
    -------
    DataFrame
        It has a row for each `problem`, with its `scenario`, its `best` solver, its `cluster`
        (counted from 1), and its `first_component` and `second_component` for a plot.

    Examples
    --------
    >>> import pandas as pd
    >>> from mvela.selection import Cases
    >>> features = pd.DataFrame({"ruggedness": [0.1, 0.1, 0.1, 0.8, 0.9, 0.9]})
    >>> costs = pd.DataFrame({"gp": features["ruggedness"], "random": 0.6})
    >>> labels = pd.DataFrame({"problem": list("abcdef"), "dataset": "iris", "scenario": "svm"})
    >>> table = cluster_problems(Cases(features, costs, costs, labels), count=2)
    >>> sorted(table.groupby("cluster")["problem"].agg(list))
    [['a', 'b', 'c'], ['d', 'e', 'f']]
    """
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    problems = cases.labels["problem"]
    landscape = cases.features.filter(regex=r"^(?!space\.|run\.)")
    X = landscape.rank(pct=True).groupby(problems).mean().fillna(0.5).to_numpy()
    X = X - X.mean(axis=0)
    distinct = len(np.unique(X, axis=0))
    counts: Sequence[int] = range(2, min(_MAX_CLUSTERS + 1, distinct))
    if count is not None:
        counts = [checks.whole_number("count", count, 2, distinct - 1)]
    clusters = max(
        (KMeans(each, n_init=5, random_state=seed).fit_predict(X) for each in counts),
        key=lambda found: silhouette_score(
            X, found, sample_size=_SILHOUETTE_SAMPLE, random_state=seed
        ),
        default=np.zeros(len(X), int),
    )
    left, lengths, _ = np.linalg.svd(X, full_matrices=False)
    components = np.pad(left * lengths, ((0, 0), (0, 2)))
    table = cases.labels.groupby(problems)[["scenario"]].first()
    return table.assign(
        best=cases.costs.groupby(problems).mean().idxmin(axis=1),
        cluster=clusters + 1,
        first_component=components[:, 0],
        second_component=components[:, 1],
    ).reset_index()
