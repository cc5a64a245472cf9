import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import ConfigSpace as cs
import numpy as np
import pytest
from click.testing import CliRunner

import mvela
from mvela.cli import main
from mvela.solvers import SOLVERS
from tests.spaces import Recorder, random_space, svm_loss, svm_problem, svm_space

STORED = Path(__file__).parents[1] / "stored" / "run-log-1.jsonl"
JOB = """
import json, sys, time
import ConfigSpace as cs
import mvela

def objective(config):
    with open("calls", "a") as calls:
        calls.write(json.dumps(config) + "\\n")
    time.sleep(0.01)
    return config["x"] * config["k"]

space = cs.ConfigurationSpace({"x": (0.0, 1.0), "k": (1, 5)})
problem = mvela.Problem(space, objective)
mvela.optimize(problem, 150, solver="random", seed=0, log="run.jsonl", workers=int(sys.argv[1]))
"""


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run.jsonl"


def interrupt_after(count):
    def callback(trial, value):
        if trial.id + 1 == count:
            raise KeyboardInterrupt

    return callback


@pytest.mark.parametrize("solver", ["auto", *SOLVERS])
def test_an_interrupted_run_resumes_without_a_repeat_a_prompt_or_a_stray_file(
    solver, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr("builtins.input")
    objective = Recorder(svm_loss)
    problem, options = mvela.Problem(svm_space(), objective), {"solver": solver, "seed": 0}
    first = mvela.optimize(problem, 30, log="run", callback=interrupt_after(13), **options)
    rest, again = (mvela.optimize(problem, 30, log="run", **options) for _ in range(2))
    assert (first.stop_reason, rest.stop_reason) == ("interrupted", "budget")
    assert len(objective.calls) == objective.distinct_calls() == 30
    assert rest.history.configs == again.history.configs == objective.calls
    assert again.history.proposers == rest.history.proposers
    assert {path.name for path in tmp_path.iterdir()} <= {"run", "run.lock"}


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.parametrize("workers", [1, 2])
def test_a_killed_run_loses_at_most_the_evaluations_in_flight(workers, tmp_path, log):
    calls, rng = tmp_path / "calls", np.random.default_rng(workers)
    calls.touch()
    command, kills = [sys.executable, "-c", JOB, str(workers)], 3

    def called():
        return calls.read_text().splitlines()

    for _ in range(kills):
        goal = len(called()) + rng.integers(3, 15)
        with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as job:
            while len(called()) < goal and job.poll() is None:
                time.sleep(0.002)
            time.sleep(rng.uniform(0, 0.02))
            os.killpg(job.pid, signal.SIGKILL)
        assert job.returncode == -signal.SIGKILL
    subprocess.run(command, cwd=tmp_path, check=True)
    kept = [json.dumps(config) for config in mvela.read_trials(log).configs]
    assert len(kept) == 150 <= len(called()) <= 150 + kills * workers
    assert all(called().count(config) == 1 for config in kept)


def test_a_log_cut_at_any_byte_keeps_its_whole_lines(log):
    full = mvela.optimize(svm_problem(), 3, solver="random", log=log).history
    content = log.read_bytes()
    for end in range(content.index(b"\n"), len(content), 7):
        log.write_bytes(content[:end])
        whole = content[: end + 1].count(b"\n") - 1
        resumed = mvela.optimize(svm_problem(), 3, solver="random", log=log).history
        assert resumed.configs[:whole] == full.configs[:whole]
        assert mvela.read_trials(log).configs == resumed.configs


@pytest.mark.parametrize("seed", range(6))
def test_reading_a_log_gives_the_history_with_its_space_and_direction(seed, log):
    def objective(config):
        return 1 / (len(repr(config)) % 3)

    problem = mvela.Problem(random_space(seed), objective, maximize=True)
    history = mvela.optimize(problem, 20, solver="random", seed=seed, log=log).history
    read = mvela.read_trials(log)
    assert (read.configs, read.errors, read.maximize) == (history.configs, history.errors, True)
    np.testing.assert_array_equal([read.values, read.seconds], [history.values, history.seconds])
    assert read.space == problem.space


def test_choices_of_any_type_come_back_as_they_were_declared(log):
    def space():
        def made_anew():
            pass

        choices = [(64, 32), None, made_anew, "3", 3, "ü\n"]
        result = cs.ConfigurationSpace({"c": choices, "x": (0, 1)})
        result.add(cs.InCondition(result["x"], result["c"], [(64, 32), made_anew]))
        return result

    first = mvela.optimize(mvela.Problem(space(), len), 8, log=log).history
    again = mvela.optimize(mvela.Problem(space(), len), 9, log=log)
    np.testing.assert_array_equal(again.history.masked, first.masked)
    assert len(mvela.read_trials(log)) == 8


def test_a_warm_start_from_the_log_itself_is_not_counted_twice(log):
    mvela.optimize(svm_problem(), 5, log=log)
    result = mvela.optimize(svm_problem(), 8, warm_start=mvela.read_trials(log), log=log)
    assert len(result.history) == 8


def test_ask_and_tell_continue_a_log(log):
    optimizer = mvela.Optimizer(svm_space(), 3, log=log)
    told, _ = optimizer.ask(), optimizer.ask()
    optimizer.tell(told, 1.5, seconds=np.float32(2))
    resumed = mvela.Optimizer(svm_space(), 3, log=log)
    assert resumed.history.configs == [told.config]
    assert len(list(iter(resumed.ask, None))) == 2


def test_a_second_job_on_one_log_is_refused(log):
    def second_job(trial, value):
        with pytest.raises(ValueError, match="Another run is writing"):
            mvela.optimize(svm_problem(), 5, log=log)

    assert len(mvela.optimize(svm_problem(), 1, log=log, callback=second_job).history) == 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"maximize": false', '"maximize": true', "has maximize=True"),
        ('"name": "svm"', '"name": "other"', "with name='other'"),
        ('"upper": 5', '"upper": 6', "is of another space, which differs in 'degree'"),
        ('"mvela_run_log": 1', '"mvela_run_log": 99', "from a newer mvela"),
        ('{"mvela_run_log"', "x,y", "is not a run log"),
        ('{"config"', '"config"', "line 2 is damaged"),
    ],
)
def test_a_log_that_does_not_fit_is_refused_and_left_as_it_is(old, new, cause, log):
    content = STORED.read_text().replace(old, new, 1)
    log.write_text(content)
    with pytest.raises(ValueError, match=cause):
        mvela.optimize(mvela.Problem(svm_space(), svm_loss, name="svm"), 30, log=log)
    assert log.read_text() == content


