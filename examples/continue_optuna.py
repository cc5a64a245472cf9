"""Explain a stored Optuna study, then continue it: first in Optuna, then in mvela."""

from typing import Any

import optuna
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import mvela
from mvela.integrations import MvelaSampler

STORAGE = "sqlite:///svm.db"
X, y = load_wine(return_X_y=True)


def accuracy(config: dict[str, Any]) -> float:
    """mvela calls this with a dict of the active parameters."""
    return cross_val_score(make_pipeline(StandardScaler(), SVC(**config)), X, y, cv=3).mean()


def objective(trial: optuna.Trial) -> float:
    trial.suggest_float("C", 1e-3, 1e3, log=True)
    kernel = trial.suggest_categorical("kernel", ["linear", "rbf", "poly"])
    if kernel != "linear":
        trial.suggest_float("gamma", 1e-4, 1, log=True)
    if kernel == "poly":
        trial.suggest_int("degree", 2, 4)
    return accuracy(trial.params)


optuna.logging.set_verbosity(optuna.logging.WARNING)

# This stands in for the study that you already have.
study = optuna.create_study(
    storage=STORAGE,
    study_name="svm",
    direction="maximize",
    sampler=optuna.samplers.RandomSampler(seed=0),
)
study.optimize(objective, n_trials=40)

report = mvela.explain(mvela.read_trials(study), budget=30)
report.save("report.html")
print(report)

# In Optuna: the same storage and objective, with another sampler.
study = optuna.load_study(storage=STORAGE, study_name="svm", sampler=MvelaSampler(seed=0))
study.optimize(objective, n_trials=15)
print(f"With MvelaSampler: {study.best_value:.4f} after {len(study.trials)} trials")

# In mvela: the study gives the space, the direction and a warm start, and is left as it is.
trials = mvela.read_trials("svm.db")
problem = mvela.Problem(trials.space, accuracy, maximize=trials.maximize)
result = mvela.optimize(problem, 15, warm_start=trials, log="continued.jsonl", seed=0)
print(f"With a warm start: {result.best_value:.4f} at {result.best_config}")
