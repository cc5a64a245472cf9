"""What runs under each of a selector's names, to and from the plain data in its file."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from mvela.core import checks
from mvela.core.importing import code_by_name
from mvela.solvers.teams import SOLVERS, SolverSetup, Team, team_of

# For each name, the solvers that take turns under it: {"solver": bare name, "options": {...}}.
PlainPortfolio = dict[str, list[dict[str, Any]]]


def checked_teams(portfolio: Any) -> dict[str, Team]:
    """Resolve a caller's portfolio. Its classes need distinct names, since a file has no more."""
    if portfolio is not None:
        checks.instance_of("portfolio", portfolio, Mapping)
    teams = {name: team_of(solver) for name, solver in (portfolio or {}).items()}
    code_by_name(
        setup.solver for team in teams.values() for setup in team if callable(setup.solver)
    )
    return teams


def as_plain(portfolio: Any, columns: list[str]) -> PlainPortfolio:
    """Describe the entries that the cost columns use, alone or joined by "+"."""
    used = {*columns, *"+".join(columns).split("+")}
    return {
        name: [{"solver": setup.name, "options": _plain_options(setup)} for setup in team]
        for name, team in checked_teams(portfolio).items()
        if name in used
    }


def own_solver_names(stored: PlainPortfolio) -> list[str]:
    names = (setup["solver"] for team in stored.values() for setup in team)
    return [name for name in names if name not in SOLVERS]


def from_plain(stored: PlainPortfolio, code: Mapping[str, Any]) -> dict[str, Team]:
    """Bind each stored name to a built-in solver or to the caller's class, importing nothing."""

    def bound(solver: str, options: Any) -> SolverSetup:
        return team_of(solver if solver in SOLVERS else code[solver], options)[0]

    return {name: tuple(bound(**setup) for setup in team) for name, team in stored.items()}


def _plain_options(setup: SolverSetup) -> dict[str, Any]:
    options = dict(setup.options)
    with suppress(TypeError, ValueError):
        if json.loads(json.dumps(options)) == options:
            return options
    raise ValueError(
        f"Cannot save the options {options!r} of {setup.name}: JSON would not give them back. Use "
        "only numbers, text, True, False, None, lists, and dicts with text keys."
    )
