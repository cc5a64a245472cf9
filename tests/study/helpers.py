from pathlib import Path

import pandas as pd

from mvela.study import Study, collect

ROOT = Path(__file__).parents[2]
OWN = "tests.study.own_problems"
RECIPE = {"sets": ["ela_distr"], "design_share": 0.5}


def svm_study(folder, **changes):
    content = {
        "problems": [{"source": f"{OWN}:svm", "shift": [0, 1]}],
        "solvers": ["random", "pymoo"],
        "budgets": [12],
        "seeds": 2,
        "results": str(folder),
    }
    return Study.from_dict(content | changes, ROOT)


def assert_same_results(first, second):
    first, second = collect(first), collect(second)
    one, other = (r.runs.drop(columns="seconds").reset_index(drop=True) for r in (first, second))
    pd.testing.assert_frame_equal(one, other)
    assert len(one) == len(first.study.solvers) * sum(map(len, first.study.seeds.values()))
    assert (first.regrets(range(13)) == second.regrets(range(13))).all()
    for recipe in first.study.recipes:
        pd.testing.assert_frame_equal(first.features(recipe), second.features(recipe))
