"""Sources that the tools themselves write here, and the layouts of other trackers' exports."""

import json
import shutil
import sqlite3
import warnings
from contextlib import closing

import ConfigSpace as cs
import numpy as np
import optuna
import pandas as pd
import pytest
from click.testing import CliRunner
from optuna.storages.journal import JournalFileBackend, JournalStorage

import mvela
from mvela.cli import main


def objective(trial):
    x = trial.suggest_int("x", *((20, 100) if trial.number < 15 else (30, 120)))
    trial.suggest_int("width", 16, 64, step=16)
    trial.suggest_float("dropout", 0.0, 0.5, step=0.1)
    trial.suggest_int("steps", 0, 5000, step=5)
    if trial.suggest_categorical("penalty", [None, "l1"]):
        trial.suggest_float("alpha", 1e-4, 1, log=True)
    if trial.number % 10 == 3:
        trial.report(-1000, 0)
        raise optuna.TrialPruned
    return np.nan if trial.number % 10 == 7 else -x


def run_study(storage=None, name="first"):
    sampler = optuna.samplers.RandomSampler(0)
    study = optuna.create_study(storage=storage, study_name=name, sampler=sampler)
    study.optimize(objective, 30)
    study.ask()
    return study


@pytest.fixture(params=["object", "database", "journal"])
def stored(request, tmp_path):
    """A storage for new studies, and a function from such a study to what a user would read."""
    path = tmp_path / "studies"
    if request.param == "object":
        yield None, lambda study: study
    elif request.param == "journal":
        yield JournalStorage(JournalFileBackend(str(path))), lambda _: path
    else:
        storage = optuna.storages.RDBStorage(f"sqlite:///{path}")
        yield storage, lambda _: path
        storage.engine.dispose()


def test_an_optuna_study_in_each_storage(stored, tmp_path):
    study = run_study(stored[0])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    sample = mvela.read_trials(stored[1](study))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before

    kept = [trial for trial in study.trials if trial.state.name in ("COMPLETE", "FAIL")]
    assert sample.configs == [pytest.approx(trial.params) for trial in kept]
    assert (sample.left_out, sample.failed.sum()) == ({"pruned": 3, "running": 1}, 3)
    assert (sample.maximize, np.nanmin(sample.values)) == (False, study.best_value)
    space, notes = sample.space, " ".join(sample.source.notes)
    assert (space["x"].lower, space["x"].upper) == (20, 120)
    assert list(space["width"].sequence) == [16, 32, 48, 64]
    assert list(space["dropout"].sequence) == [0, 0.1, 0.2, 0.3, 0.4, 0.5]
    assert space.conditions == [cs.EqualsCondition(space["alpha"], space["penalty"], "l1")]
    for note in ("range of 'x' changed", "step 5 of 'steps' was dropped", "survived"):
        assert note in notes
    with pytest.raises(ValueError, match="direction is to minimise 'value', not to maximise"):
        mvela.read_trials(stored[1](study), maximize=True)


def test_one_of_several_objectives_or_studies_must_be_named(stored):
    storage, source = stored
    study = optuna.create_study(
        storage=storage, study_name="a", directions=["minimize", "maximize"]
    )
    study.optimize(lambda trial: (trial.suggest_float("x", 0, 1), trial.number), 3)
    with pytest.raises(ValueError, match=r"name the objective.*'values_0', 'values_1'"):
        mvela.read_trials(source(study))
    with warnings.catch_warnings(action="ignore"):
        study.set_metric_names(["loss", "speed"])
    if storage:
        optuna.create_study(storage=storage, study_name="b")
        with pytest.raises(ValueError, match=r"name the study.*'a', 'b'"):
            mvela.read_trials(source(study))
    sample = mvela.read_trials(source(study), objective="speed", study="a")
    assert (sample.maximize, sample.values.tolist()) == (True, [0, 1, 2])
    assert sample.trials[2].metrics == {"loss": study.trials[2].values[0], "speed": 2}


