"""Findings on the values themselves: plateaus, noise and failures."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.stats import hypergeom

from mvela.core.samples import Sample
from mvela.core.text import counted
from mvela.readers.assembly import UNPLACED
from mvela.report.evidence import HUGE, Finding, Measure, bootstrap, share_of
from mvela.report.survey import Survey

_PLATEAU, _MIN_ON_PLATEAU = 0.1, 5
_MIN_REPEATS = 4
_LOUD = 0.1  # the share of the variance from which noise is called high
_FALSE_ALARMS = 0.01
_CUT_WEIGHT = 0.85  # the best of many cuts looks better than it is
_CUTS = np.linspace(0.025, 0.975, 39)


def plateaus(survey: Survey) -> Finding:
    rounded = np.array([float(f"{value:.12g}") for value in survey.values])
    levels, counts = np.unique(rounded, return_counts=True)
    level, count = levels[counts.argmax()], int(counts.max())
    meaning = "share of the commonest value"
    share = share_of("ties.largest_share", meaning, rounded == level, survey.rng())
    if share.value < _PLATEAU or count < _MIN_ON_PLATEAU:
        text = f"There are {len(levels):,} distinct values in {len(rounded):,} trials."
        return Finding("Plateaus", "none", text, (share,))
    text = f"{count:,} trials ({share.value:.0%}) score exactly {level:.6g}"
    better = (rounded > level if survey.sample.maximize else rounded < level).mean()
    if better:
        text += f", and {better:.0%} do better. A solver gets no hint of direction there."
    else:
        text += ", the best value, so no single setting is a clear winner."
    return Finding("Plateaus", "plateau", text, (share,))


def noise(survey: Survey) -> Finding:
    sample = survey.sample
    runs = [np.clip(values, -HUGE, HUGE) for values in sample.source.runs] if sample.source else []
    repeated = [values for values in runs if len(values) > 1]
    if (repeats := sum(len(values) - 1 for values in repeated)) < _MIN_REPEATS:
        text = (
            f"Telling noise from ruggedness takes {_MIN_REPEATS} repeated runs, and there are "
            f"{repeats}. Run a few of the best settings again with other seeds."
        )
        return Finding("Noise", "unknown", text)
    gaps = [values - values[0] for values in repeated]  # exactly 0 where the values are equal
    squares = np.concatenate([(g - g.mean()) ** 2 * len(g) / (len(g) - 1) for g in gaps])
    variance, draws = bootstrap(lambda rows: squares[rows].mean(), len(squares), survey.rng())
    total = np.nanvar(np.concatenate(runs), ddof=1) or 1.0
    meaning = "share of variance within repeats"
    shares = np.minimum(np.append(draws, variance) / total, 1)
    share = Measure.from_draws("repeats.variance_share", meaning, shares[-1], shares[:-1])
    if variance == 0:
        text = f"All {repeats:,} repeated runs gave the same value again."
        return Finding("Noise", "none", text, (share,))
    spread = math.sqrt(variance)
    text = (
        f"Repeats of {counted(len(repeated), 'setting')} have a standard deviation of {spread:.3g}."
    )
    counts, best = np.array([len(values) for values in runs]), np.nanargmin(sample.costs)
    errors = spread * np.sqrt(1 / counts + 1 / counts[best])
    if rivals := int((sample.costs <= sample.costs[best] + 2 * errors).sum()) - 1:
        text += (
            f" The best is no clear winner: noise covers its lead over {counted(rivals, 'other')}."
        )
    return Finding("Noise", "high" if share.value >= _LOUD else "low", text, (share,))


def failures(survey: Survey) -> Finding | None:
    sample, rng = survey.sample, survey.rng()
    failed, count = sample.failed, int(sample.failed.sum())
    if count == 0:
        if unplaced := sample.left_out.get(UNPLACED):
            text = f"{counted(unplaced, 'run')} failed, but with no place in the space."
            return Finding("Failures", "no pattern", text)
        return None
    overall = share_of("failures.share", "share of trials that failed", failed, rng)
    text = f"{count:,} of {len(sample):,} trials failed."
    best, tested = (0.0, "", failed), 0
    for label, inside, weight in _regions(sample):
        size = int(inside.sum())
        if 0 < size < len(sample):
            excess = failed[inside].sum() - size * overall.value
            score, tested = weight * excess / math.sqrt(size * (len(sample) - size)), tested + 1
            best = (score, label, inside) if score > best[0] else best
    score, label, inside = best
    chance = hypergeom.sf(failed[inside].sum() - 1, len(sample), count, inside.sum())
    if score == 0 or chance * tested > _FALSE_ALARMS:
        return Finding(
            "Failures", "no pattern", f"{text} No single parameter explains it.", (overall,)
        )
    within = share_of("failures.share_inside", f"the same where {label}", failed[inside], rng)
    text += f" Where {label}, {within.value:.0%} fail; elsewhere {failed[~inside].mean():.0%} do."
    return Finding("Failures", f"mostly where {label}", text, (overall, within))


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
