import json
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import mvela
from mvela.benchmarks import yahpo, yahpo_instances
from mvela.benchmarks.yahpo_data import SCENARIOS
from mvela.benchmarks.yahpo_problems import tuned_space
from mvela.benchmarks.yahpo_surrogate import Encoder, metadata

# Inputs and outputs recorded from yahpo-gym 1.0.2.
RECORDED = Path(__file__).with_name("yahpo_gym_values.jsonl").read_text().splitlines()
CASES = [json.loads(line) for line in RECORDED]


@pytest.mark.parametrize("scenario", sorted({case["scenario"] for case in CASES}))
def test_inputs_and_outputs_match_yahpo_gym(scenario, yahpo_data):
    for case in (case for case in CASES if case["scenario"] == scenario):
        space, fidelities = tuned_space(scenario, {}, yahpo_data)
        assert fidelities == case["fidelity"]
        (config,) = mvela.Sample.from_records(space, [case["config"]], [0]).configs
        held = fidelities | {metadata(scenario)["instance_names"]: case["instance"]}
        for name, inputs in Encoder(scenario, yahpo_data)([config | held]).items():
            assert inputs.tolist() == [case[name]]
        for target, expected in case.get("outputs", {}).items():
            problem = yahpo(scenario, case["instance"], target=target)
            assert problem.objective([config] * 3) == pytest.approx(
                [expected] * 3, rel=1e-4, abs=1e-6
            )


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_scenario_has_a_space_whose_points_can_be_encoded(scenario, yahpo_data):
    space, held = tuned_space(scenario, {}, yahpo_data)
    about = metadata(scenario)
    assert not {about["instance_names"], *about["fidelity_params"]} & set(space)
    held[about["instance_names"]] = yahpo_instances(scenario)[0]
    configs = mvela.sample(mvela.Problem(space, len), 20, seed=0).configs
    inputs = Encoder(scenario, yahpo_data)([config | held for config in configs])
    assert inputs["x_cat"].shape[1] + inputs["x_cont"].shape[1] == len(space) + len(
        [name for name in held if name]
    )


def test_dimensions_and_directions(yahpo_data):
    assert len(yahpo("rbv2_xgboost", 3).space) == 14
    assert len(yahpo("rbv2_rpart", 3).space) == 5
    targets = [None, "f1", "logloss"]
    assert [yahpo("rbv2_rpart", 3, target=t).maximize for t in targets] == [True, True, False]
    assert not yahpo("iaml_glmnet", 1489).maximize


def test_a_fixed_parameter_keeps_its_condition(yahpo_data):
    whole = yahpo("rbv2_xgboost", 3)
    sample = mvela.sample(yahpo("rbv2_xgboost", 3, fixed={"colsample_bylevel": 0.5}), 30, seed=0)
    for config in sample.configs:
        assert config.get("colsample_bylevel") == (None if config["booster"] == "gblinear" else 0.5)
    assert sample.values == pytest.approx(whole.objective(sample.configs))


def test_a_fixed_parent_switches_its_other_branches_off(yahpo_data):
    space, _ = tuned_space("rbv2_super", {"learner_id": "svm", "svm.kernel": "radial"}, yahpo_data)
    assert {name.partition(".")[0] for name in space} == {"learner_id", "num", "svm"}
    assert "svm.gamma" in space
    assert "svm.degree" not in space
    assert "eta" in yahpo("rbv2_xgboost", 3, fixed={"booster": "gbtree"}).space


def test_a_lower_fidelity_changes_the_values_and_not_the_space(yahpo_data):
    full, short = (
        mvela.sample(yahpo("lcbench", 3945, fixed=fixed), 30, seed=0)
        for fixed in ({}, {"epoch": 2})
    )
    assert full.configs == short.configs
    assert full.values.mean() > short.values.mean()


def test_a_problem_can_go_to_another_process(yahpo_data):
    problem = yahpo("rbv2_rpart", 3)
    first, second = (
        mvela.sample(p, 5, seed=0) for p in (problem, pickle.loads(pickle.dumps(problem)))
    )
    assert np.array_equal(first.values, second.values)


def test_a_missing_or_damaged_model_says_how_to_get_it(yahpo_data, tmp_path):
    (tmp_path / "lcbench").mkdir()
    for name in ("config_space.json", "encoding.json"):
        shutil.copyfile(yahpo_data / "lcbench" / name, tmp_path / "lcbench" / name)
    with pytest.raises(
        FileNotFoundError, match=r"model\.onnx is missing.*mvela data fetch lcbench"
    ):
        yahpo("lcbench", 3945, data=tmp_path)
    (tmp_path / "lcbench" / "model.onnx").write_text("cut short")
    with pytest.raises(ValueError, match=r"damaged.*mvela data fetch lcbench"):
        yahpo("lcbench", 3945, data=tmp_path)


def test_a_missing_extra_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "yahpo_gym.configuration", None)
    with pytest.raises(ImportError, match=r"\.\[benchmarks\]"):
        metadata("lcbench")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scenario": "rpart"}, "Unknown YAHPO scenario 'rpart'"),
        ({"instance": 0}, "Unknown rbv2_rpart instance '0'"),
        ({"target": "speed"}, "Unknown rbv2_rpart target 'speed'"),
        ({"fixed": {"depth": 1}}, "Unknown parameter to fix 'depth'"),
        ({"fixed": {"trainsize": 2}}, "Cannot fix 'trainsize': 2 is outside"),
    ],
)
def test_bad_arguments_are_named(arguments, message, yahpo_data):
    with pytest.raises(ValueError, match=message):
        yahpo(**{"scenario": "rbv2_rpart", "instance": 3} | arguments)
