"""pymoo's mixed-variable genetic algorithm, on the relaxed space."""

from collections import deque

import numpy as np
from ConfigSpace import ConfigurationSpace
from pymoo.algorithms.soo.nonconvex.ga import FitnessSurvival
from pymoo.core import variable
from pymoo.core.duplicate import HashDuplicateElimination
from pymoo.core.individual import Individual
from pymoo.core.mixed import MixedVariableGA, MixedVariableMating
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding

from mvela.core import checks
from mvela.core.goal import PLAIN_GOAL, Goal
from mvela.core.space import Choice, Number, Parameter
from mvela.core.trials import FINISHED, Trial
from mvela.solvers.base import PointSolver, Proposal
from mvela.solvers.one_cost import total_violation


class PymooSolver(PointSolver):
    """Hands out a generation one point at a time, and breeds the next from all that was told.

    Feasible points survive before infeasible ones. Several objectives get NSGA-II's survival.

    Parameters
    ----------
    pop_size : int
        The size of the population. The search is random until that many trials are known.
    n_offsprings : int, optional
        The size of each later generation; by default `pop_size`.
    """

    def __init__(
        self,
        space: ConfigurationSpace,
        *,
        seed: int,
        budget: int | None,
        goal: Goal = PLAIN_GOAL,
        pop_size: int = 50,
        n_offsprings: int | None = None,
    ) -> None:
        super().__init__(space)
        checks.whole_number("pop_size", pop_size, 2)
        checks.whole_number("n_offsprings", pop_size if n_offsprings is None else n_offsprings, 1)
        self._rng = np.random.default_rng(seed)
        variables = {parameter.name: variable_of(parameter) for parameter in self.layout.parameters}
        # By default pymoo finds duplicates by comparing all pairs, which takes half of its time.
        mating = MixedVariableMating(eliminate_duplicates=HashDuplicateElimination(_hashable))
        survival = RankAndCrowding() if goal.has_several_objectives else FitnessSurvival()
        self._algorithm = MixedVariableGA(pop_size, n_offsprings, mating=mating, survival=survival)
        # With several objectives, a failure is told as a broken constraint.
        self._goal, self._is_constrained = (
            goal,
            bool(goal.constraints) or goal.has_several_objectives,
        )
        problem = Problem(
            vars=variables, n_obj=len(goal.metrics), n_ieq_constr=int(self._is_constrained)
        )
        self._algorithm.setup(problem, seed=seed, termination=NoTermination())
        self._unasked: deque[Individual] = deque()
        self._told: list[Individual] = []
        self._started = self._exhausted = False

    def propose(self) -> Proposal | None:
        if not self._unasked and not self._exhausted:
            self._unasked.extend(self._next_generation())
            self._exhausted = not self._unasked
        if self._exhausted:
            return None
        individual = self._unasked.popleft()
        point = [code_of(p, individual.X[p.name]) for p in self.layout.parameters]
        return Proposal(np.array(point, dtype=float), individual)

    def can_ask_ahead(self) -> bool:
        return bool(self._unasked)

    def learn(self, point: np.ndarray, cost: float, handle: Individual | None) -> None:
        if handle is None:
            codes = zip(self.layout.parameters, self.layout.relax(point, self._rng), strict=True)
            handle = Individual(X={p.name: _gene(p, code) for p, code in codes})
        handle.F = np.array([cost])
        self._told.append(handle)

    def learn_trial(
        self, point: np.ndarray, trial: Trial, cost: float, handle: Individual | None
    ) -> None:
        self.learn(point, cost, handle)
        if self._is_constrained:
            individual, goal = self._told[-1], self._goal
            individual.G = np.array([total_violation(goal, trial)])
            is_final = trial.state == FINISHED
            individual.F = goal.costs(trial) if is_final else np.full(len(goal.metrics), cost)

    def _next_generation(self) -> list[Individual]:
        algorithm, size = self._algorithm, self._algorithm.pop_size
        if not self._started:
            self._started = True
            # Earlier trials are the first generation; random points fill the places left.
            if newcomers := list(algorithm.ask())[len(self._told) :]:
                return newcomers
        if self._told:
            told = Population.create(*self._told)
            if len(told) > size:
                survive = algorithm.survival.do
                told = survive(algorithm.problem, told, n_survive=size, random_state=self._rng)
            algorithm.tell(infills=told)
            self._told = []
        offspring = algorithm.ask()
        return [] if offspring is None else list(offspring)


def _hashable(item: Individual | frozenset) -> frozenset:
    """An individual's genes. pymoo calls this again on its result."""
    return item if isinstance(item, frozenset) else frozenset(item.X.items())


def _is_real(parameter: Number) -> bool:
    """pymoo has no log scales, so a log integer is searched as a real and rounded."""
    return parameter.log or not parameter.integer


def variable_of(parameter: Parameter) -> variable.Variable:
    if isinstance(parameter, Choice):
        if parameter.ordered and parameter.size > 1:
            return variable.Integer(bounds=(0, parameter.size - 1))
        return variable.Choice(options=list(range(parameter.size)))
    if _is_real(parameter):
        return variable.Real(bounds=parameter.span)
    return variable.Integer(bounds=(int(parameter.lower), int(parameter.upper)))


def code_of(parameter: Parameter, gene: float) -> float:
    return parameter.at(gene) if isinstance(parameter, Number) and _is_real(parameter) else gene


def _gene(parameter: Parameter, code: float) -> float:
    real = isinstance(parameter, Number) and _is_real(parameter)
    return parameter.position(code) if real else int(code)
