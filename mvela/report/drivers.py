"""Findings on what decides the value: which parameters, and which branch."""

from dataclasses import replace

import numpy as np
from scipy.stats import mannwhitneyu

from mvela.core.text import counted, listing
from mvela.report.evidence import RESAMPLES, Finding, Measure
from mvela.report.survey import Survey

_NOTABLE, _MOST_NAMED = 0.05, 5
_MIN_IN_BRANCH = 5
_FALSE_ALARMS = 0.05


def parameters(survey: Survey) -> Finding:
    ranking = survey.surrogate.importance
    notable = [each for each in ranking if each.value >= _NOTABLE and each.low > 0][:_MOST_NAMED]
    evidence = tuple(
        replace(each, name=f"forest.importance_{place}", meaning=f"share of {each.name}")
        for place, each in enumerate(ranking[: max(len(notable), 1)], start=1)
    )
    if not (survey.has_signal and notable):
        return Finding("Parameters", "unclear", "No parameter has a reliable effect.", evidence)
    text = f"The ranking depends most on {listing(f'{m.name} ({m.value:.0%})' for m in notable)}."
    if rest := [each for each in ranking if each not in notable]:
        text += (
            f" That leaves {sum(each.value for each in rest):.0%} for "
            f"{counted(len(rest), 'other parameter')}, within the ranges that were tried."
        )
    leads = all(notable[0].low > other.high for other in ranking if other is not notable[0])
    verdict = f"{notable[0].name} matters most" if leads else "no clear winner"
    return Finding("Parameters", verdict, text, evidence)


def branches(survey: Survey) -> Finding | None:
    """Compare the values of the most important parent, or categorical if there is no parent."""
    trials, layout = survey.surrogate.trials, survey.sample.layout
    parents = {name for name in layout.names if layout.space.children_of[name]}
    names = parents or {p.name for p in layout.parameters if not p.ordered}
    for name in (each.name for each in survey.surrogate.importance if each.name in names):
        column = layout.names.index(name)
        codes, parameter = trials.masked[:, column], layout.parameters[column]
        levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
        groups = {
            f"{name} = {parameter.decode(level)}": survey.surrogate.ranks[codes == level]
            for level in levels[counts >= _MIN_IN_BRANCH].tolist()
        }
        if len(groups) > 1:
            return _compare(groups, survey.rng())
    return None


def _compare(groups: dict[str, np.ndarray], rng: np.random.Generator) -> Finding:
    first, second, *rest = sorted(groups, key=lambda label: groups[label].mean())
    leader, rival = groups[first], groups[second]

    def wins(these: np.ndarray, those: np.ndarray) -> float:
        ordered = np.sort(these)
        better = np.searchsorted(ordered, those, "left") + np.searchsorted(ordered, those, "right")
        return better.mean() / 2 / len(these)

    draws = [wins(*(rng.choice(g, len(g)) for g in (leader, rival))) for _ in range(RESAMPLES)]
    meaning = "share of pairs won"
    lead = Measure.from_draws("branch.lead", meaning, wins(leader, rival), draws)
    text = f"{first} beats the runner-up, {second}, in {lead.value:.0%} of pairs of trials."
    if lead.low > 0.5 and mannwhitneyu(leader, rival).pvalue < _FALSE_ALARMS:
        verdict = f"{first} leads"
    else:
        verdict, text = "no clear winner", f"{text} That could be chance."
    holder = min(groups, key=lambda label: groups[label].min())
    if holder != first:
        text += f" Yet the best of these trials has {holder}."
    if rest:
        text += f" Last comes {rest[-1]}."
    return Finding("Branches", verdict, text, (lead,))
