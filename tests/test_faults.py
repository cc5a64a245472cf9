"""One job meets each kind of fault in turn, at a random moment, and is resumed after each."""

import multiprocessing
import os
import signal
import sys
import time
from collections import Counter
from contextlib import suppress

import numpy as np
import psutil
import pytest
from distributed import LocalCluster

import mvela
from mvela.core.log_format import parse_log
from mvela.core.trials import is_set_aside
from tests import faults

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and prlimit")
SEED = int(os.environ.get("MVELA_FAULT_SEED", 0))


@pytest.fixture(scope="module")
def scheduler():
    with LocalCluster(
        n_workers=1, threads_per_worker=2, dashboard_address="127.0.0.1:0"
    ) as cluster:
        yield cluster.scheduler_address


def wait_until(condition, what):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, f"Still waiting for {what}."
        time.sleep(0.02)


def processes_of(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            line = " ".join(process.cmdline())
            is_marked = process.environ().get("MVELA_TEST_JOB") == str(folder)
            if is_marked or f"{folder}/train.sh" in line:
                found.append(line)
    return found


class Job:
    def __init__(self, kind, folder, options):
        self.kind, self.folder, self.options = kind, folder, options
        self.is_study = kind is faults.as_a_study
        (folder / "finished").mkdir()
        (folder / "train.sh").write_text(faults.SCRIPT)
        faults.SPACE.to_json(folder / "space.json")
        self._context = multiprocessing.get_context("forkserver")  # which imports only once
        self._context.set_forkserver_preload(["mvela.optimizer.run", "mvela.study"])

    def start(self, **more):
        self._report, sender = self._context.Pipe(duplex=False)
        arguments = self.kind, self.folder, self.options | more, sender
        self.process = self._context.Process(target=faults.job, args=arguments)
        self.process.start()
        sender.close()

    def end(self):
        """Wait for the job and all that it started, and return what it said."""
        wait_until(lambda: not self.process.is_alive(), "the job to end")
        wait_until(lambda: not processes_of(self.folder), "its processes to end")
        with self._report, suppress(EOFError):
            return self._report.recv()

    def finished(self):
        """How often the script has run to its end with each value."""
        return Counter(float(path.name.split()[0]) for path in self.folder.glob("finished/*"))

    def kept(self):
        if not self.is_study:
            sample = mvela.read_trials(self.folder / "run.jsonl")
            return set(sample.values[~sample.failed].tolist())
        store = mvela.study.store.Store(self.folder / "results")
        rows = store.read(["values", "error"]).to_pylist()
        return {x for row in rows if not row["error"] for x in row["values"] if not np.isnan(x)}


@pytest.mark.parametrize("where", ["alone", "workers", "cluster"])
@pytest.mark.parametrize(
    "kind", [faults.through_the_api, faults.through_the_command, faults.as_a_study]
)
def test_no_fault_loses_or_repeats_finished_work_or_leaves_a_process(
    kind, where, tmp_path, request
):
    import resource

    options = {"workers": 2} if where == "workers" else {}
    if where == "cluster":
        options = {"cluster": request.getfixturevalue("scheduler")}
    job, rng = Job(kind, tmp_path, options), np.random.default_rng([SEED, len(request.node.name)])
    in_flight = (1 if where == "alone" else 2) * (faults.TASK_BUDGET if job.is_study else 1)
    # Only an objective on a worker process can be ended from outside; on Dask that takes a timeout.
    can_be_ended = kind is faults.through_the_command or where == "workers"
    can_be_ended |= job.is_study and where == "alone"

    for fault in rng.permutation(["SIGTERM", "SIGHUP", "SIGKILL", "full disk", "outage"]):
        kept, before = job.kept() if any(job.finished()) else set(), job.finished()
        goal = before.total() + in_flight + rng.integers(2, 6)
        job.start()
        wait_until(lambda goal=goal: job.finished().total() >= goal, "some trials")
        time.sleep(rng.uniform(0, 0.03))
        if fault == "full disk":
            limit = 200 if job.is_study else (tmp_path / "run.jsonl").stat().st_size + 100
            resource.prlimit(job.process.pid, resource.RLIMIT_FSIZE, (limit, limit))
            assert "Cannot write" in (said := job.end()) and "File too large" in said
        elif fault == "outage":
            (tmp_path / "outage").touch()
            assert "fail" in (said := job.end()) and ("outage" in said or job.is_study)
            (tmp_path / "outage").unlink()
        else:
            if can_be_ended:
                (tmp_path / "hang").touch()
                wait_until(lambda: not (tmp_path / "hang").exists(), "a trial to hang")
            os.kill(job.process.pid, getattr(signal, fault))
            job.end()
        new = job.finished() - before
        assert kept <= job.kept()
        assert not kept & set(new), f"work was repeated before the {fault}"
        # A cluster also finishes the tasks that were waiting in its queue.
        most_lost = in_flight * (3 if job.is_study and where == "cluster" else 2)
        if fault == "outage" and not job.is_study:
            most_lost = 0
        assert len(set(new) - job.kept()) <= most_lost, f"the {fault} lost finished work"

    kept, before = job.kept(), job.finished()
    budget = len(kept) + 6
    if job.is_study:  # each task with a time-out starts a process, so leave only one of them
        job.start(tasks=24)
        job.end()
    (tmp_path / "hang").touch()
    job.start(trial_timeout=3, **({"tasks": 25} if job.is_study else {"budget": budget}))
    assert "took over the 3 s" in job.end() or job.is_study
    # If the hung trial is the last to end, one that has worked is repeated to rule out an outage.
    assert len(kept & set(job.finished() - before)) <= 1
    assert set(job.finished() - before) <= job.kept()
    if job.is_study:
        status = mvela.study.status(faults.study(tmp_path, 25))
        assert (status.done, status.failed_trials) == (25, 1)
        assert "took over the 3 s" in status.commonest_trial_error
    else:
        trials = parse_log((tmp_path / "run.jsonl").read_bytes()).trials
        assert Counter(t.state for t in trials if not is_set_aside(t)) == {
            "finished": budget - 1,
            "failed": 1,
        }
