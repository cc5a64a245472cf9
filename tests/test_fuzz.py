"""A damaged file gives a result, or an error that names it; never a warning, and it is not altered.

`MVELA_FUZZ_ROUNDS=2000 pytest tests/test_fuzz.py` searches further, with the same first mutants.
"""

import io
import json
import os
import random
import re
import shutil
import sqlite3
import tracemalloc
import zipfile
from contextlib import closing
from pathlib import Path

import ConfigSpace as cs
import numpy as np
import optuna
import pandas as pd
import pyarrow as pa
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage
from pyarrow import parquet

import mvela
from mvela.readers.yaml_text import dump_yaml, load_yaml
from mvela.study.store import Store
from tests.spaces import svm_space
from tests.tool_folders import write_kerastuner_project, write_ray_experiment

ROUNDS = int(os.environ.get("MVELA_FUZZ_ROUNDS", "60"))
STORED = Path(__file__).parent / "stored"
RESULTS = "results/tasks/*.parquet"
ODD_CELLS = [None, 0, -1, 2.5, 2**62, 1e308, -1e308, 1e-320, np.nan, np.inf, "", "x", "{}", "[1]"]
ODD_VALUES = [*ODD_CELLS, True, 10**400, [], {}, [[]], [None, "x"], {"x": 1}, "\x00", "\ud800"]
ODD_TOKENS = [
    *(json.dumps(value).encode() for value in ODD_VALUES),
    *b"1e999 nan inf , ; \" ' | # \\ \xff *a !!set 2024-13-01 1979-05-27".split(),
    *(b"", b"\n", b'"4000000000"', b"9" * 5000, b"[" * 5000, b"[" * 300 + b"]" * 300),
]
TOKEN = re.compile(rb'"[^"\n<>]*"|[\w.+-]+')

OLD_PCS = """\
kernel {linear, rbf, poly} [rbf]
C [0.001, 1000] [1]l
degree [2, 5] [3]i
shrink {yes, no} [yes]
degree | kernel in {poly}
{kernel=linear, shrink=no}
"""
NEW_PCS = """\
kernel categorical {linear, rbf, poly} [rbf]
size ordinal {small, large} [small]
C real [0.001, 1000] [1] log
degree integer [2, 5] [3]
degree | kernel == poly && C > 0.5
{kernel=linear, size=large}
"""
SWEEP = """\
method: random
parameters:
  rate: {distribution: log_uniform_values, min: 1e-4, max: 0.1}
  batch: {distribution: q_uniform, min: 8, max: 64, q: 8}
  noise: {distribution: q_log_normal, mu: 1, sigma: 0.5}
  net: {parameters: {kind: {values: [a, b], probabilities: [0.5, 0.5]}, depth: {value: 3}}}
"""
STUDY = """\
suites = [{ name = "suite.toml", scenarios = ["own"], take = 2, seeds = [0, 1] }]
problems = [{ source = "tests.study.own_problems:svm", shift = 5 }]
solvers = ["random", { name = "brief", solver = "pymoo", design = 2, budgets = [8] }]
budgets = [8, "2 D"]
seeds = 1
reference = 10
results = "results"

[recipes.quick]
sets = ["ela_distr"]
design_share = 0.5
checkpoints = [0.5]
"""
SUITE = """\
[[problems]]
source = "tests.study.own_problems:svm"
shift = [0, 1, 2]
labels = { scenario = "own", dataset = "toy" }
take = 2

[[problems]]
source = "sklearn_task"
learner = "tree"
dataset = "iris"
noise = 0.1
"""


def with_other_bytes(content, rng):
    place = rng.randrange(len(content))
    rest = rng.choice([b"", content[place + 1 :], content[place + 1 :], content[place + 9 :]])
    return content[:place] + rng.randbytes(1) + rest


def with_other_lines(content, rng):
    lines = content.splitlines(keepends=True)
    lines[rng.randrange(len(lines))] = rng.choice([b"", rng.choice(lines), rng.choice(lines) * 2])
    return b"".join(lines)


def with_other_token(content, rng):
    tokens = list(TOKEN.finditer(content))
    old, new = rng.choice(tokens), rng.choice([rng.choice(tokens)[0], *ODD_TOKENS])
    return content[: old.start()] + new + content[old.end() :]


