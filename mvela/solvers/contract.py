"""A test that the author of a solver can run on it. The built-in solvers pass the same one."""

import math
from collections.abc import Mapping
from typing import Any

import ConfigSpace as cs
import numpy as np

from mvela.core.goal import Goal
from mvela.core.space import Layout
from mvela.core.space.encoding import encode_config
from mvela.core.trials import Config, Trial, end_trial
from mvela.solvers.teams import SolverLike, SolverSetup, team_of

_BUDGET = 24
# For each case: the trials of others that come first, the proposals that are open at once, and
# every how many trials one fails.
_CASES = {
    "one trial at a time": (0, 1, None),
    "a warm start of other solvers' trials": (12, 1, None),
    "four open proposals that end in reverse order": (0, 4, None),
    "a failure in every second trial": (4, 1, 2),
}


def check_solver(
    solver: SolverLike,
    options: Mapping[str, Any] | None = None,
    space: cs.ConfigurationSpace | None = None,
) -> None:
    """Test that a solver keeps the protocol that `Solver` describes.

    It must propose values that lie in the space, repeat its proposals for the same seed and vary
    them from one trial to the next. It must also take other solvers' trials, failures, results in
    any order, and a budget of None. The test says nothing about how well it optimises.

    Parameters
    ----------
    solver : class or str
        The class, "module:Class", or the name of a built-in solver.
    options : dict, optional
        The solver's own settings.
    space : ConfigurationSpace, optional
        For a solver that suits only some spaces. The default has floats, integers, log scales,
        categories, an ordinal, a condition and a forbidden clause.

    Raises
    ------
    AssertionError
        It names the case in which the solver failed, and the cause.

    Examples
    --------
    >>> check_solver("random", {"method": "sobol"})
    """
    layout = Layout(_mixed_space() if space is None else space)
    for setup in team_of(solver, options):
        for number, (case, settings) in enumerate(_CASES.items()):
            try:
                budget = None if number == 1 else _BUDGET
                first, second = (_proposals(setup, layout, budget, *settings) for _ in range(2))
            except Exception as error:
                raise AssertionError(f"{setup.name} fails with {case}: {error!r}") from error
            if first != second:
                raise AssertionError(f"{setup.name} does not repeat a seed's run, with {case}.")
            if len(set(first)) < 2:
                raise AssertionError(f"{setup.name} proposes nothing new, with {case}.")


def _proposals(
    setup: SolverSetup, layout: Layout, budget: int | None, others: int, batch: int, fails: Any
) -> list[bytes]:
    solver = setup.start(
        layout.space,
        0,
        budget,
        noisy=False,
        maximize=False,
        earlier=None,
        goal=Goal(),
        time_limit=None,
    )
    foreign = layout.draw(np.random.default_rng(1).random((others, len(layout.names))))
    open_configs: list[Config] = [layout.config(layout.mask(point)) for point in foreign]
    proposed: list[bytes] = []
    for _ in range(_BUDGET // batch):
        for number, config in enumerate(reversed(open_configs), len(proposed)):
            masked = layout.mask(encode_config(layout, config))
            is_failure = layout.is_forbidden(masked) or (fails and number % fails == 0)
            cost = math.inf if is_failure else float(np.nansum(np.sin(masked)))
            if hasattr(solver, "tell_trial"):
                solver.tell_trial(end_trial(Trial(number, layout.config(masked)), cost))
            else:
                solver.tell(config, cost)
        open_configs = list(filter(None, (solver.ask() for _ in range(batch))))
        proposed += [encode_config(layout, config).tobytes() for config in open_configs]
    return proposed


def _mixed_space() -> cs.ConfigurationSpace:
    space = cs.ConfigurationSpace({"kernel": ["linear", "rbf", "poly"], "degree": (2, 5)})
    space.add(
        cs.Float("rate", (1e-4, 1.0), log=True),
        cs.Float("share", (0.0, 1.0)),
        cs.Categorical("size", ["small", "medium", "large"], ordered=True),
        cs.EqualsCondition(space["degree"], space["kernel"], "poly"),
    )
    space.add(cs.ForbiddenEqualsClause(space["degree"], 5))
    return space
