"""SMAC's random forest, expected improvement and random design, with mvela's candidate search.

The settings are those of SMAC's hyperparameter facade, except that the forest is trained more
often. The facade itself is not used: it writes files, and it predicts every past trial singly
after each training, which takes longer than all the rest.
"""

from collections import deque
from typing import Any

import numpy as np
from ConfigSpace import Configuration, ConfigurationSpace
from smac import Scenario
from smac.acquisition.function import EI
from smac.model.random_forest import RandomForest
from smac.multi_objective import ParEGO
from smac.random_design import ProbabilityRandomDesign

from mvela.core import checks
from mvela.core.designs import legal_points
from mvela.core.goal import PLAIN_GOAL, Goal
from mvela.core.penalties import penalties_as_failures
from mvela.core.space.cube import Cube
from mvela.core.trials import FINISHED, Trial
from mvela.solvers.acquisition import Score, Search
from mvela.solvers.base import PointSolver, Proposal
from mvela.solvers.one_cost import total_violation

_DEFAULT_BUDGET = 100  # SMAC's own; it only sizes the initial design
_LEADERS = 10  # the best trials, from which the search starts
_INACTIVE = -1.0  # below every position, so that one split sets an inactive parameter apart
_NOISY_LEAF = 3  # trials that a leaf averages under noise
_INFEASIBLE = 1.1  # above every feasible cost, once those are scaled from 0 to 1
_WIDEST_GAP = 1.0  # between neighbouring log costs


