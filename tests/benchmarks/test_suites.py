import cocoex
import numpy as np
import pytest
from hpo_benchmarks import HPOLib

import mvela
from mvela.benchmarks import (
    bbob,
    bbob_categorical,
    bbob_conditional,
    bbob_mixint,
    hpo_table,
    sklearn_task,
    sklearn_tasks,
    with_noise,
)


@pytest.mark.parametrize("function", [1, 8, 15, 21])
def test_bbob_agrees_with_coco(function):
    trials = mvela.sample(bbob(function, 20, instance=3), 5, seed=0)
    suite = cocoex.Suite("bbob", "instances: 3", f"dimensions: 20 function_indices: {function}")
    assert trials.values == pytest.approx([suite[0](point) for point in trials.points])


def test_four_fifths_of_a_mixed_integer_problem_are_integers_of_growing_arity():
    trials = mvela.sample(bbob_mixint(7, 5, instance=2), 20, seed=0)
    assert [parameter.size for parameter in trials.layout.parameters] == [2, 4, 8, 16, np.inf]
    assert not trials.failed.any()


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # the package leaves its file open
def test_a_table_always_gives_the_same_one_of_its_runs():
    problem = hpo_table("hpolib", "naval_propulsion")
    first, again = (mvela.sample(problem, 10, seed=0) for _ in range(2))
    assert first.values.tolist() == again.values.tolist()
    table = HPOLib("naval_propulsion", seed=0)
    runs = {table(first.configs[0])["val_loss"] for _ in range(100)}
    assert first.values[0] in runs
    assert (len(runs), problem.maximize) == (4, False)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bbob(25, 2), "function must be at most 24"),
        (lambda: bbob_mixint(1, 7), "dimension must be one of"),
        (lambda: hpo_table("hpolib", "iris"), "Unknown hpolib dataset 'iris'"),
        (lambda: hpo_table("hpobench", "car", target="auc"), "Unknown hpobench target 'auc'"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("learner", sklearn_tasks.LEARNERS)
def test_a_real_task_is_repeatable_and_worth_tuning(learner):
    first, again = (mvela.sample(sklearn_task(learner, "digits"), 16, seed=0) for _ in range(2))
    assert first.values.tolist() == again.values.tolist()
    assert first.values.min() < 0.3
    assert np.ptp(first.values) > 0.05


def test_the_variants_of_bbob_take_its_values():
    trials = mvela.sample(bbob_categorical(8, 6), 5, seed=0)
    assert [parameter.size for parameter in trials.layout.parameters[::2]] == [3, 5, 8]
    assert trials.values.tolist() == list(map(bbob(8, 6).objective, trials.configs))
    branched = mvela.sample(bbob_conditional(1, 8), 30, seed=0)
    assert {len(config) for config in branched.configs} == {5}
    assert len({frozenset(config) for config in branched.configs}) == 3


def test_noise_has_its_size_and_stays_with_a_configuration():
    plain = bbob(1, 3)
    clean, noisy, again = (
        mvela.sample(problem, 512, seed=0).values
        for problem in (plain, with_noise(plain, 0.2), with_noise(plain, 0.2))
    )
    assert noisy.tolist() == again.tolist()
    assert np.std(noisy - clean) == pytest.approx(0.2 * (np.median(clean) - clean.min()), rel=0.2)
