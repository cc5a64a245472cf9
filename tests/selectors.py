"""A small selector with a known rule."""

import numpy as np
import pandas as pd

import mvela


def budget_selector(**recipe):
    """Prefers pymoo with more than 50 evaluations left and random search with fewer."""
    features = pd.DataFrame({"run.budget_left": np.arange(120)})
    many = features["run.budget_left"] > 50
    costs = pd.DataFrame({"pymoo": 1.0 * ~many, "random": 1.0 * many, "optuna": 0.9})
    return mvela.Selector(mvela.Recipe(**recipe)).fit(features, costs)
