from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier

from mvela.report import plot_front, plot_subsets
from mvela.selection import FeatureGroup, held_out_labels, pareto_features
from mvela.selection.papers.subsets import evaluations_of

RNG = np.random.default_rng(0)
BITS = RNG.integers(2, size=(2, 80))
LABELS, FOLDS = 2 * BITS[0] + BITS[1], np.arange(80) % 2
TABLE = pd.DataFrame({"high": BITS[0], "low": BITS[1], "$both$": LABELS, "noise": RNG.random(80)})
GROUPS = {
    "high": FeatureGroup(["high"], 10),
    "low": FeatureGroup(["low"], 10),
    "$both$": FeatureGroup(["$both$"], 10, 500),
    "noise": FeatureGroup(["noise"], 5),
}
TREE = DecisionTreeClassifier(max_depth=2, random_state=0)


def search(table=TABLE, labels=LABELS, groups=GROUPS, **options):
    return pareto_features(table, labels, groups, groups=FOLDS, classifier=TREE, **options)


def test_the_front_is_that_of_trying_every_subset():
    points = {}
    for chosen in (c for size in range(1, 5) for c in combinations(GROUPS, size)):
        error = np.mean(held_out_labels(TREE, TABLE[list(chosen)], LABELS, groups=FOLDS) != LABELS)
        points[chosen] = np.array([error, evaluations_of(map(GROUPS.get, chosen)), len(chosen)])
    best = {
        chosen
        for chosen, p in points.items()
        if not any((q <= p).all() and (q < p).any() for q in points.values())
    }
    front = search(budget=30, runs=2)
    assert set(front["chosen"]) == best >= {("high", "low"), ("$both$",), ("noise",)}
    assert front.iloc[0].tolist() == [0, 10, 2, ("high", "low")]


def test_the_search_finds_two_columns_among_twenty():
    noise = pd.DataFrame(np.random.default_rng(1).random((80, 18))).add_prefix("n")
    front = search(noise.join(TABLE[["high", "low"]]), groups=None, budget=300)
    assert front.iloc[0].tolist() == [0, 0, 2, ("high", "low")]


def test_the_worst_task_sets_the_error():
    front = search(labels=BITS.T, groups={name: GROUPS[name] for name in ("high", "low")})
    assert front["error"].iloc[0] == 0 and (front["error"].iloc[1:] > 0.3).all() and len(front) > 1


def test_a_held_out_group_is_never_seen():
    found = held_out_labels(DummyClassifier(), TABLE, FOLDS, groups=FOLDS)
    assert (found == 1 - FOLDS).all()


def test_the_plots_show_every_subset():
    front, figure = search(budget=20), Figure()
    left, right = figure.subplots(2)
    assert sum(len(c.get_offsets()) for c in plot_front(front, ax=left).collections) == len(front)
    assert len(plot_subsets(front, ax=right).collections[1].get_offsets()) == front["groups"].sum()
    assert r"\$both\$" in [tick.get_text() for tick in right.get_yticklabels()]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"groups": {"high": GROUPS["high"]}}, "needs 2 feature groups"),
        ({"groups": GROUPS | {"odd": FeatureGroup(["absent"])}}, "'odd' must list columns"),
        ({"labels": LABELS[:5]}, "5 entries for 80 rows"),
        ({"labels": [None] * 80}, "missing entry"),
        ({"budget": 0}, "budget must be at least 1"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        search(**arguments)