@pytest.mark.filterwarnings("ignore:.*constraints_func")
@pytest.mark.parametrize("way", ["constraints_func", "set_constraint"])
def test_the_best_trial_is_feasible_as_in_optuna(way, stored):
    if way == "set_constraint" and not hasattr(optuna.Trial, way):
        pytest.skip("It came with Optuna 5.")

    def too_small(trial):
        return [-1, 4 - trial.params["x"]]

    def constrained(trial):
        x = trial.suggest_float("x", 0, 10)
        for index, excess in enumerate(too_small(trial) if way == "set_constraint" else ()):
            trial.set_constraint(str(index), excess)
        return x

    sampler = optuna.samplers.TPESampler(**({way: too_small} if way == "constraints_func" else {}))
    study = optuna.create_study(storage=stored[0], sampler=sampler)
    for x in (1, 6, 4, 3):
        study.enqueue_trial({"x": x})
    study.optimize(constrained, 4)
    sample = mvela.read_trials(stored[1](study))
    assert np.nanmin(sample.values) == study.best_value == 4
    assert [trial.feasible for trial in sample.trials] == [False, True, True, False]
    assert sample.trials[1].metrics == {"constraints:0": -1, "constraints:1": -2}


def test_optunas_attributes_and_curves_are_kept(stored):
    def training(trial):
        x = trial.suggest_int("x", 0, 1000)
        for step, value in [(2, x), (0, np.inf), (1, x + 1)]:
            trial.report(value, step)
        trial.set_user_attr("size", 10 - trial.number)
        trial.set_user_attr("host", {"name": "a"})
        return x

    study = optuna.create_study(storage=stored[0], sampler=optuna.samplers.RandomSampler(0))
    study.optimize(training, 3)
    first = mvela.read_trials(stored[1](study)).trials[0]
    assert first.metrics == {"size": 10, "host": {"name": "a"}}
    assert first.intermediate_values == ((0, np.inf), (1, first.value + 1), (2, first.value))
    by_size = mvela.read_trials(stored[1](study), objective="size", maximize=True)
    assert (by_size.values.tolist(), by_size.trials[0].metrics["value"]) == (
        [10, 9, 8],
        first.value,
    )
    assert by_size.trials[0].intermediate_values == ()
    with pytest.raises(ValueError, match="a higher or a lower 'size' is better"):
        mvela.read_trials(stored[1](study), objective="size")
    with pytest.raises(ValueError, match="no objective 'host'; choose from 'value', 'size'"):
        mvela.read_trials(stored[1](study), objective="host")


@pytest.fixture
def database(tmp_path):
    storage = optuna.storages.RDBStorage(f"sqlite:///{tmp_path}/my study.db")
    study = optuna.create_study(storage=storage, sampler=optuna.samplers.RandomSampler(0))
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), 4)
    storage.engine.dispose()
    return tmp_path / "my study.db"


@pytest.mark.parametrize(
    "address",
    ["sqlite:///{}?timeout=30", "sqlite+pysqlite:///{}", "sqlite:///file:{}?mode=ro&uri=true"],
)
def test_a_database_is_found_by_its_address(address, database):
    assert len(mvela.read_trials(address.format(str(database).replace(" ", "%20")))) == 4
    result = CliRunner().invoke(main, ["analyze", address.format(database)])
    assert (result.exit_code, "4 finished" in result.output) == (0, True), result.output


def test_a_database_with_a_write_ahead_log_is_read_whole_and_left_as_it_is(database, tmp_path):
    def values_read_without_a_trace(path):
        before = {file: file.read_bytes() for file in path.parent.glob("*.db*")}
        values = mvela.read_trials(path).values.tolist()
        assert {file: file.read_bytes() for file in path.parent.glob("*.db*")} == before
        return values

    copy = tmp_path / "copy" / database.name
    copy.parent.mkdir()
    with closing(sqlite3.connect(database, isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode=WAL")
        writer.execute("UPDATE trial_values SET value = trial_id")  # so far only in the log
        assert mvela.read_trials(database).values.tolist() == [1, 2, 3, 4]
        for suffix in ("", "-wal"):
            shutil.copy(f"{database}{suffix}", f"{copy}{suffix}")
    assert values_read_without_a_trace(database) == [1, 2, 3, 4]
    assert values_read_without_a_trace(copy) == [1, 2, 3, 4]


@pytest.mark.parametrize("end", [b"", b"\n \n\n", b'\n{"op_code": 4, "stu'])
def test_a_journal_is_read_whole_however_its_last_line_ends(end, tmp_path):
    path = tmp_path / "journal.log"
    study = optuna.create_study(storage=JournalStorage(JournalFileBackend(str(path))))
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), 3)
    values = [trial.value for trial in study.trials]
    path.write_bytes(path.read_bytes().rstrip() + end)
    assert mvela.read_trials(path).values.tolist() == values


