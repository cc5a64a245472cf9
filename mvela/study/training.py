"""From a study's results to a selector."""

from typing import Any

from mvela.core import checks
from mvela.selection import GreedyFeatures, Selector
from mvela.selection.comparison import HELD_OUT
from mvela.study.results import Results, collect
from mvela.study.running import StudyLike


def train(
    study: StudyLike | Results,
    *,
    recipe: str | None = None,
    measure: str = "regret",
    held_out: str = "problem",
    most_features: int | None = None,
    seed: int = 0,
) -> Selector:
    """Fit a selector to a study's results, for `recommend` and `solver="auto"`.

    Parameters
    ----------
    study : path, Study or Results
    recipe : str, optional
        Needed if the study has several.
    measure : {"regret", "ert", "capped_run_length"}
    held_out : {"problem", "dataset", "scenario", "row"}
        What will be new when the selector is used. Its settings are tuned on such folds.
    most_features : int, optional
        Select up to this many features greedily.
    seed : int
    """
    results = study if isinstance(study, Results) else collect(study)
    recipes, solvers = results.study.recipes, results.study.solvers
    if recipe is None and len(recipes) != 1:
        remedy = f"name one of {', '.join(recipes)}" if recipes else "add one, and run it again"
        raise ValueError(
            f"A selector needs one recipe, and the study has {len(recipes)}; {remedy}."
        )
    recipe = recipe or next(iter(recipes))
    checks.one_of("held_out", held_out, HELD_OUT)
    cases = results.cases(recipe, measure)
    # A selector's choice goes to `optimize` by name, so variants under other names stay out.
    plain = [name for name, how in solvers.items() if name == how.solver != "auto"]
    if len(plain) < 2:
        raise ValueError(f"A selector needs 2 solvers that run under their own names, got {plain}.")
    learner: Any = Selector(recipes[recipe], seed=seed)
    if most_features is not None:
        learner = GreedyFeatures(learner, most=most_features, seed=seed)
    learner.fit(cases.features, cases.charged[plain], groups=cases.groups(held_out))
    return learner if most_features is None else learner.fitted
