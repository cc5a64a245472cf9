"""A report as text for a terminal."""

import textwrap
from collections.abc import Collection, Iterator

from mvela.core.samples import Sample
from mvela.core.text import listing, printable
from mvela.report import wording
from mvela.report.finding import Finding
from mvela.report.next_step import next_step
from mvela.report.wording import MOST_PARAMETERS
from mvela.selection.advice import Advice

_WIDTH = 96


def as_text(
    sample: Sample, findings: Collection[Finding], cautions: Collection[str], advice: Advice
) -> str:
    lines = [*next_step_lines(sample, advice), *_code_lines(sample, advice)]
    for caution in cautions:
        lines += _heading(f"Caution: {caution}")
    lines += _source_lines(sample)
    for finding in findings:
        lines += _heading(f"{finding.topic}: {finding.verdict}") + _wrapped(finding.text)
        for measure in finding.evidence:
            row = f"{measure.name:<29}{wording.estimate(measure):<23} {wording.standing(measure)}"
            lines += _wrapped(row, 4)
    if findings:
        lines += _heading(wording.method_note(sample))
    lines += _heading(
        f"Next {advice.budget:,} evaluations: {advice.solver or 'nothing is left to try'}"
    )
    for text in (advice.reason, *advice.caveats):
        lines += _wrapped(text)
    return "\n".join(lines)


def next_step_lines(sample: Sample, advice: Advice) -> Iterator[str]:
    step = next_step(sample, advice)
    yield from _wrapped(f"Next step: {step.headline}", 0)
    for answer in step.answers.values():
        yield from _wrapped(answer)


def _code_lines(sample: Sample, advice: Advice) -> Iterator[str]:
    """Code is not wrapped, so that it can be copied."""
    for where, code in next_step(sample, advice).code.items():
        yield from _wrapped(f"{where}:")
        yield f"    {_on_one_line(code)}"


def _source_lines(sample: Sample) -> Iterator[str]:
    """What was read, the space and the best trial."""
    source = sample.source
    yield from _heading(f"Read {source.name}" if source else "Trials")
    for line in wording.reading_lines(sample):
        yield from _wrapped(line)

    yield from _heading(f"Space, {wording.SPACE_ORIGINS[source.space]}" if source else "Space")
    rows = wording.parameter_rows(sample.layout)
    width = min(max(len(row.name) for row in rows[:MOST_PARAMETERS]), 36)
    for name, kind, values, condition in rows[:MOST_PARAMETERS]:
        rule = f"  if {condition}" if condition else ""
        yield from _wrapped(f"{name:<{width}}  {kind:<11}  {values}{rule}")
    if (more := len(rows) - MOST_PARAMETERS) > 0:
        yield from _wrapped(f"and {more} more, which the HTML report and JSON list")

    if best := wording.best_of(sample):
        yield from _heading(f"Best: {wording.best_line(best)}")
        settings = (f"{name} = {wording.shown(value)}" for name, value in best.config.items())
        yield from _wrapped(listing(settings, MOST_PARAMETERS))


def _heading(text: str) -> list[str]:
    return ["", *_wrapped(text, 0)]


def _wrapped(text: str, indent: int = 2) -> list[str]:
    first, rest = " " * indent, " " * (indent + 2)
    return textwrap.wrap(_on_one_line(text), _WIDTH, initial_indent=first, subsequent_indent=rest)


def _on_one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")
