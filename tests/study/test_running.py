import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster

import mvela
from mvela.study import Study, collect, run, status
from tests.study.helpers import OWN, RECIPE, ROOT, assert_same_results, svm_study

SLOW = f"""
solvers = ["random", "pymoo"]
budgets = 12
seeds = 8
recipes.quick = {{ sets = ["ela_distr"], design_share = 0.5 }}
problems = {{ source = "{OWN}:svm", shift = [0, 1], pause = 0.003 }}
"""


def slow_study(folder):
    (folder / "study.toml").write_text(SLOW)
    return folder / "study.toml"


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    file = slow_study(tmp_path_factory.mktemp("undisturbed"))
    assert run(file, workers=1).done == 48
    return file


def stored_tasks(study):
    return pq.read_table(study.folder / "tasks")["task"].to_pylist()


def test_shards_in_any_order_give_the_results_of_one_worker(undisturbed, tmp_path):
    file = slow_study(tmp_path)
    assert [run(file, workers=2, shard=shard).done for shard in ("2/2", "1/2")] == [24, 24]
    assert_same_results(file, undisturbed)
    assert len(stored_tasks(Study.load(file))) == 48


def test_a_study_killed_at_random_moments_resumes_to_the_same_results(undisturbed, tmp_path):
    file, rng, counts = slow_study(tmp_path), random.Random(0), [0]
    command = [sys.executable, "-m", "mvela", "study", "run", file, "--workers", "2"]
    for _ in range(3):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=ROOT, start_new_session=True, **quiet) as process:
            while status(file).done == counts[-1]:
                assert process.poll() is None
                time.sleep(0.02)
            time.sleep(rng.uniform(0, 0.05))
            os.killpg(process.pid, signal.SIGKILL)
        counts.append(status(file).done)
    assert counts[-1] < run(file, workers=1).done == 48
    assert_same_results(file, undisturbed)


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_results(undisturbed, tmp_path):
    file = slow_study(tmp_path)
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster) as client:
        doomed = list(client.run(os.getpid).values())[:1]
        victim = doomed[0]

        def kill_one(now):
            if now.done >= 5 and doomed:
                os.kill(doomed.pop(), signal.SIGKILL)

        found = run(file, cluster=cluster.scheduler_address, on_progress=kill_one)
        assert victim not in client.run(os.getpid).values()
    assert (found.done, found.failed) == (48, {})
    assert_same_results(file, undisturbed)


def test_only_new_work_runs_and_recipes_share_their_design(tmp_path):
    log = tmp_path / "calls"
    problems = {"source": f"{OWN}:counted", "log": str(log)}
    recipes = {"target": RECIPE, "onehot": RECIPE | {"encoding": "onehot"}}
    settings = {"problems": problems, "recipes": recipes, "seeds": 1, "solvers": ["random"]}
    run(svm_study(tmp_path, **settings), workers=1)
    assert len(log.read_text()) == 12 + 6
    grown = svm_study(tmp_path, **settings | {"seeds": 2, "solvers": ["pymoo", "random"]})
    before = status(grown)
    assert (before.done, before.tasks) == (3, 8)
    assert before.seconds_left > 0
    assert run(grown, workers=1).versions[0]["mvela"] == mvela.__version__
    assert len(log.read_text()) == 2 * (12 + 12 + 6)
    assert len(collect(svm_study(tmp_path, **settings)).runs) == 1


def test_failures_and_crashes_are_recorded_stop_nothing_and_are_tried_again(tmp_path):
    mended = tmp_path / "mended"
    unsound = {"source": f"{OWN}:unsound", "how": ["raises", "crashes"], "unless": str(mended)}
    problems = [unsound, {"source": f"{OWN}:svm"}]
    study = svm_study(tmp_path, problems=problems, solvers="random", seeds=1)
    found = run(study, workers=2)
    assert found.done == 1
    errors = dict(sorted(found.failed.items())).values()
    assert [("worker was lost" in e, "out of memory" in e) for e in errors] == [(1, 0), (0, 1)]
    paid_for = collect(study).trace(next(iter(study.seeds)).name, "random")
    assert paid_for["error"].str.contains("out of memory").sum() == 12
    mended.touch()
    assert (run(study, workers=1).done, status(study).failed) == (3, {})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"recipes": {"mine": RECIPE | {"method": "lhs"}}}, "method = 'sobol', not 'lhs'"),
        ({"solvers": [{"solver": "random", "design": 4}]}, "solver random contradicts"),
        ({}, "minimize over"),
    ],
)
def test_a_definition_that_contradicts_the_results_is_refused(
    change, message, tmp_path, monkeypatch
):
    settings = {"problems": {"source": f"{OWN}:configurable"}, "recipes": {"mine": RECIPE}}
    first = svm_study(tmp_path, **settings)
    mvela.study.store.Store(tmp_path).record(first.definitions)
    if not change:
        monkeypatch.setenv("STUDY_MAXIMIZES", "1")
    for action in (run, status, collect):
        with pytest.raises(ValueError, match=message):
            action(svm_study(tmp_path, **settings | change))


def test_a_damaged_file_is_named_and_a_newer_format_is_refused(undisturbed, tmp_path):
    shutil.copytree(undisturbed.parent, tmp_path, dirs_exist_ok=True)
    (tmp_path / "study.results/tasks/cut.parquet").write_bytes(b"PAR1")
    with pytest.raises(ValueError, match=r"damaged; remove it.*cut\.parquet"):
        status(tmp_path / "study.toml")
    newer = json.dumps({"format_version": 99, "meanings": {}})
    (tmp_path / "study.results/definitions/newer.json").write_text(newer)
    with pytest.raises(ValueError, match="newer mvela"):
        status(tmp_path / "study.toml")


@pytest.mark.parametrize("shard", ["0/4", "5/4", "3"])
def test_a_bad_shard_is_refused(shard, tmp_path):
    with pytest.raises(ValueError, match="counted from 1"):
        status(svm_study(tmp_path), shard=shard)
