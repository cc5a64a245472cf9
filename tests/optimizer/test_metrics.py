"""Objectives that return several metrics, and configurations that are tried first."""

import json
import shutil
from pathlib import Path

import ConfigSpace as cs
import numpy as np
import pytest

import mvela
from mvela.cli.output import write_trials
from tests.spaces import Recorder, svm_loss, svm_problem, svm_space

LINE = cs.ConfigurationSpace({"x": (0.0, 1.0)})


def train(config):
    x = config["x"]
    return {
        "loss": np.float32(x),
        "size": round(100 * (1 - x)),
        "curve": np.array([1, x]),
        "by": len,
    }


@pytest.mark.parametrize("workers", [None, 2])
def test_all_metrics_are_kept_logged_exported_and_can_be_analysed(workers, tmp_path):
    problem, log = mvela.Problem(LINE, train, metric="loss"), tmp_path / "run.jsonl"
    result = mvela.optimize(problem, 8, solver="random", log=log, workers=workers)
    x = result.history.points[:, 0]
    assert result.history.values == pytest.approx(x)
    assert result.best_trial.metrics == {
        "loss": result.best_value,
        "size": round(100 * (1 - x.min())),
        "curve": [1, x.min()],
        "by": "<built-in function len>",
    }
    assert mvela.optimize(problem, 8, log=log).history.trials[3].metrics["curve"] == [1, x[3]]
    write_trials(result.history, tmp_path / "trials.csv")
    for file in (log, tmp_path / "trials.csv"):
        assert mvela.read_trials(file).values == pytest.approx(x)
        assert mvela.read_trials(file).trials[0].metrics["size"] == round(100 * (1 - x[0]))
        sizes = mvela.read_trials(file, objective="size", maximize=False)
        assert (sizes.layout.names, sizes.values.tolist()) == (["x"], [*np.round(100 * (1 - x))])
        with pytest.raises(ValueError, match="higher or a lower"):
            mvela.read_trials(file, objective="size")
    with pytest.raises(ValueError, match="has metric='loss', not 'size'"):
        mvela.optimize(mvela.Problem(LINE, train, metric="size"), 9, log=log)


@pytest.mark.parametrize("metric", [None, "los"])
def test_a_missing_metric_stops_at_once_and_its_trial_is_not_paid_for_again(metric, tmp_path):
    objective, log = Recorder(train), tmp_path / "run.jsonl"
    with pytest.raises(mvela.AllFailedError, match=r"Name one of \['loss', 'size'") as caught:
        mvela.optimize(mvela.Problem(LINE, objective, metric=metric), 30, log=log)
    assert len(objective.calls) == len(caught.value.history) == 1
    result = mvela.optimize(mvela.Problem(LINE, objective, metric="loss"), 3, log=log)
    assert (len(objective.calls), result.history.failed.sum()) == (3, 0)


@pytest.mark.parametrize("result", [(0.1, 0.2), np.ones(3), object(), {1}, iter([0.5])])
def test_a_kind_of_result_that_can_never_work_stops_at_once(result):
    for run in (mvela.optimize, mvela.sample):
        with pytest.raises(mvela.AllFailedError, match="return one number") as caught:
            run(mvela.Problem(LINE, lambda config: result), 30)
        assert len(caught.value.history) == 1


@pytest.mark.parametrize(
    ("result", "value"),
    [
        (np.ma.masked, np.nan),
        (np.ma.array([1.0], mask=True), np.nan),
        ({"loss": np.ma.masked}, np.nan),
        ({"status": "failed"}, np.nan),
        ("diverged", np.nan),
        (10**400, np.nan),
        (np.array([[2]]), 2),
        ({"loss": np.array([2.0])}, 2),
        (2, 2),
    ],
)
def test_only_a_finite_number_is_a_success(result, value):
    results = iter([1.0, result, 1.0])
    problem = mvela.Problem(LINE, lambda config: next(results), metric="loss")
    np.testing.assert_equal(mvela.optimize(problem, 3).history.values, [1, value, 1])


@pytest.mark.parametrize(
    "objective",
    [
        lambda batch: [{"loss": c["x"], "size": 3} for c in batch],
        lambda batch: {"loss": np.array([c["x"] for c in batch]), "size": [3] * len(batch)},
    ],
)
def test_a_batch_may_return_dicts_or_a_dict_of_columns(objective):
    sample = mvela.sample(mvela.Problem(LINE, objective, vectorized=True, metric="loss"), 5)
    assert sample.values.tolist() == sample.points[:, 0].tolist()
    assert sample.to_frame()["metrics.size"].tolist() == [3] * 5


def test_every_field_of_a_record_survives_the_log(tmp_path):
    optimizer = mvela.Optimizer(LINE, log=tmp_path / "run.jsonl", solver="random")
    trial = optimizer.ask()
    trial.state, trial.value, trial.metrics, trial.seconds = "finished", 0.5, {"a": [1]}, 2.0
    trial.feasible, trial.fidelity, trial.intermediate_values = False, 9.0, ((1.0, 0.7),)
    optimizer.record(trial)
    resumed = mvela.Optimizer(LINE, log=tmp_path / "run.jsonl", solver="random")
    assert resumed.history.trials == optimizer.history.trials == [trial]


def test_a_log_of_format_1_resumes_whole(tmp_path):
    log = Path(shutil.copy(Path(__file__).parents[1] / "stored" / "run-log-1.jsonl", tmp_path))
    header, *rows = map(json.loads, log.read_text().splitlines())
    space = mvela.read_trials(log).space
    problem = mvela.Problem(space, len, name=header["name"], maximize=header["maximize"])
    mvela.optimize(problem, len(rows) + 2, solver="random", log=log)
    _, *resumed = map(json.loads, log.read_text().splitlines())
    assert [row["id"] for row in resumed] == list(range(len(rows) + 2))
    assert all(old.items() <= new.items() for old, new in zip(rows, resumed, strict=False))


@pytest.mark.parametrize("solver", ["auto", "pymoo"])
def test_first_configurations_open_the_run_once_and_count_towards_the_budget(solver, tmp_path):
    default = dict(svm_space().get_default_configuration())
    other = mvela.sample(svm_problem(), 1, seed=0).configs[0]
    objective = Recorder(svm_loss)
    for budget in (4, 6):
        result = mvela.optimize(
            mvela.Problem(svm_space(), objective),
            budget,
            solver=solver,
            first=[{}, other, other],
            log=tmp_path / "run.jsonl",
        )
    assert objective.calls[:2] == [default, other]
    assert objective.distinct_calls() == len(objective.calls) == 6
    assert result.history.proposers.count("first") == 2


@pytest.mark.parametrize(
    ("first", "message"),
    [([{"x": 2.0}], "outside"), ({"y": 0.5}, "no parameter 'y'"), ([0.5], "list of dicts")],
)
def test_a_first_configuration_outside_the_space_is_refused(first, message):
    with pytest.raises((TypeError, ValueError), match=f"first.*{message}"):
        mvela.Optimizer(LINE, first=first)
