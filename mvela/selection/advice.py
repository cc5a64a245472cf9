"""The next step after some trials: whether to go on, in which space, and with which solver."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from ConfigSpace import ConfigurationSpace

from mvela.analysis.evenness import unevenly_sampled
from mvela.analysis.outcomes import FEWEST_REPEATS, noise_in_repeats, repeats_in
from mvela.analysis.space_advice import SpaceAdvice
from mvela.analysis.survey import MIN_TRIALS, Survey
from mvela.core import checks
from mvela.core.samples import Sample
from mvela.readers.revision import thawed_space
from mvela.selection.forecast import Forecast, count_cut_short, obstacle_to_forecast
from mvela.selection.shipped import SelectorLike
from mvela.selection.solver_advice import advise_on_solver
from mvela.solvers import SOLVERS

_LONGEST_HISTORY, _LARGEST_BUDGET = 1_000, 200  # for which the forecast is given


@dataclass(frozen=True)
class Advice:
    """What to do after some trials, as `mvela.advise` returns it.

    Attributes
    ----------
    solver : str or None
        The solver to go on with; None if every configuration has been tried.
    budget : int
        The number of further trials that the advice is for.
    reason : str
        Why that solver.
    scores : dict
        Each solver's expected cost less that of the single best solver, lowest first.
    caveats : tuple of str
        How far the choice of solver can be trusted.
    space : ConfigurationSpace
        The space with the changes of `widen` and `freeze`.
    gain : tuple of float
        The 10, 50 and 90 % quantiles of the improvement that `budget` more trials of the same
        search will bring in the same space. They are in the objective's units, and never negative.
    chance : float
        The probability that this improvement is worthwhile.
    worthwhile_gain : float
        About what counts as such: 2 % of the way from a typical random trial to the best.
    is_undirected : bool
        Whether the trials are spread like a random search, which another solver may outdo.
    noise : float
        The standard deviation of the noise; NaN if the trials show none clearly. Unless repeated
        runs measure it, it tends to be too low.
    within_noise : int
        How many of the best trials the noise leaves indistinguishable, or 0.
    importance : dict
        Each parameter's share of the variance among good settings, the largest first.
    widen : dict
        For each range whose optimum probably lies past a bound, "lower" or "upper".
    bounds : dict
        The old and the new bound of each of those ranges.
    at_limit : dict
        The side on which a parameter would be better still, but has a natural limit.
    freeze : dict
        The value of each parameter that need not be searched further.
    withheld : dict
        Why there is no advice on "gain", "importance", "widen" or "freeze". The numbers of a
        withheld answer are NaN, and its dicts are empty.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> problem = mvela.Problem(ConfigurationSpace({"x": (0.0, 1.0)}), lambda config: config["x"])
    >>> advice = mvela.advise(mvela.sample(problem, 8, seed=0), 50)
    >>> advice.gain, advice.withheld["gain"]
    ((nan, nan, nan), 'It takes 20 successful trials, and there are 8.')
    """

    solver: str | None
    budget: int
    reason: str
    scores: dict[str, float]
    caveats: tuple[str, ...]
    space: ConfigurationSpace = field(repr=False)
    gain: tuple[float, float, float] = (math.nan, math.nan, math.nan)
    chance: float = math.nan
    worthwhile_gain: float = math.nan
    is_undirected: bool = False
    noise: float = math.nan
    within_noise: int = 0
    importance: dict[str, float] = field(default_factory=dict)
    widen: dict[str, str] = field(default_factory=dict)
    bounds: dict[str, tuple[float, float]] = field(default_factory=dict)
    at_limit: dict[str, str] = field(default_factory=dict)
    freeze: dict[str, Any] = field(default_factory=dict)
    withheld: dict[str, str] = field(default_factory=dict)


def advise(
    sample: Sample, budget: int, *, selector: SelectorLike | None = None, seed: int = 0
) -> Advice:
    """Say whether more trials are worth it, which ranges to change, and what matters.

    Parameters
    ----------
    sample : Sample
        The trials in the order in which they were run, such as those of `mvela.read_trials` or a
        result's `history`. Any solver may have made them.
    budget : int
        The number of further trials that you could afford. The gain is forecast for up to 200.
    selector : Selector or "thesis", optional
        What recommends the solver; by default the selector that ships with mvela.
    seed : int
        The seed of the models' random draws.

    Returns
    -------
    Advice
        To follow it, optimise in its `space` with the sample as the warm start. `mvela.explain`
        puts the same advice into words.

    Examples
    --------
    >>> import dataclasses, mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"x": (-4.0, 4.0), "y": (-4.0, 4.0)})
    >>> problem = mvela.Problem(space, lambda config: (config["x"] - 6) ** 2 + 4 * config["y"] ** 2)
    >>> history = mvela.optimize(problem, 30, seed=0).history
    >>> advice = mvela.advise(history, 20)
    >>> advice.widen, advice.gain[2] < 0.5
    ({'x': 'upper'}, True)
    >>> wider = dataclasses.replace(problem, space=advice.space)
    >>> round(mvela.optimize(wider, 20, warm_start=history, seed=0).best_config["x"])
    6
    """
    return advice_from(checked_survey(sample, seed), budget, selector)


def checked_survey(sample: Sample, seed: int) -> Survey:
    checks.instance_of("sample", sample, Sample)
    return Survey(sample, checks.whole_number("seed", seed, 0, 2**32 - 1))


def advice_from(survey: Survey, budget: int, selector: SelectorLike | None) -> Advice:
    """The report passes its own survey, so that no model is fitted twice."""
    budget = checks.whole_number("budget", budget, 1)
    solver = advise_on_solver(survey, budget, selector)
    changes, withheld = _changes_to_space(survey)
    advice = Advice(
        budget=budget,
        **solver._asdict(),
        space=changes.space,
        importance={measure.name: measure.value for measure in changes.importance},
        widen=dict(changes.widen),
        bounds=changes.bounds,
        at_limit=dict(changes.at_limit),
        freeze=changes.freeze,
        withheld=withheld,
    )
    if solver.solver is None:
        advice = replace(advice, gain=(0.0, 0.0, 0.0), chance=0.0)
    elif obstacle := obstacle_to_forecast(survey.sample) or _size_beyond_tests(survey, budget):
        advice = replace(advice, withheld={"gain": obstacle, **withheld})
    else:
        advice = _with_forecast(advice, survey)
    if repeats_in(survey.sample) >= FEWEST_REPEATS:  # they measure what a model only infers
        _, noise, rivals = noise_in_repeats(survey.sample, survey.rng())
        advice = replace(advice, noise=noise, within_noise=rivals + 1 if noise and rivals else 0)
    return advice


def _with_forecast(advice: Advice, survey: Survey) -> Advice:
    forecast = Forecast(survey.sample, survey.seed)
    noise, within_noise = forecast.noise_among_best()
    return replace(
        advice,
        gain=forecast.gain(advice.budget),
        chance=forecast.chance_of_worthwhile_gain(advice.budget),
        worthwhile_gain=forecast.worthwhile_gain(advice.budget),
        is_undirected=_is_undirected(survey),
        noise=noise,
        within_noise=within_noise,
    )


def _is_undirected(survey: Survey) -> bool:
    """A short run of a directed solver is still spread evenly, so its name is asked first."""
    if set(survey.sample.proposers) & (set(SOLVERS) - {"random"}):
        return False
    return not unevenly_sampled(survey.sample, survey.rng())


def _size_beyond_tests(survey: Survey, budget: int) -> str | None:
    if len(survey.values) > _LONGEST_HISTORY:
        return f"It is tested only on histories of up to {_LONGEST_HISTORY:,} trials."
    if budget > _LARGEST_BUDGET:
        return f"It is reliable only for a budget of up to {_LARGEST_BUDGET} trials."
    return None


def _changes_to_space(survey: Survey) -> tuple[SpaceAdvice, dict[str, str]]:
    """The advice on the space that holds for this kind of history, and why the rest does not."""
    sample, everything = survey.sample, ("importance", "widen", "freeze")
    if not survey.enough:
        reason = f"It takes {MIN_TRIALS} successful trials, and there are {len(survey.values)}."
        return SpaceAdvice(sample.space), dict.fromkeys(everything, reason)
    if survey.flat:
        return SpaceAdvice(sample.space), dict.fromkeys(everything, "All values are equal.")
    changes, withheld = survey.space_advice, {}
    if not changes.importance:
        withheld["importance"] = "A model of these trials explains too little of their values."
    if sample.other_objectives:
        reason = "A change that suits one of the run's objectives may harm another."
        withheld |= {"widen": reason, "freeze": reason}
        return SpaceAdvice(sample.space, changes.importance), withheld
    if not all(trial.feasible for trial in sample.records):
        reason = "A parameter that does little for the objective may decide a constraint."
    elif count_cut_short(sample):
        reason = "A parameter may look idle only because its bad values were cut short."
    else:
        return changes, withheld
    unfrozen = replace(changes, space=thawed_space(changes.space), freeze={})
    return unfrozen, withheld | {"freeze": reason}
