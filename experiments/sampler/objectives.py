"""Seeded Optuna objectives, written in the ways that Optuna's users write theirs.

The benchmark has the seeds below 200. The tests and all development use higher ones.
"""

import math
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import optuna

KINDS = ("fixed", "dependent", "changing", "steps", "extreme", "nested", "parallel", "constrained")
CHANGE = 20  # the trial from which a changing objective has its second ranges
WORKERS = 4

# A part suggests some parameters, and returns how far each one is from its best value.
Part = Callable[[optuna.Trial], list[float]]
_SHAPES = (np.square, np.abs, lambda gap: 1 - np.exp(-8 * gap**2))


class Objective:
    """A few ordinary parameters, and those of its kind. Without a constraint the optimum is 0."""

    def __init__(self, seed: int) -> None:
        self.kind = KINDS[seed % len(KINDS)]
        self._rng = rng = np.random.default_rng(seed)
        # Where all parameters are discrete, a sampler can repeat itself.
        self._discrete = self.kind != "constrained" and rng.random() < 0.4
        self._count = 0
        own = getattr(self, f"_{self.kind}")()
        ordinary = [self._ordinary() for _ in range(rng.integers(1, 3))]
        self._parts = [*ordinary, *own] if rng.random() < 0.5 else [*own, *ordinary]
        self._weights = np.exp(rng.normal(0, 0.7, 256))
        self._shapes = rng.integers(len(_SHAPES), size=256)
        self._coupling, self._ripple = rng.choice([0, 0.7]), rng.choice([0, 0, 0.05])
        self._normal, self._limit = rng.normal(size=256), rng.uniform(-0.15, 0.1)

    def __call__(self, trial: optuna.Trial) -> float:
        gaps = np.array([gap for part in self._parts for gap in part(trial)])
        if self.kind == "constrained" and hasattr(trial, "set_constraint"):  # from Optuna 5 on
            normal = self._normal[: len(gaps)]
            trial.set_constraint("limit", gaps @ normal / np.linalg.norm(normal) - self._limit)
        gaps[1:] += self._coupling * gaps[:-1]
        losses = [_SHAPES[shape](gap) for shape, gap in zip(self._shapes, gaps, strict=False)]
        return float(self._weights[: len(gaps)] @ (losses + self._ripple * np.sin(12 * gaps) ** 2))

    def _name(self) -> str:
        self._count += 1
        return f"p{self._count}"

    def _pick(self, *options: Any) -> Any:
        return options[self._rng.integers(len(options))]

    def _number(self, low: float, high: float, **options: Any) -> Part:
        name, best = self._name(), self._rng.uniform(0.05, 0.95)
        scale = math.log if options.get("log") else float
        length = scale(high) - scale(low)
        target = scale(low) + best * length
        if options.get("log"):
            target = math.log(round(math.exp(target))) if isinstance(low, int) else target
        elif step := options.get("step", 1 if isinstance(low, int) else None):
            target = low + round((target - low) / step) * step
        return lambda t: [(scale(_suggest(t, name, low, high, **options)) - target) / length]

    def _category(self) -> Part:
        name, gaps = self._name(), self._rng.uniform(0.1, 0.5, self._rng.integers(2, 6))
        gaps[self._rng.integers(len(gaps))] = 0
        by_choice = dict(zip("abcde", gaps, strict=False))
        return lambda trial: [by_choice[trial.suggest_categorical(name, list(by_choice))]]

    def _ordinary(self) -> Part:
        makers = [
            self._category,
            partial(self._number, 1, self._pick(8, 12, 30)),
            partial(self._number, 4, 256, log=True),
            partial(self._number, -5.0, 5.0),
            partial(self._number, 0.0, 1.0),
            partial(self._number, 1e-5, 1.0, log=True),
        ]
        return self._pick(*makers[: 3 if self._discrete else None])()

    def _fixed(self) -> list[Part]:
        return [self._number(1, 40), *(self._ordinary() for _ in range(self._rng.integers(1, 5)))]

    def _parallel(self) -> list[Part]:
        return self._pick(self._fixed, self._steps, self._dependent)()

    def _constrained(self) -> list[Part]:
        return [self._number(0.0, 1.0) for _ in range(self._rng.integers(1, 4))]

    def _steps(self) -> list[Part]:
        grids = (50, 2000, 10), (16, 512, 16), (0.0, 0.5, 0.05), (0.1, 3.0, 0.01), (-1.0, 1.0, 0.1)
        chosen = [self._pick(*grids) for _ in range(self._rng.integers(2, 4))]
        return [self._number(low, high, step=step) for low, high, step in chosen]

    def _extreme(self) -> list[Part]:
        ranges = [
            (1, 2**63 - 1, True),
            (0, 2**63 - 1, False),
            (1e-16, 1e-2, True),
            (1e-40, 1e-20, True),
            (1e-300, 1e300, True),
            (1e-18, 1e-15, False),
        ]
        chosen = [self._pick(*ranges) for _ in range(self._rng.integers(1, 4))]
        return [self._number(low, high, log=log) for low, high, log in chosen]

    def _dependent(self) -> list[Part]:
        makers = [self._capped, self._ordered, self._by_category, self._shares]
        count = self._rng.integers(1, 3)
        return [self._pick(*makers[: 2 if self._discrete else None])() for _ in range(count)]

    def _capped(self) -> Part:
        name, best_depth = self._name(), self._rng.integers(3, 10)
        best_leaves = self._rng.integers(2, 2**best_depth + 1)

        def part(trial: optuna.Trial) -> list[float]:
            depth = trial.suggest_int(f"{name}_depth", 2, 10)
            leaves = trial.suggest_int(f"{name}_leaves", 2, 2**depth)
            return [(depth - best_depth) / 8, math.log2(leaves / best_leaves) / 6]

        return part

    def _ordered(self) -> Part:
        name, best = self._name(), np.sort(self._rng.integers(1, 41, 2))

        def part(trial: optuna.Trial) -> list[float]:
            least = trial.suggest_int(f"{name}_least", 1, 40)
            return list(([least, trial.suggest_int(f"{name}_most", least, 40)] - best) / 40)

        return part

    def _by_category(self) -> Part:
        name, ranges = self._name(), {"a": (1e-5, 1e-2), "b": (1e-3, 1.0), "c": (1e-4, 1e-1)}
        best = {choice: self._rng.uniform(*np.log10(ends)) for choice, ends in ranges.items()}
        gaps = dict(zip(ranges, self._rng.permutation([0, 0.2, 0.35]), strict=True))

        def part(trial: optuna.Trial) -> list[float]:
            method = trial.suggest_categorical(f"{name}_method", list(ranges))
            rate = trial.suggest_float(f"{name}_rate", *ranges[method], log=True)
            return [gaps[method], (math.log10(rate) - best[method]) / 3]

        return part

    def _shares(self) -> Part:
        name, best = self._name(), self._rng.dirichlet([2] * 4)[:3]

        def part(trial: optuna.Trial) -> list[float]:
            shares: list[float] = []
            for n in range(3):
                shares.append(trial.suggest_float(f"{name}_{n}", 0, max(1 - sum(shares), 0)))
            return list(shares - best)

        return part

    def _changing(self) -> list[Part]:
        parts = [self._moving() for _ in range(self._rng.integers(2, 5))]
        if self._rng.random() < 0.3:  # a parameter that was a constant at first
            added, constant = self._ordinary(), self._rng.uniform(0.1, 0.4)
            parts.append(lambda trial: added(trial) if trial.number >= CHANGE else [constant])
        return parts

    def _moving(self) -> Part:
        name, best = self._name(), round(self._rng.uniform(20, 80))
        below, above = self._rng.uniform(3, 20, 2)
        wide, narrow = (0, 100), (best - below, best + above)
        beside = self._pick((0, best - below / 2), (best + above / 2, 100))
        first, second = self._pick((wide, narrow), (wide, narrow), (beside, wide), (beside, narrow))
        kind = round if self._discrete else float

        def part(trial: optuna.Trial) -> list[float]:
            low, high = map(kind, first if trial.number < CHANGE else second)
            return [(_suggest(trial, name, low, high) - best) / 50]

        return part

    def _nested(self) -> list[Part]:
        return [self._number(1, 40), self._pick(self._tree, self._layers, self._chain)()]

    def _tree(self, depth: int = 3) -> Part:
        name, gaps = self._name(), self._rng.permutation([0, 0.25, 0.4])
        branches = [[self._ordinary() for _ in range(self._rng.integers(3))] for _ in gaps]
        for branch in branches:
            if depth > 1 and self._rng.random() < 0.6:
                branch.append(self._tree(depth - 1))

        def part(trial: optuna.Trial) -> list[float]:
            taken = "abc".index(trial.suggest_categorical(name, list("abc")))
            return [gaps[taken], *(gap / 2 for inner in branches[taken] for gap in inner(trial))]

        return part

    def _layers(self) -> Part:
        name, best = self._name(), self._rng.integers(1, 7)
        layers = [self._ordinary() for _ in range(6)]

        def part(trial: optuna.Trial) -> list[float]:
            count = trial.suggest_int(name, 1, len(layers))
            return [(count - best) / 4, *(layer(trial)[0] / 2 for layer in layers[:count])]

        return part

    def _chain(self) -> Part:
        name, best = self._name(), self._rng.integers(2, 15)
        blocks = [self._ordinary() for _ in range(25)]

        def part(trial: optuna.Trial) -> list[float]:
            gaps = []
            for n, block in enumerate(blocks):
                if not trial.suggest_categorical(f"{name}_more{n}", [True, False]):
                    break
                gaps.append(block(trial)[0] / 8)
            return [(len(gaps) - best) / best / 2, *gaps]

        return part


