import category_encoders
import ConfigSpace as cs
import numpy as np
import pytest
from sklearn import model_selection, preprocessing

import mvela
from tests.spaces import svm_problem


def categorical_sample(levels, rows, seed=0):
    """One categorical whose categories are integers, which must not pass as numbers."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(levels, size=rows)
    space = cs.ConfigurationSpace({"c": list(range(levels))})
    values = rng.normal(size=levels)[codes] + rng.normal(size=rows)
    return mvela.Sample.from_records(space, [{"c": code} for code in codes], values), codes[:, None]


def unit(column):
    return (column - column.min()) / np.ptp(column)


@pytest.mark.parametrize(("levels", "rows"), [(3, 200), (20, 50)])
def test_target_codes_are_scikit_learns(levels, rows):
    sample, codes = categorical_sample(levels, rows)
    X, y = mvela.preprocess(sample)
    encoder = preprocessing.TargetEncoder(target_type="continuous").fit(codes, y)
    assert X == pytest.approx(unit(encoder.transform(codes)))
    assert len(np.unique(X)) == len(np.unique(codes))


def test_numbers_are_scaled_by_their_bounds_and_ordinals_by_rank():
    space = cs.ConfigurationSpace(
        {
            "a": cs.Float("a", (1e-4, 1), log=True),
            "b": cs.Integer("b", (1, 4), log=True),
            "c": (-10, 10),
            "d": cs.OrdinalHyperparameter("d", ["low", "mid", "high"]),
            "e": "constant",
        }
    )
    configs = [{"a": 0.01, "b": 2, "c": 5, "d": "high"}, {"a": 0.1, "b": 4, "c": -10, "d": "mid"}]
    X, y = mvela.preprocess(mvela.Sample.from_records(space, configs, [7, 3], maximize=True))
    assert X == pytest.approx(np.array([[0.5, 0.5, 0.75, 1, 0], [0.75, 1, 0, 0.5, 0]]))
    assert y.tolist() == [0, 1]


@pytest.mark.parametrize(
    "encoding", ["onehot", preprocessing.OneHotEncoder(), category_encoders.OneHotEncoder()]
)
def test_one_hot_columns(encoding):
    sample, codes = categorical_sample(4, 40)
    X, _ = mvela.preprocess(sample, encoding=encoding)
    assert X.shape == (40, 4)
    assert np.array_equal(X @ X.T, codes == codes.T)


def test_a_users_encoder_is_used_but_not_changed():
    sample, codes = categorical_sample(5, 80)
    encoder = category_encoders.TargetEncoder()
    X, y = mvela.preprocess(sample, encoding=encoder)
    expected = category_encoders.TargetEncoder(cols=[0]).fit_transform(codes, y).to_numpy()
    assert X == pytest.approx(unit(expected))
    assert encoder.cols is None


@pytest.mark.parametrize(
    "encoder",
    [
        preprocessing.TargetEncoder(),
        preprocessing.OrdinalEncoder(),
        category_encoders.BinaryEncoder(),
        category_encoders.JamesSteinEncoder(),
        category_encoders.CatBoostEncoder(),
    ],
    ids=lambda encoder: type(encoder).__name__,
)
def test_any_encoder_repeats_with_the_seed_and_leaves_the_global_generator_alone(encoder):
    sample = mvela.sample(svm_problem(), 60, seed=0)
    before = repr(np.random.get_state())
    first, second = (mvela.preprocess(sample, encoding=encoder)[0] for _ in range(2))
    assert np.array_equal(first, second)
    assert (first.min(), first.max()) == (0, 1)
    assert repr(np.random.get_state()) == before


def test_a_design_keeps_its_inactive_values_and_records_get_seeded_ones():
    design = mvela.sample(svm_problem(), 64, seed=0)
    records = mvela.Sample.from_records(design.space, design.configs, design.values)
    designed = [mvela.preprocess(design, seed=seed)[0] for seed in (0, 1)]
    filled = [mvela.preprocess(records, seed=seed)[0] for seed in (0, 0, 1)]
    active = ~np.isnan(design.masked)
    assert np.array_equal(*designed)
    assert np.array_equal(filled[0], filled[1])
    assert not np.array_equal(filled[0], filled[2])
    assert np.array_equal(filled[2][active], designed[0][active])


def test_cross_fitted_codes_come_from_the_other_folds():
    sample, codes = categorical_sample(4, 100)
    X, y = mvela.preprocess(sample, encoding="target_cv", seed=3)
    expected = np.empty((100, 1))
    for train, test in model_selection.KFold(5, shuffle=True, random_state=3).split(codes):
        encoder = preprocessing.TargetEncoder(target_type="continuous").fit(codes[train], y[train])
        expected[test] = encoder.transform(codes[test])
    assert X == pytest.approx(unit(expected))
    assert len(np.unique(X)) == 20


def test_shap_values_show_what_a_category_adds_in_each_row():
    space = cs.ConfigurationSpace({"c": ["a", "b"], "x": (-1.0, 1.0)})
    sign = {"a": -1, "b": 1}
    problem = mvela.Problem(space, lambda config: sign[config["c"]] * (config["x"] + 2))
    sample = mvela.sample(problem, 128, seed=0)
    X, _ = mvela.preprocess(sample, encoding="shap")
    # The Shapley value of s in s (x + 2), for independent s and x with mean 0.
    exact = np.array([sign[config["c"]] * (config["x"] / 2 + 2) for config in sample.configs])
    assert X[:, 0] == pytest.approx(unit(exact), abs=0.03)
    assert np.array_equal(X[:, 1], mvela.preprocess(sample)[0][:, 1])


def test_shap_refuses_what_would_take_very_long():
    with pytest.raises(ValueError, match="at most 10,000 trials"):
        mvela.preprocess(categorical_sample(2, 10_001)[0], encoding="shap")


@pytest.mark.parametrize("encoding", ["target_cv", "shap"])
@pytest.mark.parametrize("rows", [1, 2, 3])
def test_learnt_encodings_take_tiny_samples(encoding, rows):
    X, _ = mvela.preprocess(categorical_sample(3, rows)[0], encoding=encoding)
    assert X.shape == (rows, 1)
    assert np.isfinite(X).all()


@pytest.mark.parametrize("encoding", ["hash", 3, preprocessing.OneHotEncoder])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises((TypeError, ValueError), match="encoding"):
        mvela.preprocess(categorical_sample(2, 5)[0], encoding=encoding)
