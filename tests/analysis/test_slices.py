"""The sets that call the objective, on mixed problems."""

import ConfigSpace as cs
import numpy as np
import pytest

import mvela
from mvela.features import OBJECTIVE_SETS
from tests.features.samples import SMALL, assert_complete
from tests.spaces import Recorder, assert_legal, random_space, svm_loss, svm_problem, svm_space

DESIGN = mvela.sample(svm_problem(), 150, seed=0)


def analyze(problem, sets=OBJECTIVE_SETS, sample=DESIGN, options=SMALL, **arguments):
    return mvela.analyze(sample, sets=sets, problem=problem, options=options, **arguments)


def test_floats_move_on_their_own_scale_and_the_rest_stay_as_in_the_best_trial():
    objective = Recorder(svm_loss)
    found = analyze(mvela.Problem(svm_space(), objective))
    best = DESIGN.configs[DESIGN.values.argmin()]
    held = {name: value for name, value in best.items() if name not in ("C", "gamma")}
    assert (found.provenance["moved"], found.provenance["held"]) == (["C", "gamma"], held)
    assert all(call.items() >= held.items() for call in objective.calls)
    assert found.history.configs == objective.calls
    assert found.history.values.tolist() == [svm_loss(call) for call in objective.calls]
    assert sum(found.provenance["evaluations"].values()) == len(objective.calls)

    # A bowl in log space, over 6 and 5 decades.
    assert found["ela_curv.hessian_cond.med"] == pytest.approx(36 / 25)
    assert found["ela_conv.conv_prob"] == found["ela_local.n_loc_opt.abs"] == 1
    assert found["lon.n_funnels"] == 1


@pytest.mark.parametrize(("optimum", "strength"), [(0.0, 1), (1.0, 0)])
def test_a_known_optimum_is_in_the_objectives_own_units(optimum, strength):
    problem = mvela.Problem(svm_space(), lambda config: -svm_loss(config), maximize=True)
    options = {"lon": {"runs": 3, "hops": 3, "optimum": optimum}}
    found = analyze(problem, "lon", mvela.sample(problem, 150, seed=0), options)
    assert found["lon.global_funnel_strength_norm"] == strength


@pytest.mark.parametrize("cap", [0, 2, 50, 700])
def test_a_vectorized_problem_gets_batches_within_the_cap(cap):
    sizes = []

    def objective(configs):
        sizes.append(len(configs))
        return [svm_loss(config) for config in configs]

    problem = mvela.Problem(svm_space(), objective, vectorized=True)
    found = analyze(problem, max_evaluations=cap)
    assert 2 * len(sizes) <= sum(sizes) == len(found.history) <= cap
    assert_complete(found, OBJECTIVE_SETS)


@pytest.mark.parametrize("seed", range(12))
def test_every_call_is_legal_under_conditions_and_forbidden_clauses(seed):
    space = random_space(seed)
    objective = Recorder(lambda config: sum(v for v in config.values() if isinstance(v, float)))
    sample = mvela.sample(mvela.Problem(space, objective.function), 40, seed=seed)
    found = analyze(mvela.Problem(space, objective), sample=sample, max_evaluations=400)
    assert_complete(found, OBJECTIVE_SETS)
    assert len(objective.calls) == sum(found.provenance["evaluations"].values()) <= 400
    for call in objective.calls[::5]:
        assert_legal(space, call)


def test_failures_and_interruptions_lose_nothing():
    def fragile(config):
        if len(objective.calls) == 300:
            raise KeyboardInterrupt
        return svm_loss(config) / (config["C"] < 100)

    objective = Recorder(fragile)
    problem = mvela.Problem(svm_space(), objective)
    with pytest.raises(KeyboardInterrupt) as caught:
        analyze(problem, "fla_metrics")
    assert caught.value.history.configs == objective.calls[:-1]

    found = analyze(problem, "fla_metrics")
    assert found.provenance["failed_evaluations"] == found.history.failed.sum() > 0
    assert "ZeroDivisionError" in next(filter(None, found.history.errors))
    assert list(found.undefined) == mvela.features.names("fla_metrics.sobol*")


def test_a_space_without_floats_costs_nothing():
    objective = Recorder(lambda config: config["k"])
    space = cs.ConfigurationSpace({"k": (0, 50)})
    sample = mvela.sample(mvela.Problem(space, objective.function), seed=0)
    found = analyze(mvela.Problem(space, objective), ["ela_conv", "ela_distr"], sample)
    assert found.undefined == dict.fromkeys(mvela.features.names("ela_conv"), "no float is active")
    assert np.isfinite(found["ela_distr.skewness"])
    assert not objective.calls


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (None, "pass problem="),
        (svm_loss, "problem must be a Problem"),
        (mvela.Problem(svm_space(), svm_loss, maximize=True), "maximize=True"),
        (mvela.Problem(cs.ConfigurationSpace({"C": (0.0, 1.0)}), svm_loss), "space differs"),
    ],
)
def test_the_problem_must_be_the_samples(problem, message):
    with pytest.raises((TypeError, ValueError), match=message):
        analyze(problem)
