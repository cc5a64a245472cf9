"""The solver to continue with, and how far that advice can be trusted."""

import math
from itertools import islice
from typing import NamedTuple

from mvela.analysis.survey import Survey
from mvela.core.space import Number
from mvela.selection.recommendation import recommend, single_best
from mvela.selection.shipped import SelectorLike, resolve_selector

_TRAINED_ON = {
    "run.rows": "trials",
    "run.budget_left": "evaluations left",
    "space.dimension": "parameters",
}
_MODEST = (
    "On 19 families of benchmark problems the selector gained nothing over always using gp, which "
    "led the other solvers on average. Take this as a good default, not a verdict."
)
_LEGAL_SHARE = 0.1  # of all combinations, below which a space is not checked for being used up


class SolverAdvice(NamedTuple):
    """`solver` is None if no untried configuration is left. `scores` are as in `recommend`."""

    solver: str | None
    reason: str
    scores: dict[str, float]
    caveats: tuple[str, ...] = ()


def advise_on_solver(survey: Survey, budget: int, selector: SelectorLike | None) -> SolverAdvice:
    sample, caveats = survey.sample, [_MODEST] if selector is None else []
    selector = resolve_selector(selector)
    if _is_exhausted(survey):
        reason = "Every configuration of the space has been tried. Widen it to search further."
        return SolverAdvice(None, reason, {})
    if not survey.has_signal:
        cause = "The trials show no signal" if survey.enough else "There are too few trials"
        chosen = single_best(selector, None, f"{cause} to choose a solver by")
        return SolverAdvice(chosen.solver, chosen.reason, chosen.scores)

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
    return SolverAdvice(chosen.solver, chosen.reason, chosen.scores, tuple(caveats))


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