def test_a_log_of_format_1_is_read_analysed_and_continued(log):
    shutil.copy(STORED, log)
    stored = mvela.read_trials(log)
    assert (len(stored), stored.failed.sum()) == (24, 1)
    assert stored.values[1:].tolist() == list(map(svm_loss, stored.configs[1:]))
    assert "mvela run log" in CliRunner().invoke(main, ["analyze", str(log)]).output
    problem = mvela.Problem(svm_space(), svm_loss, name="svm")
    assert mvela.optimize(problem, 26, log=log).history.configs[:24] == stored.configs


def near_zero(config):
    return config["x"]


def above_995(config):
    return 995 + config["x"]


LINE = cs.ConfigurationSpace({"x": (0.0, 1.0)})


@pytest.mark.parametrize(
    ("then", "now", "cause"),
    [
        ((near_zero, None), (above_995, "v2"), "name=None, not 'v2'"),
        ((near_zero, "v1"), (near_zero, None), "name='v1', not None"),
        ((near_zero, None), (above_995, None), "function .*near_zero, not of .*above_995"),
        ((partial(near_zero), None), (partial(above_995), None), "near_zero"),
    ],
)
def test_a_log_of_another_objective_is_refused(then, now, cause, log):
    mvela.optimize(mvela.Problem(LINE, then[0], name=then[1]), 2, log=log)
    with pytest.raises(ValueError, match=cause):
        mvela.optimize(mvela.Problem(LINE, now[0], name=now[1]), 3, log=log)


def test_a_named_problem_may_rename_its_function(log):
    for objective in (near_zero, lambda config: config["x"]):
        result = mvela.optimize(mvela.Problem(LINE, objective, name="same"), 2, log=log)
    assert len(result.history) == 2


def test_a_write_that_fails_halfway_stops_the_run_and_loses_nothing(log, monkeypatch):
    real, writes = os.fsync, iter(range(99))

    def full_once(descriptor):
        if next(writes) == 4:
            os.truncate(descriptor, os.fstat(descriptor).st_size - 40)
            raise OSError(errno.ENOSPC, "No space left on device")
        real(descriptor)

    monkeypatch.setattr(os, "fsync", full_once)
    with pytest.raises(OSError, match=r"Cannot write the log .*No space left") as caught:
        mvela.optimize(mvela.Problem(LINE, near_zero), 9, log=log)
    assert mvela.read_trials(log).configs == caught.value.history.configs
    assert len(caught.value.history) == 3


