"""Findings from comparing a design-like sample with known functions: properties and neighbours."""

from collections.abc import Iterator

from mvela.analysis import nearest_benchmarks, predict_properties
from mvela.analysis.nearest import Incomparable
from mvela.analysis.survey import Survey
from mvela.report.finding import Finding

# Each property's topic, and the verdict and its meaning if it does not hold, and if it does.
_WORDS = {
    "multimodal": (
        "Multimodality",
        ("one optimum", "There is no sign of local optima."),
        ("optima or noise", "There are several local optima, or noise that looks like them."),
    ),
    "global_structure": (
        "Global structure",
        ("none", "There are no ripples on a larger trend: one of the two is missing."),
        ("rippled trend", "Local optima, or noise, lie on a larger trend."),
    ),
    "funnel": (
        "Funnel",
        ("no single funnel", "The good regions lie apart, with no trend towards one of them."),
        ("one funnel", "On the large scale the values improve towards one region."),
    ),
    "separable": (
        "Separability",
        ("interacting", "The best value of one parameter depends on the others."),
        ("separable", "The parameters can be tuned one at a time."),
    ),
    "scaling": (
        "Variable scaling",
        ("even", "No direction is far steeper than the others."),
        ("uneven", "Some directions are far steeper than others."),
    ),
}


def properties(survey: Survey) -> Iterator[Finding]:
    sample = survey.sample
    found = predict_properties(sample, seed=survey.seed)
    scope = f" This is of {found.trials:,} trials in the most tried branch."
    for name, (holds, probability, right) in found.answers.items():
        topic, *meanings = _WORDS[name]
        verdict, meaning = meanings[holds]
        text = (
            f"{meaning} A model gives that {min(probability, 0.99):.0%}. On unseen test functions, "
            f"with yes and no weighted alike, {right:.0%} of such answers were right."
        )
        yield Finding(topic, verdict, text + scope * bool(sample.layout.conditions))


def benchmarks(survey: Survey) -> Iterator[Finding]:
    try:
        nearest = nearest_benchmarks(survey.sample, seed=survey.seed)
    except Incomparable:
        return
    listed = ", ".join(f"{each.name} ({each.distance:.2f})" for each in nearest)
    text = f"Nearest by features, with their distances from 0 to 1: {listed}."
    yield Finding("Similar benchmarks", nearest[0].name if nearest[0].close else "none close", text)
