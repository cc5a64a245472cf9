import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import mvela
from mvela.cli import main
from mvela.solvers import teams
from mvela.study import algorithms
from tests.study.helpers import OWN, RECIPE, svm_study


def test_an_outage_fails_its_tasks_and_failed_trials_are_counted(tmp_path):
    mended = tmp_path / "mended"
    problems = {"source": f"{OWN}:down_after", "calls": 6, "unless": str(mended)}
    study = svm_study(
        tmp_path, problems=problems, solvers="random", recipes={"r": RECIPE}, budgets=40, seeds=1
    )
    status = mvela.study.run(study, workers=1)
    assert (status.done, len(status.failed)) == (0, 2)
    assert all("failed too, with" in error for error in status.failed.values())

    mended.touch()
    status = mvela.study.run(study, workers=1)
    results = mvela.study.collect(study)
    [problem] = results.problems.index
    failed = sum(results.sample(problem, name).failed.sum() for name in ("random", "r"))
    assert (status.done, status.failed_trials) == (2, failed)
    sentence = f"{failed} trials failed in these tasks, most with: KeyError: 'typo'"
    report = mvela.report_study(results)
    assert sentence in repr(report)
    assert f"{failed} trials failed" in report.save().read_text("utf-8")


def test_results_of_a_solver_that_has_changed_open_but_are_not_added_to(tmp_path, monkeypatch):
    mvela.study.run(svm_study(tmp_path, seeds=1), workers=1)
    monkeypatch.setitem(teams.REVISIONS, "pymoo", 99)
    monkeypatch.setattr(algorithms, "present_versions", algorithms.present_versions.__wrapped__)
    with pytest.raises(ValueError, match="another version of pymoo"):
        mvela.study.run(svm_study(tmp_path, seeds=2), workers=1)
    assert len(mvela.study.collect(svm_study(tmp_path, seeds=2)).runs) == 4
    renamed = ["random", {"name": "new", "solver": "pymoo"}]
    assert mvela.study.run(svm_study(tmp_path, seeds=2, solvers=renamed), workers=1).done == 8


@pytest.mark.parametrize(
    ("solver", "changes", "changed"),
    [
        ("random", {"numpy": "1.0", "optuna": "3.0"}, None),
        ("gp+optuna", {"optuna": "3.0"}, "optuna"),
        ("auto", {"revision of smac": "1"}, "smac"),
    ],
)
def test_only_a_change_to_the_solver_itself_counts(solver, changes, changed):
    stored = json.dumps(json.loads(algorithms.present_versions()) | changes)
    assert algorithms.changed_solver([solver], stored) == changed


def test_a_report_after_a_run_keeps_to_its_workers(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "study-1", tmp_path, dirs_exist_ok=True)
    real, jobs = mvela.report_study, []

    def report_study(file, n_jobs, **options):
        jobs.append(n_jobs)
        return real(file, n_jobs=n_jobs, **options)

    monkeypatch.setattr(mvela, "report_study", report_study, raising=False)
    line = ["study", "run", str(tmp_path / "study.toml"), "--workers", "1", "--report"]
    assert (CliRunner().invoke(main, line).exit_code, jobs) == (0, [1])
