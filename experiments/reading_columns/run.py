"""How often `read_trials` misreads or refuses a generated table that no tool has marked.

    python -m experiments.reading_columns.run            # the 500 tables that were set aside
    python -m experiments.reading_columns.run --tuning   # 250 others, for choosing clues and limits

The weights were fitted by `fit.py` and `fit_interactions.py`, on other seeds than those of the 500.
"""

import argparse
import ast
import csv
import math
import re
import shlex
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

import mvela
from experiments.reading_columns.tables import Generated, generate
from mvela.readers.assembly import UNPLACED

HERE = Path(__file__).parent
CACHE = HERE / "work"
SET_ASIDE, FITTING, TUNING = range(10000, 10500), range(1000, 1400), range(1400, 1650)
OUTCOMES = ["right", "misread", "refused", "right as printed", "right by either line", "settled"]


def read(table: Generated, file: Path, parameters: list[str] | None = None) -> mvela.Sample:
    options = {"objective": table.objective, "maximize": table.maximize, "parameters": parameters}
    return mvela.read_trials(file, **options)


def is_right(table: Generated, sample: mvela.Sample) -> bool:
    """Whether the parameters, the number of trials and the best trial are the generator's."""
    failed = sample.failed.sum() + sample.left_out.get(UNPLACED, 0)
    best = int(np.nanargmin(sample.costs))
    row = int(sample.source.labels[best].split()[1]) - 2  # below the header, from 0
    return (
        set(sample.space) == table.parameters
        and ((~sample.failed).sum(), failed) == (table.settings, table.failed)
        and math.isclose(sample.values[best], table.best)
        and row in table.best_rows
    )


def outcome(table: Generated, folder: str) -> dict[str, bool]:
    """Read a table. After a refusal, do what its message says, as the table's owner would.

    The owner knows which of the columns that the message names are parameters, and adds or removes
    just those. If the table then reads right, the refusal is settled.
    """
    file = Path(folder) / "trials.csv"
    table.frame.to_csv(file, index=False)
    found = dict.fromkeys(OUTCOMES, False)
    try:
        return found | {"right" if is_right(table, read(table, file)) else "misread": True}
    except ValueError as error:
        message = str(error)
    printed = re.findall(r"^  (--parameters .*)", message, re.MULTILINE)
    lines = [next(csv.reader(shlex.split(line)[1:])) for line in printed]
    named = set(map(ast.literal_eval, re.findall(r"^  ('.*?') may be", message, re.MULTILINE)))
    if not lines:
        return found | {"refused": True}
    answer = (set(lines[0]) - named) | (named & table.parameters)
    works = answer == table.parameters and is_right(table, read(table, file, sorted(answer)))
    return found | {
        "refused": True,
        "right as printed": works and set(lines[0]) == answer,
        "right by either line": works and answer in map(set, lines),
        "settled": works,
    }


def measure(seeds: Iterable[int], cache: Path | None = None) -> pd.DataFrame:
    """One row for each table."""
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for seed in seeds:
            table = generate(seed, cache=cache)
            about = {"method": table.method, "names": table.style, "rows": len(table.frame)}
            rows[seed] = about | outcome(table, folder)
    return pd.DataFrame.from_dict(rows, orient="index")


def summary(results: pd.DataFrame) -> pd.DataFrame:
    sizes = pd.cut(results["rows"], [0, 19, 99, 500], labels=["5 to 19", "20 to 99", "100 to 500"])
    groups = results.assign(tables=1, all="all", rows=sizes)
    return pd.concat(
        {
            by: groups.groupby(by, observed=True)[["tables", *OUTCOMES]].sum()
            for by in ("all", "rows", "method", "names")
        },
        names=["by", "group"],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    if parser.parse_args().tuning:
        results = measure(TUNING, CACHE)
    else:
        results = measure(SET_ASIDE, cache=CACHE)
        summary(results).to_csv(HERE / "outcomes.csv")
    print(summary(results).to_string())
    print(results[~(results["right"] | results["settled"])].to_string())