def with_other_value(content, rng, load=json.loads, dump=json.dumps):
    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])

    tree = load(content)
    node, key = rng.choice(list(places(tree)))
    node[key] = rng.choice(ODD_VALUES)
    if rng.random() < 0.2:
        del node[key]
    return dump(tree).encode()


def with_other_yaml_value(content, rng):
    return with_other_value(content.decode(), rng, load_yaml, dump_yaml)


def with_other_json_line(content, rng):
    lines = content.splitlines()
    place = rng.choice([0, rng.randrange(len(lines)), rng.randrange(len(lines))])
    lines[place] = with_other_value(lines[place], rng)
    return b"\n".join([*lines, b""])


def with_other_toml_value(content, rng):
    old = rng.choice(list(re.finditer(rb"(?<== )(\[[^]{]*]|\"[^\"]*\"|[\d.]+)", content)))
    return content[: old.start()] + rng.choice(ODD_TOKENS) + content[old.end() :]


def with_other_member(content, rng):
    with zipfile.ZipFile(io.BytesIO(content)) as old, io.BytesIO() as file:
        chosen = rng.choice(old.namelist() + [n for n in old.namelist() if "sheet" in n] * 5)
        with zipfile.ZipFile(file, "w") as new:
            for name in old.namelist():
                part = old.read(name)
                new.writestr(name, rng.choice(TEXT)(part, rng) if name == chosen else part)
        return file.getvalue()


def with_other_array(content, rng):
    arrays, file = dict(np.load(io.BytesIO(content))), io.BytesIO()
    name = rng.choice([*arrays, *["header"] * len(arrays)])
    if name == "header":
        arrays[name] = with_other_value(str(arrays[name]), rng).decode()
    else:
        old, odd = arrays[name], rng.choice(ODD_CELLS)
        changed = np.reshape([odd, *old.flat[1:]], old.shape)
        arrays[name] = rng.choice([changed, changed, odd, old[:0], old[None], old.astype("f2")])
    np.savez(file, **arrays)
    return file.getvalue()


def with_other_column(content, rng):
    table, file = parquet.read_table(pa.BufferReader(content)), io.BytesIO()
    place = rng.randrange(table.num_columns)
    cells, odd = table[place].to_pylist(), rng.choice(ODD_CELLS)
    cells[rng.randrange(len(cells))] = None
    column = pa.array(rng.choice([cells, [odd] * len(cells), [[odd]] * len(cells)]))
    table = table.set_column(place, table.column_names[place], column)
    parquet.write_table(table.remove_column(place) if rng.random() < 0.2 else table, file)
    return file.getvalue()


def with_other_database_cell(content, rng):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.deserialize(content)
        extras = ["trial_intermediate_values", "trial_user_attributes", "trial_system_attributes"]
        table = rng.choice(["studies", "study_directions", "trials", "trial_values"])
        table = rng.choice([table, table, "trial_params", "trial_params", rng.choice(extras)])
        rows = database.execute(f"SELECT rowid, * FROM {table}")
        row, place = rng.choice(rows.fetchall()), rng.randrange(2, len(rows.description))
        is_json = str(row[place]).startswith("{")
        odd = with_other_value(row[place], rng).decode() if is_json else rng.choice(ODD_CELLS)
        change = f"UPDATE OR IGNORE {table} SET {rows.description[place][0]} = ? WHERE rowid = ?"
        database.execute(change, (odd, row[0]))
        return database.serialize()


TEXT = [with_other_bytes, with_other_lines, with_other_token, with_other_token]
MUTATIONS = {
    ".csv": TEXT,
    ".tsv": TEXT,
    ".pcs": TEXT,
    ".json": TEXT + [with_other_value] * 4,
    ".jsonl": TEXT + [with_other_json_line] * 4,
    ".toml": TEXT + [with_other_toml_value] * 4,
    ".yaml": TEXT + [with_other_yaml_value] * 2,
    ".xlsx": [with_other_bytes, with_other_member, with_other_member],
    ".npz": [with_other_bytes, with_other_array, with_other_array],
    ".parquet": [with_other_bytes, with_other_column],
    "ray/fit_a/result.json": TEXT + [with_other_json_line] * 4,
    RESULTS: [with_other_bytes],  # which only mvela writes
    ".db": [with_other_bytes, with_other_database_cell, with_other_database_cell],
}


