import ConfigSpace as cs
import numpy as np
import pytest

import mvela
from mvela.readers.revision import revised_space, thawed_space

FROZEN = {"idle": 0.25, "shape": (8, 4), "gamma": 0.1}


def loss(config):
    return (config["x"] - 7) ** 2 + (config["kernel"] == "linear") + 0.01 * config["idle"]


def old_space():
    space = cs.ConfigurationSpace(
        {"x": (2.0, 5.0), "idle": (0.0, 1.0), "kernel": ["rbf", "linear"], "size": (1, 4)}
    )
    space.add(cs.Float("gamma", (1e-3, 1.0), log=True), cs.Categorical("shape", [(8,), (8, 4)]))
    space.add(cs.Integer("extra", (1, 3)))
    space.add(cs.EqualsCondition(space["gamma"], space["kernel"], "rbf"))
    space.add(cs.GreaterThanCondition(space["extra"], space["x"], 4.0))
    space.add(
        cs.ForbiddenAndConjunction(
            cs.ForbiddenEqualsClause(space["kernel"], "linear"),
            cs.ForbiddenGreaterThanClause(space["x"], 4.5),
        )
    )
    return space


@pytest.fixture(scope="module")
def old():
    return mvela.sample(mvela.Problem(old_space(), loss), 20, seed=0)


@pytest.fixture(scope="module")
def advised():
    return mvela.Problem(revised_space(old_space(), {"x": [2.0, 9.0]}, FROZEN), loss)


def test_a_revised_space_keeps_its_rules(advised):
    configs = mvela.sample(advised, 200, seed=0).configs
    assert max(config["x"] for config in configs) > 8
    for config in configs:
        cs.Configuration(advised.space, config).check_valid_configuration()
        assert ("extra" in config) == (config["x"] > 4)
        assert ("gamma" in config) == (config["kernel"] == "rbf")
        assert config["kernel"] == "rbf" or config["x"] <= 4.5


@pytest.mark.parametrize("solver", ["gp", "random", "optuna"])
def test_a_run_keeps_every_old_trial_as_it_was(old, advised, solver):
    result = mvela.optimize(advised, 12, solver=solver, warm_start=old, earlier=[old], seed=0)
    history = result.history
    assert history.configs[:20] == old.configs
    assert not history.left_out
    assert history.values.tolist() == list(map(loss, history.configs))
    assert all(c.get(name, v) == v for c in history.configs[20:] for name, v in FROZEN.items())
    assert result.best_value < old.values.min()


def test_solvers_hear_of_every_old_trial(old, advised):
    heard = []

    class Listener:
        def __init__(self, space, *, seed, budget):
            self.space = space

        def ask(self):
            return dict(self.space.get_default_configuration())

        def tell(self, config, cost):
            heard.append((config["idle"], cost))

    mvela.optimize(advised, 1, solver=Listener, warm_start=old)
    assert heard[:20] == [(0.25, value) for value in old.values]


def test_the_log_keeps_them_too(old, advised, tmp_path):
    log = tmp_path / "run.jsonl"
    first = mvela.optimize(advised, 3, solver="random", warm_start=old, log=log, seed=0).history
    for again in (None, old):
        resumed = mvela.optimize(advised, 5, solver="random", warm_start=again, log=log).history
        assert len(resumed) == 25
        assert resumed.configs[:23] == first.configs
    assert [c["idle"] for c in mvela.read_trials(log).configs] == [
        c["idle"] for c in resumed.configs
    ]


def test_a_saved_space_remembers_what_was_frozen(tmp_path):
    mvela.write_space(revised_space(old_space(), {}, {"gamma": 0.1}), tmp_path / "s.yaml")
    gamma = thawed_space(mvela.read_space(tmp_path / "s.yaml"))["gamma"]
    assert (gamma.lower, gamma.upper, gamma.log) == (1e-3, 1.0, True)


def test_a_frozen_value_may_be_edited(old):
    space = revised_space(old_space(), {}, {"idle": 3.0, "shape": (2,)})
    history = mvela.optimize(mvela.Problem(space, loss), 1, solver="random", warm_start=old).history
    assert history.configs[:20] == old.configs
    assert (history.configs[20]["idle"], history.configs[20]["shape"]) == (3.0, (2,))
    assert np.isfinite(history.values).all()
    with pytest.raises(ValueError, match="'idle' was a number, but is frozen at 'off'"):
        thawed_space(revised_space(old_space(), {}, {"idle": "off"}))
