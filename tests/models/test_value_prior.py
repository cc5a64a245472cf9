import ConfigSpace as cs
import numpy as np
import pytest
from scipy import integrate

import mvela
from mvela.core.space import Layout
from mvela.core.space.cube import Cube
from mvela.models.durations import duration_model
from mvela.models.value_prior import ValuePrior, role_of


def prior_of(space, **options):
    return ValuePrior(Cube(Layout(space)), **options)


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("step size", ["lr", "LR", "learningRate", "optimizer.lr", "clf__learning_rate_init"]),
        ("penalty", ["reg_alpha", "min_child_weight", "weight-decay", "dropout_2"]),
        ("training", ["n_estimators", "nrounds", "max_iter"]),
        (None, ["x3", "beta_1", "gamma", "color", "lr__C", "terminal", "l1_ratio"]),
    ],
)
def test_a_role_is_read_from_the_usual_spellings_of_a_name(role, names):
    assert [role_of(name) for name in names] == [role] * len(names)


def test_the_opening_follows_the_density_and_covers_the_whole_range():
    prior = prior_of(cs.ConfigurationSpace({"x": (0.0, 1.0)}))
    tilted = prior.tilted(np.array([[0.0], [0.1], [0.5], [1.0]]))[:, 0]

    def mass(end):
        return integrate.quad(lambda u: np.exp(-2 * 1.1 * 1.5 * (2 * u - 1) ** 2), 0, end)[0]

    assert [mass(end) / mass(1) for end in tilted] == pytest.approx([0, 0.1, 0.5, 1], abs=0.002)


def test_categories_declared_distributions_and_a_flat_prior_are_left_alone():
    space = cs.ConfigurationSpace({"kind": ["a", "b", "c"]})
    space.add(cs.Float("lr", (0.0, 1.0), distribution=cs.Normal(0.1, 0.1)))
    uniform = np.random.default_rng(0).random((20, 2))
    plain = cs.ConfigurationSpace({"x": (0.0, 1.0), "lr": (0.0, 1.0)})
    for prior in (prior_of(space), prior_of(plain, flat=True)):
        assert (prior.tilted(uniform) == uniform).all()
        assert not prior.expected_costs(uniform).any()


def test_trials_overrule_a_prior_that_is_wrong_about_every_parameter():
    space = cs.ConfigurationSpace(dict.fromkeys(["lr", "rounds", "alpha"], (0.0, 1.0)))
    problem = mvela.Problem(space, lambda c: c["lr"] + c["rounds"] + 1 - c["alpha"])
    assert mvela.optimize(problem, 30, solver="gp", seed=0).best_value < 0.05


def test_durations_that_are_products_are_predicted_and_unknown_ones_ignored():
    X = np.random.default_rng(0).random((200, 3))
    seconds = 0.5 * 10 ** X[:, 0] * 3 ** X[:, 2]
    seconds[::7] = np.nan
    new = np.array([[0.2, 0.9, 0.5], [0.7, 0.0, 0.1]])
    assert duration_model(X, seconds)(new) == pytest.approx(
        0.5 * 10 ** new[:, 0] * 3 ** new[:, 2], rel=0.02
    )
