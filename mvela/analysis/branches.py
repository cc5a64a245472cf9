"""Which branch of a space does best, and whether its lead could be chance."""

import numpy as np
from scipy.stats import mannwhitneyu

from mvela.analysis.evidence import RESAMPLES, Measure
from mvela.analysis.rank_forest import RankForest

_MIN_IN_BRANCH = 5
_FALSE_ALARMS = 0.05


def ranks_by_branch(forest: RankForest) -> dict[str, np.ndarray]:
    """The trials' ranks for each value of the most important parent, the best mean first.

    Without parents a categorical is taken. The result is empty if there is nothing to compare.
    """
    layout = forest.trials.layout
    parents = {name for name in layout.names if layout.space.children_of[name]}
    names = parents or {p.name for p in layout.parameters if not p.ordered}
    for name in (each.name for each in forest.importance if each.name in names):
        column = layout.names.index(name)
        codes, parameter = forest.trials.masked[:, column], layout.parameters[column]
        levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
        groups = {
            f"{name} = {parameter.decode(level)}": forest.ranks[codes == level]
            for level in levels[counts >= _MIN_IN_BRANCH].tolist()
        }
        if len(groups) > 1:
            return dict(sorted(groups.items(), key=lambda group: group[1].mean()))
    return {}


def lead_over(
    leader: np.ndarray, rival: np.ndarray, rng: np.random.Generator
) -> tuple[Measure, bool]:
    """The share of pairs in which the leader has the lower rank, and whether that is reliable."""

    def wins(these: np.ndarray, those: np.ndarray) -> float:
        ordered = np.sort(these)
        better = np.searchsorted(ordered, those, "left") + np.searchsorted(ordered, those, "right")
        return better.mean() / 2 / len(these)

    draws = [wins(*(rng.choice(g, len(g)) for g in (leader, rival))) for _ in range(RESAMPLES)]
    lead = Measure.from_draws("branch.lead", "share of pairs won", wins(leader, rival), draws)
    return lead, lead.low > 0.5 and mannwhitneyu(leader, rival).pvalue < _FALSE_ALARMS
