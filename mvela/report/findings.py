"""All findings on a sample, and the cautions that go with them."""

from collections.abc import Callable
from dataclasses import replace

from mvela.analysis.evenness import unevenly_sampled
from mvela.analysis.evidence import Measure
from mvela.analysis.survey import MIN_TRIALS, Survey
from mvela.core.text import counted, listing
from mvela.report import drivers, outcomes, resemblance, shape
from mvela.report.finding import Finding

_TRIALS_PER_PARAMETER = 10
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
        if crowded := unevenly_sampled(survey.sample, survey.rng()):
            cautions.append(
                f"The trials cluster in {listing(crowded, 4)}, as an optimizer's or a hand-made "
                "sample does. That biases the features marked so, and all findings describe the "
                "region that was searched, not the whole space."
            )

    def in_context(measure: Measure) -> Measure:
        biased = bool(crowded) and measure.name.startswith(_BY_DISTANCE)
        return replace(measure.placed(count), biased=biased)

    found = [replace(f, evidence=tuple(map(in_context, f.evidence))) for f in findings_of(survey)]
    if survey.has_signal and not crowded:
        found += [*resemblance.properties(survey), *resemblance.benchmarks(survey)]
    return found, cautions
