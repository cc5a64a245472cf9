"""Findings on the landscape's shape: how smooth it is, and how many basins it has."""

import numpy as np

from mvela.report.evidence import Finding, Measure, bootstrap
from mvela.report.surrogate import TREES, Surrogate
from mvela.report.survey import BOWL, Survey

_SMOOTH, _PARTLY_SMOOTH = 0.75, 0.35  # shares of the variation that can be predicted
_DENSE = 100  # with fewer trials, a poor fit or a missing ridge says little
_GOOD_SHARE, _MAX_GOOD = 0.25, 400
_CANDIDATES, _NEIGHBOURS = 30, 5
_STEPS = np.linspace(0.1, 0.9, 9)
_RIDGE = 0.15  # how far the predicted rank must rise between two basins


def smoothness(survey: Survey) -> Finding:
    fit = survey.surrogate.fit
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
    count = _count_basins(survey.surrogate, survey.rng())
    resolved = len(survey.values) >= _DENSE and survey.surrogate.fit.value >= _PARTLY_SMOOTH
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


def _count_basins(surrogate: Surrogate, rng: np.random.Generator) -> Measure:
    """A good trial starts a basin if a ridge cuts it off from each of its nearest better ones."""
    layout = surrogate.trials.layout
    unordered = np.array([not p.ordered for p in layout.parameters])
    shares = {measure.name: measure.value for measure in surrogate.importance}
    weights = np.array([shares.get(name, 0.0) for name in layout.names])
    # A lucky trial among bad ones is no basin, so it must also have been expected to be good.
    heights = np.maximum(surrogate.ranks, surrogate.held_out)
    good = np.argsort(heights, kind="stable")[: min(int(_GOOD_SHARE * len(heights)), _MAX_GOOD)]
    X, heights = surrogate.X[good], heights[good]

    links = []
    for row in range(1, len(X)):
        gaps = np.where(unordered, X[:row] != X[row], X[:row] - X[row]) ** 2 @ weights
        links.append((gaps.min(), row, np.resize(np.argsort(gaps)[:_NEIGHBOURS], _NEIGHBOURS)))
    longest = sorted(links, key=lambda link: -link[0])[:_CANDIDATES]
    rows = np.array([row for _, row, _ in longest])
    starts = X[rows][:, None, None]
    ends = X[np.array([better for *_, better in longest])][:, :, None]
    # Categories cannot be blended, so a path changes them either first or last.
    line = starts + _STEPS[:, None] * (ends - starts)
    paths = np.array([np.where(unordered, side, line) for side in (starts, ends)])
    predicted = surrogate.predict_each(paths.reshape(-1, X.shape[1]))

    def count(trees: np.ndarray) -> int:
        along = predicted @ np.bincount(trees, minlength=TREES) / TREES
        passes = along.reshape(paths.shape[:-1]).max(axis=-1).min(axis=(0, 2))
        return 1 + int((passes > heights[rows] + _RIDGE).sum())

    value, draws = bootstrap(count, TREES, rng)
    meaning = "groups of good trials"
    return Measure.from_draws("forest.basins", meaning, float(value), draws)
