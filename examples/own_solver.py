"""Add a solver and a feature set, compare them with mvela's own, and train a selector with both."""

import numpy as np

import mvela


class HillClimber:
    """Draws a random configuration, and keeps most of the values of the best one so far."""

    def __init__(self, space, *, seed, budget, keep=0.7):
        self.space, self.keep, self.rng = space, keep, np.random.RandomState(seed)
        self.best, self.lowest_cost = {}, np.inf

    def ask(self):
        drawn = {name: p.sample_value(seed=self.rng) for name, p in self.space.items()}
        return drawn | {name: v for name, v in self.best.items() if self.rng.random() < self.keep}

    def tell(self, config, cost):
        if cost < self.lowest_cost:
            self.best, self.lowest_cost = config, cost


def plateaus(X, y):
    return {"share_of_ties": 1 - len(np.unique(y)) / len(y)}


mvela.solvers.check_solver(HillClimber)
timid = {"name": "timid", "solver": HillClimber, "options": {"keep": 0.9}}
tasks = {"source": "sklearn_task", "learner": ["svm", "tree"], "dataset": ["wine", "diabetes"]}
study = mvela.study.Study.from_dict(
    {
        "problems": tasks,
        "solvers": ["gp", "random", HillClimber, timid],
        "recipes": {"mine": {"sets": ["ela_meta", plateaus], "design_share": 0.5}},
        "budgets": 24,
        "results": "own_solver.results",
    }
)
mvela.study.run(study, workers=2)
print(mvela.study.collect(study).costs("regret").mean().round(3))

mvela.study.train(study).save("selector.npz")
selector = mvela.Selector.load("selector.npz", code=[HillClimber, plateaus])
result = mvela.optimize(mvela.benchmarks.sklearn_task("svm", "digits"), 24, selector=selector)
print(result.decisions[-1].reason, f"The lowest error is {result.best_value:.3f}.")