@pytest.mark.parametrize("change", ["move", "delete the folder", "replace"])
def test_a_log_that_is_moved_is_written_again_and_another_file_left_alone(change, tmp_path):
    log = tmp_path / "logs" / "run.jsonl"

    def meddle(trial, value):
        if trial.id == 2 and change == "move":
            log.rename(tmp_path / "moved.jsonl")
        elif trial.id == 2 and change == "replace":
            log.write_text("notes")
        elif trial.id == 2:
            shutil.rmtree(log.parent)

    run = partial(mvela.optimize, mvela.Problem(LINE, near_zero), 6, log=log, callback=meddle)
    if change == "replace":
        with pytest.raises(ValueError, match="has changed the log") as caught:
            run()
        assert (log.read_text(), len(caught.value.history)) == ("notes", 4)
    else:
        assert run().history.configs == mvela.read_trials(log).configs


def test_of_two_optimizers_on_one_log_only_the_newer_goes_on(log):
    older = mvela.Optimizer(LINE, 4, log=log, seed=0)
    older.tell(older.ask(), 1.0)
    newer = mvela.Optimizer(LINE, 4, log=log, seed=0)
    with pytest.raises(ValueError, match="Another run is writing"):
        older.ask()
    while trial := newer.ask():
        newer.tell(trial, 2.0)
    with pytest.raises(ValueError, match="Another run has written"):
        older.ask()
    assert mvela.read_trials(log).values.tolist() == [1, 2, 2, 2]


def test_a_link_to_a_log_shares_its_lock(log, tmp_path):
    (link := tmp_path / "link.jsonl").symlink_to(log)

    def second_job(trial, value):
        mvela.Optimizer(LINE, log=link)

    with pytest.raises(ValueError, match="Another run is writing"):
        mvela.optimize(mvela.Problem(LINE, near_zero), 2, log=log, callback=second_job)
    assert len(mvela.optimize(mvela.Problem(LINE, near_zero), 3, log=link).history) == 3
    assert link.is_symlink()


def test_the_log_has_the_warm_start_too_whether_or_not_it_is_passed_again(log):
    problem = mvela.Problem(LINE, near_zero)
    start = mvela.Sample.from_records(LINE, [{"x": 0.0}, {"x": 0.5}], [0.0, 0.5])
    for budget, given in ((2, start), (3, start), (4, None), (5, "the log")):
        given = mvela.read_trials(log) if given == "the log" else given
        result = mvela.optimize(problem, budget, solver="random", log=log, warm_start=given)
        assert (result.warm_start_size, len(result.history)) == (2, 2 + budget)
        assert mvela.read_trials(log).configs == result.history.configs


def edited(body):
    """The function `loss` of a notebook whose cell was changed and run again."""
    namespace = {"__name__": "notebook", "calls": [], "random": np.random.default_rng(0).random}
    exec(f"def part(x): return {body}", namespace)
    exec("def loss(config): calls.append(config); return part(config['x'])", namespace)
    return mvela.Problem(LINE, namespace["loss"]), namespace["calls"]


@pytest.mark.parametrize(("body", "checks"), [("x", 0), ("abs(x)", 1), ("x + random()", 2)])
def test_an_edit_is_checked_once_and_passes_unless_it_changes_the_values(body, checks, log):
    mvela.optimize(edited("x")[0], 3, solver="random", log=log)
    problem, calls = edited(body)
    for budget in (4, 5):
        assert len(mvela.optimize(problem, budget, solver="random", log=log).history) == budget
    assert len(calls) == 2 + checks


@pytest.mark.parametrize("workers", [None, 1])
def test_an_edit_that_changes_the_values_is_refused(workers, log):
    before = mvela.optimize(edited("x")[0], 3, solver="random", log=log).history
    with pytest.raises(ValueError, match="has been edited, and it now gives 99"):
        mvela.optimize(edited("995 + x")[0], 3, solver="random", log=log, workers=workers)
    assert mvela.read_trials(log).values.tolist() == before.values.tolist()
    assert len(mvela.optimize(edited("x")[0], 4, solver="random", log=log).history) == 4
