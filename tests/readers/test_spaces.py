import json
import math
from pathlib import Path

import ConfigSpace as cs
import pytest

import mvela
from tests.spaces import assert_legal, svm_space

STORED = Path(__file__).parents[1] / "stored"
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


def test_pcs_with_the_spaces_of_a_web_page(tmp_path):
    assert read(tmp_path, "s.pcs", "x\xa0real\xa0[0,\xa01]\xa0[0.5]")["x"] == cs.Float("x", (0, 1))


def choices_of(space):
    return {name: repr(list(parameter.choices)) for name, parameter in space.items()}


def test_yaml_is_read_by_version_1_2(tmp_path):
    words = "[no, on, Y, 010, 08, 0o17, 0x1F, 1:30, 64_32, 2024-01-31, =, 1e3, ~, TRUE, -.5]"
    text = f"hyperparameters:\n  c: {{type: categorical, choices: {words}}}"
    expected = ["no", "on", "Y", 10, 8, 15, 31, "1:30", "64_32", "2024-01-31", "=", 1e3, None, True]
    assert choices_of(read(tmp_path, "s.yaml", text)) == {"c": repr([*expected, -0.5])}


def awkward_space():
    """Choices that the two versions of YAML read differently."""
    texts = ["07", "08", "0o17", "-.5", "no", "y", "1:30", "1e3", "1_0", "2024-01-31", "é ü", ""]
    space = cs.ConfigurationSpace({"09": texts, "other": [1e-5, 1e20, 8, None, True, (64, "08")]})
    space.add(cs.Float("rate", (1e-7, 1), log=True))
    space.add(cs.InCondition(space["rate"], space["09"], ["08", "no"]))
    return space


def test_what_each_release_and_configspace_write_is_read_unchanged(tmp_path):
    mvela.write_space(awkward_space(), tmp_path / "now.yaml")
    for path in (tmp_path / "now.yaml", STORED / "space-0.3.yaml"):
        assert repr(mvela.read_space(path)) == repr(awkward_space())
        assert mvela.read_space(path) == awkward_space()
    months = cs.ConfigurationSpace({"month": ["07", "08", "09"]})
    months.to_yaml(tmp_path / "theirs.yaml")
    assert mvela.read_space(tmp_path / "theirs.yaml") == months


def old_file(*parameters, forbiddens=()):
    return {"hyperparameters": parameters, "forbiddens": forbiddens, "json_format_version": 0.4}


@pytest.mark.parametrize(
    ("word", "kind"),
    [
        ("LESS", cs.ForbiddenLessThanRelation),
        ("EQUALS", cs.ForbiddenEqualsRelation),
        ("GREATER", cs.ForbiddenGreaterThanRelation),
    ],
)
def test_old_relations(word, kind, tmp_path):
    relation = {"left": "x", "right": "y", "type": "RELATION", "lambda": word}
    other = FLOAT | {"name": "y", "default": 0.9 if word == "GREATER" else 0.1}
    space = read(tmp_path, "s.json", old_file(FLOAT, other, forbiddens=[relation]))
    assert space.forbidden_clauses == [kind(space["x"], space["y"])]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (
            {"type": "normal_float", "mu": 0.5, "sigma": 0.1, "log": False, "default": 0.5},
            cs.Float("x", (0.1, 0.9), distribution=cs.Normal(0.5, 0.1)),
        ),
        (
            {"type": "normal_int", "mu": 10, "sigma": 1.1, "lower": None, "upper": None},
            cs.Integer("x", (5, 15), distribution=cs.Normal(10, 1.1)),
        ),
        (
            {"type": "normal_float", "mu": -5, "sigma": 1, "log": True},
            cs.Float("x", (math.exp(-9), math.exp(-1)), log=True),
        ),
        (
            {"type": "uniform_int", "lower": 16, "upper": 64, "q": 16, "default": 40},
            cs.OrdinalHyperparameter("x", [16, 32, 48, 64], default_value=32),
        ),
        (
            {"type": "uniform_float", "lower": 0, "upper": 0.3, "q": 0.1},
            cs.OrdinalHyperparameter("x", [0, 0.1, 0.2, 0.3]),
        ),
        ({"type": "unparametrized", "value": "a"}, cs.Constant("x", "a")),
    ],
)
def test_old_kinds_of_parameters(entry, expected, tmp_path):
    assert read(tmp_path, "s.json", old_file({"name": "x"} | entry))["x"] == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("min: 2, max: 9", cs.Integer("x", (2, 9))),
        ("min: 0, max: 0.5", cs.Float("x", (0, 0.5))),
        ("distribution: uniform, min: 0, max: 1", cs.Float("x", (0, 1))),
        ("values: [sgd, [8, 4]]", cs.Categorical("x", ["sgd", (8, 4)])),
        ("values: [64, 16]", cs.OrdinalHyperparameter("x", [16, 64])),
        ("values: [1, 2], probabilities: [0.2, 0.8]", cs.Categorical("x", [1, 2], weights=[1, 4])),
        ("value: 5", cs.Constant("x", 5)),
        ("distribution: log_uniform_values, min: 1e-4, max: 1", cs.Float("x", (1e-4, 1), log=True)),
        ("distribution: log_uniform, min: 0, max: 1", cs.Float("x", (1, math.e), log=True)),
        ("distribution: inv_log_uniform, min: -1, max: 0", cs.Float("x", (1, math.e), log=True)),
        ("distribution: q_log_uniform_values, min: 2, max: 99", cs.Integer("x", (2, 99), log=True)),
        (
            "distribution: q_uniform, min: 9, max: 21, q: 8",
            cs.OrdinalHyperparameter("x", [8, 16, 24]),
        ),
        ("distribution: normal, mu: 1", cs.Float("x", (-3, 5), distribution=cs.Normal(1, 1))),
        ("distribution: beta, a: 2, b: 5", cs.Float("x", (0, 1), distribution=cs.Beta(2, 5))),
    ],
)
def test_each_distribution_of_a_sweep(settings, expected, tmp_path):
    text = f"program: train.py\nmethod: bayes\nparameters:\n  x: {{{settings}}}"
    assert read(tmp_path, "sweep.yaml", text)["x"] == expected


