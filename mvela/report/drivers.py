"""Findings on what decides the value: which parameters, and which branch."""

from dataclasses import replace

from mvela.analysis.branches import lead_over, ranks_by_branch
from mvela.analysis.survey import Survey
from mvela.core.text import counted, listing
from mvela.report.finding import Finding

_NOTABLE, _MOST_NAMED = 0.05, 5


def parameters(survey: Survey) -> Finding:
    ranking = survey.forest.importance
    notable = [each for each in ranking if each.value >= _NOTABLE and each.low > 0][:_MOST_NAMED]
    evidence = tuple(
        replace(each, name=f"forest.importance_{place}", meaning=f"share of {each.name}")
        for place, each in enumerate(ranking[: max(len(notable), 1)], start=1)
    )
    if not (survey.has_signal and notable):
        return Finding("Parameters", "unclear", "No parameter has a reliable effect.", evidence)
    named = listing(f"{measure.name} ({measure.value:.0%})" for measure in notable)
    text = f"Over all trials, good and bad, the ranking depends most on {named}."
    if rest := [each for each in ranking if each not in notable]:
        text += (
            f" That leaves {sum(each.value for each in rest):.0%} for "
            f"{counted(len(rest), 'other parameter')}, within the ranges that were tried."
        )
    leads = all(notable[0].low > other.high for other in ranking if other is not notable[0])
    verdict = f"{notable[0].name} matters most" if leads else "no clear winner"
    return Finding("Parameters", verdict, text, evidence)


def branches(survey: Survey) -> Finding | None:
    if not (groups := ranks_by_branch(survey.forest)):
        return None
    first, second, *rest = groups
    lead, is_reliable = lead_over(groups[first], groups[second], survey.rng())
    text = f"{first} beats the runner-up, {second}, in {lead.value:.0%} of pairs of trials."
    if is_reliable:
        verdict = f"{first} leads"
    else:
        verdict, text = "no clear winner", f"{text} That could be chance."
    holder = min(groups, key=lambda label: groups[label].min())
    if holder != first:
        text += f" Yet the best of these trials has {holder}."
    if rest:
        text += f" Last comes {rest[-1]}."
    return Finding("Branches", verdict, text, (lead,))
