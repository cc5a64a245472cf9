"""XGBoost with 2, 3 or 5 tuned numbers, from YAHPO Gym's surrogate."""

from mvela import Problem
from mvela.benchmarks import yahpo

# In the order in which they become tuned, after nrounds and eta.
OPTIONAL = {"lambda": 1.0, "gamma": 0.001, "alpha": 0.001}
HELD = {
    "booster": "gbtree",
    "max_depth": 6,
    "min_child_weight": 3.0,
    "subsample": 1.0,
    "colsample_bylevel": 1.0,
    "colsample_bytree": 1.0,
    "num.impute.selected.cpo": "impute.mean",
}


def xgboost(dataset: str, dimension: int) -> Problem:
    return yahpo("rbv2_xgboost", dataset, fixed=HELD | dict([*OPTIONAL.items()][dimension - 2 :]))
