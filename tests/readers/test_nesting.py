"""Conditions that nest deeply. With ConfigSpace's own graph, 25 levels would take hours."""

import ConfigSpace as cs
import optuna
import pytest
from ConfigSpace.util import get_one_exchange_neighbourhood

import mvela
from mvela.readers.nesting import space_from_parts


def layers(trial):
    depth = 0
    while depth < 25 and trial.suggest_categorical(f"more{depth}", [True, False]):
        trial.suggest_float(f"width{depth}", 0, 1)
        depth += 1
    return depth


def test_a_study_whose_conditions_nest_25_deep_is_read(tmp_path):
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    for depth in [*range(26), *range(1, 26)]:
        study.enqueue_trial({f"more{n}": n < depth for n in range(25)})
    study.optimize(layers, 51)
    sample = mvela.read_trials(study)
    space = sample.space
    assert sample.configs == [trial.params for trial in study.trials]
    assert (len(space), len(space.conditions)) == (50, 49)
    assert space.parents_of["more24"] == [space["more23"]]
    mvela.write_space(space, tmp_path / "space.yaml")
    assert mvela.read_space(tmp_path / "space.yaml") == space


def chain(length):
    """Each switch needs the one before it, and every third one also that before that."""
    switches = [cs.Categorical(f"s{n}", [True, False]) for n in range(length)]
    conditions = []
    for n, child in enumerate(switches[1:], 1):
        terms = [cs.EqualsCondition(child, parent, True) for parent in switches[:n][-2:]]
        conditions.append(cs.AndConjunction(*terms) if n % 3 == 0 else terms[-1])
    return switches, conditions


def test_configspace_samples_and_moves_in_a_deep_space_as_in_its_own():
    ours, theirs = space_from_parts(*chain(8)), cs.ConfigurationSpace()
    theirs.add(*chain(8))
    assert type(ours._dag) is not type(theirs._dag)

    def samples_and_neighbours(space):
        space.seed(0)
        starts = [space.get_default_configuration(), *space.sample_configuration(20)]
        return [[dict(c) for c in (s, *get_one_exchange_neighbourhood(s, 0))] for s in starts]

    assert samples_and_neighbours(ours) == samples_and_neighbours(theirs)


def test_a_circle_of_conditions_is_named():
    (first, second), conditions = chain(2)
    with pytest.raises(ValueError, match=r"circle: s. -> s. -> s."):
        space_from_parts([first, second], [*conditions, cs.EqualsCondition(first, second, True)])
