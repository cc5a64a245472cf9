"""A search over an estimator's parameters that stands in for `RandomizedSearchCV`."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import count, islice
from typing import Any, ClassVar

import numpy as np
from ConfigSpace import ConfigurationSpace
from joblib import effective_n_jobs
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import RandomizedSearchCV
from sklearn.utils import check_random_state

from mvela.core import checks
from mvela.core.samples import Sample
from mvela.core.space import Layout
from mvela.integrations.search_space import SearchSpace
from mvela.optimizer.loop import Optimizer

_FIRST_ROUND = 6  # candidates, which no solver chooses from results
SplitResult = dict[str, Any]  # scikit-learn's record of one candidate on one split


class MvelaSearchCV(RandomizedSearchCV):
    """A `RandomizedSearchCV` that chooses each candidate in the light of those before it.

    It takes the same arguments, and has the same methods and attributes, such as `best_params_`
    and `cv_results_`.

    Parameters
    ----------
    estimator : scikit-learn estimator
        The model or pipeline whose parameters are tuned.
    param_distributions : dict, list of dicts or ConfigurationSpace
        A dict gives a list of values or a SciPy distribution for each parameter. A list of numbers
        counts as ordered, and any other list as categories. Several dicts are alternative branches.
    n_iter : int
        The number of candidates to try.
    scoring : str, callable, list or dict, optional
        The metric, of which higher is better; by default it is the estimator's `score`. Of several
        metrics, the one that `refit` names is optimised, or else the first.
    n_jobs : int, optional
        The number of parallel fits. Each round has just enough candidates to keep them busy.
    refit : bool, str or callable
        Whether to fit the best candidate on all of the data. With several metrics, it is the name
        of the one that decides.
    cv : int, splitter or iterable, optional
        The cross-validation, by default with 5 folds. All candidates meet the same folds.
    verbose : int
        The higher it is, the more scikit-learn prints about each fit.
    pre_dispatch : int or str
        The number of fits that are handed to the parallel jobs at a time.
    random_state : int or RandomState, optional
        It fixes the candidates that are proposed.
    error_score : float or "raise"
        The score of a fit that fails, or "raise" to stop at the first failure.
    return_train_score : bool
        Whether `cv_results_` also holds the scores on the training folds.
    solver : str or class
        The solver that proposes the candidates: "gp", "smac", "optuna", "pymoo" or "random"; or
        your own, as a class or as "module:Class". The default, "auto", lets mvela choose.
    options : dict, optional
        The solver's own settings. For "auto" or several solvers, a dict of them by solver name.
    earlier : list of Sample, optional
        Searches on other data to learn from: the `history_` of one like this, or what
        `mvela.read_trials` makes of any other. Their trials are matched by name and value, and
        those outside `param_distributions` are left out.

    Attributes
    ----------
    history_ : Sample
        The candidates and their mean scores, for `mvela.explain` or a later search. An object
        among the values, such as an estimator, appears as its text.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> search = MvelaSearchCV(tree, {"max_leaf_nodes": [2, 4]}, cv=3, random_state=0)
    >>> search.fit(*load_iris(return_X_y=True)).best_params_
    {'max_leaf_nodes': 4}
    """

    _parameter_constraints: ClassVar[dict] = {
        **RandomizedSearchCV._parameter_constraints,
        "param_distributions": [dict, list, ConfigurationSpace],
        "solver": [str, type],
        "options": [Mapping, None],
        "earlier": [list, tuple, Sample, None],
    }

    def __init__(
        self,
        estimator: Any,
        param_distributions: Any,
        *,
        n_iter: int = 10,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Any = None,
        error_score: Any = np.nan,
        return_train_score: bool = False,
        solver: str | type = "auto",
        options: Mapping[str, Any] | None = None,
        earlier: Sequence[Sample] | None = None,
    ) -> None:
        super().__init__(
            estimator,
            param_distributions,
            n_iter=n_iter,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            random_state=random_state,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.solver, self.options, self.earlier = solver, options, earlier

    def _run_search(
        self, evaluate_candidates: Callable[..., dict[str, Any]], *, callback_ctx: Any = None
    ) -> None:
        """scikit-learn passes the context of its callbacks from version 1.9 on."""
        rng = check_random_state(self.random_state)
        seed, space, searched = int(rng.randint(2**31 - 1)), self.param_distributions, None
        if not isinstance(space, ConfigurationSpace):
            searched = SearchSpace(space, rng)
            space = searched.space
        optimizer = Optimizer(
            space,
            self.n_iter,
            maximize=True,
            solver=self.solver,
            options=self.options,
            earlier=self._earlier_in(searched),
            seed=seed,
        )
        if callback_ctx is not None:
            total = _candidates_in(space, self.n_iter) * self.n_splits_
            task = callback_ctx.subcontext("search", max_subtasks=total, sequential_subtasks=False)
            task.call_on_fit_task_begin(estimator=self)
            evaluate_candidates = partial(evaluate_candidates, callback_ctx=_NumberedFits(task))

        params_of = searched.params if searched else dict
        rounds, size = _Rounds(evaluate_candidates, self.cv, self.error_score), _FIRST_ROUND
        while trials := list(islice(iter(optimizer.ask, None), size)):
            fits = rounds.run([params_of(trial.config) for trial in trials])
            for trial, own in zip(trials, fits, strict=True):
                optimizer.tell(trial, self._score(own))
            size = math.ceil(effective_n_jobs(self.n_jobs) / (rounds.splits or 1))
        self.history_ = searched.shown(optimizer.history) if searched else optimizer.history
        rounds.finish(super()._format_results)
        if callback_ctx is not None:
            task.call_on_fit_task_end(estimator=self)

    def _earlier_in(self, searched: SearchSpace | None) -> Sequence[Sample] | None:
        if self.earlier is None or searched is None:
            return self.earlier
        runs = [self.earlier] if isinstance(self.earlier, Sample) else self.earlier
        for number, run in enumerate(runs):
            checks.instance_of(
                f"earlier[{number}], a history_ or read_trials(search),", run, Sample
            )
        return [searched.coded(run, self.estimator.get_params()) for run in runs]

    def _format_results(
        self, params: Any, n_splits: int, out: list[SplitResult], more: Any = None
    ) -> Any:
        """Called after each round. The table is made only once, into the last of these dicts."""
        return {"splits": n_splits, "fits": out}

    def _score(self, fits: list[SplitResult]) -> float | None:
        if not fits or any(fit["fit_error"] for fit in fits):
            return None
        scores = [fit["test_scores"] for fit in fits]
        if isinstance(first := scores[0], dict):
            metric = self.refit if self.refit in list(first) else next(iter(first))
            scores = [each[metric] for each in scores]
        return float(np.mean(scores))


def _candidates_in(space: ConfigurationSpace, most: int) -> int:
    """How many candidates a search tries: `most`, or all of a smaller space."""
    layout = Layout(space)
    if any(math.isinf(parameter.size) for parameter in layout.parameters):
        return most
    return sum(1 for _ in islice(layout.walk(np.random.default_rng(0)), most))


class _NumberedFits:
    """Gives callbacks all fits as parts of one task. scikit-learn numbers each round's from 0."""

    def __init__(self, task: Any) -> None:
        self._task, self._numbers = task, count()

    def subcontext(self, task_name: str, task_id: int) -> Any:
        return self._task.subcontext(task_name, task_id=next(self._numbers))


