"""What a table's columns and rows mean: parameters, results, bookkeeping and fidelities."""

import ast
import io
import re
import shlex
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
from click.testing import CliRunner

import mvela
from mvela.cli import main
from mvela.report.wording import best_of

TABLES = Path(__file__).parent / "tables"
# The objective and whether it is maximised; then the parameters, the trials and the best value.
FACTS = {
    "metric_before": ("val_loss", False, "lr dropout", 120, None),
    "metric_train_prefix": ("valid_loss", False, "depth rate", 30, None),
    "metric_map": ("metrics/mAP_0.5:0.95", True, "lr0 iou_t mixup", 30, None),
    "grid_final_lr": ("val_loss", False, "depth leaf final_lr", 60, 0.1),
    "lora_rank": ("val_loss", False, "lr dropout rank", 120, None),
    "ax_table": ("cost", False, "x y", 30, None),
    "paths_few_rows": ("eval/loss", False, "rate", 8, 0.2256),
    "start_time_resaved": ("rmse", False, "depth", 2, 0.34),
    "kerastuner_flat": ("score", True, "units", 2, 0.78),
    "dict_column": ("loss", False, "rate depth drop", 30, 0.2167),
    "ray_best": ("loss", False, "lr drop", 60, None),
    "ray_epochs": ("loss", False, "lr drop epochs", 60, None),
    "ray_uneven_iterations": ("reward", True, "rate", 5, 9.7),
    "mlflow_nested": ("metrics.error", False, "alpha booster eta", 20, None),
}


def read(table, objective="loss", **options):
    source = pd.read_csv(io.StringIO(table)) if isinstance(table, str) else table
    return mvela.read_trials(source, objective=objective, **{"maximize": False} | options)


def random_search(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"lr": 10 ** rng.uniform(-5, -1, rows), "drop": rng.uniform(0, 0.5, rows)})
    error = (np.log10(frame["lr"]) + 3) ** 2 / 10 + (frame["drop"] - 0.2) ** 2
    return frame.assign(loss=0.1 + error + rng.normal(0, 0.01, rows)), rng


@pytest.mark.parametrize("name", FACTS)
def test_parameters_trials_and_the_best(name):
    objective, maximize, parameters, trials, best = FACTS[name]
    sample = read(TABLES / f"{name}.csv", objective, maximize=maximize)
    values = pd.read_csv(TABLES / f"{name}.csv")[objective]
    assert (set(sample.space), len(sample)) == (set(parameters.split()), trials)
    assert not sample.failed.any()
    assert best_of(sample).value == pytest.approx(
        best or (values.max if maximize else values.min)()
    )


@pytest.mark.parametrize("name", ["psnr", "fid", "top1", "Güte", "准确率", "v7", "hit_rate"])
def test_a_result_of_any_name_is_kept_as_a_metric(name):
    frame, rng = random_search()
    frame.insert(0, name, 30 - 20 * frame["loss"] + rng.normal(0, 0.3, len(frame)))
    sample = read(frame)
    assert (set(sample.space), sample.source.ignored) == ({"lr", "drop"}, {name: "outcomes"})
    assert "moves_with_objective" in sample.source.evidence[name]
    assert [trial.metrics for trial in sample.trials] == frame[[name]].to_dict("records")


@pytest.mark.parametrize(
    "name", ["init_std", "noise_std", "reward_discount", "iou_t", "budget", "best_loss", "step"]
)
def test_a_parameter_of_any_name_is_kept(name):
    levels = [10, 30, 100] if name in ("budget", "step") else [0.01, 0.1, 0.5]
    frame = pd.DataFrame(product([2, 4, 8], ["a", "b"], levels), columns=["depth", "kind", name])
    assert len(read(frame.assign(loss=frame["depth"] + 1 / frame[name]))) == 18
    drawn, rng = random_search()
    assert name in read(drawn.assign(**{name: rng.choice(levels, len(drawn))})).space


