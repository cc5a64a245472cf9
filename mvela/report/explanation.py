"""`explain`, and the report that it returns."""

import html
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from mvela.analysis.evidence import Measure
from mvela.core import checks
from mvela.core.samples import Sample
from mvela.core.space import Layout
from mvela.core.text import without_nan
from mvela.report import wording
from mvela.report.finding import Finding
from mvela.report.findings import findings_and_cautions
from mvela.report.next_step import next_step
from mvela.report.text import as_text
from mvela.selection.advice import Advice, advice_from, checked_survey
from mvela.selection.shipped import SelectorLike


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """What a sample shows, as `explain` returns it. It prints as text; a notebook shows the page.

    Attributes
    ----------
    sample : Sample
        The trials that the report is about.
    findings : dict
        A `Finding` for each topic that the sample can speak on.
    cautions : tuple of str
        Warnings of too few trials, no signal, or a clustered sample.
    importance : tuple of Measure
        Each parameter's share of the variance among good settings, the largest first; empty if
        a model of the sample explains too little.
    advice : Advice
        What `mvela.advise` returns: the gain to expect, the `space` and `solver` to go on with.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"x": (-1.0, 1.0), "y": (-1.0, 1.0)})
    >>> problem = mvela.Problem(space, lambda config: 9 * config["x"] ** 2 + config["y"] ** 2)
    >>> sample = mvela.sample(problem, 60, seed=0)
    >>> report = mvela.explain(sample)
    >>> [measure.name for measure in report.importance]
    ['x', 'y']
    >>> report.to_dict()["trials"]
    60
    """

    sample: Sample
    findings: dict[str, Finding]
    cautions: tuple[str, ...]
    importance: tuple[Measure, ...] = field(repr=False)
    advice: Advice

    def __repr__(self) -> str:
        return as_text(self.sample, self.findings.values(), self.cautions, self.advice)

    def to_html(self) -> str:
        """Return the report as one page, which needs no server, script or network.

        Returns
        -------
        str
            The HTML, with the plots embedded.
        """
        from mvela.report.page import as_html

        step = next_step(self.sample, self.advice)
        return as_html(self.sample, self.importance, report=self, step=step)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the report as one HTML page, with the plots embedded.

        Parameters
        ----------
        path : str or path
            The file, whose name ends in .html or .htm. An existing file is replaced.
        """
        checks.one_of("suffix for a report,", Path(path).suffix.lower(), (".html", ".htm"))
        Path(path).write_text(self.to_html(), encoding="utf-8")

    def _repr_html_(self) -> str:
        style = "width:100%;height:44rem;border:0"  # a frame keeps the page's styles to itself
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'

    def to_dict(self) -> dict[str, Any]:
        """Return the content as plain data, ready for JSON.

        Returns
        -------
        dict
            What was read, the best trial, the findings, and the advice in words and in numbers. An
            undefined number is None.
        """
        sample, source = self.sample, self.sample.source
        about = ("name", "kind", "objective", "space", "rows", "ignored", "notes")
        content = {
            "source": source and {name: getattr(source, name) for name in about},
            "maximize": sample.maximize,
            "trials": len(sample),
            "failed": int(sample.failed.sum()),
            "left_out": dict(sample.left_out),
            "parameters": _rows_of(sample.layout),
            "best": (best := wording.best_of(sample)) and best._asdict(),
            "cautions": self.cautions,
            "findings": [asdict(finding) for finding in self.findings.values()],
            "importance": [asdict(measure) for measure in self.importance],
            "next_step": next_step(sample, self.advice)._asdict(),
            "advice": vars(self.advice) | {"space": _rows_of(Layout(self.advice.space))},
        }
        return without_nan(content)


def _rows_of(layout: Layout) -> list[dict[str, str]]:
    return [row._asdict() for row in wording.parameter_rows(layout)]


def explain(
    sample: Sample, budget: int = 100, *, selector: SelectorLike | None = None, seed: int = 0
) -> Report:
    """Say in plain words what to do after a sample of trials, and what its landscape is like.

    Parameters
    ----------
    sample : Sample
        The trials, such as those of `mvela.read_trials` or a result's `history`.
    budget : int
        The number of further evaluations that the advice is for.
    selector : Selector or "thesis", optional
        What recommends the solver; by default the selector that ships with mvela.
    seed : int
        The seed of the models and of the resampling behind the intervals.

    Returns
    -------
    Report
        The findings and the advice. Print it, or `save` it as a page with plots.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"x": (-1.0, 1.0), "y": (-1.0, 1.0)})
    >>> problem = mvela.Problem(space, lambda config: 9 * config["x"] ** 2 + config["y"] ** 2)
    >>> sample = mvela.sample(problem, 60, seed=0)
    >>> report = mvela.explain(sample)
    >>> report.findings["Parameters"].verdict
    'x matters most'
    """
    survey = checked_survey(sample, seed)
    advice = advice_from(survey, budget, selector)
    findings, cautions = findings_and_cautions(survey)
    return Report(
        sample,
        {finding.topic: finding for finding in findings},
        tuple(cautions),
        survey.space_advice.importance,
        advice,
    )
