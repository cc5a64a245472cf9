"""Trials that were made before the space was narrowed or got another parameter."""

import ConfigSpace as cs
import pytest

import mvela


def bowl(config):
    return (config["x"] - 2) ** 2 + (config.get("k", 3) - 3) ** 2


def problem(**parameters):
    return mvela.Problem(cs.ConfigurationSpace(parameters), bowl)


BEFORE = mvela.sample(problem(x=(0.0, 8.0), kind=["a", "b"]), 32, seed=0)


@pytest.mark.parametrize(
    ("space", "fitting"),
    [({"x": (0.0, 4.0), "kind": ["a", "b"]}, 16), ({"x": (0.0, 9.0), "kind": ["b", "c"]}, 16)],
)
def test_the_trials_that_fit_are_used_and_the_others_counted(space, fitting):
    result = mvela.optimize(problem(**space), 3, warm_start=BEFORE, seed=0)
    assert (result.warm_start_size, len(result.history)) == (fitting, fitting + 3)
    assert result.history.values.tolist() == list(map(bowl, result.history.configs))
    assert "Left out: 16 of the warm start, outside the space." in repr(result)

    result = mvela.optimize(problem(**space), 8, earlier=[BEFORE], seed=0)
    assert dict(result.history.left_out) == {"of earlier runs, outside the space": 16}
    assert result.earlier_weights[0] > 0.5


@pytest.mark.parametrize("space", [{"kind": ["a", "b"], "k": (1, 9)}, {}])
@pytest.mark.parametrize("role", ["warm_start", "earlier"])
def test_trials_with_other_parameters_guide_the_search_but_are_never_its_best(space, role):
    result = mvela.optimize(problem(x=(0.0, 8.0), **space), 2, seed=0, **{role: BEFORE})
    assert len(result.history) == 2
    assert result.history.configs[0]["x"] == pytest.approx(2, abs=0.5)
    assert len(result.earlier_weights) == (role == "earlier")


def test_a_new_branch_leaves_the_old_trials_whole():
    wider = problem(x=(0.0, 8.0), kind=["a", "b", "c"], k=(1, 9))
    wider.space.add(cs.EqualsCondition(wider.space["k"], wider.space["kind"], "c"))
    result = mvela.optimize(wider, 1, warm_start=BEFORE)
    assert (result.warm_start_size, result.history.left_out) == (32, {})


def test_trials_of_an_unrelated_space_are_refused():
    with pytest.raises(ValueError, match="warm_start does not fit the space: it has none of"):
        mvela.optimize(problem(y=(0.0, 1.0)), 1, warm_start=BEFORE)
