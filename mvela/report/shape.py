"""Findings on the landscape's shape: how smooth it is, and how many basins it has."""

from mvela.analysis.basins import count_basins
from mvela.analysis.survey import BOWL, Survey
from mvela.report.finding import Finding

_SMOOTH, _PARTLY_SMOOTH = 0.75, 0.35  # shares of the variation that can be predicted
_DENSE = 100  # with fewer trials, a poor fit or a missing ridge says little


def smoothness(survey: Survey) -> Finding:
    fit = survey.forest.fit
    explained = max(fit.value, survey.bowl_fit)
    model = "A forest predicts" if explained == fit.value else "A simple bowl explains at least"
    basis = f"{model} {explained:.0%} of the differences between trials."
    if not survey.has_signal:
        verdict = "no signal"
        text = (
            "The parameters do not predict the values reliably. The objective is noisy or very "
            "rugged, these parameters do not matter, or the trials are too few to show it."
        )
    elif explained >= _SMOOTH:
        verdict, text = "smooth", f"Similar settings score alike. {basis}"
    elif len(survey.values) < _DENSE:
        verdict = "unclear"
        text = f"There is a trend, but too few trials to tell whether the rest is rough. {basis}"
    elif explained >= _PARTLY_SMOOTH:
        verdict = "partly smooth"
        text = f"There is a clear trend; the rest is noise, or finer than the trials show. {basis}"
    else:
        verdict = "rough"
        text = f"There is a weak trend, but similar settings often score very differently. {basis}"
    evidence = fit, survey.features[BOWL], survey.features["ic.h_max"]
    return Finding("Smoothness", verdict, text, evidence)


def basins(survey: Survey) -> Finding:
    count = count_basins(survey.forest, survey.rng())
    resolved = len(survey.values) >= _DENSE and survey.forest.fit.value >= _PARTLY_SMOOTH
    if count.low >= 2 and survey.has_signal:
        verdict = "several"
        text = (
            f"The good trials fall into about {count.value:.0f} groups with worse settings between "
            "them, so a purely local search can miss the best one."
        )
    elif count.high < 2 and resolved:
        verdict = "one"
        text = (
            "The good trials form one connected region. Dips narrower than the gaps between "
            "trials would not show."
        )
    else:
        verdict, text = "unclear", "The trials do not show whether the good ones are connected."
    evidence = count, survey.features["nbc.nn_nb.mean_ratio"], survey.features["disp.ratio_mean_25"]
    return Finding("Basins", verdict, text, evidence)
