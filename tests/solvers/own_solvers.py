"""Solvers as a user would write them."""

import numpy as np


class Climber:
    def __init__(self, space, *, seed, budget, keep=0.6):
        self.space, self.keep, self.rng = space, keep, np.random.RandomState(seed)
        self.best, self.lowest = {}, np.inf

    def ask(self):
        drawn = {name: p.sample_value(seed=self.rng) for name, p in self.space.items()}
        return drawn | {name: v for name, v in self.best.items() if self.rng.rand() < self.keep}

    def tell(self, config, cost):
        if cost < self.lowest:
            self.best, self.lowest = config, cost


class Scripted:
    """Proposes the given configurations, and notes all that it is told."""

    def __init__(self, space, *, seed, budget, script, told):
        self.script, self.told = iter(script), told

    def ask(self):
        return next(self.script, None)

    def tell(self, config, cost):
        self.told.append((config, cost))
