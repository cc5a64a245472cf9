"""Statistics of the outcomes themselves: the noise in repeated runs, and where trials fail."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.stats import hypergeom

from mvela.analysis.evidence import HUGE, Measure, bootstrap
from mvela.core.samples import Sample

FEWEST_REPEATS = 4  # from which the noise is measured
_FALSE_ALARMS = 0.01
_CUT_WEIGHT = 0.85  # the best of many cuts looks better than it is
_CUTS = np.linspace(0.025, 0.975, 39)


def repeats_in(sample: Sample) -> int:
    """How many runs a reader has averaged with an earlier run of the same setting."""
    return sum(len(values) - 1 for values in sample.source.runs) if sample.source else 0


def noise_in_repeats(sample: Sample, rng: np.random.Generator) -> tuple[Measure, float, int]:
    """The noise's share of the variance, its standard deviation, and how many settings it leaves
    indistinguishable from the best. The sample must have repeated runs."""
    runs = [np.clip(values, -HUGE, HUGE) for values in sample.source.runs] if sample.source else []
    gaps = [values - values[0] for values in runs if len(values) > 1]  # exactly 0 if they are equal
    squares = np.concatenate([(g - g.mean()) ** 2 * len(g) / (len(g) - 1) for g in gaps])
    variance, draws = bootstrap(lambda rows: squares[rows].mean(), len(squares), rng)
    total = np.nanvar(np.concatenate(runs), ddof=1) or 1.0
    meaning = "share of variance within repeats"
    shares = np.minimum(np.append(draws, variance) / total, 1)
    share = Measure.from_draws("repeats.variance_share", meaning, shares[-1], shares[:-1])
    counts, best = np.array([len(values) for values in runs]), np.nanargmin(sample.costs)
    errors = math.sqrt(variance) * np.sqrt(1 / counts + 1 / counts[best])
    rivals = int((sample.costs <= sample.costs[best] + 2 * errors).sum()) - 1
    return share, math.sqrt(variance), rivals


def region_of_failures(sample: Sample) -> tuple[str, np.ndarray] | None:
    """The condition on one parameter that best explains the failures, and the trials that meet it.

    Return None if so many failures in some region could be chance.
    """
    failed = sample.failed
    best, tested = (0.0, "", failed), 0
    for label, inside, weight in _regions(sample):
        size = int(inside.sum())
        if 0 < size < len(sample):
            excess = failed[inside].sum() - size * failed.mean()
            score, tested = weight * excess / math.sqrt(size * (len(sample) - size)), tested + 1
            best = (score, label, inside) if score > best[0] else best
    score, label, inside = best
    chance = hypergeom.sf(failed[inside].sum() - 1, len(sample), failed.sum(), inside.sum())
    return None if score == 0 or chance * tested > _FALSE_ALARMS else (label, inside)


def _regions(sample: Sample) -> Iterator[tuple[str, np.ndarray, float]]:
    """Each choice of a categorical, and each side of some cuts through any other parameter."""
    for parameter, codes in zip(sample.layout.parameters, sample.masked.T, strict=True):
        active, name = codes[~np.isnan(codes)], parameter.name
        if not parameter.ordered:
            for code in np.unique(active):
                yield f"{name} = {parameter.decode(code)}", codes == code, 1.0
        elif len(active):
            for code in np.unique(np.quantile(active, _CUTS, method="nearest")).tolist():
                value = parameter.decode(code)
                shown = f"{value:.3g}" if isinstance(value, float) else value
                yield f"{name} >= {shown}", codes >= code, _CUT_WEIGHT
                yield f"{name} <= {shown}", codes <= code, _CUT_WEIGHT
