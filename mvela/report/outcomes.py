"""Findings on the values themselves: plateaus, noise and failures."""

import numpy as np

from mvela.analysis.evidence import share_of
from mvela.analysis.outcomes import FEWEST_REPEATS, noise_in_repeats, region_of_failures, repeats_in
from mvela.analysis.survey import Survey
from mvela.core.text import counted
from mvela.readers.assembly import UNPLACED
from mvela.report.finding import Finding

_PLATEAU, _MIN_ON_PLATEAU = 0.1, 5
_LOUD = 0.1  # the share of the variance from which noise is called high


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
    if not sample.source or (repeats := repeats_in(sample)) < FEWEST_REPEATS:
        text = (
            f"Telling noise from ruggedness takes {FEWEST_REPEATS} repeated runs, and there are "
            f"{repeats_in(sample)}. Run a few of the best settings again with other seeds."
        )
        return Finding("Noise", "unknown", text)
    share, spread, rivals = noise_in_repeats(sample, survey.rng())
    if spread == 0:
        text = f"All {repeats:,} repeated runs gave the same value again."
        return Finding("Noise", "none", text, (share,))
    settings = counted(sum(len(values) > 1 for values in sample.source.runs), "setting")
    text = f"Repeats of {settings} have a standard deviation of {spread:.3g}."
    if rivals:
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
    if len(penalties := survey.penalties):
        mildest = penalties.max() if sample.maximize else penalties.min()
        text += (
            f" That includes {len(penalties):,} with a value of {mildest:.3g} or worse, which lies "
            "so far from all the others that it is taken as a penalty."
        )
    if (region := region_of_failures(sample)) is None:
        return Finding(
            "Failures", "no pattern", f"{text} No single parameter explains it.", (overall,)
        )
    label, inside = region
    within = share_of("failures.share_inside", f"the same where {label}", failed[inside], rng)
    text += f" Where {label}, {within.value:.0%} fail; elsewhere {failed[~inside].mean():.0%} do."
    return Finding("Failures", f"mostly where {label}", text, (overall, within))
