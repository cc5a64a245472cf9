import json

import ConfigSpace as cs
import pytest

import mvela
from tests.spaces import assert_legal, svm_space

FLOAT = {"name": "x", "type": "uniform_float", "lower": 0, "upper": 1}
ALIASES = "- &0 [x]\n" + "".join(f"- &{n + 1} [*{n}, *{n}]\n" for n in range(40))


def read(tmp_path, name, content):
    text = content if isinstance(content, str) else json.dumps(content)
    (tmp_path / name).write_bytes(text.encode())
    return mvela.read_space(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "parameters", "conditional", "forbidden"),
    [
        ("yahpo_rbv2_super.json", 41, 36, 0),
        ("pbo_ccsat.yaml", 23, 14, 1),
        ("autosklearn_2017_old.pcs", 138, 132, 79),
        ("sparrow_to_riss_old.pcs", 222, 177, 21),
        ("random_forest_new.pcs", 17, 7, 0),
        ("ordinals_new.pcs", 11, 3, 0),
        ("hypersweeper_mlp.yaml", 7, 3, 0),
    ],
)
def test_real_spaces_are_read_and_sampled(name, parameters, conditional, forbidden, user_files):
    space = mvela.read_space(user_files / "spaces" / name)
    counts = len(space), len(space.conditional_hyperparameters), len(space.forbidden_clauses)
    assert counts == (parameters, conditional, forbidden)
    for config in mvela.sample(mvela.Problem(space, len), 20, seed=0).configs:
        assert_legal(space, config)


@pytest.mark.parametrize("suffix", ["json", "yaml"])
def test_what_configspace_writes_is_read(suffix, tmp_path):
    getattr(svm_space(), f"to_{suffix}")(tmp_path / f"space.{suffix}")
    assert mvela.read_space(tmp_path / f"space.{suffix}") == svm_space()


def test_old_json_keeps_its_defaults_and_probabilities(tmp_path):
    choice = {"name": "c", "type": "categorical", "choices": ["a", "b"], "probabilities": [1, 3]}
    space = read(
        tmp_path, "old.json", {"hyperparameters": [FLOAT | {"default": 0, "q": None}, choice]}
    )
    assert (space["x"].default_value, space["c"].weights) == (0, (1, 3))


def test_typed_yaml_with_exponents_a_byte_order_mark_and_windows_line_ends(tmp_path):
    entry = "é: {type: Uniform_Float, lower: 1e-5, upper: 1E2, log: true}"
    text = f"\ufeffhyperparameters:\r\n  {entry}\r\n"
    assert read(tmp_path, "SPACE.YML", text)["é"] == cs.Float("é", (1e-5, 100), log=True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.json", {"hyperparameters": [FLOAT | {"q": 0.1}]}, "'x' has the step q=0.1"),
        ("s.json", {"hyperparameters": [FLOAT], "condition": []}, "unknown entry 'condition'"),
        ("s.json", {"hyperparameters": [FLOAT | {"log": "false"}]}, "'x' has log='false'"),
        ("s.json", {"hyperparameters": [FLOAT | {"upper": "1"}]}, "'x' has upper='1'"),
        ("s.json", {"hyperparameters": [FLOAT | {"type": "real"}]}, "parameter 'x', 'real'"),
        ("s.json", {"x": [0, 1]}, "no top-level entry 'hyperparameters'"),
        ("s.json", "{\n,", "line 2"),
        ("s.yaml", "hyperparameters: !!python/object/apply:len [[]]", "could not determine"),
        ("s.yaml", "hyperparameters:\n  x: {}\n  x: {}", "'x' is given twice"),
        ("s.yaml", "hyperparameters: {x: {type: categorical, choices: sgd}}", "write a list"),
        ("s.json", {"hyperparameters": [FLOAT | {"logg": True}]}, "wrong name.*'logg'"),
        ("s.yaml", ALIASES, "aliases unfold"),
        ("s.json", {"hyperparameters": [FLOAT | {"upper": 1e308}]}, "not a number within"),
        ("s.pcs", "a real [0, 1] [0]\n\nb real 0 1", "line 3 is not PCS"),
        ("s.pcs", "a real [1, 9] [1] LOG", "line 1 is not PCS"),
        ("s.pcs", "a real [0, 1] [0]\na | b == on", "'b' is needed but not defined"),
        ("s.txt", 'a "--a " c (1,2)', "irace syntax"),
        ("s.pcs", "# nothing", "no parameters"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(name, content, message, tmp_path):
    with pytest.raises(ValueError, match=f"(?s){name}.*{message}"):
        read(tmp_path, name, content)
