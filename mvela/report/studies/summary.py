"""Everything that a study's report shows, and its files."""

import base64
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from mvela import selection
from mvela.core import checks
from mvela.core.text import printable, write_csv
from mvela.report.studies import plots, wording
from mvela.selection.comparison import HELD_OUT, HELD_OUT_BY_DEFAULT
from mvela.study import Results, Status, collect, comparison, status
from mvela.study.running import StudyLike

Plot = Callable[[Any], None]


@dataclass(frozen=True, eq=False, repr=False)
class StudyReport:
    """Tables and plots of a study at one budget. Printed, it shows the main tables.

    Attributes
    ----------
    results : Results
        The runs that the report is about.
    measure, budget : str
        The cost that the tables compare, and the budget at which they do.
    held_out : str or None
        What the selectors in the table `selection` had not seen.
    tables : dict of DataFrame
        `solvers`, `scenarios` and `convergence`. With recipes also `selection` (the thesis's
        Table 4.1), `validation`, `importance` and `clusters`.
    """

    results: Results
    measure: str
    budget: str
    held_out: str | None
    tables: dict[str, pd.DataFrame]

    def plots(self) -> Iterator[tuple[str, Plot]]:
        """Yield each plot's name, and a function that draws it on a Matplotlib figure."""
        yield "convergence", partial(plots.plot_convergence, curves=self.tables["convergence"])
        yield "against_best", self._plot_against_best
        if "importance" in self.tables:
            importance = self.tables["importance"]
            yield "importance", partial(plots.plot_feature_importance, importance=importance)
            yield "clusters", partial(plots.plot_clusters, clusters=self.tables["clusters"])

    def save(self, folder: str | PathLike[str] | None = None) -> Path:
        """Write a page, each table as CSV and each plot as SVG.

        Parameters
        ----------
        folder : str or path, optional
            Where to write; by default `report` among the study's results.

        Returns
        -------
        Path
            The HTML page.
        """
        from mvela.report.html import drawn, rendered

        study = self.results.study
        target = study.folder / "report" if folder is None else Path(folder)
        target.mkdir(parents=True, exist_ok=True)
        for name, table in self.tables.items():
            write_csv(table, target / f"{name}.csv")
        images = {name: drawn(plot) for name, plot in self.plots()}
        for name, image in images.items():
            (target / f"{name}.svg").write_bytes(base64.b64decode(image))
        content = {"report": self, "status": self._status, "images": images, "wording": wording}
        page = rendered(
            "studies/page.html", title=study.folder.stem, sections=self._sections(), **content
        )
        (target / "report.html").write_text(page, encoding="utf-8")
        return target / "report.html"

    def __repr__(self) -> str:
        failures = printable(self._status.trial_failures)
        return "\n\n".join(filter(None, [failures, wording.as_text(self._sections())]))

    @cached_property
    def _status(self) -> Status:
        return status(self.results.study)

    def _sections(self) -> Iterator[tuple[str, str, pd.DataFrame]]:
        return wording.sections(self.tables, self.measure, self.budget, self.held_out)

    def _plot_against_best(self, figure: Any) -> None:
        results = self.results
        costs = results.costs(self.measure, budget=self.budget)
        scenarios = results.problems["scenario"].loc[costs.index.get_level_values("problem")]
        runs = results.runs[results.runs["budget"] == self.budget].groupby("scenario")
        worst = {
            "regret": pd.Series(),
            "capped_run_length": runs["evaluations"].max(),
            "ert": runs["evaluations"].max() * runs["seed"].nunique(),
        }[self.measure]
        plots.plot_against_best(figure, costs, scenarios.to_numpy(), self.measure, worst)


def report_study(
    study: StudyLike | Results,
    *,
    measure: str = "regret",
    budget: int | str | None = None,
    held_out: Sequence[str] = HELD_OUT_BY_DEFAULT,
    selectors: dict[str, Any] | None = None,
    n_jobs: int = -1,
) -> StudyReport:
    """Compare a study's solvers and, if it has recipes, validate selectors on its results.

    Parameters
    ----------
    study : path, Study or Results
        A study that has run, at least in part, or its collected results.
    measure : {"regret", "ert", "capped_run_length"}
        The cost by which solvers and selectors are compared.
    budget : int or str, optional
        The budget to report on; by default the study's last.
    held_out : list of {"row", "problem", "dataset", "scenario"}
        What a selector has not seen when it is tested. Each entry gets its own cross-validation,
        and the first makes the table `selection`.
    selectors : dict, optional
        Selectors or scikit-learn estimators, each under its name. By default it is one `Selector`.
    n_jobs : int
        The number of processes that share the folds; -1 uses all cores.

    Returns
    -------
    StudyReport
        Its `tables` are data frames. Print it, or `save` it as a page with plots and CSV files.

    Examples
    --------
    >>> import mvela
    >>> problems = {"source": "sklearn_task", "learner": "svm", "dataset": "wine"}
    >>> settings = {"problems": problems, "solvers": "random", "budgets": 3, "results": "results"}
    >>> study = mvela.study.Study.from_dict(settings)
    >>> status = mvela.study.run(study, workers=1)
    >>> report_study(study).tables["solvers"]["solver"].tolist()
    ['random']
    """
    for kind in checks.names("held_out", held_out):
        checks.one_of("held_out", kind, HELD_OUT)
    results = study if isinstance(study, Results) else collect(study)
    label = results.budget(budget)
    if results.costs(measure, budget=label).empty:
        raise ValueError(f"No problem has runs of all solvers at the budget {label} yet.")
    tables = {
        "solvers": comparison.overview(results, label),
        "scenarios": comparison.by_scenario(results, measure, label),
        "convergence": comparison.convergence(results, label),
    }
    first_kind = None
    if results.study.recipes and len(results.study.portfolio) > 1:
        cases = {name: results.cases(name, measure, budget=label) for name in results.study.recipes}
        outcomes = selection.compare(cases, selectors, held_out=held_out, n_jobs=n_jobs)
        first = next(iter(cases.values()))
        if outcomes:
            first_kind = next(iter(outcomes))[0]
            tables["selection"] = selection.scenario_table(outcomes, first_kind)
            tables["validation"] = selection.gap_table(outcomes)
        if first.labels["problem"].nunique() > 1:
            importance = selection.feature_importance(first)
            tables["importance"] = importance.rename_axis("feature").reset_index()
            tables["clusters"] = selection.cluster_problems(first)
    return StudyReport(results, measure, label, first_kind, tables)
