import json

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import mvela
from mvela.cli import main
from mvela.study import collect
from mvela.study.execution import failure
from mvela.study.store import Store
from tests.spaces import svm_loss, svm_problem
from tests.study.helpers import OWN, RECIPE, ROOT, svm_study

FILE = f"""
solvers = ["random", "pymoo", {{ name = "=<b>late</b>", solver = "random", design = 5 }}]
budgets = ["4 D"]
seeds = 2
reference = 200
recipes.quick = {{ sets = ["ela_distr", "nbc"], design_share = 0.5 }}

[[problems]]
source = "{OWN}:svm"
shift = [0, 1]
maximize = [true, false]
"""


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "svm.toml"
    path.write_text(FILE)
    assert "36 of 36 tasks done" in invoke("study", "run", path, "--workers", 1).output
    return path


@pytest.fixture
def by_hand(tmp_path):
    """One problem whose 1 % quantile is 0, whose best is 0, and whose random median is 8."""
    study = svm_study(tmp_path, problems={"source": f"{OWN}:svm"}, budgets=4, recipes={"r": RECIPE})
    values = {
        ("pymoo", 0): [4, 0, 0, 0],
        ("pymoo", 1): [np.nan, 6, 2, 3],
        ("random", 0): [8, 8, 9, 8],
        ("random", 1): [8, 9, 8, 4],
        ("r", 0): [8, 1],
        ("r", 1): [8, 7],
    }
    about = {"dimension": 6, "evaluations": 4, "maximize": False, "seconds": 1}
    about |= {"feature_names": ["f"], "feature_values": [0.5]}
    Store(tmp_path).add(
        [
            failure(task, None) | about | {"values": values[task.name, task.seed]}
            for job in study.jobs()
            for task in job
        ]
    )
    return collect(study)


@pytest.mark.parametrize(
    ("measure", "costs", "charged"),
    [
        ("ert", [800, 6], [[802, 8]] * 2),
        ("capped_run_length", [800, 3], [[802, 5]] * 2),
        ("regret", [6 / 8, 1 / 8], [[1 / 8, 1 / 16], [7 / 8, 3 / 8]]),
    ],
)
def test_measures_and_the_charge_for_the_design_by_hand(by_hand, measure, costs, charged):
    cases = by_hand.cases("r", measure)
    assert cases.costs.to_numpy().tolist() == [costs] * 2
    assert cases.charged.to_numpy().tolist() == charged


def test_a_stored_run_is_the_run_that_optimize_makes(file):
    results = collect(file)
    [task] = next(job for job in results.study.jobs() if job[0].name == "pymoo")
    direct = mvela.optimize(task.problem.build(), 24, solver="pymoo", seed=task.random_seed)
    pd.testing.assert_frame_equal(
        results.trace(task.problem.name, "pymoo").drop(columns=["seconds", "error"]),
        direct.history.to_frame().drop(columns=["seconds", "error"]),
        check_dtype=False,
    )
    assert results.sample(task.problem.name, "pymoo").configs == direct.history.configs
    first = results.runs.query("solver == 'pymoo'").iloc[0]
    assert (first["maximize"], first["best_value"]) == (True, direct.best_value)
    assert results.runs["regret"].between(0, 1).all()


def test_the_report_has_its_tables_and_plots_and_keeps_text_as_text(file, tmp_path):
    printed = invoke("study", "report", file, "--measure", "ert", "--output", tmp_path).stdout
    assert "best per scenario" in printed
    page = (tmp_path / "report.html").read_text()
    assert page.count("<img") == len(list(tmp_path.glob("*.svg"))) == 4
    assert "&lt;b&gt;late" in page
    assert "<b>late" not in page
    assert pd.read_csv(tmp_path / "solvers.csv")["solver"].iloc[-1] == "'=<b>late</b>"
    assert set(pd.read_csv(tmp_path / "validation.csv")["held_out"]) == {"problem", "dataset"}
    scenarios = pd.read_csv(tmp_path / "scenarios.csv").iloc[-1]
    assert scenarios["virtual_best"] == pytest.approx(collect(file).costs("ert").min(axis=1).mean())


def test_a_run_can_end_in_its_report(file):
    assert "best per scenario" in invoke("study", "run", file, "--report").stdout
    assert file.with_name("svm.results").joinpath("report/validation.csv").exists()


