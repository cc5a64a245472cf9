"""The output folders of KerasTuner and Ray Tune."""

import numpy as np
import pytest

import mvela
from mvela.readers import runs
from mvela.report.wording import parameter_rows
from tests.tool_folders import (
    declaration,
    write_kerastuner_project,
    write_kerastuner_trial,
    write_ray_experiment,
    write_ray_trial,
)

RAY = {"objective": "loss", "maximize": False}


def test_a_kerastuner_project_has_its_stored_space_and_direction(tmp_path):
    write_kerastuner_project(tmp_path / "project")
    for source in (tmp_path, tmp_path / "project", tmp_path / "project/oracle.json"):
        sample = mvela.read_trials(source)
        assert (sample.source.objective, sample.maximize) == ("val_accuracy", True)
    np.testing.assert_array_equal(sample.values, [7, 9, np.nan])
    assert (sample.left_out, sample.errors[2]) == ({"running": 1}, "Traceback: out of memory")
    assert sample.configs[:2] == [
        {"model": "linear", "rate": 0.01, "extra": 1},
        {"model": "net", "rate": 0.5, "drop": True, "p": 0.3, "units": 32, "extra": 4},
    ]
    assert "1 trial did not use 'extra'" in " ".join(sample.source.notes)
    space, rows = sample.space, {row.name: row for row in parameter_rows(sample.layout)}
    assert (space["rate"].lower, space["rate"].upper, space["rate"].log) == (1e-4, 1, True)
    assert (space["units"].sequence, space["p"].sequence) == ((8, 16, 32, 64), (0, 0.1, 0.2, 0.3))
    assert all(word in rows["p"].condition for word in ("model", "'net'", " and drop", "True"))


def test_kerastuner_keeps_curves_and_the_metrics_of_the_best_step(tmp_path):
    write_kerastuner_project(tmp_path)
    first = mvela.read_trials(tmp_path, objective="score").trials[0]
    assert first.metrics == {"val_accuracy": 7, "loss": 2}
    assert first.intermediate_values == ((0, 5), (1, 7), (2, 6))
    with pytest.raises(ValueError, match="a higher or a lower 'loss' is better"):
        mvela.read_trials(tmp_path, objective="loss")
    first = mvela.read_trials(tmp_path, objective="loss", maximize=False).trials[0]
    assert (first.value, first.intermediate_values) == (2, ((0, 3), (1, 2), (2, 1)))


def test_hyperbands_epochs_are_the_fidelity(tmp_path):
    space = [declaration("Int", "units", min_value=1, max_value=9, step=1)]
    for number, (units, epochs, score) in enumerate([(1, 2, 3), (2, 2, 4), (2, 6, 7), (5, 6, 6)]):
        values = {"units": units, "tuner/epochs": epochs, "tuner/bracket": number % 2}
        write_kerastuner_trial(tmp_path, number, space, values, {"accuracy": [score]})
    sample = mvela.read_trials(tmp_path)
    assert (sample.configs, sample.values.tolist()) == ([{"units": 2}, {"units": 5}], [7, 6])
    assert mvela.read_trials(tmp_path, fidelity=2).values.tolist() == [3, 4]


def test_a_ray_experiment_counts_each_trials_last_report(tmp_path):
    write_ray_experiment(tmp_path / "experiment")
    with (tmp_path / "experiment/fit_d/result.json").open("a") as file:
        file.write('{"eval": {"size": 3}')  # it is being written
    sample = mvela.read_trials(tmp_path, **RAY)
    assert sample.configs == [{"net/rate": 0.25}, {"net/rate": 0.5}, {"net/rate": 0.75}]
    np.testing.assert_array_equal(sample.values, [3, 4, np.nan])
    assert (sample.left_out, sample.errors[2]) == ({"running": 1}, "Traceback: diverged")
    second = sample.trials[1]
    assert (second.metrics, second.seconds) == ({"loss": 4, "eval/size": 30}, 1.5)
    assert second.intermediate_values == ((1, 9), (2, 2), (3, 4))
    other = mvela.read_trials(tmp_path, objective="Eval/Size", maximize=True).trials[0]
    assert (other.value, other.intermediate_values) == (30, ((1, 10), (2, 20), (3, 30)))
    with pytest.raises(ValueError, match=r"name the objective.*'loss', 'eval/size'\.$"):
        mvela.read_trials(tmp_path)


def test_a_folder_of_several_runs_or_none_is_refused(tmp_path):
    with pytest.raises(ValueError, match="no output of SMAC, KerasTuner or Ray Tune"):
        mvela.read_trials(tmp_path)
    write_ray_experiment(tmp_path / "one")
    write_kerastuner_project(tmp_path / "two")
    with pytest.raises(ValueError, match=r"several runs; name one of '.*one', '.*two'"):
        mvela.read_trials(tmp_path)


def test_a_damaged_file_is_named(tmp_path):
    write_ray_experiment(tmp_path)
    (tmp_path / "fit_b/result.json").write_text('{"loss": 1}\n{"loss":\n')
    with pytest.raises(ValueError, match=r"fit_b/result\.json, line 2, is damaged"):
        mvela.read_trials(tmp_path, **RAY)


@pytest.mark.parametrize("write", [write_kerastuner_project, write_ray_experiment])
@pytest.mark.parametrize(
    ("limit", "most", "unit"),
    [
        ("RUNS", 3, "rows"),
        ("CELLS", 50, "cells"),
        ("BYTES", 999, "bytes"),
        ("PARAMETERS", 0, "par"),
    ],
)
def test_a_folder_past_a_limit_is_refused(write, limit, most, unit, tmp_path, monkeypatch):
    write(tmp_path)
    monkeypatch.setattr(runs, f"MAX_{limit}", most)
    with pytest.raises(ValueError, match=f"more than the {most} {unit}"):
        mvela.read_trials(tmp_path, **RAY)


def test_trials_that_share_no_parameter_are_refused_before_a_table_is_made(tmp_path, monkeypatch):
    for number in range(30):
        write_ray_trial(tmp_path, f"fit_{number}", {f"x{number}_{n}": n for n in range(30)}, [1])
    monkeypatch.setattr(runs, "MAX_CELLS", 10_000)
    with pytest.raises(ValueError, match="10,000 cells"):
        mvela.read_trials(tmp_path, **RAY)
