"""The advice in ordinary sentences: what was found, whether to go on, and what to change."""

import math
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from mvela.core.samples import Sample
from mvela.core.text import counted, listing
from mvela.report import wording
from mvela.selection.advice import Advice

_LIKELY, _UNLIKELY = 0.5, 0.15  # chances of a worthwhile gain
_NOTABLE, _MOST_NAMED = 0.1, 3
_MOST_CHANGES = 8


class NextStep(NamedTuple):
    headline: str
    answers: dict[str, str]  # by their questions
    code: dict[str, str]  # the line that follows the advice, by where it is typed


def next_step(sample: Sample, advice: Advice) -> NextStep:
    answers = {
        "What was found": _found(sample, advice),
        "Whether to go on": _outlook(sample, advice),
        "What to change": _changes(advice),
    }
    can_go_on = not sample.failed.all() and (advice.solver or advice.widen)
    return NextStep(_headline(sample, advice), answers, _code(sample, advice) if can_go_on else {})


def _headline(sample: Sample, advice: Advice) -> str:
    if sample.failed.all():
        return "Find out why every trial fails"
    if advice.widen:
        ranges = "range" if len(advice.widen) == 1 else "ranges"
        return f"Widen the {ranges} of {_joined(advice.widen, _MOST_NAMED)}, then go on"
    if advice.solver is None:
        return "Stop, since every configuration has been tried"
    if math.isnan(advice.chance):
        return f"If you go on, use {advice.solver}"
    if advice.chance >= _LIKELY:
        return "Go on, since a worthwhile gain is likely"
    if advice.chance >= _UNLIKELY:
        return "Go on if trials are cheap"
    if advice.is_undirected:
        return f"Stop, or change to {advice.solver}"
    return "Stop, since little is left to gain"


def _found(sample: Sample, advice: Advice) -> str:
    if (best := wording.best_of(sample)) is None:
        return f"None of the {counted(len(sample), 'trial')} has a value."
    extreme, objective = "highest" if sample.maximize else "lowest", wording.objective_of(sample)
    text = f"The {extreme} {objective} in {counted(len(sample), 'trial')} is {best.value:.6g}."
    shares = [f"{name} ({share:.0%})" for name, share in advice.importance.items()]
    if notable := sum(share >= _NOTABLE for share in advice.importance.values()):
        named = _joined(shares[: min(notable, _MOST_NAMED)], _MOST_NAMED)
        text += f" Among good settings it depends most on {named}."
    elif not advice.importance:
        text += f" It is unclear which parameters matter. {advice.withheld['importance']}"
    if advice.within_noise:
        text += (
            f" The differences among the best {advice.within_noise:,} trials are within the noise, "
            "so another of them may be just as good."
        )
    return text


def _outlook(sample: Sample, advice: Advice) -> str:
    if reason := advice.withheld.get("gain"):
        return f"There is no forecast. {reason}"
    if advice.solver is None:
        return "Every configuration of this space has been tried, so it has nothing more to give."
    low, median, high = advice.gain
    more = f"{counted(advice.budget, 'more trial')} of the same search"
    if advice.widen:
        more = f"Within the present ranges, {more}"
    objective = wording.objective_of(sample)
    if high == 0:
        text = f"{more} will very probably not improve the {objective} at all."
    elif median == 0:
        text = (
            f"{more} will probably not improve the {objective}, and are very unlikely to improve "
            f"it by more than {_amount(high)}."
        )
    else:
        text = (
            f"{more} should improve the {objective} by about {_amount(median)}; in four cases of "
            f"five, by {_amount(low)} to {_amount(high)}."
        )
    chance = min(max(advice.chance, 0.01), 0.99)
    text += (
        f" The chance of a worthwhile gain, which here is {_amount(advice.worthwhile_gain)} or "
        f"more, is {chance:.0%}."
    )
    if advice.is_undirected:
        text += f" These trials are spread like random ones, so {advice.solver} may gain more."
    return text


def _changes(advice: Advice) -> str:
    if reason := advice.withheld.get("widen"):
        return f"There is no advice on the ranges. {reason}"
    sentences = []
    for name, side in list(advice.widen.items())[:_MOST_CHANGES]:
        old, new = map(wording.shown, advice.bounds[name])
        sentences.append(
            f"The results still improve at the {side} bound of {name}, so move it from {old} to "
            f"{new}."
        )
    if len(advice.widen) > _MOST_CHANGES:
        sentences.append(f"Widen {_joined(list(advice.widen)[_MOST_CHANGES:], _MOST_CHANGES)} too.")
    if not advice.widen:
        sentences.append("These trials show no range to be too narrow, but they can miss one.")
    if advice.at_limit:
        names = _joined(advice.at_limit, _MOST_CHANGES)
        sentences.append(f"The results improve towards a natural limit of {names}, which stays.")
    if advice.freeze:
        values = (f"{name} = {wording.shown(value)}" for name, value in advice.freeze.items())
        sentences.append(f"Little is lost by fixing {_joined(values, _MOST_CHANGES)}.")
    if reason := advice.withheld.get("freeze"):
        sentences.append(f"There is no advice on fixing parameters. {reason}")
    return " ".join(sentences)


def _code(sample: Sample, advice: Advice) -> dict[str, str]:
    is_changed, source = bool(advice.widen or advice.freeze), sample.source
    problem = "dataclasses.replace(problem, space=report.advice.space)" if is_changed else "problem"
    call = f"mvela.optimize({problem}, {advice.budget}, warm_start=report.sample)"
    lines = {"To go on, in Python": call}
    if source and Path(source.name).exists():  # and not a table or a study in memory
        words = ["mvela", "optimize", "MODULE:FUNCTION", "--space", "advised.yaml"]
        words += ["--warm-start", source.name, "--objective", source.objective]
        words += ["--maximize"] * sample.maximize + ["--budget", str(advice.budget)]
        where = "Or in a shell, after running mvela analyze with --save-advised-space advised.yaml"
        lines[where] = shlex.join(words)
    return lines


def _joined(items: Iterable[str], most: int) -> str:
    """As in a sentence: a, b and c."""
    *others, last = words = list(items)
    if not others or len(words) > most:
        return listing(words, most)
    return f"{', '.join(others)} and {last}"


def _amount(number: float) -> str:
    """Two significant digits, since a forecast has no more."""
    return f"{float(f'{number:.2g}'):g}"
