"""Who proposes next: a design, named solvers, or the selector's choice at each checkpoint."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from mvela.core import checks
from mvela.core.samples import Sample
from mvela.optimizer.result import Decision
from mvela.solvers.teams import (
    SOLVERS,
    SolverLike,
    SolverSetup,
    Team,
    check_options_by_name,
    team_name,
    team_of,
    with_options,
)

if TYPE_CHECKING:
    from mvela.selection import Recommendation, Selector
    from mvela.selection.shipped import SelectorLike

_PLANNING_BUDGET = 100  # what `auto` plans for when no budget is given


class Schedule:
    """A design of `design_size` points, then one solver, or several that take turns."""

    design_method = "sobol"

    def __init__(self, team: Team, design_size: int) -> None:
        self.design_size, self._team, name = design_size, team, team_name(team)
        self.decisions = [Decision(design_size, name, f"{name} was asked for by name.")]
        self._checkpoints: deque[int] = deque()  # when the selector is asked, in trials spent

    def solvers_to_check(self) -> Team:
        """The solvers to start at once, so that a fault in them costs no evaluation."""
        return self._team

    def sole_solver_at(self, spent: int) -> SolverSetup | None:
        """The solver whose turn it is, if it has no team and no decision is due."""
        is_due = bool(self._checkpoints) and spent >= self._checkpoints[0]
        return self._team[0] if len(self._team) == 1 and not is_due else None

    def solver_at(self, spent: int, history: Callable[[], Sample]) -> SolverSetup | None:
        """Whose turn it is after `spent` trials of the budget; None during the design."""
        if spent < self.design_size:
            return None
        return self._team[(spent - self.decisions[-1].evaluations) % len(self._team)]


class AutoSchedule(Schedule):
    """A design or an opening solver, then whatever the selector chooses at each checkpoint."""

    def __init__(
        self,
        selector: "Selector",
        portfolio: "_Portfolio",
        budget: int | None,
        design_size: int | None,
        warm_start: Sample,
    ) -> None:
        from mvela.selection.recommendation import opening_advice

        self._selector, self._portfolio, self._budget = selector, portfolio, budget
        recipe, planned = selector.recipe_, budget or _PLANNING_BUDGET
        self.design_method, self.decisions, self._team = recipe.method, [], ()

        known, needed = int((~warm_start.failed).sum()), recipe.min_rows
        if design_size is not None:
            self.design_size = design_size
            selector_opens = recipe.opening is None or known + design_size >= needed
        elif recipe.opening is not None:
            self.design_size, selector_opens = 0, known >= needed
        else:
            # A small space still gets the trials that the selector needs, if they fit.
            wanted = max(recipe.design_size(warm_start.layout.dimension, planned), needed) - known
            selector_opens = wanted <= int(recipe.design_share * planned)
            self.design_size = max(wanted, 0) if selector_opens else 0
        earliest = max(self.design_size + 1, needed - known)
        later = {int(share * planned) for share in recipe.checkpoints}
        self._checkpoints = deque(sorted(spent for spent in later if spent >= earliest))
        if selector_opens:
            self._checkpoints.appendleft(self.design_size)
        else:
            cause = f"The selector needs {needed} successful trials"
            if recipe.opening is None:
                cause += f", and a budget of {planned} is too small for a design of them"
            self._follow(opening_advice(selector, list(portfolio.teams), cause), self.design_size)

    def solvers_to_check(self) -> Team:
        """Not a built-in solver without options: its library is imported only if it is chosen."""
        offered = (member for team in self._portfolio.teams.values() for member in team)
        configured = (member for member in offered if member.options or member.name not in SOLVERS)
        return (*self._team, *self._portfolio.unrated, *configured)

    def solver_at(self, spent: int, history: Callable[[], Sample]) -> SolverSetup | None:
        if self._checkpoints and spent >= self._checkpoints[0]:
            from mvela.selection import recommend

            while self._checkpoints and spent >= self._checkpoints[0]:
                self._checkpoints.popleft()
            left = _PLANNING_BUDGET if self._budget is None else self._budget - spent
            offered = list(self._portfolio.teams)
            advice = recommend(history(), left, selector=self._selector, portfolio=offered)
            self._follow(advice, spent)
        return super().solver_at(spent, history)

    def _follow(self, advice: "Recommendation", spent: int) -> None:
        team, name, reason = self._portfolio.teams[advice.solver], advice.solver, advice.reason
        try:
            for member in team:
                member.load()
        except ImportError as error:
            if not self._team:
                raise
            name = self.decisions[-1].solver  # a run that is under way is worth more than a switch
            self.decisions.append(Decision(spent, name, f"{reason} {error}", advice.scores))
            return
        if unrated := self._portfolio.unrated:
            name += f"+{team_name(unrated)}"
            reason += f" It takes turns with {team_name(unrated)}, which the selector cannot rate."
        self._team = team + unrated
        self.decisions.append(Decision(spent, name, reason, advice.scores))


class _Portfolio:
    """The `teams` that the selector may choose, by its names, and the `unrated` other solvers.

    Only the caller's own text is ever imported, and never a name from the selector.
    """

    def __init__(
        self, selector: "Selector", entries: Sequence[SolverLike] | None, options: Any
    ) -> None:
        teams: dict[str, Team] = {}
        for entry in selector.solvers if entries is None else entries:
            is_rated = isinstance(entry, str) and entry in selector.solvers
            if is_rated and (entries is None or ":" not in str(entry)):
                teams[str(entry)] = selector.team(str(entry))
                continue
            team = team_of(entry)
            if teams.setdefault(str(entry) if is_rated else team_name(team), team) != team:
                raise ValueError(f"Two solvers in portfolio are called {team_name(team)}.")
        for name in selector.solvers:  # solvers may take turns if each of them may be used
            if name not in teams and set(parts := name.split("+")) <= set(teams):
                teams[name] = sum((teams[part] for part in parts), ())
        if options is not None:
            names = dict.fromkeys(member.name for team in teams.values() for member in team)
            check_options_by_name(options, list(names))
            teams = {name: with_options(team, options) for name, team in teams.items()}
        self.teams = {name: team for name, team in teams.items() if name in selector.solvers}
        self.unrated: Team = sum((teams[name] for name in teams if name not in self.teams), ())


def named_team(solver: SolverLike, options: Any, selector: Any, portfolio: Any) -> Team:
    """The team for a solver other than "auto". A selector may explain a name of its own."""
    if portfolio is None and selector is None:
        return team_of(solver, options)

    from mvela.selection.shipped import resolve_selector

    if portfolio is None and options is None:
        chooser = resolve_selector(selector)
        if isinstance(solver, str) and solver in chooser.solvers:
            return chooser.team(solver)
    raise ValueError(f'selector and portfolio need solver="auto", got {solver!r}.')


def make_schedule(
    solver: SolverLike,
    options: Mapping[str, Any] | None,
    selector: "SelectorLike | None",
    portfolio: Sequence[SolverLike] | None,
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
    if solver != "auto":
        return Schedule(named_team(solver, options, selector, portfolio), design or 0)

    from mvela.selection.shipped import resolve_selector

    chooser = resolve_selector(selector)
    entries = None if portfolio is None else checks.names("portfolio", portfolio)
    offered = _Portfolio(chooser, entries, options)
    if not offered.teams or (len(offered.teams) == 1 and entries is not None):
        return Schedule(sum(offered.teams.values(), ()) + offered.unrated, design or 0)
    if selector is not None:  # one that cannot be fed should fail before any trial is paid for
        chooser.scores(chooser.recipe_.inputs(warm_start.head(0), budget or _PLANNING_BUDGET))
    return AutoSchedule(chooser, offered, budget, design, warm_start)