@pytest.mark.parametrize(
    "rows",
    [
        "a,b,loss 1,0.1,5 2,0.2,3 3,0.3,4",
        "a,b,loss 3,7,12.5 5,2,9.1 8,4,7.7 1,9,15.2 6,6,8.4 2,3,13.0 9,1,10.3",
        "a,b,loss 0.12,3.4,0.71 0.55,1.2,0.64 0.31,2.8,0.8 0.92,4.1,0.55 "
        "0.47,0.6,0.69 0.78,2.2,0.62",
        # By chance, the net and the batch go together.
        "net,rate,batch,loss small,0.1,32,18.8 small,0.01,32,16 wide,0.01,64,14.9 "
        "wide,0.001,64,13.7 small,0.001,32,16.1",
    ],
)
def test_a_short_typed_table_is_read_without_a_question(rows, tmp_path):
    (tmp_path / "t.csv").write_text(rows.replace(" ", "\n"))
    assert set(read(tmp_path / "t.csv").space) == set(rows.partition(",loss")[0].split(","))


def test_the_order_of_columns_changes_nothing():
    frame = pd.read_csv(TABLES / "metric_map.csv")
    first, second = (read(f, "val/box_loss") for f in (frame, frame[frame.columns[::-1]]))
    assert (first.configs, first.source.evidence) == (second.configs, second.source.evidence)


def test_a_large_table_is_judged_on_a_sample_of_its_rows():
    frame, rng = random_search(3000)
    frame = frame.assign(Nummer=rng.permutation(3000), Güte=np.exp(-frame["loss"]), rare=0.5)
    frame.loc[1234, "rare"] = 0.1
    sample = read(frame)
    assert set(sample.space) == {"lr", "drop", "rare"}
    assert sample.source.ignored == {"Nummer": "bookkeeping", "Güte": "outcomes"}


def test_repeats_are_averaged_with_their_metrics_whatever_the_seed_is_called():
    frame, rng = random_search(12)
    frame = pd.concat(
        [frame.assign(Startwert=seed, Zeit=seed + frame["drop"]) for seed in (42, 43)]
    )
    sample = read(frame.assign(loss=frame["loss"] + rng.normal(0, 0.01, 24)))
    assert (len(sample), sample.source.ignored["Startwert"]) == (12, "seeds")
    assert sample.trials[0].metrics == {"Zeit": pytest.approx(42.5 + frame["drop"].iloc[0])}


def test_failed_runs_tell_results_from_settings():
    frame, rng = random_search(12)
    frame["v1"] = rng.uniform(0, 1, 12)
    frame.loc[[3, 8], "loss"] = np.nan
    assert "v1" in read(frame).space
    frame.loc[[3, 8], "v1"] = np.nan
    assert "v1" not in read(frame).space
    frame.loc[[3, 8], ["lr", "drop"]] = np.nan  # runs that left no trace say nothing
    assert {"lr", "drop"} <= set(read(frame.drop(columns="v1")).space)


def test_doubt_is_refused_with_lines_that_can_be_pasted(tmp_path):
    # A column of 0, 1 and 2 without any effect may be a parameter or a seed.
    odd, doubtful = "it's, $(odd)", "Durchgang"
    cells = product([0.001, 0.01, 0.1], [16, 64], [0, 1])
    frame = pd.DataFrame(cells, columns=["lr", odd, doubtful])
    noise = np.random.default_rng(0).normal(0, 0.001, 12)
    frame.assign(loss=frame["lr"] + 1 / frame[odd] + noise).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(ValueError, match=f"'{doubtful}' may be .* like a seed") as refusal:
        read(tmp_path / "t.csv")
    message = str(refusal.value)
    arguments = map(ast.literal_eval, re.findall(r"  parameters=(.*)", message))
    assert {len(read(tmp_path / "t.csv", parameters=names)) for names in arguments} == {6, 12}
    command = ["analyze", str(tmp_path / "t.csv"), "--objective", "loss", "--minimize"]
    printed = CliRunner().invoke(main, command).output
    [line] = [line for line in re.findall("--parameters .*", printed) if doubtful not in line]
    report = CliRunner().invoke(main, command + shlex.split(line)).output
    assert report.partition("\nRead ")[2].splitlines()[1:3] == [
        f"  Parameters: {odd}, lr.",
        f"  Not parameters (not asked for): {doubtful}.",
    ]


