import ConfigSpace as cs
import numpy as np
import pandas as pd
import pytest

import mvela
from mvela.report.wording import parameter_rows
from tests.spaces import assert_legal, random_space, svm_problem

RNG = np.random.default_rng(0)


def inferred(columns, **options):
    table = pd.DataFrame(columns)
    table["y"] = np.arange(len(table))
    return mvela.read_trials(table, objective="y", maximize=False, **options)


def row_of(name, sample):
    return next(row for row in parameter_rows(sample.layout) if row.name == name)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (RNG.uniform(0, 1, 100), "float"),
        (RNG.uniform(-3, 3, 100), "float"),
        (10 ** RNG.uniform(-9, -1, 100), "log float"),
        (RNG.integers(1, 500, 100), "integer"),
        (np.rint(2 ** RNG.uniform(1, 8, 100)), "log integer"),
        (RNG.integers(1, 4, 100), "integer"),
        (RNG.choice([16, 32, 64], 100), "ordinal"),
        (RNG.choice([True, False], 100), "categorical"),
        (RNG.choice(["0.1", "auto"], 100), "categorical"),
    ],
)
def test_kinds_and_scales(values, kind):
    assert row_of("x", inferred({"x": values})).kind == kind


def test_a_log_bound_that_configspace_cannot_hold_is_told():
    sample = inferred({"x": np.logspace(-15, -3, 30)})
    assert "'x' is on a linear scale" in sample.source.notes[0]
    assert [c["x"] for c in sample.configs] == np.logspace(-15, -3, 30).tolist()


def test_a_hierarchy_is_recovered():
    sample = inferred(mvela.sample(svm_problem(), 200, seed=0).configs)
    assert row_of("gamma", sample)[1::2] == ("log float", "kernel in {'poly', 'rbf'}")
    assert row_of("degree", sample)[1:] == ("integer", "2 to 5", "kernel = 'poly'")


@pytest.mark.parametrize("join", [np.logical_and, np.logical_or])
def test_a_condition_on_two_parents(join):
    a, b, x = RNG.choice(["p", "q"], 200), RNG.integers(1, 6, 200), RNG.random(200)
    sample = inferred({"a": a, "b": b, "x": np.where(join(a == "p", b < 3), x, np.nan)})
    word = join.__name__.removeprefix("logical_")
    assert set(row_of("x", sample).condition.strip("()").split(f" {word} ")) == {"a = 'p'", "b < 3"}


def test_blanks_that_nothing_explains_lose_no_trial(tmp_path):
    blank = RNG.random(100) < 0.3
    columns = {"z": RNG.random(100), "x": np.where(blank, np.nan, RNG.random(100))}
    columns["few"] = RNG.choice([np.nan, 3, 5], 100)
    sample = inferred(columns)
    assert [config["x is set"] for config in sample.configs] == (~blank).tolist()
    assert list(sample.space["few"].choices) == [3, 5, None]
    mvela.write_space(sample.space, tmp_path / "s.yaml")
    assert inferred(columns, space=tmp_path / "s.yaml").configs == sample.configs


def test_a_branch_that_always_fails_stays_in_the_space():
    table = mvela.sample(svm_problem(), 100, seed=0).to_frame()
    table.loc[table["kernel"] == "poly", "value"] = np.nan
    sample = mvela.read_trials(table, maximize=False)
    assert (len(sample), row_of("degree", sample).condition) == (100, "kernel = 'poly'")


@pytest.mark.parametrize("seed", range(12))
def test_any_trials_lie_in_their_inferred_space_and_in_its_file(seed, tmp_path):
    original = mvela.sample(mvela.Problem(random_space(seed), len), 80, seed=seed)
    sample = mvela.read_trials(original.to_frame(), maximize=False)
    distinct = list({repr(config): config for config in original.configs}.values())
    mvela.write_space(sample.space, tmp_path / "s.yaml")
    saved = mvela.read_space(tmp_path / "s.yaml")
    for config, expected in zip(sample.configs, distinct, strict=True):
        assert {name: v for name, v in config.items() if name in original.space} == expected
        assert_legal(saved, config)


def test_a_written_space_keeps_the_types_of_its_choices(tmp_path):
    choices = ["1e-5", 1e-4, "no", None, (64, 32), "é", True]
    space = cs.ConfigurationSpace({"1e3": choices})
    mvela.write_space(space, tmp_path / "s.yaml")
    assert repr(list(mvela.read_space(tmp_path / "s.yaml")["1e3"].choices)) == repr(choices)


def test_numbers_at_the_ends_of_the_floats_make_a_space():
    largest = np.finfo(float).max
    sample = inferred({"clip": [0.5, 2.0, largest], "eps": [1e-320, 1e-8, 0.5]})
    assert sample.space["clip"].choices == (0.5, 2, largest)
    assert sample.space["eps"].upper == 0.5
