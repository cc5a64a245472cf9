"""Files that people have published, against the facts in their SOURCES.md."""

import shutil

import numpy as np
import pytest

import mvela
from mvela.readers.assembly import REPEATS, UNPLACED
from mvela.report.wording import best_of, parameter_rows

REWARD = "fitness (opposite of the mean episode reward)"
# Options; then finished runs, failed runs, other rows left out, parameters and the best run.
FILES = {
    "optuna_sb3_mountaincar.csv": (
        {"objective": REWARD, "maximize": False},
        (282, 0, {"pruned": 218}, 10, -98.173942565918),
    ),
    "optuna_pytorch_simple.sqlite3": ({}, (25, 0, {"pruned": 75}, 9, 0.946875)),
    "optuna_pytorch_simple.csv": ({"maximize": True}, (25, 0, {"pruned": 75}, 9, 0.946875)),
    "optuna_nas_with_failures.csv": ({"maximize": True}, (13, 6, {}, 4, 0.91)),
    "smac2_mlp_interrupted": ({}, (244, 2, {"running": 252}, 7, 0.036166821417517925)),
    "sklearn_hgb_random_search.csv": ({}, (500, 0, {}, 5, 0.87139310731504)),
    "wandb_cnn_sweep.csv": (
        {"objective": "accuracy_val", "maximize": True},
        (46, 0, {}, 12, 0.9777777777777776),
    ),
    "mlflow_runs.csv": (
        {"objective": "val_f1_fraud", "maximize": True},
        (5, 1, {"finished without a value or parameters": 1}, 2, 0.7973421926910299),
    ),
    "ray_distiller_table.csv": (
        {"objective": "best_accuracy", "maximize": True},
        (30, 0, {}, 3, 0.8133469179826796),
    ),
}


@pytest.fixture
def read(user_files):
    return lambda name, **more: mvela.read_trials(
        user_files / "trials" / name, **FILES[name][0] | more
    )


def rows_of(sample):
    return {row.name: row for row in parameter_rows(sample.layout)}


def conditions(sample):
    return {name: row.condition for name, row in rows_of(sample).items() if row.condition}


@pytest.mark.parametrize("name", FILES)
def test_counts_and_the_best_run(name, read):
    sample = read(name)
    others = dict(sample.left_out)
    finished = (~sample.failed).sum() + others.pop(REPEATS, 0)
    failed = sample.failed.sum() + others.pop(UNPLACED, 0)
    *counts, best = FILES[name][1]
    assert [finished, failed, others, len(sample.space)] == counts
    assert best_of(sample).best_single_run == pytest.approx(best, rel=1e-13)
    assert len(sample) + sum(sample.left_out.values()) == sample.source.rows


@pytest.mark.parametrize("name", FILES)
def test_the_saved_space_gives_the_same_trials(name, read, tmp_path):
    sample = read(name)
    mvela.write_space(sample.space, tmp_path / "space.yaml")
    again = read(name, space=tmp_path / "space.yaml")
    assert again.configs == sample.configs
    np.testing.assert_array_equal(again.values, sample.values)


@pytest.mark.parametrize("name", FILES)
def test_each_file_gets_a_report_and_can_be_continued(name, read):
    sample = read(name)
    report = mvela.explain(sample)
    few = name in ("optuna_nas_with_failures.csv", "mlflow_runs.csv")
    assert ("Too few trials" in repr(report)) == few
    assert (report.advice.solver is None) == (name == "ray_distiller_table.csv")
    assert "<img" in report.to_html()
    problem = mvela.Problem(sample.space, len, maximize=sample.maximize)
    result = mvela.optimize(problem, 2, solver="optuna", warm_start=sample, seed=0)
    assert len(result.history) - len(sample) == (2 if report.advice.solver else 0)


def test_a_tpe_sample_sorted_by_value(read):
    sample = read("optuna_sb3_mountaincar.csv")
    sizes = {p.name: p.size for p in sample.layout.parameters if p.size < 100}
    names = ("batch_size", "buffer_size", "gamma", "tau", "train_freq", "net_arch", "ent_coef")
    assert sizes == dict(zip(names, (6, 3, 7, 4, 7, 3, 6), strict=True))
    assert conditions(sample) == {"target_entropy": "ent_coef = 'auto'"}
    assert sum("target_entropy" in config for config in sample.configs) == 8
    assert rows_of(sample)["lr"].kind == "log float"
    numbers = [int(label.split()[1]) for label in sample.source.labels]
    assert numbers == sorted(numbers)
    assert numbers[sample.costs.argmin()] == 497
    assert "cluster" in mvela.explain(sample).cautions[0]


def test_a_database_is_left_as_it_was_and_agrees_with_its_export(read, user_files, tmp_path):
    copy = shutil.copy(user_files / "trials/optuna_pytorch_simple.sqlite3", tmp_path / "a #1?.db")
    before = copy.read_bytes()
    stored, exported = mvela.read_trials(copy), read("optuna_pytorch_simple.csv")
    assert (copy.read_bytes(), list(tmp_path.iterdir())) == (before, [copy])
    assert (stored.maximize, best_of(stored).label) == (True, "trial 91")
    assert rows_of(stored)["lr"][1:3] == ("log float", "1e-05 to 0.1")
    assert rows_of(stored)["n_units_l2"][1:] == ("integer", "4 to 128", "n_layers > 2")
    assert repr(stored.configs) == repr(exported.configs)
    assert conditions(stored) == conditions(exported)
    assert conditions(stored)["dropout_l1"] == "n_layers > 1"


def test_smac_keeps_its_space_and_tells_of_its_low_budget(read):
    sample = read("smac2_mlp_interrupted")
    assert (len(conditions(sample)), best_of(sample).label) == (3, "config 96")
    assert np.nanmax(sample.values) < 1
    assert "full budget of 25; the highest is 2.78" in sample.source.notes[0]


def test_scikit_learn_scales_are_inferred(read):
    sample = read("sklearn_hgb_random_search.csv")
    rows = {name.removeprefix("classifier__"): row for name, row in rows_of(sample).items()}
    assert rows["l2_regularization"].kind == rows["learning_rate"].kind == "log float"
    assert rows["max_bins"].values == rows["max_leaf_nodes"].values == "2 to 253"
    assert (sample.costs.argmin(), len(set(sample.values))) == (208, 387)


def test_parameters_are_told_from_metrics_without_a_prefix(read):
    sweep, runs = read("wandb_cnn_sweep.csv"), read("mlflow_runs.csv")
    assert (len(sweep), len(runs), set(runs.space)) == (40, 4, {"n_estimators", "max_depth"})
    assert max(parameter.size for parameter in sweep.layout.parameters) == 3
    assert conditions(sweep) == {
        "dense_units_2": "dense_layers > 1",
        "dense_units_3": "dense_layers > 2",
        "filters_layer_2": "conv_layers > 1",
        "filters_layer_3": "conv_layers > 2",
    }


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("optuna_pytorch_simple.csv", "higher or a lower 'value'"),
        ("optuna_sb3_mountaincar.csv", "which column is the objective.*fitness"),
        ("ray_distiller_table.csv", "which column is the objective"),
    ],
)
def test_nothing_is_guessed(name, message, user_files):
    with pytest.raises(ValueError, match=message):
        mvela.read_trials(user_files / "trials" / name)