def test_the_page_starts_with_the_columns():
    page = mvela.explain(read(TABLES / "start_time_resaved.csv", "rmse")).to_html()
    top = page.partition("</h1>")[2].partition("</p>")[0]
    assert "Parameters: depth." in top
    assert "Not parameters (bookkeeping): Start Time, Run ID" in top


def test_a_warm_start_begins_with_the_columns(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "toy_training.py").write_text("def loss(config):\n    return config['lr']\n")
    mvela.write_space(read(TABLES / "metric_before.csv", "val_loss").space, tmp_path / "s.yaml")
    options = f"--space {tmp_path / 's.yaml'} --objective val_loss --budget 1 --solver random"
    start = ["--warm-start", str(TABLES / "metric_before.csv")]
    result = CliRunner().invoke(main, ["optimize", "toy_training:loss", *options.split(), *start])
    assert result.output.splitlines()[1:3] == [
        "  Parameters: dropout, lr.",
        "  Not parameters (not asked for): dice.",
    ]


def test_every_parameter_of_a_large_conditional_space_is_found(user_files):
    space = mvela.read_space(user_files / "spaces" / "autosklearn_2017_old.pcs")
    frame = pd.DataFrame(mvela.sample(mvela.Problem(space, len), 300, seed=0).configs)
    sample = read(frame.assign(loss=np.random.default_rng(0).random(300)))
    assert set(sample.source.ignored.values()) <= {"constant"}


def test_a_trackers_own_columns_are_no_parameters():
    frame, rng = random_search(12)
    own = {"Agent": ["ab", "cd"], "GPU Type": ["T4", "A100"], "GPU Count": [1, 2]}
    frame = frame.assign(Name="run", Runtime=5, **{n: rng.choice(v, 12) for n, v in own.items()})
    sample = read(frame.assign(State=["preempting"] + ["finished"] * 11))
    assert (set(sample.space), sample.left_out) == ({"lr", "drop"}, {"running": 1})


def test_dicts_are_parsed_and_never_evaluated(tmp_path):
    trap = f"open({str(tmp_path / 'made')!r}, 'w')"
    cells = [
        "{'lr': np.float64(0.1), 'net': {'size': array([8, 4]), 'act': np.str_('elu')}, 'f': None}",
        "{'lr': 1e-3, 'net': {'size': (2,), 'act': <function tanh at 0x7f3a>}, 'f': np.True_}",
        f'{{"lr": -0.5, "net": {{"size": [2], "act": {trap}}}, "f": false}}',
    ]
    assert read({"params": cells, "loss": [1, 2, 3]}).configs == [
        {"lr": 0.1, "net.size": (8, 4), "net.act": "elu", "f": None},
        {"lr": 0.001, "net.size": (2,), "net.act": "tanh", "f": True},
        {"lr": -0.5, "net.size": (2,), "net.act": trap, "f": False},
    ]
    assert not list(tmp_path.iterdir())
    with pytest.raises(ValueError, match="row 1, column 'params' is not a dict"):
        read({"params": [cells[0], "{'lr': 0.1"], "loss": [1, 2]})


def test_hyperopts_own_records():
    records = [
        {"tid": n, "result": {"loss": n, "status": status}, "misc": {"vals": {"a": [a], "b": b}}}
        for n, (status, a, b) in enumerate([("ok", 0, []), ("ok", 1, [0.5]), ("fail", 1, [0.7])])
    ]
    sample = read(pd.DataFrame(records))
    assert sample.configs == [{"a": 0}, {"a": 1, "b": 0.5}, {"a": 1, "b": 0.7}]
    assert sample.failed.tolist() == [False, False, True]


def test_a_dict_of_another_name_does_not_silence_the_other_columns():
    frame = pd.read_csv(TABLES / "dict_column.csv").rename(columns={"params": "Werte"})
    assert len(read(frame.drop(columns="trees")).space) == 3
    with pytest.raises(ValueError, match=r"'trees' may be a parameter.*outside the dict"):
        read(frame)