def test_a_study_past_the_limit_is_refused(stored, monkeypatch):
    source = stored[1](run_study(stored[0]))
    monkeypatch.setattr("mvela.readers.runs.MAX_RUNS", 30)
    with pytest.raises(ValueError, match="more than the 30 rows allowed"):
        mvela.read_trials(source)


def test_an_optuna_export_agrees_with_its_study(tmp_path):
    study = run_study()
    study.trials_dataframe().to_csv(tmp_path / "t.csv")
    expected = [pytest.approx(config) for config in mvela.read_trials(study).configs]
    for source in (tmp_path / "t.csv", study.trials_dataframe(multi_index=True)):
        sample = mvela.read_trials(source, maximize=False)
        assert (sample.configs, sample.left_out) == (expected, {"pruned": 3, "running": 1})


def test_a_parameter_that_a_space_lacks_is_not_averaged_away():
    with pytest.raises(ValueError, match="'width' varies in it but is not in the space"):
        mvela.read_trials(run_study(), space=cs.ConfigurationSpace({"x": (0, 200)}))


def test_scikit_learn_keeps_none_apart_from_inactive(tmp_path):
    from sklearn.datasets import load_iris
    from sklearn.model_selection import GridSearchCV
    from sklearn.tree import DecisionTreeClassifier

    grid = [{"splitter": ["best"], "max_depth": [None, 1, 2]}, {"splitter": ["random"]}]
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), grid, cv=2)
    results = search.fit(*load_iris(return_X_y=True)).cv_results_
    pd.DataFrame(results).to_csv(tmp_path / "t.csv")
    for source in (search, results, pd.DataFrame(results), tmp_path / "t.csv"):
        sample = mvela.read_trials(source)
        assert (sample.configs, sample.maximize) == (results["params"], True)
        assert sample.values.tolist() == results["mean_test_score"].tolist()


@pytest.mark.parametrize("layout", ["objects", "lists"])
def test_a_smac_history_in_either_layout(layout, tmp_path):
    from smac.runhistory import RunHistory, StatusType

    space, history = cs.ConfigurationSpace({"x": (0, 9)}), RunHistory()
    for x, cost, seed, budget in [(1, 5, 0, 1), (2, -1, 0, 9), (2, -3, 1, 9), (3, 4, 0, 9)]:
        history.add(cs.Configuration(space, {"x": x}), cost, seed=seed, budget=budget)
    for x, status in [(4, StatusType.RUNNING), (5, StatusType.TIMEOUT)]:
        history.add(cs.Configuration(space, {"x": x}), 2147483647, status=status, budget=9)
    folder = tmp_path / "name" / "0"
    history.save(folder / "runhistory.json")
    space.to_json(folder / "configspace.json")
    if layout == "lists":
        content = json.loads((folder / "runhistory.json").read_text())
        content["data"] = [
            [v for k, v in row.items() if k != "cpu_time"] for row in content["data"]
        ]
        (folder / "runhistory.json").write_text(json.dumps(content))

    sample = mvela.read_trials(tmp_path)
    assert (sample.space, sample.errors[-1]) == (space, "The run timed out.")
    np.testing.assert_array_equal(sample.values, [-2, 4, np.nan])
    assert (sample.left_out["running"], sample.left_out["at another budget"]) == (1, 1)


def test_smac_compares_only_configurations_that_ran_on_all_instances(tmp_path):
    runs = [(1, "a", 1), (1, "a", 3), (1, "b", 10), (2, "a", 0), (3, "a", 4), (3, "b", 6)]
    rows = [[c, i, seed, None, cost, 0, 1, 0, 0, {}] for seed, (c, i, cost) in enumerate(runs)]
    content = {"stats": {}, "data": rows, "configs": {str(c): {"x": c} for c in (1, 2, 3)}}
    (tmp_path / "runhistory.json").write_text(json.dumps(content))
    sample = mvela.read_trials(tmp_path)
    assert (sample.values.tolist(), sample.source.rows) == ([14 / 3, 5], 6)