def _suggest(trial: optuna.Trial, name: str, low: float, high: float, **options: Any) -> float:
    suggest = trial.suggest_int if isinstance(low, int) else trial.suggest_float
    return suggest(name, low, high, **options)


def run_study(
    objective: Objective, make_sampler: Callable[[int], Any], trials: int
) -> optuna.Study:
    """For the kind "parallel", four samplers share one storage and each has a trial running."""
    storage = optuna.storages.InMemoryStorage()
    workers = WORKERS if objective.kind == "parallel" else 1
    studies = [
        optuna.create_study(
            storage=storage, sampler=make_sampler(worker), study_name="s", load_if_exists=True
        )
        for worker in range(workers)
    ]
    running: deque[tuple[int, float]] = deque()
    for number in range(trials):
        study = studies[number % workers]
        if len(running) == workers:
            study.tell(*running.popleft())
        running.append((number, objective(study.ask())))
    for number, value in running:
        studies[0].tell(number, value)
    return studies[0]


def repeats(study: optuna.Study) -> int:
    """The number of trials that have the very parameters of an earlier one."""
    return len(study.trials) - len({frozenset(trial.params.items()) for trial in study.trials})


def illegal_values(study: optuna.Study) -> list[tuple[str, Any]]:
    """The stored values that lie outside the range of their call, or between its steps."""
    return [
        (name, value)
        for trial in study.trials
        for name, value in trial.params.items()
        if not _is_legal(value, trial.distributions[name])
    ]


def _is_legal(value: Any, distribution: Any) -> bool:
    if hasattr(distribution, "choices"):
        return value in distribution.choices
    steps = (value - distribution.low) / distribution.step if distribution.step else 0
    return distribution.low <= value <= distribution.high and abs(steps - round(steps)) < 1e-8
