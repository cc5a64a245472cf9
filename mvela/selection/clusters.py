"""Problems grouped by their features."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mvela.core import checks
from mvela.selection.comparison import Cases

_MOST_CLUSTERS = 8
_SILHOUETTE_SAMPLE = 2000


def cluster_problems(cases: Cases, seed: int = 0, *, count: int | None = None) -> pd.DataFrame:
    """Cluster problems by k-means on the ranks of their mean landscape features.

    Without a `count` of clusters, it is the one up to 8 with the best silhouette.

    Returns
    -------
    DataFrame
        For each problem its scenario, best solver, cluster, and first two principal components.
    """
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    problems = cases.labels["problem"]
    landscape = cases.features.filter(regex=r"^(?!space\.|run\.)")
    X = landscape.rank(pct=True).groupby(problems).mean().fillna(0.5).to_numpy()
    X = X - X.mean(axis=0)
    distinct = len(np.unique(X, axis=0))
    counts: Sequence[int] = range(2, min(_MOST_CLUSTERS + 1, distinct))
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
