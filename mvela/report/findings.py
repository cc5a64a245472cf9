"""All findings on a sample, and the cautions that go with them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.stats import chi2

from mvela.problem import Sample
from mvela.problem.designs import legal_points
from mvela.report import drivers, outcomes, shape
from mvela.report.evidence import Finding, Measure
from mvela.report.survey import MIN_TRIALS, Survey
from mvela.space import Choice
from mvela.text import counted, listing

_TRIALS_PER_PARAMETER = 10
_EVEN_POINTS, _BINS = 2048, 5
_UNEVEN, _FALSE_ALARMS = 0.2, 0.001  # the share of trials that would have to move, and its test
_BY_DISTANCE = ("ic.", "nbc.", "disp.")


def findings_of(survey: Survey) -> list[Finding]:
    """The findings that the sample is large enough for, without places among the reference."""
    topics: list[Callable[[Survey], Finding | None]] = []
    if survey.enough and not survey.flat:
        topics += [shape.smoothness, shape.basins, drivers.parameters, drivers.branches]
    if survey.enough:
        topics += [outcomes.plateaus, outcomes.noise]
    return [found for topic in (*topics, outcomes.failures) if (found := topic(survey))]


def findings_and_cautions(survey: Survey) -> tuple[list[Finding], list[str]]:
    count, dimension = len(survey.values), survey.sample.layout.dimension
    cautions, crowded = [], []
    if not survey.enough:
        cautions.append(
            f"Too few trials for landscape analysis: {counted(count, 'setting')} succeeded, and it "
            f"takes at least {MIN_TRIALS}."
        )
    elif survey.flat:
        cautions.append(f"No signal: all {count:,} values are equal. Is this the right objective?")
    else:
        if count < _TRIALS_PER_PARAMETER * dimension:
            cautions.append(
                f"{count:,} trials are few for {dimension} parameters, so only strong effects show."
            )
        if crowded := _unevenly_sampled(survey.sample, survey.rng()):
            cautions.append(
                f"The trials cluster in {listing(crowded, 4)}, as an optimizer's or a hand-made "
                "sample does. That biases the features marked so, and all findings describe the "
                "region that was searched, not the whole space."
            )

    def in_context(measure: Measure) -> Measure:
        biased = bool(crowded) and measure.name.startswith(_BY_DISTANCE)
        return replace(measure.placed(count), biased=biased)

    found = [replace(f, evidence=tuple(map(in_context, f.evidence))) for f in findings_of(survey)]
    return found, cautions


def _unevenly_sampled(sample: Sample, rng: np.random.Generator) -> list[str]:
    """The parameters whose values are spread unlike those of a random design, the worst first."""
    layout = sample.layout
    stream = legal_points(layout, _EVEN_POINTS, "random", rng)
    even = layout.mask(np.array([next(stream) for _ in range(_EVEN_POINTS)]))
    distances = {}
    for parameter, seen, drawn in zip(layout.parameters, sample.masked.T, even.T, strict=True):
        seen, drawn = seen[~np.isnan(seen)], drawn[~np.isnan(drawn)]
        if len(seen) < MIN_TRIALS or len(drawn) < MIN_TRIALS:
            continue
        cuts = np.arange(parameter.size - 1) if isinstance(parameter, Choice) else None
        if cuts is None:
            cuts = np.unique(np.quantile(drawn, np.arange(1, _BINS) / _BINS, method="lower"))
        table = np.array(
            [np.bincount(np.searchsorted(cuts, c), minlength=len(cuts) + 1) for c in (seen, drawn)]
        )
        table = table[:, table.any(axis=0)]
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        chance = chi2.sf(((table - expected) ** 2 / expected).sum(), max(table.shape[1] - 1, 1))
        distance = np.abs(table[0] / len(seen) - table[1] / len(drawn)).sum() / 2
        if distance > _UNEVEN and chance * len(layout.names) < _FALSE_ALARMS:
            distances[parameter.name] = distance
    return sorted(distances, key=lambda name: -distances[name])
