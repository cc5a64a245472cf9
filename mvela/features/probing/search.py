"""Bounded quasi-Newton searches in the unit cube, many in step so that they share batches.

Gradients are central differences, first over a coarse spacing, which sees past noise such as that
of single precision, and then over a fine one. No step is longer than twice the longest so far, so a
search stays in the basin where it starts. Nothing depends on the units of the values.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mvela.features.declarations import SHARE, Option, whole
from mvela.features.probing.probe import FAILED, OutOfEvaluations, Probe
from mvela.features.result import Undefined

SEARCH_OPTIONS = {
    "calls": Option(1000, "The most evaluations in one search, for each variable.", whole(1)),
    "tolerance": Option(
        1e-6,
        "Values are equal within this share of the drop from the median start to the best end.",
        SHARE,
    ),
}

_SPACINGS = np.array([1e-3, 1e-6])
_SHORTEST_STEPS = np.array([1e-5, 1e-8])  # a shorter one ends the stage
_FIRST_REACH = 0.03
_STEEP = 1e-3  # a slope, as a share of the drop since the start
_NEAR_BOUND = 1e-3
_SUFFICIENT_DECREASE = 1e-4
_MAX_HESSIAN_CELLS = 4_000_000


class Ends(NamedTuple):
    """For each search, where it ended. One that could not start has the value NaN."""

    points: np.ndarray
    values: np.ndarray
    start_values: np.ndarray
    calls: np.ndarray
    level: np.ndarray  # whether the objective is level there along some axis

    def tolerance(self, share: float) -> float:
        """The difference within which two values count as equal."""
        return share * (np.nanmedian(self.start_values) - np.nanmin(self.values))


def typical_calls(dimension: int) -> int:
    """A generous guess at the cost of one search."""
    return 15 * (2 * dimension + 2)


def search_within_cap(probe: Probe, starts: np.ndarray, calls_per_variable: int) -> Ends:
    """Search from as many leading starts as the cap allows; return the searches that succeeded."""
    probe.afford(1, each=4 * probe.dimension + 2)
    waves: list[Ends] = []
    done, each, funds = 0, typical_calls(probe.dimension), probe.left
    # Each wave leaves room for searches that take longer, since an unfinished one is of no use.
    while done < len(starts):
        size = min(max(probe.left // (2 * each), 1), _MAX_HESSIAN_CELLS // probe.dimension**2)
        ends, finished = descend(probe, starts[done : done + size], calls_per_variable)
        waves.append(Ends(*(column[finished] for column in ends)))
        done += len(finished)
        each = (funds - probe.left) // done + 1
        if not finished.all():
            break
        if done < len(starts) and probe.left < each:
            probe.note_cap()
            break
    ends = Ends(*map(np.concatenate, zip(*waves, strict=True)))
    if len(ends.values) == 0:
        raise OutOfEvaluations
    if (failed := np.isnan(ends.values)).all():
        raise Undefined(FAILED)
    return Ends(*(column[~failed] for column in ends))


def descend(probe: Probe, starts: np.ndarray, calls_per_variable: int) -> tuple[Ends, np.ndarray]:
    """Search from every start. Also returns which searches finished before the cap was reached."""
    searches = _Searches(probe, starts, calls_per_variable * probe.dimension)
    with suppress(OutOfEvaluations):
        searches.run()
    ends = Ends(
        searches.points, searches.values, searches.start_values, searches.calls, searches.level
    )
    return ends, searches.stages == len(_SPACINGS)


class _Searches:
    def __init__(self, probe: Probe, starts: np.ndarray, max_calls: int) -> None:
        count, d = starts.shape
        self.probe, self.max_calls = probe, max_calls
        self.points, self.gradients = starts.copy(), np.zeros((count, d))
        self.values, self.start_values = np.full(count, np.nan), np.full(count, np.nan)
        self.moves = np.zeros((count, d))  # the last step, or zeros if it has nothing to teach
        self.hessians = np.zeros((count, d, d))  # zeros until they are guessed
        self.origins = starts.copy()  # where each search last began
        self.reaches = np.full(count, _FIRST_REACH)
        self.stages, self.calls = np.zeros(count, int), np.ones(count, int)
        self.level = np.zeros(count, bool)

    def run(self) -> None:
        self.start_values = self.probe(self.points)
        self.values = self.start_values.copy()
        self.stages[np.isnan(self.values)] = len(_SPACINGS)
        going = self._going()
        while len(going):
            gradients, curvatures, blocked = self._differentiate(going)
            self._update_hessians(going, gradients - self.gradients[going])
            self.gradients[going] = gradients
            if (fresh := self.hessians[going, 0, 0] == 0).any():
                self._guess_hessians(going[fresh], curvatures[fresh])
            self._step(going, self._directions(going, blocked))
            if (stopped := self.stages[going] == len(_SPACINGS)).any():
                self._restart_at_kinks(going[stopped], blocked[stopped])
            going = self._going()

    def _going(self) -> np.ndarray:
        self.stages[self.calls + 2 * self.probe.dimension >= self.max_calls] = len(_SPACINGS)
        return (self.stages < len(_SPACINGS)).nonzero()[0]

    def _restart_at_kinks(self, stopped: np.ndarray, blocked: np.ndarray) -> None:
        """A kink inflates the Hessian until a search stops on a slope. Such a one begins anew."""
        slopes = np.abs(self.gradients[stopped] * ~blocked).max(axis=1)
        travelled = np.abs(self.points[stopped] - self.origins[stopped]).max(axis=1)
        drops = self.start_values[stopped] - self.values[stopped]
        again = stopped[(slopes > _STEEP * drops) & (travelled > _SPACINGS[0] / 10)]
        self.origins[again], self.hessians[again], self.stages[again] = self.points[again], 0.0, 0

    def _differentiate(self, going: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Slope and curvature on each axis, and whether a bound or a failure bars the way down."""
        x, d = self.points[going], self.probe.dimension
        spacing = _SPACINGS[self.stages[going], None]
        offsets = np.array([np.minimum(spacing, 1 - x), -np.minimum(spacing, x)])
        rises = self.probe(x[:, None] + offsets[..., None] * np.eye(d)) - self.values[going, None]
        self.calls[going] += 2 * d
        usable = (np.abs(offsets) > spacing * 1e-3) & ~np.isnan(rises)
        coarse = self.stages[going] == 0  # over the fine spacing, rounding can hide a slope
        self.level[going[coarse]] = (usable & (rises == 0)).any(axis=(0, 2))[coarse]
        (up, down), (rise_up, rise_down) = offsets * usable, np.where(usable, rises, 0.0)
        span = np.where(usable.any(axis=0), up - down, 1.0)
        gradients = (rise_up - rise_down) / span
        both = usable.all(axis=0)
        curvatures = 2 * (rise_up - gradients * up) / np.where(both, -up * down, np.inf)
        return gradients, curvatures, np.where(gradients < 0, ~usable[0], ~usable[1])

    def _guess_hessians(self, going: np.ndarray, curvatures: np.ndarray) -> None:
        """The measured curvatures, raised to where no axis's step would leave the box."""
        diagonals = np.maximum(curvatures, np.abs(self.gradients[going]))
        largest = diagonals.max(axis=1, keepdims=True)
        diagonals = np.where(diagonals > 0, diagonals, np.where(largest > 0, largest, 1.0))
        self.hessians[going] = diagonals[:, None] * np.eye(self.probe.dimension)

    def _update_hessians(self, going: np.ndarray, changes: np.ndarray) -> None:
        """BFGS, with Powell's damping to keep the matrices positive definite."""
        moves = self.moves[going]
        expected = (self.hessians[going] @ moves[..., None])[..., 0]
        modelled, seen = (moves * expected).sum(axis=1), (moves * changes).sum(axis=1)
        moved = modelled > 0
        going, expected, changes = going[moved], expected[moved], changes[moved]
        modelled, seen = modelled[moved, None], seen[moved, None]
        weight = np.where(seen > 0, 1.0, 0.8 * modelled / (modelled - np.minimum(seen, 0)))
        gain = (weight * changes + (1 - weight) * expected) / np.sqrt(
            np.where(seen > 0, seen, 0.2 * modelled)
        )
        loss = expected / np.sqrt(modelled)
        self.hessians[going] += gain[:, None] * gain[..., None] - loss[:, None] * loss[..., None]

    def _directions(self, going: np.ndarray, blocked: np.ndarray) -> np.ndarray:
        """Newton's steps. An axis about to meet its bound moves on its own (Bertsekas 1982)."""
        x, gradients, hessians = self.points[going], self.gradients[going], self.hessians[going]
        free = ~blocked & (np.where(gradients < 0, 1 - x, x) > _NEAR_BOUND)
        axes = np.arange(self.probe.dimension)
        diagonals = np.abs(hessians[:, axes, axes])
        hessians *= free[:, None] & free[..., None]
        hessians[:, axes, axes] = diagonals + 1e-14 * diagonals.max(axis=1, keepdims=True) + 1e-200
        steps = -np.linalg.solve(hessians, (gradients * ~blocked)[..., None])[..., 0]
        return np.where(free, steps, np.clip(steps, -x, 1 - x))

    def _step(self, going: np.ndarray, directions: np.ndarray) -> None:
        """Backtrack to a sufficient decrease. A search that finds none passes to its next stage."""
        lengths = np.abs(directions).max(axis=1)
        directions = directions / np.where(lengths > 0, lengths, 1.0)[:, None]
        lengths = np.minimum(lengths, self.reaches[going])
        self.moves[going] = 0.0
        while True:
            stalled = lengths < _SHORTEST_STEPS[self.stages[going]]
            stalled |= self.calls[going] >= self.max_calls
            self.stages[going[stalled]] += 1
            going, directions, lengths = going[~stalled], directions[~stalled], lengths[~stalled]
            if len(going) == 0:
                return
            trials = np.clip(self.points[going] + lengths[:, None] * directions, 0, 1)
            moves, values = trials - self.points[going], self.probe(trials)
            self.calls[going] += 1
            rises = values - self.values[going]
            predicted = np.minimum((moves * self.gradients[going]).sum(axis=1), 0)
            better = rises < _SUFFICIENT_DECREASE * predicted
            taken = going[better]
            self.points[taken], self.values[taken] = trials[better], values[better]
            self.moves[taken] = moves[better]
            self.reaches[taken] = np.maximum(self.reaches[taken], 2 * lengths[better])
            # The others try the lowest point of the parabola through what they know.
            bend = np.where(rises > predicted, rises - predicted, np.inf)
            lengths = lengths * np.clip(-predicted / (2 * bend), 0.1, 0.5)
            going, directions, lengths = going[~better], directions[~better], lengths[~better]
