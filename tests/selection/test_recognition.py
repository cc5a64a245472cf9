import numpy as np
import pandas as pd
import pytest

from mvela.selection import Recogniser

PROBLEMS, DESIGNS = np.repeat(np.arange(8), 6), np.tile(np.arange(6), 8)
FEATURES = pd.DataFrame({"place": PROBLEMS + DESIGNS / 20, "size": PROBLEMS // 4})
# A specialist wins on every second problem, and fails on the ones between.
COSTS = pd.DataFrame({"safe": 10 + PROBLEMS, "specialist": np.where(PROBLEMS % 2, 1000, 1)})


def test_known_problems_get_their_own_best_solver():
    fitted = Recogniser(trees=10).fit(FEATURES, COSTS, groups=DESIGNS)
    assert fitted.sharpness > 0
    assert (fitted.predict(FEATURES) == COSTS.idxmin(axis=1)).all()


def test_features_that_mislead_on_new_problems_are_ignored():
    fitted = Recogniser(trees=10).fit(FEATURES, COSTS, groups=PROBLEMS)
    assert fitted.sharpness == 0 and set(fitted.predict(FEATURES)) == {"safe"}


def test_a_case_is_compared_within_its_stratum():
    costs = pd.DataFrame({"small": FEATURES["size"] * 3, "large": 1 - FEATURES["size"]})
    fitted = Recogniser("size", trees=3).fit(FEATURES, costs)
    cases = pd.DataFrame({"place": [7, 0, 0], "size": [0, 1, 99]})
    assert fitted.predict(cases).tolist() == ["small", "large", "large"]


def test_bad_input_names_its_cause():
    with pytest.raises(ValueError, match="'dimension'; choose from place, size"):
        Recogniser("dimension").fit(FEATURES, COSTS)
    many = pd.DataFrame({"a": range(501), "b": 0})
    with pytest.raises(ValueError, match="at most 500 problems"):
        Recogniser().fit(many, many)