def test_a_sweep_is_the_space_of_its_export(tmp_path):
    nested = {"optimizer": {"parameters": {"rate": {"min": 0.0, "max": 1.0}}}, "k": {"value": 3}}
    space = read(tmp_path, "sweep.json", {"method": "random", "parameters": nested})
    table = {"optimizer.rate": [0.25, 0.5], "loss": [2, 1]}
    sample = mvela.read_trials(table, space=space, objective="loss", maximize=False)
    assert sample.configs == [{"k": 3, "optimizer.rate": 0.25}, {"k": 3, "optimizer.rate": 0.5}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.json", {"hyperparameters": [FLOAT | {"q": 1e-9}]}, "'x' has the step q=1e-09"),
        ("s.yaml", "hyperparameters: {p: {type: uniform_int, lower: 0.5, upper: 2}}", "lower=0.5"),
        ("s.yaml", "hyperparameters: {p: {type: normal_int, mu: 2, sigma: 1, upper: 4.5}}", "4.5"),
        ("s.yaml", "hyperparameters: {p: {type: uniform_int, log: yes}}", "log='yes', not true"),
        ("s.yaml", "parameters: {p: {min: 0, max: 1, step: 2}}", "parameter 'p', 'step'"),
        ("s.yaml", "parameters: {p: {distribution: flat}}", "parameter 'p', 'flat'"),
        ("s.yaml", "parameters: {p: {min: 0}}", "'max' is needed"),
        ("s.yaml", "parameters: {p: [1, 2]}", "give it a value, values, or min and max"),
        ("s.json", {"hyperparameters": [FLOAT], "condition": []}, "unknown entry 'condition'"),
        ("s.json", {"hyperparameters": [FLOAT | {"log": "false"}]}, "'x' has log='false'"),
        ("s.json", {"hyperparameters": [FLOAT | {"upper": "1"}]}, "'x' has upper='1'"),
        ("s.json", {"hyperparameters": [FLOAT | {"type": "real"}]}, "parameter 'x', 'real'"),
        ("s.json", {"x": [0, 1]}, "no top-level entry 'hyperparameters'"),
        ("s.json", "{\n,", "line 2"),
        ("s.yaml", "hyperparameters: !!python/object/apply:len [[]]", "could not determine"),
        ("s.yaml", "hyperparameters:\n  x: {}\n  x: {}", 'duplicate key "x"'),
        ("s.json", '{"a": 1, "a": 2}', "'a' is given twice"),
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
