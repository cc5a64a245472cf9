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
        A study that has run. The selector chooses among its solvers, each with its options, apart
        from "auto" and any with a design of its own.
    recipe : str, optional
        Needed if the study has several.
    measure : {"regret", "ert", "capped_run_length"}
        What a solver costs on a problem.
    held_out : {"problem", "dataset", "scenario", "row"}
        What will be new when the selector is used. Its settings are tuned on such folds.
    most_features : int, optional
        Select up to this many features greedily.
    seed : int
        For the folds and the trees.

    Returns
    -------
    Selector
        It is fitted, and carries the recipe.

    Examples
    --------
    >>> import mvela
    >>> problems = {"source": "sklearn_task", "learner": "svm", "dataset": ["diabetes", "wine"]}
    >>> study = mvela.study.Study.from_dict({
    ...     "problems": problems, "solvers": ["gp", "random"], "budgets": 8, "results": "results",
    ...     "recipes": {"quick": {"sets": "ela_distr", "design_share": 0.5}},
    ... })
    >>> status = mvela.study.run(study, workers=1)
    >>> train(study).solvers
    ['gp', 'random']
    """
    results = study if isinstance(study, Results) else collect(study)
    recipes = results.study.recipes
    if recipe is None and len(recipes) != 1:
        remedy = f"name one of {', '.join(recipes)}" if recipes else "add one, and run it again"
        raise ValueError(
            f"A selector needs one recipe, and the study has {len(recipes)}; {remedy}."
        )
    recipe = recipe or next(iter(recipes))
    checks.one_of("held_out", held_out, HELD_OUT)
    if len(portfolio := results.study.portfolio) < 2:
        raise ValueError(
            f"A selector needs 2 solvers other than auto, without a design; got {list(portfolio)}."
        )
    cases = results.cases(recipe, measure)
    learner: Any = Selector(recipes[recipe], portfolio=portfolio, seed=seed)
    if most_features is not None:
        learner = GreedyFeatures(learner, most=most_features, seed=seed)
    learner.fit(cases.features, cases.charged, groups=cases.groups(held_out))
    return learner if most_features is None else learner.fitted
