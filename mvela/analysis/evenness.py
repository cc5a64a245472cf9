"""Whether trials are spread like a design, or cluster as an optimizer's do."""

import numpy as np
from scipy.stats import chi2_contingency

from mvela.core.designs import legal_points
from mvela.core.samples import Sample
from mvela.core.space import Choice

_MIN_TRIALS = 20  # in which a parameter is active
_EVEN_POINTS, _BINS = 2048, 5
_UNEVEN, _FALSE_ALARMS = 0.2, 0.001  # the share of trials that would have to move, and its test


def unevenly_sampled(sample: Sample, rng: np.random.Generator) -> list[str]:
    """The parameters whose values are spread unlike those of a random design, the worst first."""
    layout = sample.layout
    stream = legal_points(layout, _EVEN_POINTS, "random", rng)
    even = layout.mask(np.array([next(stream) for _ in range(_EVEN_POINTS)]))
    distances = {}
    for parameter, seen, drawn in zip(layout.parameters, sample.masked.T, even.T, strict=True):
        seen, drawn = seen[~np.isnan(seen)], drawn[~np.isnan(drawn)]
        if len(seen) < _MIN_TRIALS or len(drawn) < _MIN_TRIALS:
            continue
        cuts = np.arange(parameter.size - 1) if isinstance(parameter, Choice) else None
        if cuts is None:
            cuts = np.unique(np.quantile(drawn, np.arange(1, _BINS) / _BINS, method="lower"))
        table = np.array(
            [np.bincount(np.searchsorted(cuts, c), minlength=len(cuts) + 1) for c in (seen, drawn)]
        )
        table = table[:, table.any(axis=0)]
        chance = chi2_contingency(table, correction=False).pvalue
        distance = np.abs(table[0] / len(seen) - table[1] / len(drawn)).sum() / 2
        if distance > _UNEVEN and chance * len(layout.names) < _FALSE_ALARMS:
            distances[parameter.name] = distance
    return sorted(distances, key=lambda name: -distances[name])