class SmacSolver(PointSolver):
    """Proposes the points of highest expected improvement under a random forest.

    Several objectives go through SMAC's ParEGO, with new weights for each forest. SMAC has no
    constraints, so infeasible trials are ranked behind the feasible ones, by their violation.

    Parameters
    ----------
    initial_points : int, optional
        The number of trials, other solvers' included, before the forest is used. Sobol points make
        up the number. The default is 10 a parameter and at most a quarter of the budget, or none
        after a warm start.
    trees : int
        The number of trees in the forest.
    retrain_after : int
        The number of proposals that one forest makes. Lower values react sooner and take longer.
        SMAC's own default is 8. In a long run it grows to a hundredth of the trials so far.
    random_share : float
        The probability, from 0 to 1, that a proposal ignores the forest.
    """

    def __init__(
        self,
        space: ConfigurationSpace,
        *,
        seed: int,
        budget: int | None,
        noisy: bool = False,
        goal: Goal = PLAIN_GOAL,
        initial_points: int | None = None,
        trees: int = 10,
        retrain_after: int = 3,
        random_share: float = 0.2,
    ) -> None:
        super().__init__(space)
        if initial_points is not None:
            checks.whole_number("initial_points", initial_points, 0)
        if not (isinstance(random_share, int | float) and 0 <= random_share <= 1):
            raise ValueError(f"random_share must be a number from 0 to 1, got {random_share!r}.")
        self._initial_points = initial_points
        self._usual_points = min(10 * self.layout.dimension, (budget or _DEFAULT_BUDGET) // 4)
        self._trees = checks.whole_number("trees", trees, 1)
        self._retrain_after = checks.whole_number("retrain_after", retrain_after, 1)
        self._noisy, self._cube = noisy, Cube(self.layout)
        self._rng = np.random.default_rng(seed)
        self._random_design = ProbabilityRandomDesign(random_share, seed=self._new_seed())
        size = max(initial_points or self._usual_points, 1)
        self._design = legal_points(self.layout, size, "sobol", self._rng)
        self._search = Search(self._cube, self._rng)
        # SMAC sees only a box of positions. The search handles conditions and forbidden clauses.
        self._box = ConfigurationSpace(dict.fromkeys(self.layout.names, (0.0, 1.0)))
        self._points: list[np.ndarray] = []
        self._costs: list[float] = []
        # Only with constraints or several objectives: each trial's violation, then its costs.
        self._goal, self._outcomes = goal, list[tuple[float, ...]]()
        if goal.has_several_objectives:
            scenario = Scenario(self._box, objectives=list(map(str, goal.metrics)))
            self._parego = ParEGO(scenario, seed=self._new_seed())
        self._seen: set[bytes] = set()  # masked points, told or still open
        self._challengers: deque[np.ndarray] = deque()
        self._since_training = 0

    def propose(self) -> Proposal:
        if self._initial_points is None:
            self._initial_points = 0 if self._costs else self._usual_points
        point, trials = None, max(len(self._seen), len(self._costs))
        if trials >= self._initial_points and len(set(self._outcomes or self._costs)) > 1:
            if self._since_training >= max(self._retrain_after, trials // 100):
                self._challengers.clear()
            if not self._random_design.check(len(self._costs)):
                point = self._next_challenger()
            self._since_training += 1
        if point is None:
            point = next(self._design)
        self._seen.add(self.layout.mask(point).tobytes())
        return Proposal(point)

    def can_ask_ahead(self) -> bool:
        return len(self._seen) < (self._initial_points or 0)

    def learn(self, point: np.ndarray, cost: float, handle: Any) -> None:
        self._seen.add(self.layout.mask(point).tobytes())
        self._points.append(self.layout.relax(point, self._rng))
        self._costs.append(cost)

    def learn_trial(self, point: np.ndarray, trial: Trial, cost: float, handle: Any) -> None:
        self.learn(point, cost, handle)
        if (goal := self._goal).constraints or goal.has_several_objectives:
            costs = goal.costs(trial) if trial.state == FINISHED else [cost] * len(goal.metrics)
            self._outcomes.append((total_violation(goal, trial), *costs))

    def _present_costs(self) -> np.ndarray:
        """One cost for each trial so far, with infinity for a failure."""
        if not self._outcomes:
            return penalties_as_failures(np.array(self._costs))
        violations, *columns = np.transpose(self._outcomes)
        costs = np.transpose([penalties_as_failures(column) for column in columns])
        kept = (violations == 0) & np.isfinite(costs).all(axis=1)
        present = np.full(len(costs), np.inf)
        if kept.any():
            scaled = (costs[kept] - costs[kept].min(axis=0)) / np.ptp(costs[kept], axis=0).clip(
                1e-300
            )
            if self._goal.has_several_objectives:
                self._parego.update_on_iteration_start()
                present[kept] = [self._parego(row) for row in scaled]
            else:
                present[kept] = scaled[:, 0]
        broken = (violations > 0) & (violations < np.inf)
        present[broken] = _INFEASIBLE + violations[broken] / violations[broken].max(initial=0)
        return present

    def _next_challenger(self) -> np.ndarray | None:
        """The best candidate that is left, or None if the search finds no new and legal one."""
        if not self._challengers:
            points, costs = np.array(self._points), self._present_costs()
            score = self._trained_score(self.layout.mask(points), log_scaled(costs))
            leaders = points[np.argsort(costs, kind="stable")[:_LEADERS]]
            candidates, scores = self._search.candidates(score, leaders)
            # Candidates with one score share their leaves, so one of them stands for all.
            ranked = np.unique(-scores, return_index=True)[1]
            self._challengers.extend(candidates[ranked[scores[ranked] > -np.inf]])
            self._since_training = 0
        return self._challengers.popleft() if self._challengers else None

    def _trained_score(self, masked: np.ndarray, y: np.ndarray) -> Score:
        """Fit a forest, and return its expected improvement as a function of masked points."""
        forest = RandomForest(
            self._box,
            n_trees=self._trees,
            log_y=True,
            ratio_features=1.0,
            min_samples_split=2,
            min_samples_leaf=_NOISY_LEAF if self._noisy else 1,
            max_leaf_nodes=len(y) + 1,  # each tree reserves room for them, by default for a million
            n_jobs=1,
            seed=self._new_seed(),
        )
        X = self._inputs(masked)
        forest.train(X, y[:, None])
        improvement = EI(log=True)
        improvement.update(forest, eta=forest.predict_marginalized(X)[0].min())

        def score(candidates: np.ndarray) -> np.ndarray:
            rows = [Configuration(self._box, vector=row) for row in self._inputs(candidates)]
            known = [not self._noisy and row.tobytes() in self._seen for row in candidates]
            excluded = self.layout.is_forbidden(candidates) | known
            return np.where(excluded, -np.inf, improvement(rows)[:, 0])

        return score

    def _inputs(self, masked: np.ndarray) -> np.ndarray:
        return np.nan_to_num(self._cube.positions(masked), nan=_INACTIVE)

    def _new_seed(self) -> int:
        return int(self._rng.integers(2**31))


def log_scaled(costs: np.ndarray) -> np.ndarray:
    """Put costs on SMAC's log scale, on which the worst is 0, and narrow any wide gap.

    The logarithm is of the distance to a floor, which lies as far below the best cost as the fifth
    percentile of the distinct costs lies above it. With the gaps narrowed, a failure or a huge
    penalty is one step worse than the worst ordinary cost, and hides no difference among those.

    >>> log_scaled(np.array([1.0, 1.0, 2.0, 3.0, 1e300, np.inf])).round(1)
    array([-3.6, -3.6, -2.6, -2. , -1. ,  0. ])
    """
    quarters = np.nan_to_num(costs) / 4  # infinity becomes the largest float, and nothing overflows
    above, place = np.unique(quarters - quarters.min(), return_inverse=True)
    gaps = np.diff(np.log(above + max(np.percentile(above, 5), np.finfo(float).tiny)))
    levels = np.append(0, np.cumsum(np.minimum(gaps, _WIDEST_GAP)))
    return levels[place] - levels[-1]
