"""Convexity (Mersmann et al. 2011): does the objective sag between two rows?"""

import numpy as np

from mvela.features.declarations import SHARE, Family, Option, whole
from mvela.features.probing.probe import FAILED, Probe
from mvela.features.result import Undefined, Values

COST = "1,000 evaluations"
_BLENDS = "Share of the random blends of two rows whose value is"
FEATURES = (
    Family("conv_prob", f"{_BLENDS} below the blend of their y."),
    Family("lin_prob", f"{_BLENDS} the blend of their y."),
    Family("lin_dev_orig", "Mean of the value less the blend of y.", "shift", "affine"),
    Family("lin_dev_abs", "Mean of that difference's size.", "shift", "affine"),
)
OPTIONS = {
    "pairs": Option(1000, "The number of blends.", whole(1)),
    "threshold": Option(1e-10, "A difference within this share of y's range is none.", SHARE),
}
_ROUNDING = 16 * np.finfo(float).eps


def compute(probe: Probe, wanted: tuple[str, ...], pairs: int, threshold: float) -> Values:
    if len(probe.rows) < 2:
        raise Undefined("needs 2 distinct rows")
    X, y = probe.rows, probe.row_values
    unknown = int(np.isnan(y).sum())
    if unknown:  # these rows were evaluated at other values of the parameters that are held
        chosen = probe.rng.permutation(len(y))[: min(2 * pairs, max(probe.left // 3, 2))]
        probe.afford(min(unknown, 2) + 1, least=min(unknown, 2) + 1)
        if len(chosen) < min(2 * pairs, len(y)):
            probe.note_cap()
        X, y = X[chosen], y[chosen]
        y[np.isnan(y)] = probe(X[np.isnan(y)])
        X, y = X[~np.isnan(y)], y[~np.isnan(y)]
        if len(y) < 2:
            raise Undefined(FAILED)

    pairs = probe.afford(pairs)
    first = probe.rng.integers(len(y), size=pairs)
    second = (first + probe.rng.integers(1, len(y), size=pairs)) % len(y)
    weights = probe.rng.random(pairs)
    blended = probe(X[first] + weights[:, None] * (X[second] - X[first]))
    gaps = blended - (y[first] + weights * (y[second] - y[first]))
    gaps = gaps[~np.isnan(gaps)]
    if len(gaps) == 0:
        raise Undefined(FAILED)
    tolerance = threshold * np.ptp(y) + _ROUNDING * (np.abs(y).max() + probe.offset)
    return {
        "conv_prob": np.mean(gaps < -tolerance),
        "lin_prob": np.mean(np.abs(gaps) <= tolerance),
        "lin_dev_orig": gaps.mean(),
        "lin_dev_abs": np.abs(gaps).mean(),
    }