@pytest.mark.parametrize("repeated_over", ["instance", "seed"])
@pytest.mark.parametrize("penalty", [20.0, np.inf])
def test_a_time_out_counts_in_the_average_as_in_smac(repeated_over, penalty, tmp_path):
    from smac.runhistory import RunHistory, StatusType

    space, history = cs.ConfigurationSpace({"x": (0, 9)}), RunHistory()
    lucky, steady = (cs.Configuration(space, {"x": x}) for x in (1, 2))
    for n in range(10):
        run = {"seed": 0} | {repeated_over: n if repeated_over == "seed" else f"i{n}"}
        cost, status = (penalty, StatusType.TIMEOUT) if n == 9 else (1.0, StatusType.SUCCESS)
        history.add(lucky, cost, status=status, **run)
        history.add(steady, 15.0, **run)
    history.save(tmp_path / "runhistory.json")
    sample = mvela.read_trials(tmp_path)
    best = min((lucky, steady), key=history.average_cost)
    assert sample.configs[np.nanargmin(sample.values)] == dict(best)
    assert np.nanmin(sample.values) == pytest.approx(history.average_cost(best))
    assert sample.failed.any() == (penalty == np.inf)


def test_smacs_other_costs_information_and_budgets_are_kept(tmp_path):
    runs = [(1, 1, [9, 1]), (2, 1, [8, 2]), (2, 3, [5, 6]), (3, 3, [7, 4])]
    rows = [[c, None, 0, budget, cost, 0, 1, 0, 0, {"size": c}] for c, budget, cost in runs]
    content = {"stats": {}, "data": rows, "configs": {str(c): {"x": c} for c in (1, 2, 3)}}
    (tmp_path / "runhistory.json").write_text(json.dumps(content))
    (tmp_path / "scenario.json").write_text('{"objectives": ["error", "time"]}')
    first = mvela.read_trials(tmp_path, objective="error").trials[0]
    assert first.metrics == {"error": 5, "time": 6, "size": 2}
    assert first.intermediate_values == ((1, 8), (3, 5))
    assert mvela.read_trials(tmp_path, objective="size", maximize=True).values.tolist() == [2, 3]


EXPORTS = {
    "Ray Tune export": """\
loss,timestamp,done,training_iteration,trial_id,config/net/width,config/data,logdir
0.5,12,True,8,b_1,32,/data,b
0.9,11,True,2,c_2,48,/data,c
0.7,10,True,8,a_0,16,/data,a
""",
    "MLflow export": """\
run_id,status,start_time,metrics.loss,metrics.odd,params.net/width,params.data,tags.team
c,RUNNING,2024-01-03 10:00:00+00:00,0.1,3,48,/data,z
b,FINISHED,2024-01-02 10:00:00+00:00,0.5,1,32,/data,x
a,FINISHED,2024-01-01 10:00:00+00:00,0.7,2,16,/data,y
""",
    "W&B export": """\
,summary,config,name
0,"{'loss': 0.7, '_wandb': {'runtime': 3}}","{'net/width': 16, 'data': '/data'}",a
1,"{'loss': 0.5, 'odd': 1}","{'net/width': 32, 'data': '/data'}",b
""",
}


@pytest.mark.parametrize("kind", EXPORTS)
def test_prefixed_exports(kind, tmp_path):
    (tmp_path / "t.csv").write_text(EXPORTS[kind])
    sample = mvela.read_trials(tmp_path / "t.csv", objective="loss", maximize=False)
    assert (sample.source.kind, sample.values.tolist()) == (kind, [0.7, 0.5])
    assert sample.configs == [{"net/width": 16}, {"net/width": 32}]


def test_other_json_lines_are_refused_as_such(tmp_path):
    (tmp_path / "t.jsonl").write_text('{"x": 1, "loss": 2}\n{"x": 2, "loss": 3}\n')
    with pytest.raises(ValueError, match="not that of a run log or an Optuna journal"):
        mvela.read_trials(tmp_path / "t.jsonl")


def test_a_database_server_is_refused_without_repeating_its_password():
    with pytest.raises(ValueError, match=r"^postgresql:// names no file.*load_study returns\.$"):
        mvela.read_trials("postgresql://me:secret@host/studies")
