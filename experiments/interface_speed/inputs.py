"""Inputs of a given size, from a family of problems on which nothing in mvela was tuned."""

import math
from functools import cached_property
from pathlib import Path

import ConfigSpace as cs
import numpy as np
import optuna
import pandas as pd
from optuna.storages.journal import JournalFileBackend, JournalStorage

import mvela
from mvela.cli.output import write_trials
from mvela.core.space import Layout
from mvela.selection import Cases
from mvela.solvers.optuna import distribution_of, suggested_point

STUDY = """
solvers = ["random", "pymoo"]
budgets = 20
[recipes.quick]
design_share = 0.8
[[problems]]
source = "inputs:problem"
parameters = {parameters}
variant = {variants}
"""


def loss(config: dict, variant: int = 0) -> float:
    """A rippled bowl in which later parameters matter less."""
    total = 0.0
    for name, value in config.items():
        number = int(name[1:])
        x = len(value) / 2 if isinstance(value, str) else math.log1p(value)
        x -= 1 + math.sin(number + variant) / 2
        total += (x**2 + 0.1 * math.cos(9 * x)) / (1 + number / 3)
    return total


def problem(parameters: int, variant: int = 0) -> mvela.Problem:
    """Of each five parameters one is a choice, one an integer, and one depends on that choice."""
    space = cs.ConfigurationSpace()
    kinds = [(0.0, 9.0), (0.0, 9.0), ["a", "bb", "ccc"], (1, 30), (0.0, 9.0)]
    space.add(
        list(cs.ConfigurationSpace({f"p{n}": kinds[n % 5] for n in range(parameters)}).values())
    )
    children = range(4, parameters, 5)
    space.add([cs.EqualsCondition(space[f"p{n}"], space[f"p{n - 2}"], "bb") for n in children])
    return mvela.Problem(space, lambda config: loss(config, variant))


class Inputs:
    """`rows` is the number of trials, of a selector's cases, and of a study's tasks."""

    def __init__(self, rows: int, parameters: int, folder: Path) -> None:
        self.rows, self.parameters, self._folder = rows, parameters, folder
        self.problem = problem(parameters)
        self._made = 0

    def new(self, suffix: str) -> Path:
        self._made += 1
        return self._folder / f"{self._made}{suffix}"

    @cached_property
    def sample(self) -> mvela.Sample:
        return mvela.sample(self.problem, self.rows, method="random", seed=0)

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return mvela.preprocess(self.sample)

    @cached_property
    def csv(self) -> Path:
        write_trials(self.sample, path := self.new(".csv"))
        return path

    @cached_property
    def log(self) -> Path:
        mvela.optimize(self.problem, self.rows, solver="random", log=(path := self.new(".jsonl")))
        return path

    @cached_property
    def journal(self) -> Path:
        storage = JournalStorage(JournalFileBackend(str(path := self.new(".log"))))
        study = optuna.create_study(storage=storage)
        study.add_trials(self.optuna_run(optuna.samplers.RandomSampler(0)).trials)
        return path

    @cached_property
    def space_file(self) -> Path:
        mvela.write_space(self.problem.space, path := self.new(".yaml"))
        return path

    @cached_property
    def cases(self) -> Cases:
        """Five cases a problem, with four features for each parameter."""
        rng, names = np.random.default_rng(0), [f"f.{n}" for n in range(4 * self.parameters)]
        features = pd.DataFrame(rng.random((self.rows, len(names))), columns=names)
        costs = pd.DataFrame(features.iloc[:, :3].to_numpy() + rng.random((self.rows, 3)))
        costs.columns = ["gp", "smac", "optuna"]
        problems = pd.Series(np.arange(self.rows) // 5).astype(str)
        labels = pd.DataFrame(
            {"problem": problems, "dataset": problems, "scenario": problems.str[-1]}
        )
        return Cases(features.assign(**{"space.dimension": self.parameters}), costs, costs, labels)

    @cached_property
    def selector(self) -> mvela.Selector:
        return mvela.Selector().fit(self.cases.features, self.cases.costs)

    @cached_property
    def outcomes(self) -> dict:
        return mvela.selection.compare(self.cases, held_out="problem")

    @cached_property
    def study(self) -> Path:
        mvela.study.run(path := self.new_study(), workers=1)
        return path

    def new_study(self) -> Path:
        variants = list(range(self.rows // 3))
        path = self.new(".toml")
        path.write_text(STUDY.format(parameters=self.parameters, variants=variants))
        return path

    def optuna_run(self, sampler: optuna.samplers.BaseSampler) -> optuna.Study:
        layout, study = Layout(self.problem.space), optuna.create_study(sampler=sampler)
        kinds = [distribution_of(parameter) for parameter in layout.parameters]
        study.optimize(
            lambda t: loss(*layout.configs(suggested_point(t, layout, kinds))), self.rows
        )
        return study