def write_spaces(folder):
    (folder / "old.pcs").write_text(OLD_PCS)
    (folder / "new.pcs").write_text(NEW_PCS)
    (folder / "sweep.yaml").write_text(SWEEP)
    space = svm_space()
    space.add(cs.Float("prior", (0, 1), distribution=cs.Normal(0.5, 0.2)), cs.Constant("k", 1))
    space.add(cs.OrdinalHyperparameter("size", [1, 4]), cs.Categorical("c", "ab", weights=[1, 2]))
    space.to_json(folder / "space.json")
    mvela.write_space(space, folder / "space.yaml")


def write_trials(folder):
    lines = (STORED / "run-log-1.jsonl").read_bytes().splitlines(keepends=True)
    (folder / "run.jsonl").write_bytes(b"".join(lines[:9]))
    trials = mvela.read_trials(folder / "run.jsonl")
    table = trials.to_frame().drop(columns=["error", "seconds", "proposer"])
    table.assign(status="finished", budget=9).to_csv(folder / "runs.csv")
    table.to_csv(folder / "runs.tsv", sep="\t", decimal=",", index=False)
    table.to_excel(folder / "runs.xlsx", index=False)
    table.to_parquet(folder / "runs.parquet")

    (folder / "smac").mkdir()
    trials.space.to_json(folder / "smac/configspace.json")
    (folder / "smac/scenario.json").write_text('{"objectives": "cost", "max_budget": 9}')
    rows = [[n, None, 0, 9, n / 7, 0.1, 1 + (n == 0), 0, 0, {}] for n in range(4)]
    history = {"stats": {}, "data": rows, "configs": dict(enumerate(trials.configs[:4]))}
    (folder / "smac/runhistory.json").write_text(json.dumps(history))

    write_kerastuner_project(folder / "keras")
    write_ray_experiment(folder / "ray")

    def objective(trial):
        trial.report(0.5, step=1)
        trial.set_user_attr("size", trial.number)
        trial.set_constraint("size", trial.number - 3)
        if trial.suggest_categorical("kind", ["plain", None]):
            trial.suggest_int("depth", 2, 8, step=2)
        return trial.suggest_float("rate", 1e-3, 1, log=True) + trial.suggest_int("k", 1, 9)

    database = optuna.storages.RDBStorage(f"sqlite:///{folder}/optuna.db")
    for storage in (database, JournalStorage(JournalFileBackend(f"{folder}/journal.jsonl"))):
        sampler = optuna.samplers.RandomSampler(0)
        optuna.create_study(storage=storage, sampler=sampler, study_name="s").optimize(objective, 5)
    database.engine.dispose()


def write_study(folder):
    (folder / "study.toml").write_text(STUDY)
    (folder / "suite.toml").write_text(SUITE)
    mvela.study.run(folder / "study.toml", workers=1)
    [timed] = folder.glob(RESULTS)  # without times and versions, a seed gives the same mutant
    fixed = {"seconds": 1.0, "versions": "{}"}
    rows = [row | fixed for row in parquet.read_table(timed).to_pylist()]
    for row in rows:
        row["trial_seconds"] = [1.0] * len(row["values"])
    timed.unlink()
    Store(folder / "results").add(sorted(rows, key=lambda row: row["task"]))
    recipe, costs = mvela.Recipe(sets="ela_distr"), np.random.default_rng(0).random((8, 2))
    features = pd.DataFrame(costs, columns=["ela_distr.skewness", "run.rows"])
    selector = mvela.Selector(recipe, trees=2)
    selector.fit(features, pd.DataFrame(costs, columns=["gp", "random"])).save(folder / "mine.npz")


@pytest.fixture(scope="module")
def sound_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    for write in (write_spaces, write_trials, write_study):
        write(folder)
    return folder


def read_table(path):
    mvela.read_trials(path, objective="value", maximize=False)


