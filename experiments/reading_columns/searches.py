"""Runs of real optimisers on simulated trainings, from which `tables.py` writes tables."""

import contextlib
import json
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import ConfigSpace as cs
import numpy as np
import optuna

import mvela

ROWS = (5, 8, 12, 20, 30, 50, 75, 100, 150, 200, 300, 500)
METHODS = {"grid": 0.3, "random": 0.32, "tpe": 0.3, "gp": 0.08}
MOST_GP_TRIALS = 50
RANGES = {
    "log float": [(1e-5, 0.1), (1e-4, 1), (1e-6, 1e-2), (0.01, 100), (3e-5, 3e-3), (2**-5, 2**15)],
    "float": [(0, 1), (0, 0.5), (0.1, 0.7), (0.5, 1), (0.8, 0.99), (-5, 5), (1, 20), (0.05, 0.35)],
    "integer": [(1, 4), (2, 12), (1, 30), (3, 9), (50, 500), (10, 100), (0, 10)],
    "log integer": [(16, 1024), (8, 256), (10, 2000), (100, 10000)],
}
CHOICES = {
    "levels": [
        [16, 32, 64, 128, 256],
        [0.0001, 0.0003, 0.001, 0.003, 0.01],
        [0.0, 0.1, 0.25, 0.5],
        [100, 200, 500, 1000],
        [3, 5, 7],
        [0.9, 0.95, 0.99, 0.999],
        [48, 96, 192, 384],
    ],
    "words": [
        ["adam", "sgd", "rmsprop", "lion"],
        ["relu", "tanh", "gelu"],
        ["l1", "l2"],
        ["resnet18", "resnet34", "resnet50"],
        ["klein", "mittel", "groß"],
        ["auto", 0.1, 0.5],
        ["(64, 32)", "(128,)", "(256, 128, 64)"],
        ["cosine", "step decay", "constant", "one cycle", "linear"],
    ],
    "flag": [[False, True], [0, 1]],
}
KINDS = {
    "log float": 0.2,
    "float": 0.2,
    "integer": 0.15,
    "log integer": 0.07,
    "levels": 0.18,
    "words": 0.14,
    "flag": 0.06,
}


def pick(rng: np.random.Generator, options: Collection) -> Any:
    """One entry of a list, or one key of a dict by its probability."""
    shares = list(options.values()) if isinstance(options, dict) else None
    return list(options)[rng.choice(len(options), p=shares)]


@dataclass
class Knob:
    """A parameter, and its effect on the training's error."""

    kind: str
    domain: list
    weight: float
    optimum: float  # on a scale from 0 to 1; outside it, the effect is monotone
    parent: tuple | None = None  # the index of another knob, and the value that switches this on

    def position(self, value: Any) -> float:
        if self.kind in CHOICES:
            return self.domain.index(value) / (len(self.domain) - 1)
        low, high, value = map(math.log if "log" in self.kind else float, [*self.domain, value])
        return (value - low) / (high - low)

    def grid(self, size: int, rng: np.random.Generator) -> list:
        if self.kind in CHOICES:
            return self.domain[:size]
        values = (np.geomspace if "log" in self.kind else np.linspace)(*self.domain, size).tolist()
        if "integer" in self.kind:
            return sorted({round(value) for value in values})
        return values if rng.random() < 0.3 else [float(f"{value:.2g}") for value in values]