def test_a_changed_value_or_a_missing_column_is_noticed(by_hand):
    [path] = by_hand.study.folder.glob("tasks/*.parquet")
    table, content = pq.read_table(path), bytearray(path.read_bytes())
    columns = pq.read_metadata(path).row_group(0).to_dict()["columns"]
    [values] = [column for column in columns if column["path_in_schema"].startswith("values.")]
    content[values["data_page_offset"] - 4] ^= 1  # in the last of the distinct values
    path.write_bytes(content)
    with pytest.raises(ValueError, match=f"damaged.*{path.name}.*checksum"):
        collect(by_hand.study)
    pq.write_table(table.drop_columns("seconds"), path)
    with pytest.raises(ValueError, match="lacks the columns seconds"):
        collect(by_hand.study)


def test_a_virtual_best_that_is_luck_does_not_hold_across_seeds(tmp_path):
    study = svm_study(tmp_path, problems={"source": f"{OWN}:svm", "shift": list(range(200))})
    rng, about = np.random.default_rng(0), {"evaluations": 12, "maximize": False, "seconds": 1}
    tasks = [task for job in study.jobs() for task in job]
    rows = [failure(t, None) | about | {"values": rng.random(12)} for t in tasks]
    Store(tmp_path).add(rows)
    table = mvela.report_study(study).tables["scenarios"].iloc[-1]
    assert table["virtual_best"] < 0.75 * table["random"]
    assert table["virtual_best_across_seeds"] == pytest.approx(table["random"], rel=0.15)


def test_a_trained_selector_drives_auto(file, tmp_path):
    assert "among random, pymoo" in invoke("train", file, "-o", tmp_path / "mine.npz").output
    selector = mvela.Selector.load(tmp_path / "mine.npz")
    [decision] = mvela.optimize(svm_problem(), 30, selector=selector, seed=0).decisions
    assert (decision.evaluations, set(decision.scores)) == (15, {"random", "pymoo"})
    assert "exists" in invoke("train", file, "-o", tmp_path / "mine.npz").output


def test_status_as_json_and_a_report_before_any_run(file, tmp_path):
    assert json.loads(invoke("study", "status", file, "--json").output)["done"] == 36
    (tmp_path / "new.toml").write_text(FILE)
    assert "0 of 36 tasks" in invoke("study", "status", tmp_path / "new.toml").output
    assert "run it first" in invoke("study", "report", tmp_path / "new.toml").output


def test_solvers_continue_one_history_and_train_a_selector_for_checkpoints(tmp_path):
    log, recipe = tmp_path / "calls", {"opening": "gp", "checkpoints": [0.5], "sets": "mixed"}
    study = svm_study(
        tmp_path,
        problems=[{"source": f"{OWN}:counted", "log": str(log)}, {"source": f"{OWN}:svm"}],
        solvers=["random", "gp+random"],
        histories=["gp", "random"],
        budgets=30,
        recipes={"loop": recipe},
    )
    assert mvela.study.run(study, workers=1).done == len(study) == 12
    assert len(log.read_text()) == 2 * (15 + 15 + 15)
    results, problem = collect(study), next(iter(study.seeds)).name
    history, first, second = (results.sample(problem, n) for n in ("loop", "random", "gp+random"))
    assert history.configs == first.configs[:15] == second.configs[:15]
    assert {results.sample(problem, "loop", seed).proposers[0] for seed in (0, 1)} == {
        "gp",
        "random",
    }

    cases = results.cases("loop")
    assert cases.features["run.budget_left"].tolist() == [8] * 4 + [15] * 4
    assert (
        cases.costs[results.runs["solver"].iloc[0]].iloc[[0, 4]].tolist()
        == results.regrets([23, 30])[0].tolist()
    )
    selector = mvela.study.train(results)
    decisions = mvela.optimize(svm_problem(), 30, selector=selector, seed=0).decisions
    assert [decision.evaluations for decision in decisions] == [0, 15]


def test_a_folder_of_format_version_1_opens_whole():
    stored = ROOT / "tests/stored/study-1/study.toml"
    results = collect(stored)
    assert mvela.study.status(stored).done == 3
    assert results.runs["best_value"].tolist() == pytest.approx([92.6336247, 92.0452557])
    assert results.features("quick").iloc[0, 0] == pytest.approx(-0.3720031)
    trials = results.sample(results.runs["problem"].iloc[0], "pymoo")
    objective = mvela.benchmarks.bbob_conditional(1, 4).objective
    assert trials.values == pytest.approx(list(map(objective, trials.configs)))


def test_a_folder_and_a_log_of_format_version_2_open_whole():
    results = collect(ROOT / "tests/stored/study-2/study.toml")
    stored = results.sample(results.problems.index[0], "even")
    for trials in (stored.trials, mvela.read_trials(ROOT / "tests/stored/run-log-2.jsonl").trials):
        assert len(trials) == 6
        for trial in trials:
            expected = {"loss": svm_loss(trial.config), "parameters": len(trial.config)}
            assert trial.metrics == pytest.approx(expected)
