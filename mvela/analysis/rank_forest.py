"""A forest that predicts a trial's rank, judged only on trials that a tree has not seen."""

from functools import cached_property

import numpy as np
from scipy.stats import rankdata

from mvela.analysis.evidence import Measure, bootstrap
from mvela.core.samples import Sample
from mvela.models.forest import BaggedForest

MAX_ROWS = 4_000
TREES = 64


def successes(sample: Sample, most: int, seed: int = 0) -> Sample:
    """The successful trials, or a random `most` of them in their order."""
    rows = np.flatnonzero(~(sample.failed | sample.penalized))
    if len(rows) > most:
        rows = np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
    return sample.take(rows)


def ranks_of(costs: np.ndarray) -> np.ndarray:
    """From 0 for the best to 1 for the worst."""
    return (rankdata(costs) - 1) / max(len(costs) - 1, 1)


class RankForest(BaggedForest):
    """Ranks keep a few diverged runs from deciding what matters.

    Inactive parameters get random values, so the credit for a branch goes to its parent alone.
    """

    def __init__(self, sample: Sample, seed: int = 0) -> None:
        self.trials = successes(sample, MAX_ROWS, seed)
        if len(self.trials) < 2:
            raise ValueError(f"This needs 2 successful trials, got {len(self.trials)}.")
        self._seed, layout = seed, sample.layout
        points = layout.relax(self.trials.masked, np.random.default_rng(seed))
        positions = [p.position(c) for p, c in zip(layout.parameters, points.T, strict=True)]
        self.X = np.array(positions, dtype=np.float32).T.copy()
        self.ranks = ranks_of(self.trials.costs)
        super().__init__(self.X, self.ranks, TREES, seed)

    @cached_property
    def fit(self) -> Measure:
        errors = (self.held_out - self.ranks) ** 2

        def r2(rows: np.ndarray) -> float:
            variance = self.ranks[rows].var()
            return 1 - errors[rows].mean() / variance if variance > 1e-12 else 0.0

        value, draws = bootstrap(r2, len(errors), np.random.default_rng(self._seed))
        meaning = "how much a forest predicts"
        return Measure.from_draws("forest.r2", meaning, float(value), draws)

    @cached_property
    def importance(self) -> list[Measure]:
        """Each parameter's share of the error that shuffling adds, the largest first."""
        rng, layout = np.random.default_rng(self._seed), self.trials.layout
        errors = (self.held_out - self.ranks) ** 2
        added = np.zeros(self.X.shape)
        for column, codes in enumerate(self.trials.masked.T):
            rows = np.flatnonzero(~np.isnan(codes))
            shuffled = self.X[rows]
            shuffled[:, column] = rng.permutation(shuffled[:, column])
            predicted = self.predict_unseen(shuffled, rows)
            added[rows, column] = (predicted - self.ranks[rows]) ** 2 - errors[rows]

        def shares(rows: np.ndarray) -> np.ndarray:
            totals = (np.bincount(rows, minlength=len(added)) @ added).clip(min=0)
            return totals / (totals.sum() or 1.0)

        values, draws = bootstrap(shares, len(added), rng)
        return [
            Measure.from_draws(layout.names[c], "share of importance", values[c], draws[:, c])
            for c in np.argsort(-values, kind="stable")
            if layout.parameters[c].size > 1
        ]
