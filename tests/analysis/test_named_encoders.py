from importlib.util import find_spec

import category_encoders
import numpy as np
import pytest

import mvela
from tests.selectors import budget_selector
from tests.spaces import svm_problem

SAMPLE = mvela.sample(svm_problem(), 30, seed=0)
UNUSABLE = {"WOEEncoder", "CountTargetEncoder"}  # these need classes as their target
if not find_spec("statsmodels"):
    UNUSABLE.add("GLMMEncoder")


@pytest.mark.parametrize("name", category_encoders.__all__)
def test_each_name_gives_what_the_object_gives_or_is_refused_at_once(name):
    if name in UNUSABLE:
        with pytest.raises(ValueError, match=f"{name} cannot be fitted.*category-encoders says"):
            mvela.Recipe(encoding=name)
        return
    expected = mvela.preprocess(SAMPLE, encoding=getattr(category_encoders, name)())[0]
    np.testing.assert_array_equal(mvela.preprocess(SAMPLE, encoding=name)[0], expected)
    assert mvela.analyze(SAMPLE, encoding=name.lower()).provenance["encoding"] == name


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("catboost", "CatBoostEncoder"),
        ("leave_one_out", "LeaveOneOutEncoder"),
        ("target", "target"),
        ("Target", "target"),
        ("One-Hot", "onehot"),
        ("targetencoder", "TargetEncoder"),
    ],
)
def test_a_recipe_keeps_the_exact_name(typed, meant):
    assert mvela.Recipe(encoding=typed).encoding == meant


@pytest.mark.parametrize("name", ["", "utils", "sklearn.preprocessing:OrdinalEncoder"])
def test_only_the_librarys_encoders_are_looked_up(name):
    with pytest.raises(ValueError, match=r"Unknown encoding.*CatBoostEncoder"):
        mvela.preprocess(SAMPLE, encoding=name)


def test_a_saved_selector_keeps_its_encoder(tmp_path):
    budget_selector(encoding="JamesStein").save(tmp_path / "selector.npz")
    selector = mvela.Selector.load(tmp_path / "selector.npz")
    assert selector.recipe.encoding == "JamesSteinEncoder"
    assert mvela.recommend(SAMPLE, 10, selector=selector).solver == "random"
