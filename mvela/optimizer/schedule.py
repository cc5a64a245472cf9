"""Who proposes next: a design, named solvers, or the selector's choice at each checkpoint."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mvela.core import checks
from mvela.core.samples import Sample
from mvela.optimizer.records import Decision
from mvela.solvers import members, solver_class

if TYPE_CHECKING:
    from mvela.selection import Recommendation, Selector

DESIGN = "design"
_PLANNING_BUDGET = 100  # what `auto` plans for when no budget is given


class Schedule:
    """A design of `design_size` points by `method`, then one named solver, or several in turn."""

    method = "sobol"

    def __init__(self, solver: str, design_size: int) -> None:
        _load(solver)
        self.design_size = design_size
        self.decisions = [Decision(design_size, solver, f"{solver} was asked for by name.")]

    def proposer(self, asked: int, history: Callable[[], Sample]) -> str:
        if asked < self.design_size:
            return DESIGN
        team = members(self.decisions[-1].solver)
        return team[(asked - self.decisions[-1].evaluations) % len(team)]


class AutoSchedule(Schedule):
    """A design or an opening solver, then whatever the selector chooses at each checkpoint."""

    def __init__(
        self,
        selector: "Selector | None",
        portfolio: Sequence[str] | None,
        budget: int | None,
        design_size: int | None,
        warm_start: Sample,
    ) -> None:
        from mvela.selection import Selector, default_selector
        from mvela.selection.recommendation import opening_advice

        self._selector = default_selector() if selector is None else selector
        checks.instance_of("selector", self._selector, Selector)
        self._portfolio, self._budget = portfolio, budget
        recipe, planned = self._selector.recipe, budget or _PLANNING_BUDGET
        self.method = recipe.method
        self.decisions = []

        known, needed = int((~warm_start.failed).sum()), recipe.min_rows
        cause = f"The selector needs {needed} successful trials"
        if recipe.opening is None:
            cause += f", and a budget of {planned} is too small for a design of them"
        opening = opening_advice(self._selector, portfolio, cause)
        for name in opening.scores:
            _load(name, "solver in the selector")
        # A selector that cannot be fed should also fail before any evaluation is paid for.
        self._selector.scores(recipe.inputs(warm_start.head(0), planned))

        if design_size is not None:
            self.design_size = design_size
            at_once = recipe.opening is None or known + design_size >= needed
        elif recipe.opening is not None:
            self.design_size, at_once = 0, known >= needed
        else:
            # A small space still gets the trials that the selector needs, if they fit.
            wanted = max(recipe.design_size(warm_start.layout.dimension, planned), needed) - known
            at_once = wanted <= int(recipe.design_share * planned)
            self.design_size = max(wanted, 0) if at_once else 0
        if not at_once:
            self._decide(self.design_size, opening)
        earliest = max(self.design_size + 1, needed - known)
        later = {int(share * planned) for share in recipe.checkpoints}
        self._checkpoints = deque(
            [self.design_size] * at_once + sorted(c for c in later if c >= earliest)
        )

    def proposer(self, asked: int, history: Callable[[], Sample]) -> str:
        from mvela.selection import recommend

        if self._checkpoints and asked >= self._checkpoints[0]:
            left = _PLANNING_BUDGET if self._budget is None else self._budget - asked
            advice = recommend(history(), left, selector=self._selector, portfolio=self._portfolio)
            self._decide(asked, advice)
            while self._checkpoints and asked >= self._checkpoints[0]:
                self._checkpoints.popleft()
        return super().proposer(asked, history)

    def _decide(self, asked: int, advice: "Recommendation") -> None:
        self.decisions.append(Decision(asked, advice.solver, advice.reason, advice.scores))


def make_schedule(
    solver: str,
    selector: "Selector | None",
    portfolio: Sequence[str] | None,
    budget: int | None,
    design: int | None,
    warm_start: Sample,
) -> Schedule:
    if design is not None:
        design = checks.whole_number("design", design, 0)
        if budget is not None and design > budget:
            raise ValueError(
                f"design ({design}) exceeds the budget ({budget}) that it counts against."
            )
    check_solver(solver, selector, portfolio)
    if solver != "auto":
        return Schedule(solver, design or 0)
    if portfolio is not None and len(portfolio := checks.names("portfolio", portfolio)) == 1:
        members(portfolio[0], "solver in portfolio")
        return Schedule(portfolio[0], design or 0)
    return AutoSchedule(selector, portfolio, budget, design, warm_start)


def check_solver(solver: str, selector: "Selector | None", portfolio: Sequence[str] | None) -> None:
    if solver != "auto":
        members(solver, also=["auto"])
        if selector is not None or portfolio is not None:
            raise ValueError(f'selector and portfolio need solver="auto", got {solver!r}.')


def _load(solver: str, what: str = "solver") -> None:
    """A broken library should fail before any evaluation is paid for."""
    for name in members(solver, what):
        solver_class(name)