class _Rounds:
    """Makes several calls of scikit-learn's evaluation give what one call would."""

    def __init__(self, evaluate: Callable[..., dict[str, Any]], cv: Any, error_score: Any) -> None:
        self._evaluate, self._error_score = evaluate, error_score
        self._cv = _SameFolds(cv) if hasattr(cv, "split") else None
        self._params: list[dict[str, Any]] = []
        self._fits: list[list[SplitResult]] = []
        self._results: dict[str, Any] = {}
        self._all_failed: ValueError | None = None
        self.splits = 0

    def run(self, candidates: list[dict[str, Any]]) -> list[list[SplitResult]]:
        """Return each candidate's fits: none, if all of the round's have failed."""
        known = sum(map(len, self._fits))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", FitFailedWarning)
                self._results = self._evaluate(candidates, cv=self._cv)
            self.splits, new = self._results["splits"], self._results["fits"][known:]
        except ValueError as error:
            if self._error_score == "raise" or "fits failed" not in str(error):
                raise
            self._all_failed, new = error, []
        fits = [new[n * self.splits : (n + 1) * self.splits] for n in range(len(candidates))]
        self._params += candidates
        self._fits += fits
        return fits

    def finish(self, tabulate: Callable[..., dict[str, Any]]) -> None:
        if self._all_failed and not self._results:
            raise self._all_failed
        failed = self._failed_like(self._results["fits"][0])
        fits = [fit for own in self._fits for fit in own or [failed] * self.splits]
        if errors := [fit["fit_error"] for fit in fits if fit["fit_error"]]:
            warnings.warn(
                f"{len(errors)} of {len(fits)} fits failed and score {self._error_score}. "
                f"The first:\n{errors[0]}",
                FitFailedWarning,
                stacklevel=4,
            )
        self._results.clear()
        self._results.update(tabulate(self._params, self.splits, fits))

    def _failed_like(self, fit: SplitResult) -> SplitResult:
        score = self._error_score
        scores = {
            key: dict.fromkeys(value, score) if isinstance(value, dict) else score
            for key, value in fit.items()
            if key.endswith("_scores")
        }
        failure = {"fit_time": 0.0, "score_time": 0.0, "fit_error": str(self._all_failed)}
        return fit | scores | failure


class _SameFolds:
    """A splitter that shuffles without a seed would give each round other folds."""

    def __init__(self, cv: Any) -> None:
        self._cv = cv
        self._folds: list[Any] = []

    def split(self, *data: Any, **metadata: Any) -> list[Any]:
        self._folds = self._folds or list(self._cv.split(*data, **metadata))
        return self._folds
