"""Curvature (Mersmann et al. 2011): gradients and Hessians at the rows, by finite differences."""

import numpy as np

from mvela.features.declarations import Family, Option, between, whole
from mvela.features.probing.probe import FAILED, Probe
from mvela.features.result import Values
from mvela.features.summaries import summarise

COST = "min(100 d, n) (d² + d + 1) evaluations"
_STATISTICS = ("min", "lq", "mean", "med", "uq", "max", "sd")
_ALL = f"{{{','.join(_STATISTICS)}}}"
FEATURES = (
    Family(f"grad_norm.{_ALL}", "{0} of the gradient's length.", "shift", "shift"),
    Family("grad_norm.nas", "Share of the rows without a gradient."),
    Family(
        f"grad_scale.{_ALL}",
        "{0} of the gradient's largest absolute component over its smallest.",
        "affine",
        "uniform",
    ),
    Family("grad_scale.nas", "Share of the rows without that ratio."),
    Family(
        f"hessian_cond.{_ALL}",
        "{0} of the Hessian's largest absolute eigenvalue over its smallest.",
        "affine",
        "uniform",
    ),
    Family("hessian_cond.nas", "Share of the rows without that ratio."),
)
OPTIONS = {
    "rows": Option(100, "The most rows to differentiate at, for each variable.", whole(1)),
    "step": Option(1e-3, "Of the differences, as a share of the box's width.", between(1e-9, 0.5)),
}
_ROUNDING = 8 * np.finfo(float).eps
_BATCH_CELLS = 1 << 20


def compute(probe: Probe, wanted: tuple[str, ...], rows: int, step: float) -> Values:
    d = probe.dimension
    with_hessian = any(name.startswith("hessian_cond") for name in wanted)
    axes, (j, k) = np.eye(d), np.triu_indices(d, 1)
    arms = np.vstack([axes, axes[j] + axes[k]]) if with_hessian else axes
    each = 2 * len(arms) + 1
    count = probe.afford(min(max(rows * d, 1), len(probe.rows)), each)
    points = probe.rows[probe.rng.permutation(len(probe.rows))[:count]]
    parts = np.array_split(points, min(count * each * d // _BATCH_CELLS + 1, count))
    table = np.hstack([_measure(probe, part, arms, step) for part in parts])

    values: Values = {}
    failed = np.isnan(table[0]).all()
    for name, found in zip(("grad_norm", "grad_scale", "hessian_cond"), table, strict=True):
        missing = np.isnan(found)
        reason = FAILED if failed else "the smallest is 0 at every row"
        values |= summarise(f"{name}.{{}}", found[~missing], _STATISTICS, "usable row", reason)
        values[f"{name}.nas"] = missing.mean()
    return values


def _measure(probe: Probe, points: np.ndarray, arms: np.ndarray, step: float) -> np.ndarray:
    """The three quantities at each point, in the units of X. `arms` begins with the axes."""
    d = probe.dimension
    centres = points.clip(step, 1 - step)  # so that the stencil stays in the box
    stencil = step * np.vstack([np.zeros(d), arms, -arms])
    values = probe(centres[:, None] + stencil)
    ahead, behind = np.split(values[:, 1:] - values[:, :1], 2, axis=1)
    slopes, bends = (ahead - behind)[:, :d] / (2 * step), (ahead + behind) / step**2
    # What rounding does to a value, directly and through the point's coordinates.
    through_x = np.abs(slopes) @ (1 + np.abs(probe.lower) / probe.widths)
    noise = (_ROUNDING * (np.abs(values[:, 0]) + probe.offset + through_x))[:, None]

    gradients = slopes + bends[:, :d] * (points - centres)
    gradients[np.abs(gradients) <= 4 * noise / step] = 0.0
    sizes = np.abs(gradients) / probe.widths
    conditions = np.full(len(points), np.nan)
    if bends.shape[1] == d * (d + 1) // 2:
        whole = ~np.isnan(bends).any(axis=1)
        conditions[whole] = _conditions(bends[whole], noise[whole] / step**2, probe.widths)
    return np.array([np.hypot.reduce(sizes, axis=1), _largest_over_smallest(sizes), conditions])


def _conditions(bends: np.ndarray, noise: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """From the second differences along each axis and then along each pair's diagonal."""
    d = len(widths)
    axes, (j, k) = np.arange(d), np.triu_indices(d, 1)
    hessians = np.empty((len(bends), d, d))
    hessians[:, axes, axes] = bends[:, :d]
    hessians[:, j, k] = hessians[:, k, j] = (bends[:, d:] - bends[:, j] - bends[:, k]) / 2
    singular = (np.abs(np.linalg.eigvalsh(hessians)) <= noise * np.sqrt(d)).any(axis=1)
    scales = widths.min() / widths
    sizes = np.abs(np.linalg.eigvalsh(hessians * scales * scales[:, None]))
    return np.where(singular, np.nan, _largest_over_smallest(sizes))


def _largest_over_smallest(sizes: np.ndarray) -> np.ndarray:
    smallest = sizes.min(axis=1)
    return sizes.max(axis=1) / np.where(smallest > 0, smallest, np.nan)
