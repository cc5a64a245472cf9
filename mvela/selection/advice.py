"""The solver to continue with, and how far that advice can be trusted."""

import math
from dataclasses import dataclass
from itertools import islice

from mvela.analysis.survey import Survey
from mvela.core.space import Number
from mvela.selection.recommendation import recommend, single_best
from mvela.selection.selector import Selector
from mvela.selection.shipped import default_selector

_TRAINED_ON = {
    "run.rows": "trials",
    "run.budget_left": "evaluations left",
    "space.dimension": "parameters",
}
_MODEST = (
    "On 17 families of benchmark problems the selector gained nothing over always using gp, which "
    "led the other solvers on average. Take this as a good default, not a verdict."
)
_LEGAL_SHARE = 0.1  # of all combinations, below which a space is not checked for being used up


@dataclass(frozen=True)
class Advice:
    """`solver` is None if no untried configuration is left. `scores` are as in `recommend`."""

    solver: str | None
    budget: int
    reason: str
    scores: dict[str, float]
    caveats: tuple[str, ...] = ()


def advise(survey: Survey, budget: int, selector: Selector | None) -> Advice:
    sample = survey.sample
    if _is_exhausted(survey):
        reason = "Every configuration of the space has been tried. Widen it to search further."
        return Advice(None, budget, reason, {})
    caveats = [_MODEST] if selector is None else []
    selector = default_selector() if selector is None else selector
    if not survey.has_signal:
        cause = "The trials show no signal" if survey.enough else "There are too few trials"
        chosen = single_best(selector, None, f"{cause} to choose a solver by")
        return Advice(chosen.solver, budget, chosen.reason, chosen.scores)

    chosen = recommend(survey.subsample, budget, selector=selector)
    here = dict(
        zip(_TRAINED_ON, (len(survey.values), budget, sample.layout.dimension), strict=True)
    )
    outside = [
        f"{here[name]:,} {_TRAINED_ON[name]} (it saw {low:.0f} to {high:.0f})"
        for name, (low, _, high) in zip(
            selector.model.features, selector.model.ranges.T, strict=True
        )
        if name in here and not low <= here[name] <= high
    ]
    if outside:
        caveats.insert(0, f"This case lies outside the selector's training: {'; '.join(outside)}.")
    return Advice(chosen.solver, budget, chosen.reason, chosen.scores, tuple(caveats))


def _is_exhausted(survey: Survey) -> bool:
    layout = survey.sample.layout
    if any(
        isinstance(parameter, Number) and not parameter.integer for parameter in layout.parameters
    ):
        return False
    tried = {point.tobytes() for point in survey.sample.masked}
    free = [p.size for column, p in enumerate(layout.parameters) if column not in layout.conditions]
    if math.prod(map(float, free)) * _LEGAL_SHARE > len(tried):
        return False
    return sum(1 for _ in islice(layout.walk(survey.rng()), len(tried) + 1)) == len(tried)