def read_ray(path):
    mvela.read_trials(path, objective="loss", maximize=False)


def resume(path):
    copy = shutil.copy(path, path.with_suffix(".copy"))  # a log that is accepted gets mended
    try:
        mvela.Optimizer(svm_space(), 20, solver="random", log=copy, name="svm")
    except ValueError:
        assert copy.read_bytes() == path.read_bytes()
        raise


def read_results(path):
    mvela.study.status(path)
    results = mvela.study.collect(path)
    results.costs("ert")
    results.features("quick")
    results.trace(results.problems.index[0], "random")


def use_selector(path):
    stored, X = mvela.Selector.load(path).model, np.ones((1, 2))
    assert stored.choose(stored.extra_costs(X), stored.is_familiar(X), [0, 1])[0] in (0, 1)


# The file to damage, the one to open, and how.
CASES = [
    *((n, n, mvela.read_space) for n in ("space.json", "space.yaml", "old.pcs", "new.pcs")),
    *((n, n, read_table) for n in ("runs.csv", "runs.tsv", "runs.xlsx", "runs.parquet")),
    *((n, n, mvela.read_trials) for n in ("optuna.db", "journal.jsonl", "run.jsonl")),
    *((f"smac/{n}.json", "smac", mvela.read_trials) for n in ("runhistory", "scenario")),
    ("sweep.yaml", "sweep.yaml", mvela.read_space),
    *((f"keras/{n}.json", "keras", mvela.read_trials) for n in ("oracle", "trial_9/trial")),
    *((f"ray/{n}.json", "ray", read_ray) for n in ("fit_a/params", "fit_a/result", "experiment*")),
    ("run.jsonl", "run.jsonl", resume),
    ("study.toml", "study.toml", mvela.study.status),
    ("suite.toml", "study.toml", mvela.study.status),
    ("results/definitions/*.json", "study.toml", mvela.study.status),
    (RESULTS, "study.toml", read_results),
    ("mine.npz", "mine.npz", use_selector),
]


@pytest.mark.parametrize(("damaged", "opened", "read"), CASES)
def test_a_mutant_is_read_or_refused_by_name(damaged, opened, read, sound_files, tmp_path):
    shutil.copytree(sound_files, tmp_path, dirs_exist_ok=True)
    [file] = tmp_path.glob(damaged)
    sound, refusals = file.read_bytes(), 0
    read(tmp_path / opened)
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        mutant = rng.choice(MUTATIONS.get(damaged) or MUTATIONS[file.suffix])(sound, rng)
        file.write_bytes(mutant)
        try:
            read(tmp_path / opened)
        except (ValueError, OSError) as error:  # what the commands show without a traceback
            assert str(tmp_path) in str(error), f"seed {seed}"
            refusals += 1
        assert file.read_bytes() == mutant, f"seed {seed}"
    assert refusals


def many(text, count):
    return "[" + f"{text}," * count + "0]\n"


def long_names():
    return json.dumps({"n" * 1_000_000: dict.fromkeys(range(10_000), 0)})


@pytest.mark.parametrize(
    ("file", "make", "message"),
    [
        ("ray/fit_a/result.json", lambda: "{}\n" * 10_000_001, "10,000,000 cells"),
        ("ray/fit_a/result.json", lambda: many("[]", 2_000_000), "1,000,000 values"),
        ("ray/fit_a/params.json", lambda: many("{}", 2_000_000), "1,000,000 values"),
        ("ray/fit_a/params.json", long_names, "over 300 characters"),
        ("keras/trial_9/trial.json", lambda: many("{}", 2_000_000), "1,000,000 values"),
        ("keras/oracle.json", lambda: many("0", 10_000_000), "10,000,000 cells"),
    ],
)
def test_a_folder_that_would_fill_the_memory_is_refused_in_little(file, make, message, tmp_path):
    write_ray_experiment(tmp_path / "ray")
    write_kerastuner_project(tmp_path / "keras")
    size = (tmp_path / file).write_text(make())
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            read_ray(tmp_path / Path(file).parts[0])
        assert tracemalloc.get_traced_memory()[1] < 5 * size + 1_000_000
    finally:
        tracemalloc.stop()