class Search:
    """A simulated training with up to eight parameters, and the plan for tuning it."""

    def __init__(self, seed: int, by_hand: bool = False) -> None:
        self.seed, rng = seed, np.random.default_rng([seed, 0])
        self.method, self.rows = pick(rng, METHODS), pick(rng, ROWS)
        if self.method == "gp":
            self.rows = pick(rng, [rows for rows in ROWS if rows <= MOST_GP_TRIALS])
        if by_hand:
            self.method, self.rows = "by hand", min(self.rows, pick(rng, [8, 12, 20, 50]))
        self.repeats = pick(rng, {"none": 0.65, "some": 0.2, "all": 0.15})
        self.seeds = int(rng.integers(2, 4)) if self.repeats == "all" else 1
        share = 0.85 if self.repeats == "some" else 1 / self.seeds
        self.trials = max(3, int(self.rows * share))
        most = min(8, 2 + self.trials // 3)
        self.knobs = [self._knob(rng) for _ in range(rng.integers(2, most + 1))]
        for index, knob in enumerate(self.knobs[:-1]):
            if knob.kind in ("words", "flag") and rng.random() < 0.35:
                self.knobs[-1].parent = (index, knob.domain[0])
        self.noise = pick(rng, [0.0, 0.01, 0.03, 0.1])
        self.failures = pick(rng, {"none": 0.55, "random": 0.25, "region": 0.2})

    @staticmethod
    def _knob(rng: np.random.Generator) -> Knob:
        kind = pick(rng, KINDS)
        weight = rng.lognormal(0, 1) * (rng.random() > 0.15)  # some have no effect at all
        return Knob(kind, list(pick(rng, (RANGES | CHOICES)[kind])), weight, rng.uniform(-0.3, 1.3))

    def positions(self, config: list) -> np.ndarray:
        pairs = zip(self.knobs, config, strict=True)
        return np.array([0.5 if value is None else knob.position(value) for knob, value in pairs])

    def error(self, config: list, rng: np.random.Generator) -> float:
        """The training's error, roughly from 0 to 1, or NaN if it fails."""
        at = self.positions(config)
        risk = {"none": 0, "random": 0.08, "region": 0.7 * (at[0] > 0.8)}[self.failures]
        if rng.random() < risk:
            return math.nan
        weights = np.array([knob.weight for knob in self.knobs]) + 1e-9
        gaps = at - [knob.optimum for knob in self.knobs]
        error = weights @ gaps**2 / weights.sum() + 0.15 * (gaps[0] * gaps[1]) ** 2
        return float((0.05 + error) * rng.lognormal(0, self.noise))

    def run(self, cache: Path | None = None) -> list:
        """Return each trial's configuration, with None for an inactive value, and its error."""
        file = cache and cache / f"{self.seed}.json"
        if file and file.exists():
            return json.loads(file.read_text())
        rng, trials = np.random.default_rng([self.seed, 1]), []

        def train(config: list) -> float:
            trials.append([config, self.error(config, rng)])
            return trials[-1][1]

        methods = {"grid": self._grid, "gp": self._gp, "by hand": self._by_hand}
        methods.get(self.method, self._optuna)(train, rng)
        if file:
            cache.mkdir(exist_ok=True)
            file.write_text(json.dumps(trials))
        return trials

    def _active(self, values: Sequence) -> list:
        return [
            None if knob.parent and values[knob.parent[0]] != knob.parent[1] else value
            for knob, value in zip(self.knobs, values, strict=True)
        ]

    def _grid(self, train: Callable, rng: np.random.Generator) -> None:
        sizes = [1] * len(self.knobs)
        for index in list(range(len(sizes))) * 7:
            knob, larger = self.knobs[index], math.prod(sizes) // sizes[index] * (sizes[index] + 1)
            has_more = knob.kind in RANGES or sizes[index] < len(knob.domain)
            sizes[index] += has_more and larger <= 1.25 * self.trials
        axes = [knob.grid(size, rng) for knob, size in zip(self.knobs, sizes, strict=True)]
        configs = list(dict.fromkeys(tuple(self._active(values)) for values in product(*axes)))
        if rng.random() < 0.3:  # as Optuna's grid sampler does
            rng.shuffle(configs)
        for config in configs[: 500 * self.trials // self.rows]:
            train(list(config))

    def _by_hand(self, train: Callable, rng: np.random.Generator) -> None:
        """Change one or two values of the best setting so far. Only the fit uses these tables."""
        axes = [
            [float(f"{v:.2g}") if "float" in k.kind else v for v in k.grid(5, rng)]
            for k in self.knobs
        ]
        best, lowest = [pick(rng, axis) for axis in axes], math.inf
        for _ in range(self.trials):
            values = list(best)
            for index in rng.choice(len(axes), rng.integers(1, 3)):
                values[index] = pick(rng, axes[index])
            if (error := train(self._active(values))) < lowest:
                best, lowest = values, error

    def _optuna(self, train: Callable, rng: np.random.Generator) -> None:
        def suggested(trial: optuna.Trial, name: str, knob: Knob) -> Any:
            if knob.kind in CHOICES:
                return trial.suggest_categorical(name, knob.domain)
            suggest = trial.suggest_int if "integer" in knob.kind else trial.suggest_float
            return suggest(name, *knob.domain, log="log" in knob.kind)

        def objective(trial: optuna.Trial) -> float:
            config = []
            for index, knob in enumerate(self.knobs):
                is_off = knob.parent and config[knob.parent[0]] != knob.parent[1]
                config.append(None if is_off else suggested(trial, f"p{index}", knob))
            return train(config)

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        kind = optuna.samplers.TPESampler if self.method == "tpe" else optuna.samplers.RandomSampler
        optuna.create_study(sampler=kind(seed=self.seed)).optimize(objective, self.trials)

    def _gp(self, train: Callable, rng: np.random.Generator) -> None:
        space = cs.ConfigurationSpace()
        for index, knob in enumerate(self.knobs):
            name = f"p{index}"
            if knob.kind in CHOICES:
                space.add(cs.Categorical(name, list(map(str, knob.domain))))
            else:
                kind = cs.Integer if "integer" in knob.kind else cs.Float
                space.add(kind(name, tuple(knob.domain), log="log" in knob.kind))
            if knob.parent:
                parent, value = knob.parent
                space.add(cs.EqualsCondition(space[name], space[f"p{parent}"], str(value)))

        def objective(config: dict) -> float:
            values = [config.get(f"p{index}") for index in range(len(self.knobs))]
            return train(
                [
                    {str(choice): choice for choice in knob.domain}.get(value, value)
                    for knob, value in zip(self.knobs, values, strict=True)
                ]
            )

        with contextlib.suppress(mvela.AllFailedError):
            mvela.optimize(
                mvela.Problem(space, objective), self.trials, solver="gp", seed=self.seed
            )
