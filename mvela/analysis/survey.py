"""The work on one sample that several findings share."""

import math
from functools import cached_property

import numpy as np

from mvela import features
from mvela.analysis.evidence import Measure
from mvela.analysis.preprocessing import preprocess
from mvela.analysis.rank_forest import RankForest, successes
from mvela.analysis.space_advice import SpaceAdvice, advise_on_space
from mvela.core.samples import Sample

MIN_TRIALS = 20
FEATURE_ROWS = 1_000
_HALVES = 20
_Z = 1.96
_SIGNAL = 0.05  # of held-out R², which the interval must clear
_BOWL_SIGNAL = 0.3
_TRIALS_PER_CHOICE = 5

BOWL = "ela_meta.quad_simple.adj_r2"
# Each feature's meaning and highest possible value.
_FEATURES = {
    BOWL: ("how much a bowl explains", 1.0),
    "ic.h_max": ("ruggedness along a tour", 1.0),
    "nbc.nn_nb.mean_ratio": ("near 1, better trials are close", 1.0),
    "disp.ratio_mean_25": ("below 1, the best cluster", math.inf),
}


class Survey:
    def __init__(self, sample: Sample, seed: int) -> None:
        self.penalties = sample.values[sample.penalized]
        self.sample, self.seed = sample.without_penalties(), seed
        self.values = self.sample.values[~self.sample.failed]
        self.enough = len(self.values) >= MIN_TRIALS
        self.flat = len(set(self.values.tolist())) < 2

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @cached_property
    def forest(self) -> RankForest:
        return RankForest(self.sample, self.seed)

    @cached_property
    def space_advice(self) -> SpaceAdvice:
        return advise_on_space(self.sample, self.seed)

    @cached_property
    def subsample(self) -> Sample:
        """The trials that features are computed from; their cost grows with the square."""
        return successes(self.sample, FEATURE_ROWS, self.seed)

    @cached_property
    def features(self) -> dict[str, Measure]:
        """A bootstrap would repeat points and so break the distances. Random halves do not, and
        they spread as widely as the whole sample's value would (the delete-half jackknife)."""
        X, y = preprocess(self.subsample, seed=self.seed)
        whole, rng = features.compute(X, y, _FEATURES), self.rng()
        halves = []
        for _ in range(_HALVES):
            rows = rng.permutation(len(y))[: len(y) // 2]
            halves.append(features.compute(X[rows], y[rows], _FEATURES))
        measures = {}
        for name, (meaning, highest) in _FEATURES.items():
            value, margin = whole[name], _Z * float(np.std([half[name] for half in halves], ddof=1))
            high = float(np.minimum(value + margin, highest))
            measures[name] = Measure(name, meaning, value, value - margin, high)
        return measures

    @cached_property
    def bowl_fit(self) -> float:
        """What a bowl surely explains; 0 where target encoding of rare choices would flatter it."""
        parameters = self.sample.layout.parameters
        choices = sum(p.size - 1 for p in parameters if not p.ordered)
        low = self.features[BOWL].low
        return low if low > 0 and choices * _TRIALS_PER_CHOICE <= len(self.subsample) else 0.0

    @cached_property
    def has_signal(self) -> bool:
        """Whether the parameters predict the values better than chance."""
        if self.flat or not self.enough:
            return False
        return self.forest.fit.low > _SIGNAL or self.bowl_fit > _BOWL_SIGNAL
