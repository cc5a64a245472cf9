"""Who proposes next: a design, a named solver, or the selector's choice at each checkpoint."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mvela import checks
from mvela.optimizer.records import Decision
from mvela.problem import Sample
from mvela.solvers import SOLVERS, solver_class

if TYPE_CHECKING:
    from mvela.selection import Selector

DESIGN = "design"
_PLANNING_BUDGET = 100  # what `auto` plans for when no budget is given


class Schedule:
    """A design of `design_size` points by `method`, then one named solver."""

    method = "sobol"

    def __init__(self, solver: str, design_size: int) -> None:
        solver_class(solver)  # a broken library should fail before any evaluation is paid for
        self.design_size = design_size
        self.decisions = [Decision(design_size, solver, f"{solver} was asked for by name.")]

    def proposer(self, asked: int, history: Callable[[], Sample]) -> str:
        return DESIGN if asked < self.design_size else self.decisions[-1].solver


class AutoSchedule(Schedule):
    """A design, then whatever the selector chooses at its end and at each later checkpoint."""

    def __init__(
        self,
        selector: "Selector | None",
        portfolio: Sequence[str] | None,
        budget: int | None,
        design_size: int | None,
        warm_start: Sample,
    ) -> None:
        from mvela.selection import Selector, default_selector
        from mvela.selection.recommendation import single_best

        self._selector = default_selector() if selector is None else selector
        checks.instance_of("selector", self._selector, Selector)
        self._portfolio, self._budget = portfolio, budget
        recipe, planned = self._selector.recipe, budget or _PLANNING_BUDGET
        self.method = recipe.method
        self.decisions = []

        cause = (
            f"A budget of {planned} is too small for a design of the {recipe.min_rows} trials "
            "that the selector needs"
        )
        fallback = single_best(self._selector, portfolio, cause)
        for name in fallback.scores:
            checks.one_of("solver in the selector", name, SOLVERS)
            solver_class(name)

        # A selector that cannot be fed should also fail before the design is paid for.
        self._selector.scores(recipe.inputs(warm_start.head(0), planned))

        known = int((~warm_start.failed).sum())
        # A space with few parameters still gets the trials that the selector needs, if they fit.
        affordable = int(recipe.design_share * planned)
        wanted = max(recipe.design_size(warm_start.layout.dimension, planned), recipe.min_rows)
        self.design_size = max(wanted - known, 0) if design_size is None else design_size
        checkpoints = {self.design_size}
        if design_size is None and self.design_size > affordable:
            self.design_size, checkpoints = 0, set()
            self.decisions.append(Decision(0, fallback.solver, fallback.reason, fallback.scores))
        later = (int(share * planned) for share in recipe.checkpoints)
        self._checkpoints = deque(sorted(checkpoints | {c for c in later if c > self.design_size}))

    def proposer(self, asked: int, history: Callable[[], Sample]) -> str:
        from mvela.selection import recommend

        if self._checkpoints and asked >= self._checkpoints[0]:
            left = _PLANNING_BUDGET if self._budget is None else self._budget - asked
            advice = recommend(history(), left, selector=self._selector, portfolio=self._portfolio)
            self.decisions.append(Decision(asked, advice.solver, advice.reason, advice.scores))
            self._checkpoints.popleft()
        return super().proposer(asked, history)


def make_schedule(
    solver: str,
    selector: "Selector | None",
    portfolio: Sequence[str] | None,
    budget: int | None,
    design: int | None,
    warm_start: Sample,
) -> Schedule:
    checks.one_of("solver", solver, ["auto", *SOLVERS])
    if design is not None:
        design = checks.whole_number("design", design, 0)
        if budget is not None and design > budget:
            raise ValueError(
                f"design ({design}) exceeds the budget ({budget}) that it counts against."
            )
    if solver != "auto":
        if selector is not None or portfolio is not None:
            raise ValueError(f'selector and portfolio need solver="auto", got {solver!r}.')
        return Schedule(solver, design or 0)
    if portfolio is not None and len(portfolio := checks.names("portfolio", portfolio)) == 1:
        checks.one_of("solver in portfolio", portfolio[0], SOLVERS)
        return Schedule(portfolio[0], design or 0)
    return AutoSchedule(selector, portfolio, budget, design, warm_start)
