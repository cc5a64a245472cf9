"""The features' definitions, written out slowly and directly, as an oracle for hard samples."""

from itertools import combinations, pairwise

import numpy as np
from scipy import stats
from scipy.spatial.distance import cdist, pdist


def merged(X, y):
    groups = {}
    for row, value in zip(map(tuple, X), y, strict=True):
        groups.setdefault(row, []).append(value)
    return np.array(list(groups)), np.array([np.mean(values) for values in groups.values()])


def ela_meta(X, y):
    def products(columns):
        return [a * b for a, b in combinations(columns, 2)]

    linear, squares = list(X.T), list(X.T**2)
    models = {
        "lin_simple": linear,
        "lin_w_interact": linear + products(linear),
        "quad_simple": linear + squares,
        "quad_w_interact": linear + squares + products(linear + squares),
        "quad_full": linear + squares + products(linear),
    }
    n, values = len(y), {}
    for name, columns in models.items():
        matrix = np.column_stack([np.ones(n), *columns])
        weights, _, rank, _ = np.linalg.lstsq(matrix, y, rcond=1e-12)
        unexplained = np.mean((y - matrix @ weights) ** 2) / y.var()
        values[f"{name}.adj_r2"] = 1 - unexplained * (n - 1) / (n - rank) if n > rank else np.nan
    return values


def ela_distr(X, y):
    h = y.std(ddof=1) * len(y) ** -0.2
    grid = np.linspace(y.min() - 3 * h, y.max() + 3 * h, 512)
    density = stats.gaussian_kde(y)(grid)
    valleys = [i for i in range(1, 511) if density[i - 1] > density[i] <= density[i + 1]]
    masses = [
        density[a:b].mean() * (grid[b - 1] - grid[a]) for a, b in pairwise([0, *valleys, 512])
    ]
    return {
        "skewness": stats.moment(y, 3) / y.std(ddof=1) ** 3,
        "kurtosis": stats.moment(y, 4) / y.std(ddof=1) ** 4 - 3,
        "number_of_peaks": sum(mass > 0.01 for mass in masses),
    }


def nbc(X, y):
    X, y = merged(X, y)
    distances = cdist(X, X) + np.diag(np.full(len(y), np.inf))
    a, indegree = distances.min(axis=1), np.zeros(len(y))
    b = a.copy()
    for i, row in enumerate(distances):
        candidates = np.where(y < y[i] if y[i] > y.min() else y == y[i], row, np.inf)
        if np.isfinite(candidates.min()):
            b[i] = candidates.min()
            indegree[candidates.argmin()] += 1
    return {
        "nn_nb.sd_ratio": a.std() / b.std(),
        "nn_nb.mean_ratio": a.mean() / b.mean(),
        "nn_nb.cor": np.corrcoef(a, b)[0, 1] if np.ptp(a) else np.nan,
        "dist_ratio.coeff_var": (a / b).std(ddof=1) / (a / b).mean(),
        "nb_fitness.cor": np.corrcoef(indegree, y)[0, 1],
    }


def disp(X, y):
    values = {}
    for percent in (2, 5, 10, 25):
        best = pdist(X[y <= np.percentile(y, percent)])
        for average in (np.mean, np.median):
            part, whole = average(best) if len(best) else np.nan, average(pdist(X))
            values[f"ratio_{average.__name__}_{percent:02}"] = part / whole
            values[f"diff_{average.__name__}_{percent:02}"] = part - whole
    return values


def ic(X, y):
    X, y = merged(X, y)
    distances, tour = cdist(X, X), [0]
    while len(tour) < len(y):
        unvisited = distances[tour[-1]].copy()
        unvisited[tour] = np.inf
        tour.append(unvisited.argmin())
    slopes = np.diff(y[tour]) / distances[tour[:-1], tour[1:]]
    epsilons, H, M = np.r_[0, 10 ** (-5 + 20 * np.arange(1000) / 999)], [], []
    for epsilon in epsilons:
        symbols = np.where(abs(slopes) < epsilon, 0, np.sign(slopes)).astype(int)
        first, second = symbols[:-1], symbols[1:]
        shares = np.bincount((3 * first + second + 4)[first != second]) / (len(y) - 2)
        H.append(-sum(p * np.log(p) / np.log(6) for p in shares if p))
        M.append(np.count_nonzero(np.diff(symbols[symbols != 0])) / (len(y) - 2))
    H, M = np.array(H), np.array(M)
    return {
        "h_max": H.max(),
        "eps_max": np.median(epsilons[H.max() - 1e-12 <= H]),
        "eps_s": np.log10(epsilons[H < 0.05].min()),
        "eps_ratio": np.log10(epsilons[M[0] / 2 < M].max()),
        "m0": M[0],
    }
