"""What the selector and the classifier share, under each view."""

import gc
import json
import weakref
from pathlib import Path

import ConfigSpace as cs
import numpy as np
import pandas as pd
import pytest
import torch
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import mvela
from mvela.nn import Clouds, Maps, NeuralClassifier, NeuralSelector, cross_validate_labels
from mvela.nn.shufflenet import _shuffled
from mvela.selection import cross_validate, gap_closed
from tests.spaces import svm_problem

STORED = Path(__file__).parents[1] / "stored" / "neural-selector-1.safetensors"
KINDS = ["mean", "learned", "channels", "pca", "pca_objective"]
VIEWS = [None, Clouds(width=8), *(Maps(kind, 8, 2) for kind in KINDS)]


def bowl(sign, dimension, seed, power=8, points_per_dimension=50):
    """A bowl or a dome, so steep that nearly all points are near the best or near the worst."""
    space = cs.ConfigurationSpace({f"x{i}": (-1.0, 1.0) for i in range(dimension)})
    problem = mvela.Problem(space, lambda c: sign * sum(x * x for x in c.values()) ** power)
    return mvela.sample(problem, points_per_dimension * dimension, seed=seed)


@pytest.fixture(scope="module")
def shapes():
    """Bowls and domes in two and three dimensions, their labels, and costs that follow those."""
    signs = np.tile([1, -1], 24)
    samples = [bowl(sign, 2 + seed // 24, seed) for seed, sign in enumerate(signs)]
    labels = pd.DataFrame({"shape": np.where(signs > 0, "bowl", "dome"), "hollow": signs > 0})
    costs = pd.DataFrame({"in": 1.0 - signs, "out": 1.0 + signs})
    return pd.DataFrame({"sample": samples}), labels, costs


@pytest.mark.parametrize("view", [Clouds(), Maps("learned", 8, 8, max_columns=3)], ids=repr)
def test_samples_alone_tell_bowls_from_domes(view, shapes):
    cases, labels, costs = shapes
    how, folds = {"epochs": 15, "batch_size": 12}, {"groups": np.arange(48) // 2, "folds": 2}
    predicted = cross_validate_labels(NeuralClassifier(view, **how), cases, labels, **folds)
    assert (predicted == labels).to_numpy().mean() > 0.9
    assert predicted.dtypes.equals(labels.dtypes)
    assert gap_closed(cross_validate(NeuralSelector(view, **how), cases, costs, **folds)) > 0.7


def test_one_cloud_model_serves_another_dimension_and_size(shapes):
    cases, labels, _ = shapes
    classifier = NeuralClassifier(Clouds(), epochs=30)
    classifier.fit(cases["sample"][24:].tolist(), labels[24:])  # all of one shape
    unseen = [bowl(sign, dimension, 0) for dimension in (2, 4) for sign in (1, -1)]
    assert classifier.predict(unseen)["shape"].tolist() == ["bowl", "dome"] * 2
    assert classifier.probabilities(unseen[0])["hollow"].sum(axis=1).item() == pytest.approx(1)


def test_validation_never_shows_a_group_to_the_classifier_that_predicts_it():
    groups = np.arange(30) % 3
    labels = pd.DataFrame({"group": groups})
    predicted = cross_validate_labels(NeuralClassifier(epochs=5), labels, labels, groups=groups)
    assert (predicted["group"] != groups).all()


@pytest.mark.parametrize("view", VIEWS, ids=repr)
def test_a_saved_model_gives_the_same_answers_on_mixed_samples_with_features(view, tmp_path):
    samples = [mvela.sample(svm_problem(), 10 + seed, seed=seed) for seed in range(4)]
    cases = pd.DataFrame({"sample": samples, "size": range(4)}, index=list("abcd"))
    costs = pd.DataFrame({"one": [0, 1, 0, 1], "two": 0.5}, cases.index)
    for kind, outcomes in ((NeuralSelector, costs), (NeuralClassifier, costs > 0.5)):
        model = kind(view, epochs=2).fit(cases, outcomes)
        model.save(tmp_path / "model")
        loaded = kind.load(tmp_path / "model")
        pd.testing.assert_frame_equal(loaded.embed(cases), model.embed(cases))
        np.testing.assert_array_equal(loaded.predict(cases), model.predict(cases))
        assert (loaded.view, loaded.settings) == (view, model.settings)
        assert list(cases.join(model.embed(cases)).dropna().index) == list("abcd")


def test_a_seed_fixes_the_fit_and_leaves_the_global_generator_alone(shapes):
    cases, _, costs = shapes
    state = torch.get_rng_state()
    models = (NeuralSelector(Clouds(), epochs=1, seed=seed) for seed in (1, 1, 2))
    first, again, other = (model.fit(cases, costs).scores(cases) for model in models)
    assert first.equals(again)
    assert not first.equals(other)
    assert torch.equal(state, torch.get_rng_state())


def test_a_model_keeps_no_sample_alive(shapes):
    cases, _, costs = shapes
    selector, sample = NeuralSelector(Clouds(), epochs=1).fit(cases, costs), bowl(1, 2, 0)
    selector.predict(sample)
    reference = weakref.ref(sample)
    del sample
    gc.collect()
    assert reference() is None


def test_the_channel_shuffle_is_that_of_pytorch():
    images = torch.arange(2 * 6 * 3 * 3.0).reshape(2, 6, 3, 3)
    assert torch.equal(_shuffled(*images.chunk(2, dim=1)), torch.nn.ChannelShuffle(2)(images))


def test_a_stored_selector_of_version_1_opens():
    selector = NeuralSelector.load(STORED)
    as_in_its_training = {"power": 3, "points_per_dimension": 20}
    samples = [bowl(1, 2, 99, **as_in_its_training), bowl(-1, 3, 99, **as_in_its_training)]
    assert selector.predict(samples).tolist() == ["in", "out"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "upgrade mvela"),
        ({"kind": "NeuralClassifier"}, "holds a NeuralClassifier"),
        ({"outcomes": ["a", "b", "c"]}, "size mismatch"),
        ({"view": ["eval", {}]}, "Cannot load"),
    ],
)
def test_a_newer_or_damaged_file_is_refused(change, message, tmp_path):
    with safe_open(STORED, "numpy") as file:
        header = json.loads(file.metadata()["mvela"]) | change
    save_file(load_file(STORED), tmp_path / "model", {"mvela": json.dumps(header)})
    with pytest.raises(ValueError, match=message):
        NeuralSelector.load(tmp_path / "model")


def test_a_pickle_is_refused(tmp_path):
    torch.save({"weight": torch.zeros(1)}, tmp_path / "model")
    with pytest.raises(ValueError, match="Cannot load"):
        NeuralSelector.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda cases, labels, costs: NeuralSelector().predict(costs), "not fitted"),
        (lambda cases, labels, costs: NeuralSelector("cloud"), "view must be"),
        (lambda cases, labels, costs: NeuralSelector(device="abacus"), "device 'abacus'"),
        (lambda cases, labels, costs: NeuralSelector(learning_rate=0), "learning_rate"),
        (lambda cases, labels, costs: Maps("channels", 600), "lower the resolution"),
        (lambda cases, labels, costs: NeuralSelector().fit(cases, costs), "give Clouds"),
        (lambda cases, labels, costs: NeuralSelector(Clouds()).fit(costs, costs), "need samples"),
        (lambda cases, labels, costs: NeuralSelector().fit(costs[:9], costs), "same index"),
        (lambda cases, labels, costs: NeuralSelector().fit(costs[:1], costs[:1]), "2 cases"),
        (lambda cases, labels, costs: NeuralSelector().fit(np.ones((48, 2)), costs), "DataFrame"),
        (lambda cases, labels, costs: NeuralSelector(Clouds()).fit([0] * 48, costs), "a Sample"),
        (lambda cases, labels, costs: NeuralClassifier().fit(costs, labels.shift()), "not blank"),
        (lambda cases, labels, costs: NeuralClassifier().fit(costs, labels[:9]), "each case"),
        (
            lambda cases, labels, costs: NeuralSelector(epochs=1).fit(costs, costs).predict(cases),
            "lacks features",
        ),
        (
            lambda cases, labels, costs: NeuralSelector(Maps("channels", max_columns=2)).fit(
                cases, costs
            ),
            "max_columns is 2",
        ),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message, shapes):
    with pytest.raises((TypeError, ValueError), match=message):
        call(*shapes)
