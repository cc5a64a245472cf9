"""The benchmarks with a fidelity, a constraint or two objectives."""

import numpy as np
import pytest

import mvela
from mvela.benchmarks import real_task, real_variant, yahpo, yahpo_variant


def values(problem, n=4):
    return [trial.value for trial in mvela.sample(problem, n, seed=0).trials]


@pytest.mark.parametrize(("scenario", "instance"), [("lcbench", 3945), ("rbv2_rpart", 3)])
def test_yahpo_variants_end_at_the_plain_problems_values(scenario, instance, yahpo_data):
    expected = values(yahpo(scenario, instance))
    for kind in ("fidelity", "constraint", "front"):
        assert values(yahpo_variant(scenario, instance, kind)) == pytest.approx(expected, rel=1e-5)
    design = mvela.sample(yahpo_variant(scenario, instance, "constraint"), 256, seed=1)
    assert 0.18 < np.mean(~design.failed) < 0.32


@pytest.mark.parametrize(("scenario", "instance"), [("lcbench", 3945), ("rbv2_rpart", 3)])
def test_a_yahpo_curve_has_the_values_at_its_fixed_levels(scenario, instance, yahpo_data):
    problem = yahpo_variant(scenario, instance, "fidelity")
    trial = mvela.optimize(problem, 2, solver="random", pruner="median").trials[0]
    level, value = trial.intermediate_values[1]
    fixed = yahpo(scenario, instance, fixed={problem.fidelity[0]: level})
    assert fixed.objective([trial.config])[0] == pytest.approx(value, rel=1e-5)


@pytest.mark.parametrize(
    ("learner", "kind"),
    [("linear", "fidelity"), ("tree", "rows"), ("tree", "constraint"), ("tree", "front")],
)
def test_real_variants_end_at_the_plain_tasks_values(learner, kind):
    expected = values(real_task(learner, "digits"), 2)
    assert values(real_variant(learner, "digits", kind), 2) == pytest.approx(expected)
