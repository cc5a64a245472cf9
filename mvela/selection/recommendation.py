"""Advice for a sample: which solver to go on with, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mvela.core import checks
from mvela.core.samples import Sample
from mvela.features.own_sets import placeholder_for
from mvela.selection.selector import Selector
from mvela.selection.shipped import SelectorLike, resolve_selector


@dataclass(frozen=True)
class Recommendation:
    """The solver that should continue a run, and why.

    Attributes
    ----------
    solver : str
        The selector's name for it.
    scores : dict
        Each solver's expected cost less that of the single best solver, lowest first.
    reason : str
        The grounds for the choice, in words.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> problem = mvela.Problem(ConfigurationSpace({"x": (0.0, 1.0)}), lambda config: config["x"])
    >>> mvela.recommend(mvela.sample(problem, 5, seed=0), budget=50).reason[:36]
    'Too little data: 5 successful trials'
    """

    solver: str
    scores: dict[str, float]
    reason: str


def recommend(
    sample: Sample,
    budget: int,
    *,
    selector: SelectorLike | None = None,
    portfolio: Sequence[str] | None = None,
) -> Recommendation:
    """Choose the solver that should continue from a sample.

    Parameters
    ----------
    sample : Sample
        The trials so far.
    budget : int
        The number of further evaluations.
    selector : Selector or "thesis", optional
        By default the one that ships with mvela. "thesis" chooses among smac, optuna, pymoo and
        random search, and was trained on random designs.
    portfolio : list of str, optional
        The solvers to choose among; by default all that the selector knows.

    Returns
    -------
    Recommendation
        The solver, each solver's score, and the reason. If the sample is too small, flat or unlike
        the selector's training cases, it names the solver that was best on average.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> problem = mvela.Problem(ConfigurationSpace({"x": (0.0, 1.0)}), lambda config: config["x"])
    >>> recommend(mvela.sample(problem, 20, seed=0), 50, portfolio=["gp", "random"]).solver
    'gp'
    """
    checks.instance_of("sample", sample, Sample)
    budget = checks.whole_number("budget", budget, 1)
    selector = resolve_selector(selector)
    model, needed = selector.model, selector.recipe_.min_rows
    usable = sample.values[~(sample.failed | sample.penalized)]
    if len(usable) < needed:
        cause = f"Too little data: {len(usable)} successful trials, and the selector needs {needed}"
        return opening_advice(selector, portfolio, cause)
    if usable.min() == usable.max():
        return single_best(selector, portfolio, f"All {len(usable)} values are equal")

    inputs = selector.recipe_.inputs(sample, budget)
    row, trials = selector.rows(inputs), f"{len(usable)} trials"
    if failed := [name for name in inputs if name == placeholder_for(name)]:
        trials += f" (without {', '.join(failed)}, which failed; mvela.analyze tells why)"
    if not model.is_familiar(row)[0]:
        cause = f"The selector knows no landscape close to that of these {trials}"
        return single_best(selector, portfolio, cause)

    allowed, extra = model.allowed(portfolio), model.extra_costs(row)
    chosen = int(model.choose(extra, True, allowed)[0])
    usual = allowed[model.mean_costs[allowed].argmin()]
    scores = _scores(selector, extra[0] - extra[0, usual], allowed)
    name, usual_name = model.solvers[chosen], model.solvers[usual]
    basis = f"From the landscape of {trials}, with {budget} evaluations left"
    if chosen != usual:
        verdict = f"{name} is expected to beat {usual_name}, the single best solver in training"
    elif min(scores.values()) < 0:
        verdict = f"no solver has a reliable lead over {name}, the single best solver in training"
    else:
        verdict = f"{name}, the single best solver in training, is expected to do best here too"
    return Recommendation(name, scores, f"{basis}, {verdict}.")


def single_best(selector: Selector, portfolio: Sequence[str] | None, cause: str) -> Recommendation:
    """The advice for when features cannot be used; `cause` says why not."""
    allowed, costs = selector.model.allowed(portfolio), selector.model.mean_costs
    scores = _scores(selector, costs - costs[allowed].min(), allowed)
    name = min(scores, key=scores.__getitem__)
    return Recommendation(
        name, scores, f"{cause}. Using {name}, the single best solver in training."
    )


def opening_advice(
    selector: Selector, portfolio: Sequence[str] | None, cause: str
) -> Recommendation:
    """The advice for too short a history: the recipe's opening solver, if it may be used."""
    usual, name = single_best(selector, portfolio, cause), selector.recipe_.opening
    if name is None or name not in usual.scores:
        return usual
    return Recommendation(name, usual.scores, f"{cause}. Using {name}, which opens every run.")


def _scores(selector: Selector, costs: np.ndarray, allowed: list[int]) -> dict[str, float]:
    return {selector.solvers[i]: float(costs[i]) for i in sorted(allowed, key=costs.__getitem__)}
