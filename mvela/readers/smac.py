"""The output folder of a SMAC 2 run."""

import json
import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from mvela.core.trials import FAILED, FINISHED, RUNNING, Trial
from mvela.readers.cells import plain
from mvela.readers.runs import Log, Request, check_size, choose, quoted
from mvela.readers.spaces import read_space

HISTORY = "runhistory.json"
_FIELDS = ("config_id", "instance", "seed", "budget", "cost", "time", "status")
_FAILURES = {2: "The run crashed.", 3: "The run timed out.", 4: "The run was out of memory."}


def history_in(folder: Path) -> Path:
    """SMAC writes to <output>/<name>/<seed>; any of those three folders will do."""
    found = [path for depth in range(3) for path in sorted(folder.glob("*/" * depth + HISTORY))]
    if not found:
        raise ValueError(f"this folder has no {HISTORY} of SMAC; name a file of trials instead.")
    if len(found) > 1 and found[0].parent != folder:
        runs = quoted(str(path.parent) for path in found)
        raise ValueError(f"this folder holds several SMAC runs; name one of {runs}.")
    return found[0]


def log_from_smac(path: Path, request: Request) -> Log:
    history = json.loads(path.read_bytes())
    if not isinstance(history, dict) or not {"data", "configs", "stats"} <= history.keys():
        raise ValueError("of JSON files, only the run history of SMAC 2 holds trials.")
    check_size(len(history["data"]))
    scenario_file, space_file = path.with_name("scenario.json"), path.with_name("configspace.json")
    scenario = json.loads(scenario_file.read_bytes()) if scenario_file.exists() else {}
    rows = [row if isinstance(row, dict) else _named(row) for row in history["data"]]

    costs = max((len(row["cost"]) for row in rows if isinstance(row["cost"], list)), default=1)
    names = scenario.get("objectives") or (
        [f"cost_{i}" for i in range(costs)] if costs > 1 else "cost"
    )
    names = [names] if isinstance(names, str) else names
    objective = choose("objective", "objective", request.objective, names)
    runs = [_run(row, history, names.index(objective)) for row in rows]
    log = Log("SMAC run", objective, False, runs, fidelity="budget")
    if request.space is None and request.parameters is None and space_file.exists():
        log.space = read_space(space_file)

    highest = max((run.fidelity for run in runs if run.state == FINISHED), default=math.nan)
    if highest < (scenario.get("max_budget") or 0):
        log.notes.append(
            f"No trial finished at the full budget of {scenario['max_budget']:g}; the highest is "
            f"{highest:.3g}."
        )
    if len({row["instance"] for row in rows} - {None}) > 1:
        _average_instances(log, rows)
    return log


def _named(row: list[Any]) -> dict[str, Any]:
    """Earlier releases write lists; those with 11 items have the CPU time before the status."""
    return dict(zip(_FIELDS, [*row[:6], row[-4]], strict=True))


def _run(row: dict[str, Any], history: dict[str, Any], objective: int) -> Trial:
    number, status, cost = str(row["config_id"]), row["status"], row["cost"]
    state = {0: RUNNING, 1: FINISHED}.get(status, FAILED)
    if state == FINISHED:
        cost = cost[objective] if isinstance(cost, list) else cost
    return Trial(
        int(number),
        {name: plain(value) for name, value in history["configs"][number].items()},
        state,
        float(cost) if state == FINISHED else math.nan,
        label=f"config {number}",
        fidelity=row["budget"] or math.nan,
        error=_FAILURES.get(status),
        seconds=row["time"],
        proposer="smac",
    )


def _average_instances(log: Log, rows: list[dict[str, Any]]) -> None:
    """A configuration's cost is its mean over instances, whose number is then its fidelity."""
    costs: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for run, row in zip(log.runs, rows, strict=True):
        if run.state == FINISHED:
            costs[run.label][row["instance"]].append(run.value)
    runs = []
    for run in log.runs:
        if run.state != FINISHED:
            runs.append(replace(run, fidelity=math.nan))
        elif by_instance := costs.pop(run.label, None):
            mean = fmean(map(fmean, by_instance.values()))
            runs.append(replace(run, value=mean, fidelity=len(by_instance), seconds=math.nan))
    log.left_out["averaged over instances"] = len(log.runs) - len(runs)
    log.runs, log.fidelity = runs, "number of instances"