@pytest.mark.parametrize("form", ["set_constraint", "constraints_func"])
def test_an_export_of_a_constrained_study_has_the_studys_best(form, tmp_path):
    def objective(trial):
        x = trial.suggest_float("x", 0, 10)
        if form == "set_constraint":
            trial.set_constraint("large enough", 4 - x)
        trial.report(x + 1, 0)
        trial.set_user_attr("size", 2 * x)
        return x

    with warnings.catch_warnings(action="ignore"):
        limits = {form: lambda t: [-1, 4 - t.params["x"]]} if form == "constraints_func" else {}
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0, **limits))
        study.optimize(objective, 12)
    names = ("number", "value", "params", "user_attrs", "system_attrs", "intermediate_values")
    study.trials_dataframe(names).to_csv(tmp_path / "t.csv")
    for source in (study.trials_dataframe(names), tmp_path / "t.csv"):
        sample = read(source, "value")
        best = sample.trials[np.nanargmin(sample.costs)]
        assert best.value == study.best_value > min(trial.value for trial in study.trials)
        assert best.metrics == {"size": 2 * best.value}
        assert best.intermediate_values == ((0, best.value + 1),)


def test_the_folds_below_an_mlflow_run_are_no_trials():
    header = "run_id,status,start_time,metrics.loss,params.c,params.fold,tags.mlflow.parentRunId\n"
    rows = ["a,,1,0.4,1,,", "b,,2,0.1,,0,a", "c,,3,0.7,,1,a", "d,,4,,2,,", "e,,5,0.2,,0,d"]
    sample = read(header + "\n".join([*rows, "f,,6,0.4,,1,d"]))
    assert (sample.configs, sample.values.tolist()) == (
        [{"c": 1}, {"c": 2}],
        pytest.approx([0.4, 0.3]),
    )


def test_iterations_are_a_fidelity_only_where_a_scheduler_stopped_the_worse_trials():
    frame = random_search(27)[0].rename(columns={"lr": "config/lr", "drop": "config/drop"})
    ranks = frame["loss"].rank()
    rungs = np.select([ranks <= 3, ranks <= 9], [9, 3], 1)
    assert read(frame.assign(training_iteration=rungs)).left_out == {
        "at another training_iteration": 24
    }
    assert len(read(frame.assign(training_iteration=rungs), maximize=True)) == 27
    assert len(read(frame.assign(training_iteration=rungs, **{"config/epochs": rungs}))) == 27
    converged = frame.assign(training_iteration=40 - ranks)
    assert read(converged).trials[0].metrics == {"training_iteration": 40 - ranks[0]}
    assert (len(read(converged)), len(read(converged, fidelity=39))) == (27, 1)


def test_learning_curves_of_uneven_length_are_kept_whole():
    lengths = {(0.1, 0): 9, (0.1, 1): 4, (0.5, 0): 12, (0.9, 0): 6}
    rows = [
        (x, seed, epoch, x + 1 / epoch)
        for (x, seed), length in lengths.items()
        for epoch in range(1, length + 1)
    ]
    sample = read(pd.DataFrame(rows, columns=["x", "seed", "epoch", "loss"]))
    ends = [0.1 + (1 / 9 + 1 / 4) / 2, 0.5 + 1 / 12, 0.9 + 1 / 6]
    assert sample.values.tolist() == pytest.approx(ends)
    assert sample.trials[2].intermediate_values == tuple((e, 0.9 + 1 / e) for e in range(1, 7))
    assert len(sample) + sum(sample.left_out.values()) == len(rows)


def test_generated_tables_are_read_right_or_settled():
    from experiments.reading_columns.run import TUNING, measure
    from experiments.reading_columns.searches import Search

    quick = [s for s in TUNING[:100] if Search(s).method != "gp" and Search(s).rows <= 50][:40]
    results = measure(quick)
    assert results["misread"].sum() <= 1
    assert results["refused"].sum() <= 16  # of 40 short tables
    assert results["settled"].equals(results["refused"])
