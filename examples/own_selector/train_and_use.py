"""Run a study on your own problems, train a selector on it, and use that on a new problem.

Run it in a copy of this folder, since a study keeps its results beside its file.
"""

import mvela
from my_problems import oscillation

status = mvela.study.run("study.toml", workers=1)  # a second run finds nothing left to do
print(f"{status.done} of {status.tasks} tasks are done")

results = mvela.study.collect("study.toml")
print(results.costs("regret").round(3))
mvela.study.train(results).save("selector.npz")

selector = mvela.Selector.load("selector.npz")
result = mvela.optimize(oscillation(frequency=2.5, seconds=0.5), 40, selector=selector, seed=0)
for decision in result.decisions:
    print(f"After {decision.evaluations} evaluations: {decision.reason}")
print(f"Fitted frequency: {result.best_config['frequency']:.2f}")
