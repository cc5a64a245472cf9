"""Tune a tree on several data sets, each helped by those before it.

Stop it with Ctrl-C at any time: run it again, and it goes on from its logs.
"""

import sys
from typing import Any

import ConfigSpace as cs
import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.tree import DecisionTreeClassifier

import mvela
from mvela.integrations import MvelaSearchCV

# The number of processes for each data set. Workers pay only where an evaluation is slow.
WORKERS = {"iris": 1, "wine": 1, "cancer": 2}
LOADERS = {"iris": load_iris, "wine": load_wine, "cancer": load_breast_cancer}
SPACE = cs.ConfigurationSpace({"criterion": ["gini", "entropy"], "max_features": (0.05, 1.0)})
SPACE.add(cs.Integer("max_depth", (1, 16), log=True))
SPACE.add(cs.Integer("min_samples_leaf", (1, 64), log=True))


def tuning(name: str, X: np.ndarray, y: np.ndarray) -> mvela.Problem:
    def accuracy(config: dict[str, Any]) -> float:
        tree = DecisionTreeClassifier(**config, random_state=0)
        return cross_val_score(tree, X, y, cv=3).mean()

    return mvela.Problem(SPACE, accuracy, maximize=True, name=name)


earlier: list[mvela.Sample] = []
for name, load in LOADERS.items():
    result = mvela.optimize(
        tuning(name, *load(return_X_y=True)),
        20,
        earlier=earlier,
        log=f"logs/{name}.jsonl",
        workers=WORKERS[name],
        seed=0,
    )
    if result.stop_reason == "interrupted":  # or the loop would go on to the next data set
        sys.exit("Interrupted; run it again to go on.")
    print(f"{name}: {result.best_value:.3f} with {result.best_config}")
    earlier.append(result.history)

# On new data, a short search starts from what the loop has learnt.
X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
search = MvelaSearchCV(
    DecisionTreeClassifier(random_state=0), SPACE, n_iter=10, cv=3, earlier=earlier, random_state=0
)
print(f"digits: {search.fit(X, y).score(X_test, y_test):.3f} on held-out data")
