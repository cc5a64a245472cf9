"""Other libraries' optimisers on the tasks that are set aside, with their default settings.

    python peers.py GPSampler
    python peers.py HEBO --trials 50 --every 5
    python peers.py StockSMAC --every 5

HEBO pins old libraries. Install it with `--no-deps`, and add gpytorch and disjoint-set.
GPSampler and HEBO search the relaxed space. They are told the worst loss so far for a failure, and
mvela answers their duplicates without charge.
"""

import math
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import click
import numpy as np
import optuna
import pandas as pd
from runs import Run, optimizer, tasks_of

from mvela.core.space import Layout, Number
from mvela.solvers.optuna import distribution_of


class OnRelaxedSpace:
    """A subclass proposes and observes the codes of all parameters, active or not."""

    def __init__(self, space: Any) -> None:
        self.layout, self._worst = Layout(space), 0.0

    def ask(self) -> dict:
        codes = self.suggest()
        return self.layout.config(np.array([codes[name] for name in self.layout.names], float))

    def tell(self, config: dict, cost: float) -> None:
        self._worst = max(self._worst, cost) if math.isfinite(cost) else self._worst
        self.observe(cost if math.isfinite(cost) else self._worst or 1.0)


class GPSampler(OnRelaxedSpace):
    def __init__(self, space: Any, *, seed: int, budget: int) -> None:
        super().__init__(space)
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._kinds = {p.name: distribution_of(p) for p in self.layout.parameters}
        self._study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=seed))

    def suggest(self) -> dict:
        self._trial = self._study.ask(self._kinds)
        return self._trial.params

    def observe(self, cost: float) -> None:
        self._study.tell(self._trial, cost)


class HEBO(OnRelaxedSpace):
    def __init__(self, space: Any, *, seed: int, budget: int) -> None:
        import torch
        from hebo.design_space.design_space import DesignSpace
        from hebo.optimizers import hebo

        super().__init__(space)
        np.random.seed(seed)  # noqa: NPY002 - HEBO draws from the global generators
        torch.manual_seed(seed)
        described = [self._described(parameter) for parameter in self.layout.parameters]
        self._hebo = hebo.HEBO(DesignSpace().parse(described), scramble_seed=seed)

    @staticmethod
    def _described(p: Any) -> dict:
        if not isinstance(p, Number):
            return {"name": p.name, "type": "cat", "categories": list(range(p.size))}
        kind = [["num", "int"], ["pow", "pow_int"]][p.log][p.integer]
        return {"name": p.name, "type": kind, "lb": p.lower, "ub": p.upper}

    def suggest(self) -> dict:
        self._suggested: pd.DataFrame = self._hebo.suggest()
        row = self._suggested.iloc[0]
        return {
            p.name: np.clip(row[p.name], p.lower, p.upper) if isinstance(p, Number) else row[p.name]
            for p in self.layout.parameters
        }

    def observe(self, cost: float) -> None:
        self._hebo.observe(self._suggested, np.array([[cost]]))


class StockSMAC:
    """Its trees reserve room for fewer leaves, which is quicker and changes no proposal."""

    def __init__(self, space: Any, *, seed: int, budget: int) -> None:
        from smac import HyperparameterOptimizationFacade as Facade, Scenario
        from smac.model.random_forest import RandomForest

        settings = {"deterministic": True, "n_trials": budget, "seed": seed}
        scenario = Scenario(space, output_directory=Path(mkdtemp()), **settings)
        trees = {"n_trees": 10, "min_samples_split": 2, "min_samples_leaf": 1, "n_jobs": 1}
        model = RandomForest(
            space, log_y=True, ratio_features=1.0, max_leaf_nodes=2 * budget, seed=seed, **trees
        )
        self._smac, self._worst = Facade(scenario, None, model=model, logging_level=False), 0.0

    def ask(self) -> dict:
        self._asked = self._smac.ask()
        return dict(self._asked.config)

    def tell(self, config: dict, cost: float) -> None:
        from smac.runhistory import TrialValue

        self._worst = max(self._worst, cost) if math.isfinite(cost) else self._worst
        told = cost if math.isfinite(cost) else self._worst or 1.0
        self._smac.tell(self._asked, TrialValue(told), save=False)


PEERS = {peer.__name__: peer for peer in (GPSampler, HEBO, StockSMAC)}


@click.command()
@click.argument("name", type=click.Choice(PEERS))
@click.option("--trials", default=100)
@click.option("--every", default=1, help="Run only every so many tasks.")
def main(name: str, trials: int, every: int) -> None:
    import torch  # noqa: F401 - so that no run is charged for the import

    for task in tasks_of("real_set_aside")[::every]:
        Run(*task, name).make(trials, optimizer(trials, solver=PEERS[name]))


if __name__ == "__main__":
    main()
