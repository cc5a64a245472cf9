import numpy as np
import pandas as pd
import pytest

from mvela.nn import NeuralSelector
from mvela.selection import cross_validate, gap_closed


def ramp(rows=200):
    features = pd.DataFrame(np.random.default_rng(0).random((rows, 2)), columns=["x", "noise"])
    return features, pd.DataFrame({"left": features["x"], "right": 1 - features["x"]})


def test_it_closes_the_gap_on_held_out_groups():
    features, costs = ramp()
    selector = NeuralSelector(epochs=20)
    outcome = cross_validate(selector, features, costs, groups=np.arange(200) % 40, folds=2)
    assert gap_closed(outcome) > 0.9


def test_a_rare_disaster_outweighs_many_small_wins():
    features = pd.DataFrame({"side": np.arange(200) % 2})
    disaster = (np.arange(200) % 20 == 1) * 1000.0  # one case in ten on side 1
    costs = pd.DataFrame({"bold": disaster, "careful": 1.0})
    selector = NeuralSelector().fit(features, costs)
    assert selector.predict(pd.DataFrame({"side": [0, 1]})).tolist() == ["bold", "careful"]


@pytest.mark.parametrize("unit", [2.0**-40, 2.0**40])
def test_the_unit_of_the_costs_and_features_changes_nothing(unit):
    features, costs = ramp(40)
    plain = NeuralSelector(epochs=3).fit(features, costs).scores(features)
    scaled = NeuralSelector(epochs=3).fit(features * unit, costs * unit).scores(features * unit)
    pd.testing.assert_frame_equal(plain, scaled)


def test_it_stays_with_the_single_best_solver_if_held_back_groups_show_no_gain():
    groups = np.arange(200) % 2
    features = pd.DataFrame({"x": np.arange(200) // 2 % 2})
    tempting = np.where(features["x"] == groups, 0.0, 10.0)  # the groups contradict each other
    costs = pd.DataFrame({"tempting": tempting, "steady": 1.0})
    selector = NeuralSelector().fit(features, costs, groups=groups)
    assert set(selector.predict(features)) == {"steady"}


def test_an_undefined_feature_counts_as_its_median_and_an_outlier_as_its_end():
    features, costs = ramp(41)
    selector = NeuralSelector(epochs=3).fit(features.assign(blank=np.nan, level=3.0), costs)
    odd = pd.DataFrame({"x": [np.nan, np.inf], "noise": 0.5, "blank": 1.0, "level": [2, 4]})
    usual = odd.assign(x=[features["x"].median(), features["x"].max()], blank=np.nan)
    pd.testing.assert_frame_equal(selector.scores(odd), selector.scores(usual.assign(level=3)))
