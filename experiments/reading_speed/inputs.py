"""Write a file of each format into a folder, named by its trials and parameters."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from optuna.storages.journal import JournalFileBackend, JournalStorage

import mvela
from mvela.cli.output import write_trials

sys.path.append(str(Path(__file__).parents[1] / "report"))
from speed import journal, trials

TRIALS = 5000


def write_tables(folder: Path, large: mvela.Sample, small: mvela.Sample) -> None:
    write_trials(large, folder / "20000x222.csv")
    write_trials(large.head(500), folder / "500x222.csv")
    write_trials(small.head(50), folder / "50x11.csv")
    write_trials(small, table := folder / f"{TRIALS}x11.csv")
    frame = pd.read_csv(table)
    frame.to_excel(table.with_suffix(".xlsx"), index=False)
    frame.to_parquet(table.with_suffix(".parquet"))
    # Here nothing but their content tells the parameters from the results.
    plain = frame[small.layout.names].assign(loss=frame["value"])
    plain.to_csv(folder / f"{TRIALS}x11-plain.csv", index=False)
    draws = pd.DataFrame(np.random.default_rng(0).random((TRIALS, 11))).add_prefix("x")
    draws["loss"] = (draws**2).sum(axis=1)
    draws.to_csv(folder / f"{TRIALS}x11-plain-floats.csv", index=False)


def write_optuna(folder: Path) -> None:
    path = journal(folder / f"{TRIALS}x11.journal", 11, TRIALS)
    [study] = (storage := JournalStorage(JournalFileBackend(str(path)))).get_all_studies()
    memory = optuna.storages.RDBStorage("sqlite:///:memory:")
    optuna.create_study(storage=memory).add_trials(
        optuna.load_study(study_name=study.study_name, storage=storage).trials[:1000]
    )
    with closing(sqlite3.connect(folder / "1000x11.db")) as database:
        memory.engine.raw_connection().driver_connection.backup(database)


def write_smac(folder: Path, sample: mvela.Sample) -> None:
    folder.mkdir()
    sample.space.to_json(folder / "configspace.json")
    rows = [[n, None, 0, None, cost, 1, 1, 0, 0, {}] for n, cost in enumerate(sample.values)]
    history = {"stats": {}, "data": rows, "configs": dict(enumerate(sample.configs))}
    (folder / "runhistory.json").write_text(json.dumps(history))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    pcs = Path(os.environ["MVELA_USER_FILES"], "spaces", "sparrow_to_riss_old.pcs")
    large, small = mvela.read_space(pcs), mvela.benchmarks.demo().space
    shutil.copyfile(pcs, folder / "space-222.pcs")
    large.to_json(folder / "space-222.json")
    mvela.write_space(large, folder / "space-222.yaml")
    mvela.write_space(small, folder / "space-11.yaml")
    write_tables(folder, trials(large, 20_000), sample := trials(small, TRIALS))
    write_optuna(folder)
    write_smac(folder / f"{TRIALS}x11-smac", sample)
    log = folder / f"{TRIALS}x11.jsonl"
    mvela.optimize(mvela.Problem(small, len), TRIALS, solver="random", seed=0, log=log)
    for lock in folder.glob("*.lock"):
        lock.unlink()
